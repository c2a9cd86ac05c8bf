# @package _global_
# The shipped typed model. To compare recipes, use data.train=TR0-seen, which lacks VLU's families.
defaults:
  - override /model: typed

data: { val: VL0+VLU, batch_size: 16 }
trainer: { max_epochs: 10 }
