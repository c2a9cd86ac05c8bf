"""Length-bucketed batches of labelled RNAs."""
