"""What is worked out once for a whole job, though many of its questions need it.

Two variants of a game, as an audit or a sweep over words compiles them, have most of their rolls in common. And most
figures of a report come back to the usual situation, whose graph may have taken a second to find, or to give up on.
"""

from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any

from sims.engine.exact.budget import Budget
from sims.engine.exact.search.outcomes import Listing
from sims.engine.exact.search.walk import Lookup
from sims.engine.exact.solving.cell_graphs import CellGraphs
from sims.engine.model.arithmetic.nodes import Node, Number
from sims.engine.model.blocks import walk
from sims.engine.model.program import Block, If, Model, Pick, Repeated, Roll, Subprogram, Table
from sims.errors import TooLarge
from sims.rows import Array

MOST_ROWS = 10_000  # of a listing that is kept; a larger one is small beside the search that asked for it
MOST_KEPT = 2_000_000  # rows in all
FEWEST_TRANSITIONS, MOST_TRANSITIONS = 20_000, 8_000_000  # of a graph that is worth keeping, and of all that are kept


@dataclass
class _Recalled:
    tables: dict[Hashable, Table] = field(default_factory=dict)  # the first that was seen of each form
    listings: dict[Hashable, Listing] = field(default_factory=dict)
    rows: int = 0
    graphs: dict[Hashable, CellGraphs | TooLarge] | None = None
    transitions: int = 0


_recalled: ContextVar[_Recalled | None] = ContextVar("recalled", default=None)


@contextmanager
def recalling(graphs: bool = False) -> Iterator[None]:
    """Around a job. Nothing is kept after the outermost. `graphs` take much memory, so they must be asked for."""
    token = _recalled.set(recalled := _recalled.get() or _Recalled())
    if graphs and recalled.graphs is None:
        recalled.graphs = {}
    try:
        yield
    finally:
        _recalled.reset(token)


def searched(model: Model, inputs: Mapping[str, Any], size: int, tables: Lookup, budget: Budget) -> CellGraphs:
    """A single cell's graph is kept while there is room, since the first is the likeliest to be wanted again."""
    if (recalled := _recalled.get()) is None or recalled.graphs is None or size > 1:
        return CellGraphs(model, inputs, size, tables, budget)
    asked = model, budget, *(repr(inputs[name]) for name in model.inputs)
    if isinstance(found := recalled.graphs.get(asked), TooLarge):
        raise found.without_traceback()
    if found is None:
        try:
            found = CellGraphs(model, inputs, size, tables, budget)
        except TooLarge as reason:
            recalled.graphs[asked] = reason.without_traceback()
            raise
        if FEWEST_TRANSITIONS <= len(found.graph.target) <= MOST_TRANSITIONS - recalled.transitions:
            recalled.graphs[asked] = found
            recalled.transitions += len(found.graph.target)
    return found


def twin_of(table: Table) -> Table | None:
    """The first table in this job that is the same but for its names, if it is of a kind that is recalled."""
    if (recalled := _recalled.get()) is None or not isinstance(table, Subprogram | Repeated) or not _is_plain(table):
        return None
    return recalled.tables.setdefault(_form(table), table)


def listed(
    twin: Table, limit: int, make: Callable[[list[Array], int], Listing], keys: list[Array], size: int
) -> Listing:
    """What `make` gives for just these keys, within the same limit of size. So it is the same whatever came first."""
    if (recalled := _recalled.get()) is None or size > MOST_ROWS:
        return make(keys, size)
    asked = twin, limit, size, *((key.dtype.char, key.tobytes()) for key in keys)
    if (listing := recalled.listings.get(asked)) is None:
        listing = make(keys, size)
        if len(listing.chances) <= min(MOST_ROWS, MOST_KEPT - recalled.rows):
            recalled.listings[asked] = listing
            recalled.rows += len(listing.chances)
    return listing


def _is_plain(table: Table) -> bool:
    """Whether it only rolls: with no loop, which the budget bears on, and no check, which has its own message."""
    if isinstance(table, Repeated):
        return _is_plain(table.table)
    if not isinstance(table, Subprogram):
        return True
    statements = walk(table.model.body)
    return not (table.solved or table.model.tallies) and all(
        _is_plain(one.table) if isinstance(one, Roll) else isinstance(one, Pick | If) for one in statements
    )


def _form(table: Table) -> Hashable:
    """Of a plain table. Two are equal only if the tables have the same outcomes."""
    if isinstance(table, Repeated):
        return Repeated, _form(table.table)
    if not isinstance(table, Subprogram):
        return table
    if _form not in (model := table.model).derived:
        nodes = _Numbering()
        parts = nodes.of(list(model.inputs.values())), nodes.block(model.body), nodes.of(list(model.ends.values()))
        model.derived[_form] = parts, tuple(nodes.forms)
    form: Hashable = model.derived[_form]
    return form


class _Numbering:
    """Numbers nodes in the order in which they are met. `forms` has each in terms of those numbers."""

    def __init__(self) -> None:
        self.forms: list[Hashable] = []
        self._places: dict[Node, int] = {}

    def of(self, numbers: Sequence[Number]) -> tuple[Hashable, ...]:
        return tuple([self._place(one) if isinstance(one, Node) else repr(one) for one in numbers])

    def _place(self, root: Node) -> int:
        waiting, places = [root], self._places
        while waiting:
            if (node := waiting[-1]) in places:
                waiting.pop()
            elif unmet := [arg for arg in node.args if isinstance(arg, Node) and arg not in places]:
                waiting += unmet
            else:
                places[node] = len(places)
                self.forms.append((node.op, node.kind, node.low, node.high, node.data, self.of(node.args)))
        return places[root]

    def block(self, block: Block) -> tuple[Hashable, ...]:
        forms: list[Hashable] = []
        for one in block:
            if isinstance(one, Roll):
                forms.append((Roll, _form(one.table), self.of(one.keys), self.of(one.outputs)))
            elif isinstance(one, Pick):
                forms.append((Pick, self.of(one.weights), self.of([one.output])))
            elif isinstance(one, If):
                forms.append((If, self.of([one.test]), self.block(one.then), self.block(one.otherwise)))
        return tuple(forms)
