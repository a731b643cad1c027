"""From a procedure, or the cells of a sweep, to exact answers.

`shared` is the way in. `cell_graphs` finds which cells share a graph, `batch` gets a statistic for all of those at
once, and `tables` gives the outcomes of each roll, solving any part of the rules that stands as one. `rounds`
makes such a table of a loop of so many rounds, and `likeness` saves searching where a search has already failed.
"""
