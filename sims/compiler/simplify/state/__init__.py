"""Passes that lessen what a loop carries, so that it has fewer states.

`tallies` takes out what only adds up, and `counters` keeps only what play reads of a count. `lumping` carries a hand or
a deck as the sums that are read of it, with the help of `linear_parts`. `saturation` makes one of the values that play
cannot tell apart, `shifting` measures a count from its target, and `bounding` gives each variable its bounds.
`round_limits` lets the solver do without a count of rounds that is there only for safety.
"""
