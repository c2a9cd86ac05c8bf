# @package _global_
# Mao et al.'s Table 7.
hydra:
  sweeper:
    points:
      "85":
        data.batch_size: 8
        model.network.lstm_layers: 2
        model.network.hidden: 128
        model.optimizer.lr: 0.004
        model.network.dropout: 0.1
        model.network.base_channels: 32
      "100":
        data.batch_size: 8
        model.network.lstm_layers: 3
        model.network.hidden: 128
        model.optimizer.lr: 0.002
        model.network.dropout: 0.1
        model.network.base_channels: 16
      "242":
        data.batch_size: 16
        model.network.lstm_layers: 2
        model.network.hidden: 128
        model.optimizer.lr: 0.002
        model.network.dropout: 0.2
        model.network.base_channels: 16
      "243":
        data.batch_size: 16
        model.network.lstm_layers: 2
        model.network.hidden: 128
        model.optimizer.lr: 0.002
        model.network.dropout: 0.2
        model.network.base_channels: 32
      "247":
        data.batch_size: 16
        model.network.lstm_layers: 2
        model.network.hidden: 128
        model.optimizer.lr: 0.004
        model.network.dropout: 0.2
        model.network.base_channels: 32
