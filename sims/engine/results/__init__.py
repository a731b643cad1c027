"""What is known of each metric: estimates with their errors and bounds.

Every method delivers `endings`, of which `table` takes one measure's values. `measurement` reads statistics from
that: `exactly`, with an eye on the `tails` that were cut off, or by `sampling`. They are `estimates`. `intervals` and
`differences` say how far those can be trusted.
"""
