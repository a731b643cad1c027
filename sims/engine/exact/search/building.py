"""Gives the interpreter the outcomes that it asks for, and makes a graph of what it has found."""

from typing import NamedTuple

import numpy as np

from sims.engine.exact.graphs.graph import HUGE, CodedGains, Graph
from sims.engine.exact.interpreter import machine
from sims.engine.exact.interpreter.memory import Memory
from sims.engine.exact.interpreter.packing import as_bits
from sims.engine.exact.interpreter.records import LENGTH, LOW, TOTAL, resolve
from sims.engine.exact.search.found import Found
from sims.engine.exact.search.locations import Location
from sims.engine.exact.search.odds import Odds
from sims.engine.exact.search.outcomes import Outcomes, each_outcome
from sims.engine.exact.search.script import GAINS, KEY, KINDS, WAITING, Script
from sims.rows import Array, Columns, spread


class _Listed(NamedTuple):
    """Some rows of the graph's odds: outcomes of a roll from its table, or else the open options of a choice."""

    location: Location
    rows: slice
    table: Outcomes | None
    own: Array  # their rows in that table, or each side's picks


class GraphBuilder:
    def __init__(self, script: Script, memory: Memory, odds: Odds) -> None:
        self.script, self.memory, self.odds = script, memory, odds
        self._places = list(script.places.items())
        self._listed: list[_Listed] = []
        self.rows = 1  # the first is for what is certain

    def answer_keys(self) -> None:
        """Lists the outcomes of each new key, so that the states which wait for them can go on."""
        memory = self.memory
        for index in memory.queues[KEY::KINDS, LENGTH].nonzero()[0].tolist():
            location, place = self._places[index]
            keys = memory.drained(place.kind + KEY)
            spans = keys + (1 + place.key_words)
            columns = place.state.unpacked(memory.pool, memory.pool[spans] & LOW)
            table = None
            if location.kind == "roll":
                table, first, counts = self.odds.rows(location, columns, len(keys))
                own, counts = each_outcome(first, counts, len(keys)), spread(counts, len(keys))
                outputs = [column.take(own) for column in table.columns]
            else:
                askers, outputs, _ = self.odds.walk.distinct_options(location, columns, len(keys))
                own, counts = np.array(outputs), np.bincount(askers)
            rows = slice(self.rows, self.rows + own.shape[-1])
            entries = np.zeros((own.shape[-1], self.script.outputs), np.int64)
            for index, (variable, column) in enumerate(zip(location.outputs, outputs, strict=False)):
                entries[:, index] = as_bits(column, variable.kind)
            memory.add_entries(self.rows * self.script.outputs, entries)
            counts = counts.astype(np.int64, copy=False)
            memory.pool[spans] = (counts << 32) | (counts.cumsum() - counts + self.rows)
            memory.resume(place.kind + WAITING, place.kind)
            self._listed.append(_Listed(location, rows, table, own))
            self.rows = rows.stop

    def found(self, states: slice | Array = slice(None)) -> Found:
        memory = self.memory
        return Found(self.script.places, memory.pool, memory.records[: memory.status[machine.STATES]][states])

    def graph(self, starts: int) -> Graph:
        """Its first states are the ways to start, and its last are the ends."""
        memory = self.memory
        size, moves = memory.status[[machine.STATES, machine.TRANSITIONS]].tolist()
        memory.finish()
        target, outcome = memory.target[:moves], memory.outcome[:moves]
        resolve(moves, memory.pool, target, 1)
        odds = self._odds(outcome)
        certain = np.ones(1)
        ways = [(state, certain) for state in np.arange(starts)[:, None]]
        graph = Graph(memory.first[: size + 1], target, outcome, odds, ways, self._ends(size), self._gains(moves))
        if choices := [one for one in self._listed if one.table is None]:
            graph.mover, graph.options = memory.mover[:size], np.zeros((len(odds), 2), np.int32)
            for one in choices:
                graph.options[one.rows, 0], graph.options[one.rows, 1] = one.own[0], one.own[-1]
        if any(one.table and one.table.is_cut for one in self._listed):
            graph.cut = self._cut(graph)
        return graph

    def _odds(self, outcome: Array) -> Array:
        """The listed rows, and then one for each probability that the interpreter has worked out itself."""
        memory, width = self.memory, self.odds.width
        chances = memory.drained(self.script.chances)
        if width > 1:
            self.odds.check((self.rows + len(chances)) * width)
        odds = np.ones((self.rows + len(chances), width))
        for _, rows, table, own in self._listed:
            if table:
                odds[rows] = table.chances[own].reshape(len(own), -1)
        if len(chances):
            odds[self.rows :] = memory.pool[chances + 1].view(float)[:, None]
            memory.give_values(chances, np.arange(self.rows, len(odds)))
            resolve(len(outcome), memory.pool, outcome, -1)
        return odds

    def _ends(self, size: int) -> Columns:
        memory, control = self.memory, self.script.control
        place = self.script.places[control.end]
        live, states = size - memory.queues[place.kind, TOTAL], {}
        for name, column in zip(
            control.model.ends, place.state.unpacked(memory.pool, memory.records[live:size]), strict=True
        ):
            states[name] = np.zeros(size, column.dtype)
            states[name][live:] = column
        return states

    def _gains(self, moves: int) -> CodedGains:
        memory, codes, parts = self.memory, self.script.codes, []
        for place in self.script.places.values():
            if place.gains and place.first_code:
                words = np.arange(-1, 2**place.gains.bits, dtype=np.int64)  # as records without headers of their own
                parts.append((place.first_code, place.tallies, place.gains.unpacked(words, words[1:])))
            elif place.gains and len(records := memory.drained(place.kind + GAINS)):
                parts.append((codes, place.tallies, place.gains.unpacked(memory.pool, records)))
                memory.give_values(records, np.arange(codes, codes := codes + len(records)))
        if codes > self.script.codes:
            resolve(moves, memory.pool, memory.gains[:moves], -1)
        amounts = {tally: np.zeros(codes, np.int64) for tally in self.script.control.model.tallies}
        for first, tallies, columns in parts:
            for tally, column in zip(tallies, columns, strict=True):
                amounts[tally] = amounts[tally].astype(np.result_type(amounts[tally], column), copy=False)
                amounts[tally][first : first + len(column)] = column
        own = memory.gains[:moves] if len(memory.gains) else np.zeros(moves, np.int32)
        if len(memory.gains) and moves > HUGE and all(one.table for one in self._listed):  # best play would widen them
            own = own.astype(np.min_scalar_type(-codes))
        return CodedGains(amounts, own)

    def _cut(self, graph: Graph) -> Array | None:
        """The outcomes that stand in for a tail of dice which could have led elsewhere."""
        cut, doubtful = np.zeros(len(graph.odds), bool), np.full(len(graph.odds), -1)
        tables: dict[Location, Outcomes] = {}  # with a tail that the state may make harmless
        for location, rows, table, own in self._listed:
            if table and table.is_cut:
                above = table.above.take(own)
                cut[rows], doubtful[rows] = table.cut.take(own) & ~above, np.where(above, own, -1)
                tables |= {location: table} if above.any() else {}
        found = self.found()
        for location, table in tables.items():
            states, columns = found.at(location)
            # Such a tail lies above all the outcomes of its key, which are in order.
            outcome = graph.outcome.take(graph.first.take(states + 1) - 1)
            some = (doubtful.take(outcome) >= 0).nonzero()[0]
            own = doubtful.take(outcome := outcome.take(some))
            rolled = [*(one.take(some) for one in columns), *(one.take(own) for one in table.columns)]
            cut[outcome[self.odds.walk.cut_short(location, rolled, table, own)]] = True
        return cut if cut.any() else None
