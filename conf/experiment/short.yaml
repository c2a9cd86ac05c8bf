# @package _global_
# TR0's RNAs of up to 100 nt.
model:
  optimizer: { lr: 0.004 }
data: { max_length: 100, batch_size: 8 }
trainer: { max_epochs: 10 }
