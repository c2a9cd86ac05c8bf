# @package _global_
# The budget of pretrained/2drna-ld, with sweep=model242. Use it on a CPU that has bfloat16.
trainer: { max_epochs: 8, accelerator: cpu, precision: bf16-mixed }
chain: { finetune_epochs: 5, transfer_epochs: 30, control: true }
