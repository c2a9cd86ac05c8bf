# @package _global_
# Mao et al.'s 320 models. In this order a trial's number is the paper's model ID.
# The paper attests the learning rates 0.002, 0.004 and 0.02; the other two are our choice.
hydra:
  sweeper:
    params:
      data.batch_size: 8,16
      model.network.hidden: 64,128
      model.network.lstm_layers: 2,3,4,5
      model.optimizer.lr: 0.002,0.004,0.007,0.012,0.02
      model.network.dropout: 0.1,0.2
      model.network.base_channels: 16,32
