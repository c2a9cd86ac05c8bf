"""The tables and figures of Mao, Wang and Xiao 2022, ours beside theirs."""
