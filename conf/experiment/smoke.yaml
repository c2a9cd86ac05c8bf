# @package _global_
# One epoch on the shortest few RNAs of each set and interval: it proves that trials run.
data: { keep_shortest: 8 }
trainer: { max_epochs: 1 }
chain: { least_records: 8, score_test: false }
