# @package _global_
# Table 7's cheapest model, which is the default config, alone through the chain.
hydra:
  sweeper:
    points:
      "242": {}
