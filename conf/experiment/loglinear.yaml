# @package _global_
# The shipped loglinear model. To compare recipes, use data.train=TR0-seen, which lacks VLU's families.
defaults:
  - override /model: loglinear

data: { val: VLU, batch_size: 8, max_length: 300 }
trainer: { max_epochs: 1, accelerator: cpu, gradient_clip_val: 0 }
