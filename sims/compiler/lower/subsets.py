"""`subsets(…)`, as a table of how many of each item every part holds.

Rules mostly keep only a few of the parts, as in `[some for some in subsets(tiles) if sum(some) == total]`. Such a test
is followed once, for a part whose counts are variables, and is then worked out for the whole table in numpy.
"""

import ast
from collections.abc import Callable
from itertools import islice
from typing import Any

import numpy as np

from sims.compiler.lower import sequences
from sims.compiler.lower.context import MAX_ITEMS, Branch, Context
from sims.compiler.lower.operators import counted
from sims.compiler.lower.values import Ref, Runs, Value, clock, size_of
from sims.engine.model.arithmetic.algebra import above, all_of, at_least
from sims.engine.model.arithmetic.evaluation import as_kind, evaluated
from sims.engine.model.arithmetic.nodes import Number, Var, bounds_of
from sims.engine.model.arithmetic.rewriting import Substitution, frontier
from sims.engine.model.program import Check
from sims.rows import Array, spread

MAX_SINGLY = 60  # items
FEW = 16  # parts, which are followed one by one as quickly


class Subsets(Ref):
    """A list of lists, each of which is made only when it is needed."""

    __slots__ = ("_made", "counts", "held")

    def __init__(self, held: Runs, counts: Array) -> None:
        next(islice(clock, len(counts), None))  # each part is older than this, whenever it is made
        super().__init__("list", ())
        del self.initial
        self.held, self.counts = held, counts  # a column for each run, and a row for each part
        self._made: dict[int, Ref] = {}

    def __getattr__(self, name: str) -> Any:
        if name != "initial":
            raise AttributeError(name)
        self.initial = self.runs(dict.fromkeys(range(len(self.counts)), True))
        return self.initial

    def runs(self, tests: dict[int, Number]) -> Runs:
        """The parts in these rows. Each is there if the whole holds its items, and its test holds."""
        most = self.counts.max(axis=0, initial=0).tolist()
        tops = zip(self.held, most, strict=True)
        enough = [[at_least(times, count) for count in range(top + 1)] for (_, times), top in tops]
        once = [((item, 1),) for item, _ in self.held]
        found = []
        for (row, test), counts in zip(tests.items(), self.counts[list(tests)].tolist(), strict=True):
            items: Runs = ()
            needs = [test]
            for at, count in enumerate(counts):
                if count:
                    items += once[at] * count
                    needs.append(enough[at][count])
            if row not in self._made:
                self._made[row] = Ref("list", items)
                self._made[row].born = self.born - len(self.counts) + row
            found.append((self._made[row], all_of(needs)))
        return tuple(found)


def subsets(cx: Context, items: Value) -> Value:
    held = sequences.present(counted(cx, sequences.runs_of(cx, items)))
    most = cx.limits(size_of(held), "The number of items", MAX_ITEMS)[1]
    counts, sizes = np.zeros((1, len(held)), np.int16), np.zeros(1, np.int64)
    for at, (_, times) in enumerate(held):
        # Each part so far gives one for each number of this item, from the most that fits down to none.
        ways = np.minimum(most - sizes, max(min(cx.facts(times)[1], most), 0)) + 1
        ends = ways.cumsum()
        if ends[-1] > MAX_ITEMS:
            cx.mistake(f"This has more than {MAX_ITEMS:,} different parts.")
        cx.spend(int(ends[-1]) * len(held) // 256)
        counts, more = counts.repeat(ways, axis=0), (ends - 1).repeat(ways) - np.arange(ends[-1])
        counts[:, at], sizes = more, sizes.repeat(ways) + more
    cx.spend(int(sizes.sum()) // 64)
    return Subsets(held, counts)


def sifted(cx: Context, parts: Value, target: ast.expr, test: Callable[[], Number]) -> dict[int, Number] | None:
    """The rows of the parts that may pass a test, each with where it does.

    None unless these are many `subsets` that have not been changed, and the test can neither roll, nor change anything,
    nor go wrong.
    """
    if not isinstance(parts, Subsets) or len(parts.counts) <= FEW or not isinstance(target, ast.Name):
        return None
    if parts in cx.state.heap or any(part in cx.state.heap for part in parts._made.values()) or parts.frozen:
        return None
    counts = [Var("a count", "b" if top == 1 else "i", (0, top)) for top in parts.counts.max(axis=0).tolist()]

    runs: Runs = tuple((item, count) for (item, _), count in zip(parts.held, counts, strict=True) if count.high)
    if sum(count.high for count in counts) <= MAX_SINGLY:  # so that a `for` through the part is written out
        runs = tuple((item, above(count, earlier)) for item, count in runs for earlier in range(bounds_of(count)[1]))
    part = Ref("list", runs)

    def for_any_part() -> Number:
        cx.splits += 1  # what cannot be done with this part is no mistake, since it may do for each real one
        cx.state.variables[target.id] = part
        return test()

    tried = cx.follow(Branch(cx.state.copy(), cx.facts), for_any_part)
    if any(ref.born <= part.born and cx.state.heap.get(ref) is not held for ref, held in tried.state.heap.items()):
        return None
    errors = [one.bad for one in tried.statements if isinstance(one, Check)]
    if tried.dead or len(errors) < len(tried.statements):
        return None
    own, roots = frozenset(counts), [tried.value, *errors]
    read = frontier(roots, lambda node: node.variables <= own, lambda node: own.isdisjoint(node.variables))
    table = {count: as_kind(column, count.kind) for count, column in zip(counts, parts.counts.T, strict=True)}
    columns = [spread(column, len(parts.counts)).tolist() for column in evaluated(read.values, table)]
    rows = list(zip(*columns, strict=True)) if columns else [()] * len(parts.counts)
    passes = {}
    for values in dict.fromkeys(rows):
        passing, *failing = map(Substitution(dict(zip(read.variables, values, strict=True))), read.rest)
        if any(cx.decided(bad) is not False for bad in failing):
            return None
        passes[values] = cx.decided(passing)
    return {row: passes[values] for row, values in enumerate(rows) if passes[values] is not False}
