# @package _global_
# This machine. CUDA_VISIBLE_DEVICES chooses among its GPUs.
defaults:
  - override /hydra/launcher: joblib

slots:
  per_gpu: 1 # trials that share one GPU
  cpu_jobs: null # trials at once where there is no GPU; by default one a core, if memory allows

hydra:
  launcher:
    batch_size: 1 # a worker that took several trials would leave other slots idle
