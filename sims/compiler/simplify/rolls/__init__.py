"""Passes that change when dice are thrown and which make one table, so that states need remember few of them.

`fusion` makes the tables, of rolls that `nesting` and `delaying` have put side by side, and `grouping` says which
are worth it. `guarding` throws a die only where it is read. `faces`, `thresholds` and `interleaving` draw a pool or a
large die only as finely as it is read, and `overkill` does so for dice that explode. `pools` finds the draws of one
pool.
"""
