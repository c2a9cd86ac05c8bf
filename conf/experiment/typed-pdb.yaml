# @package _global_
# The shipped typed-pdb: typed, trained further on structures from PDB.
defaults:
  - override /model: typed

init_from: typed
model:
  network: { dropout: 0.3, show_templates: 1.0, show_hidden: 1.0, show_partial: 0.5 }
data: { train: TR1_neat, batch_size: 8 }
trainer: { max_epochs: 4 }
