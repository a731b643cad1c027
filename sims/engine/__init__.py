"""The exact solver, the sampler, best play and results, which know no game; and the words for rules in numpy.

Each part stands on those below it.

    sweep, over_time  statistics for many cells, and tick by tick
    plan              the answer for one cell: chooses between solving and sampling
    sample, exact     Monte Carlo answers; Markov chains and best play
    results           estimates, with their errors and bounds
    handwritten       makes a model of rules that are written in numpy
    model             what a procedure is, and what can be asked of it
    kernels           runs inner loops as machine code
    workers, forking  spreads jobs over cores or a cluster
    progress          tells how far long work has come
    garbage           frees arrays that only circles of references hold
"""

from sims.engine.handwritten.contract import Choice, Step, Varied
from sims.engine.handwritten.procedure import NumpyProcedure as Procedure
from sims.engine.handwritten.procedure import OneRoll, Track
from sims.engine.model.parameters import constant, reading, situation
from sims.engine.model.procedure import State, chance, metric

__all__ = [
    "Choice",
    "OneRoll",
    "Procedure",
    "State",
    "Step",
    "Track",
    "Varied",
    "chance",
    "constant",
    "metric",
    "reading",
    "situation",
]
