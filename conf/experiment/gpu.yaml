# @package _global_
# The budget of `make gpu`, with sweep=top5.
trainer: { max_epochs: 12, accelerator: gpu }
chain: { finetune_epochs: 4, transfer_epochs: 30, control: true }
