defaults:
  - bprna
  - _self_

train: TR1_neat
