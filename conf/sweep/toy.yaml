# @package _global_
hydra:
  sweeper:
    params:
      model.optimizer.lr: 0.005,0.01,0.02
      model.network.base_channels: 4,8
