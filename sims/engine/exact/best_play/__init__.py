"""Best play on a graph with decisions.

`two_player` is the way in. Most games are settled by one pass of backward `induction`, which applies the `bellman`
equation to each state and solves `loops` and `large_loops` one by one, some in an order with little `feedback`.
`following` then gives the part of the graph that best play comes to. Where that pass has no proof, `mdp` for one player
and `two_player` for two improve a `play` by policy iteration. `matrix_games` solves the states in which both sides
pick in secret.
"""
