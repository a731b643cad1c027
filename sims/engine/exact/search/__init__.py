"""Finds the states of a model and the transitions among them.

`explorer` is the way in. It reads the model as a `control_flow` graph of `locations`, of which `script` makes a program
for the interpreter. `building` gives that the `outcomes` of each roll, with the `odds` of each cell, and makes a graph
of what it has `found`; `states` is the result. Outside a search, `walk` moves rows through the same control flow in
numpy.

The rest save work. `watch` tells progress by the `course` of a search, and gives up on one if `scouting` shows its
`size` to be too large. `pushing`, `crossing`, `summing` and `race` take rules that need no graph, and `foresight` lists
many keys at once.
"""
