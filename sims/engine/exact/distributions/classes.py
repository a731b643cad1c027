"""The ends of a graph, in as few classes as a question can tell apart, and the tally that serves it as a clock."""

from dataclasses import replace
from functools import partial
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from sims.engine.exact.distributions.clocks import Clock, with_counts
from sims.engine.exact.distributions.family import Family, Part
from sims.engine.model.measures import Measure
from sims.errors import TooLarge
from sims.rows import Array, group, take

PROBE = 256  # ticks at which a measure is tried, to see what it tells apart
MAX_PROBES = 100_000  # endings that are tried in all
OTHERS = (*range(9), 12, 16, 24, 32, 64, PROBE)  # ticks of the other tallies meanwhile


class Judged(NamedTuple):
    """For sets of endings: the bounds of the measure, and whether any of them may meet the condition."""

    low: Array
    high: Array
    counts: Array

    @property
    def settled(self) -> Array:
        return np.asarray((self.low == self.high) | ~self.counts)


class Classes:
    """If it is `clocked`, one tally is the clock. Others are counted in the state, as far as they seem to be read.

    Classes in which the clock matters come first: there are `timed` of them.
    """

    def __init__(self, family: Family, parts: list[Part], clocked: bool = True) -> None:
        tallies, variables = Measure.columns([one for part in parts for one in part.measures])
        only = clocked and len(tallies) == 1
        clock = partial(Clock.either_way, family.graph, starts=family.start) if only else Clock.of
        self.clocks = {name: clock(family.graph.gain(name)) for name in sorted(tallies)}
        self.caps = _caps(family, parts, self.clocks) if len(tallies) > clocked else dict.fromkeys(tallies, 0)
        self.tally = max(self.caps, key=self.caps.__getitem__, default=None) if clocked else None
        self.caps.pop(self.tally or "", None)
        family = replace(family, graph=with_counts(family.graph, self.clocks, self.caps))
        self.family, self.reads_state = family, bool(variables or self.caps)
        self.ticks = np.resize(self.clocks[self.tally].ticks, len(family.graph.target)) if self.tally else None

        columns = {name: family.graph.states[name][family.ends] for name in [*sorted(variables), *self.caps]}
        examples, kind = group(columns.values(), len(family.ends))
        self._columns = take(columns, examples)
        examples, alike, self.timed = self._merged(parts, len(examples))
        self._columns, self.size, self.of_ends = take(self._columns, examples), len(examples), alike[kind]

    def _merged(self, parts: list[Part], size: int) -> tuple[Array, Array, int]:
        """One example of each class among so many kinds of end, the class of each kind, and how many are timed."""
        kinds = np.arange(size)
        probes = min(PROBE, MAX_PROBES // (size * len(parts))) if self.tally and size > 1 else 0
        timeless, marks = np.ones(size, bool), []
        for part in parts:
            ever = self.judged(part, kinds, 0 * kinds, np.ones(size, bool))
            timeless &= ever.settled | (self.tally is None)
            ticks = np.tile(np.arange(probes + 1), size)
            if part.measure.names <= {self.tally} and not (part.condition and part.condition.tallies):
                marks.append(ever.counts[:, None])
                continue
            each = self.judged(part, kinds.repeat(probes + 1), ticks, ticks == probes) if probes else ever
            own = np.where(each.settled.reshape(size, -1).all(axis=1), -1, kinds)
            marks += [
                own[:, None],
                *(one.reshape(size, -1) for one in (each.counts, np.where(each.counts, each.low, 0))),
            ]
        numbers: dict[bytes, int] = {}
        alike = np.array([numbers.setdefault(row.tobytes(), len(numbers)) for row in np.hstack(marks)])
        examples, alike = group([timeless, alike], size)
        return examples, alike, int((~timeless[examples]).sum())

    def judged(self, part: Part, classes: Array, ticks: Array, or_more: Array) -> Judged:
        """For endings in these classes after so many ticks, or after at least so many.

        Those that may or may not meet the condition could leave the answer anywhere, so they have the widest bounds.
        """
        counts = take(self._columns, classes) | ({self.tally: ticks} if self.tally else {})
        beyond = {name: or_more if name == self.tally else counts[name] == self.caps[name] for name in self.clocks}

        def bounds(measure: Measure) -> Array:
            vague = np.any([np.zeros(len(ticks), bool), *(beyond[name] for name in measure.tallies)], axis=0)
            found = np.empty((2, len(ticks)))
            if size := int((~vague).sum()):
                known = take(counts, ~vague)
                known |= {name: clock.total(known[name]) for name, clock in self.clocks.items()}
                found[:, ~vague] = measure.values(known, size)
            if size := int(vague.sum()):
                some: dict[str, Any] = take(counts, vague)
                some |= {name: clock.totals(some[name], beyond[name][vague]) for name, clock in self.clocks.items()}
                found[:, vague] = measure.bounds(some, size)
            return found

        low, high = bounds(part.measure)
        if part.condition is None:
            return Judged(low, high, np.ones(len(ticks), bool))
        surely, maybe = bounds(part.condition) > 0
        least, most = (0, 1) if part.measure.kind == "chance" else (-np.inf, np.inf)
        return Judged(np.where(surely, low, least), np.where(surely, high, most), maybe)

    def head_starts(self, states: Array) -> Array:
        """The ticks that play has when it starts in these states."""
        ticks = self.clocks[self.tally].head_start if self.tally else None
        return np.zeros(len(states), int) if ticks is None else ticks[states]

    def settled_by(self, parts: list[Part]) -> int | None:
        """The first tick from which on the clock changes nothing, if one is found."""
        tried = np.append(np.arange(1, PROBE), PROBE << np.arange(12))
        classes, ticks = np.divmod(np.arange(self.timed * len(tried)), len(tried))
        settled = np.ones(len(tried), bool)
        for part in parts:
            each = self.judged(part, classes, tried[ticks], np.ones(len(ticks), bool))
            settled &= each.settled.reshape(-1, len(tried)).all(axis=0)
        return int(tried[settled.argmax()]) if settled.any() else None


def _caps(family: Family, parts: list[Part], clocks: dict[str, Clock]) -> dict[str, int]:
    """For each tally, the ticks past which no change was seen. A guess that is too low only leaves cells unsettled."""
    measures, caps = [*parts[0].measures, *(parts[-1].measures if len(parts) > 1 else ())], {}
    states = {name: family.graph.states[name][family.ends] for name in Measure.columns(measures)[1]}
    examples = group(states.values(), len(family.ends))[0]
    if len(OTHERS) ** (len(clocks) - 1) * PROBE > MAX_PROBES:
        raise TooLarge("it reads too many tallies")
    examples = examples[:: -(-len(examples) * len(OTHERS) ** (len(clocks) - 1) * PROBE // MAX_PROBES)]
    for name in clocks:
        others = [other for other in clocks if other != name]
        ends, *ticks = np.array(list(product(examples, *[OTHERS] * len(others)))).T.repeat(PROBE, axis=1)
        counts = dict(zip(others, ticks, strict=True)) | {name: np.arange(len(ends)) % PROBE}
        columns = take(states, ends) | {tally: clock.total(counts[tally]) for tally, clock in clocks.items()}
        values = np.concatenate([measure.values(columns, len(ends)) for measure in measures]).reshape(-1, PROBE)
        caps[name] = int(np.flatnonzero((values[:, 1:] != values[:, :-1]).any(axis=0)).max(initial=-1)) + 1
    return caps
