"""Means and standard deviations for all the cells that share a graph, with or without a condition.

Let X be a sum of tallies and of something of the end, and let g be what a transition adds to it. Counting 0 for play
that fails the condition, the sums over paths of 1, X and X² follow one from another:

    p = Σ chance · p'        m = Σ chance · (g p' + m')        q = Σ chance · (g² p' + 2 g m' + q')
"""

import numpy as np

from sims.engine.exact.distributions.backward import BackwardPass
from sims.engine.exact.distributions.classes import Classes
from sims.engine.exact.distributions.family import Family, Part
from sims.engine.model.arithmetic.forms import Linear
from sims.engine.model.measures import Measure
from sims.rows import Array, spread, take

LEAST_VARIANCE = 1e-6  # as a share of the mean's square; of less, the subtraction leaves too few digits


def moments(family: Family, parts: list[Part], deviation: bool) -> Array | None:
    """NaN where a cell must be worked out alone, and None if the measure is not such a sum."""
    variables = Measure.columns([part.measure for part in parts])[1]
    if any(_form(family, part, variables, deviation) is None for part in parts):
        return None
    if (condition := parts[0].condition) and condition.tallies:  # they are counted in the state, as far as it reads
        conditions = [Part(part.rows, part.condition or condition, None) for part in parts]
        classes = Classes(family, conditions, clocked=False)
        family, every = classes.family, np.arange(classes.size)
        judged = [classes.judged(part, every, every, every < 0) for part in conditions]
        if not all(one.settled.all() for one in judged):
            return None
        meets = [one.low[classes.of_ends] for one in judged]
    else:
        ends, size = take(family.graph.states, family.ends), len(family.ends)
        meets = [part.condition.values(ends, size) * 1.0 if part.condition else np.ones(size) for part in parts]
    network, found = family.network(np.arange(len(family.ends))), np.full(len(family), np.nan)
    for odds, rows, column in family.batches(network.held(1) + 4 * network.size):
        backward, starts = BackwardPass(network, odds), network.inlet[family.start[rows]]
        for part, met in zip(parts, meets, strict=True):
            own = np.isin(rows, part.rows)
            if own.any() and (form := _form(family, part, variables, deviation)) is not None:
                found[rows[own]] = _moment(backward, form, met, deviation, (starts[own], 0, column[own]))
    return found


def _form(family: Family, part: Part, variables: frozenset[str], deviation: bool) -> Linear | None:
    return part.measure.linear({name: family.graph.states[name][family.ends] for name in variables}, deviation)


def _moment(
    backward: BackwardPass, form: Linear, met: Array, deviation: bool, cells: tuple[Array, int, Array]
) -> Array:
    graph, shape = backward.network.graph, (backward.network.size, 1, backward.odds.shape[1])

    def solved(at_ends: Array | float, *along: tuple[Array, Array]) -> Array:
        reward = sum((backward.ahead(gain, values) for gain, values in along), np.zeros(shape))
        reward[: len(met)] += (met * at_ends)[:, None, None]
        return backward.solve(reward)

    rest, chance = spread(form.rest, len(met)) * 1.0, np.ones(shape) if met.all() else solved(met)
    if form.uniform:
        gain = graph.reward(form.rates)
        first = solved(rest, (gain, chance))
    else:  # each gain counts at the mean rate of the ends that lie ahead of it
        first = solved(rest, *((graph.gain(name) * 1.0, solved(rate)) for name, rate in form.rates.items()))
    with np.errstate(all="ignore"):
        mean: Array = first[cells] / chance[cells]
        if not deviation:
            return mean
        variance = solved(rest**2, (gain**2, chance), (2 * gain, first))[cells] / chance[cells] - mean**2
        return np.where(variance > LEAST_VARIANCE * mean**2, np.sqrt(variance), np.nan)
