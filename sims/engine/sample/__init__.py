"""Monte Carlo answers, and the trace of a single play.

    sampler                the way in: chooses how to play the trials
    census, loop_size      tell from a few trials that a game is too large to solve
    ticks, trace           tracked values over time; one play, told line by line
    multinomial, crowding  a crowd of trials on a state graph, and its kernel
    flowing                a crowd on the rules themselves
    per_trial, lanes       single trials, and the vector machine that plays them
    game, striding         a cell's models; many rounds of a loop as one roll

`pile` counts how trials end, and `memories` names what they keep besides tallies. `odds` reads the chances of a roll,
`marks` finds what variables are compared with, and `variates` has the random numbers of kernels.
"""
