# @package _global_
# One Slurm job a trial. A job that reaches its time limit is requeued, and resumes.
defaults:
  - override /hydra/launcher: submitit_slurm

hydra:
  launcher:
    name: stemfold
    gpus_per_node: 1
    cpus_per_task: 4
    mem_gb: 24
    timeout_min: 240
    signal_delay_s: 60
    max_num_timeout: 50
    array_parallelism: 32
