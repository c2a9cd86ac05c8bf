max_epochs: 30
accelerator: auto # auto, cpu or gpu
devices: 1 # more than one is DDP, for a single run; data.batch_size is for each device
precision: auto # mixed on a GPU and 32-true on a CPU; or bf16-mixed, 16-mixed
gradient_clip_val: 1.0
