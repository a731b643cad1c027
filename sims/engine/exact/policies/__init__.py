"""Best play in the rules' own terms.

`policy` looks it up state by state, and `usage` says how often it comes to each. `decisions` lists it by the variables
that `sight` picks.
"""
