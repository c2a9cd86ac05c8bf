# @package _global_
# Generated families and a small network: seconds of training, and no download.
model:
  network: { lstm_layers: 1, hidden: 32, base_channels: 8, dropout: 0.1 }
  optimizer: { lr: 0.01 }
data: { train: toy-train, batch_size: 8 }
trainer: { max_epochs: 10 }
chain:
  intervals: [35, 50, 100]
  least_records: 10
  finetune_epochs: 3
  transfer_epochs: 3
