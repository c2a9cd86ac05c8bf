# @package _global_
# The budget of `make reproduce-cpu`, with sweep=model242. Use it on a CPU that has bfloat16.
model: { pair_weight: 2.0 }
trainer: { max_epochs: 8, accelerator: cpu, precision: bf16-mixed }
chain: { finetune_epochs: 2, transfer_epochs: 30, control: true }
