"""The graph of a game's states, and what follows from its shape alone.

`graph` is the structure, and `coded` is how solvers read its odds and rewards. `scc` finds its strongly connected
components and what can be reached, `paths` the most that play can gain on the way to each state, and `arrivals` reads
last states as endings.
"""
