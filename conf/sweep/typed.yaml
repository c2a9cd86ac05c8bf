# @package _global_
# The typed network's sizes and learning rate, for `make model-sweep`.
hydra:
  sweeper:
    points:
      small: {}
      medium: { model.network.width: 40, model.network.rounds: 3 }
      hasty: { model.network.width: 40, model.network.rounds: 3, model.optimizer.lr: 0.008 }
      large: { model.network.width: 56, model.network.hidden: 48, model.network.rounds: 4 }
