"""The linear equations of an absorbing Markov chain, which give its means and its visits to each state.

`equations` is the way in, and solves by `elimination`. `large` takes components that are too tangled for that, as
`sparse` matrices: after `thinning`, by `multifrontal` elimination in `minimum_degree` order, or by a `series`.
`acyclic` takes many cells at once where there are no loops.
"""
