"""Rules that are written by hand in numpy, for what a rule file cannot say.

Their author derives from a class in `procedure`, and writes the methods of the `contract`. `translation` turns
them into plain expressions, by calling them on `symbols`. Where it cannot, `rules` makes a model that calls them
through `steps` as it is played. `notes` tells their trace.
"""
