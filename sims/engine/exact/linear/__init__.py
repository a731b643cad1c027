"""The linear equations of an absorbing Markov chain, which give its means and its visits to each state.

`equations` is the way in. It solves by `elimination`, with a shortcut for `simple_loops`. `large` takes components
that are too tangled for that. Each is a `tangle` in a `sparse` matrix, solved after `thinning`: by `multifrontal`
elimination in `minimum_degree` order, or by a `series` of `sweeps`. A slow series is finished by `refinement`, with
`krylov` and a `coarse` copy. `sweep_order` makes each sweep quicker. `acyclic` takes many cells at once where there are
no loops, and `many_starts` takes those that differ only in where they begin.
"""
