"""Best play position by position, in the rules' own variables: what a table for a player is made from."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np

from sims.engine.exact.budget import Budget
from sims.engine.exact.policies.sight import strategy_in_sight, worth_looking_at
from sims.engine.exact.policies.usage import UNUSED, Usage
from sims.engine.exact.search.locations import Location
from sims.engine.model.arithmetic.nodes import kind_of
from sims.engine.model.procedure import Procedure
from sims.engine.model.program import OPPONENTS, Option
from sims.errors import OddsmithError
from sims.rows import Array, Columns, group, take

MAX_CELLS = 60_000_000  # positions times options, at one choice
MOST_MIXES = 24  # that a rule of thumb may be made of


@dataclass(frozen=True)
class Decision:
    """One side's choice, with a row for each position in which it has more than one option open.

    The positions are all that the side can come to at best play, whatever the other side does. A move is one of the
    `options`, or after those one of the `mixes` of them.
    """

    options: Sequence[Option]
    mixes: Array  # a row for each, with the share of each option
    move: Array
    seen: Columns  # the variables in sight
    times: Array  # how often, on average, play comes there when both sides play at best
    # What each of the first moves would lose there, to first order; infinite where it is not open. In a secret choice,
    # that is against the best answer to it.
    loss: Array
    always_open: Array  # for each option, whether it is open in every position that any play can come to
    is_opponents: bool = False
    words: Mapping[str, Sequence[str]] = field(default_factory=dict)  # of the variables that are places among words
    # The same with every position that any play can come to. Given an open option for each of those, its `times_under`
    # says how often play would come to each; a secret choice has none.
    whole: "Decision | None" = None
    times_under: Callable[[Array], Array] | None = None

    @property
    def pick(self) -> Array:
        """The label of the option that is taken; in a mix, of the likeliest."""
        likeliest = np.append(np.arange(len(self.options)), self.mixes.argmax(axis=1))
        labels = [option.label for option in self.options]
        numbers = all(isinstance(label, int | float) for label in labels)
        return np.array(labels, None if numbers else object)[likeliest[self.move]]

    def parts(self, move: int) -> dict[int, float]:
        """The options of a move, each with its share."""
        if move < len(self.options):
            return {move: 1.0}
        return {place: share for place, share in enumerate(self.mixes[move - len(self.options)].tolist()) if share}

    def take(self, rows: Array) -> "Decision":
        return replace(self, seen=take(self.seen, rows), **{name: getattr(self, name)[rows] for name in _BY_POSITION})


_BY_POSITION = "move", "times", "loss"


@dataclass(frozen=True)
class _Part:
    """The positions of a decision at one place in the rules."""

    options: Sequence[Option]
    seen: Columns
    words: Mapping[str, Sequence[str]]
    times: Array
    future: Array  # equal for positions that differ in nothing that matters
    shares: Array  # of each option
    worth: Array  # to this side, of each option against each of the other side's; NaN where either is not open
    always_open: Array
    met: Array  # whether the side can come to each position at best play
    states: Array
    transitions: Array  # of each option against each of the other side's; -1 where either is not open


def decisions(procedure: Procedure, budget: Budget | None = None, using: Sequence[str] = ()) -> dict[str, Decision]:
    """Each choice that best play makes, by the name that a policy for it has. The player's come first.

    `using` names the variables to describe positions by; by default, those that bear on play.
    """
    strategy = strategy_in_sight(procedure, budget or Budget(), using)
    if (graph := strategy.graph).mover is None:
        return {}
    played, usage = strategy.played, Usage(strategy)
    times, met = usage.times, usage.met
    # Random weights, by which positions with the same onward states get the same number.
    marks = np.random.default_rng(0).random(len(graph)).take(graph.target) + strategy.play.reward

    def part(location: Location, side: int, is_opponents: bool) -> _Part:
        choose = location.statement
        states, seen = strategy.space.read(location, choose.seen)
        if len(states) * np.prod([len(one.open) for one in choose.sides]) > MAX_CELLS:
            raise OddsmithError(f"The choice {choose.sides[side].name} has too many positions and options for a table.")
        rows = usage.chooses(states, is_opponents)
        states, seen = states[rows], take(seen, rows)

        def table(values: Array, closed: float) -> Array:
            found = strategy.by_option(location, states, values, closed)
            return found[:, :, None] if found.ndim == 2 else found.swapaxes(1, 1 + side)

        worth = table(strategy.play.option_values, np.nan)
        is_open: Any = ~np.isnan(worth).all(axis=2)
        rows = is_open.sum(axis=1) > 1
        always_open = is_open[rows].all(axis=0)
        states, worth = states[rows], worth[rows] * (-1 if is_opponents else 1)
        seen = {
            name: column[rows].astype(bool) if kind_of(choose.seen[name].value) == "b" else column[rows] * 1
            for name, column in seen.items()
        }
        future = table(marks, 0.0).reshape(len(states), worth[0].size if len(states) else 1)
        future = (future * np.random.default_rng(1).random(future.shape[1])).sum(axis=1)
        words = {name: named.words for name, named in choose.seen.items() if named.words}
        shares = table(played, 0.0).sum(axis=2)
        where = met[is_opponents][states], states, table(np.arange(len(played), dtype=np.int32), -1)
        return _Part(choose.sides[side].options, seen, words, times[states], future, shares, worth, always_open, *where)

    def times_under(states: Array, transitions: Array, moves: Array) -> Array:
        picks, chosen = usage.picks.copy(), transitions[np.arange(len(moves)), moves]
        picks[states[chosen >= 0]] = chosen[chosen >= 0]
        return usage.times_with(picks)[states]

    parts: dict[tuple[bool, str], list[_Part]] = {}
    for location, side, is_opponents in usage.sides():
        if len((found := part(location, side, is_opponents)).times):
            parts.setdefault((is_opponents, location.statement.sides[side].name), []).append(found)
    return {
        (OPPONENTS if is_opponents else "") + name: _joined(some, is_opponents, bool(using), times_under)
        for (is_opponents, name), some in sorted(parts.items(), key=lambda item: item[0][0])
        if any(one.met.any() for one in some)
    }


def _joined(parts: list[_Part], is_opponents: bool, keep_all: bool, times_under: Callable[..., Array]) -> Decision:
    """The same choice at several places in the rules, with the variables that are in sight at all of them."""
    options = list({option.rule: option for part in parts for option in part.options}.values())
    if all(isinstance(option.label, int | float) for option in options):
        options.sort(key=lambda option: option.label)
    place = {option.rule: at for at, option in enumerate(options)}
    times, width = np.concatenate([part.times for part in parts]), max(part.worth.shape[2] for part in parts)
    shares, worth = np.zeros((len(times), len(options))), np.full((len(times), len(options), width), np.nan)
    always_open, transitions, row = np.ones(len(options), bool), np.full(shares.shape, -1, np.int32), 0
    for part in parts:
        rows, is_open = slice(row, row := row + len(part.times)), np.zeros(len(options), bool)
        for own, at in enumerate(place[option.rule] for option in part.options):
            shares[rows, at] += part.shares[:, own]
            cells = rows, at, slice(part.worth.shape[2])
            worth[cells] = np.fmax(worth[cells], part.worth[:, own])
            transitions[rows, at] = np.maximum(transitions[rows, at], part.transitions[:, own, 0])
            is_open[at] |= part.always_open[own]
        always_open &= is_open
    move, found = _moves(shares, times)
    seen, words = _seen(parts)
    if not keep_all:
        seen = worth_looking_at(seen, np.concatenate([part.future for part in parts]))
    loss = _losses(worth, shares, found[:MOST_MIXES])
    whole = Decision(options, found, move, seen, times, loss, always_open, is_opponents, words)
    if width == 1:
        states = np.concatenate([part.states for part in parts])
        whole = replace(whole, times_under=partial(times_under, states, transitions))
    return replace(whole.take(np.concatenate([part.met for part in parts])), whole=whole, times_under=None)


def _moves(shares: Array, times: Array) -> tuple[Array, Array]:
    """The move in each position, and the mixes among them, the most used first."""
    move, mixed = shares.argmax(axis=1), np.flatnonzero((shares > UNUSED).sum(axis=1) > 1)
    examples, sets = group(shares[mixed].round(9).T, len(mixed))
    order = np.argsort(-np.bincount(sets, times[mixed], len(examples)), kind="stable")
    move[mixed] = shares.shape[1] + order.argsort()[sets]
    found = shares[mixed[examples[order]]]
    return move, found * (found > UNUSED)


def _losses(worth: Array, shares: Array, found: Array) -> Array:
    def guaranteed(mix: Array) -> Array:
        with np.errstate(invalid="ignore"):
            each = np.where(mix[..., None] > UNUSED, mix[..., None] * worth, 0).sum(axis=1)
        return np.fmin.reduce(each, axis=1)

    each = np.column_stack([np.fmin.reduce(worth, axis=2), *map(guaranteed, found)])
    with np.errstate(invalid="ignore"):
        loss = np.nan_to_num(guaranteed(shares)[:, None] - each, nan=0.0, posinf=1e12).clip(0)
    return np.where(np.isnan(each), np.inf, loss)


def _seen(parts: list[_Part]) -> tuple[Columns, dict[str, Any]]:
    seen, words = {}, {}
    for name in parts[0].seen:
        if all(name in part.seen and (name in part.words) == (name in parts[0].words) for part in parts):
            columns = [part.seen[name] for part in parts]
            if name in parts[0].words:
                words[name] = every = tuple(dict.fromkeys(word for part in parts for word in part.words[name]))
                columns = [
                    np.array(list(map(every.index, part.words[name])))[column * 1]
                    for part, column in zip(parts, columns, strict=True)
                ]
            seen[name] = np.concatenate(columns)
    return seen, words
