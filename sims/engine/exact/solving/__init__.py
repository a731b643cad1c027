"""From a procedure, or the cells of a sweep, to exact answers.

`one_cell` is the way in for a procedure, and `batch` for a statistic of many cells at once. Both stand on `shared`,
which groups the cells whose rules compile alike and picks the model to search. `cell_graphs` finds their graph, and
`tables` gives the outcomes of each roll, solving any part of the rules that stands as one for its `cell_ends`. `rounds`
makes such a table of a loop of so many rounds, by `stepping`, and `unlimited` does without a limit on rounds that play
never comes to. `recall` keeps tables and graphs for a whole job, and `likeness` saves searching where a search has
already failed.
"""
