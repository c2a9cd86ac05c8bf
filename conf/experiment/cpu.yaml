# @package _global_
# The budget of `make reproduce-cpu`, with sweep=model242. Use it on a CPU that has bfloat16.
trainer: { max_epochs: 8, accelerator: cpu, precision: bf16-mixed }
chain: { finetune_epochs: 3, transfer_epochs: 30, control: true }
