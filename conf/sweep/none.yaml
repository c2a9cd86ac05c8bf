# @package _global_
# No grid but what the command line sweeps over. Without any, one model goes through the chain.
hydra:
  sweeper:
    params: {}
