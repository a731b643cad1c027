import gc

# As the command line does: the tests compile thousands of rules, and Python would keep looking through them all.
gc.set_threshold(100_000, 30)
