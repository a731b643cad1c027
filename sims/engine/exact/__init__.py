"""Exact answers: a procedure's Markov chain, and the ways to solve it. Each package stands on those below it.

    ticks          tracked values over time, and in the long run
    policies       best play in the rules' own terms, for tables that a player can follow
    solving        the way in: takes the cells of a sweep through all that is below, sharing what they can
    distributions  means, spreads and distributions from a Markov chain
    search         finds the graph of a model's states
    interpreter    the vector machine that the search runs on
    best_play      picks the options in a graph, for one player or for two
    linear         sums over all paths: the linear equations of a Markov chain
    graphs         the graph itself, and what can follow what

`budget` limits their work. Their inner loops run as machine code, by `sims.engine.kernels`.
"""
