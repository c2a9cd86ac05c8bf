# @package _global_
# TR0's RNAs of up to 100 nt.
data: { max_length: 100 }
trainer: { max_epochs: 10 }
