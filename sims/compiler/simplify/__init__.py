"""The passes that make a program small, so that the plain way to write a rule is the fast one.

Each takes a `Program` and gives another that means the same. `pipeline` puts them in order.

    state                   lessens what a loop carries
    rolls                   changes when dice are thrown, and which make one table
    counting, summaries     put one roll in place of a whole loop
    liveness                drops what nothing reads
    editing, exits, masks   what several passes need
"""
