"""Means, spreads and distributions from a Markov chain.

`solved` answers for one `chain`: distributions by `transient` analysis, which is `carrying` rows of totals, by
`counting` one tally, in a `window` or `joint`ly, the means of powers by `exponential`, and what is possible at all by
`support`. `convolution` answers for gains that add up to a target.

`moments` and `sweeping` answer for a whole `family` of cells at once, with their ends in a few `classes`. `clocks` puts
a tally in whole ticks, which are counted on a `network`: `forward` from the start of one cell, or `backward` from the
ends for many.
"""
