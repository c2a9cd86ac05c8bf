"""The tables and figures of Hamada et al. 2009, and the tuning of its estimators."""
