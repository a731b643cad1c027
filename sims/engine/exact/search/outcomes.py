"""The outcomes of a roll for each key that it has been asked about, and those of the simple tables."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from math import lgamma
from typing import Any

import numpy as np

from sims.dice.draw import MAX_OUTCOMES, Draw
from sims.engine.model.arithmetic.evaluation import as_kind
from sims.engine.results.endings import FAINTEST
from sims.errors import TooLarge
from sims.rows import Array, group, runs, spread, tuples

FEW_KEYS, MANY_KEYS = 64, 1000


class TableTooLarge(TooLarge):
    """A part of the rules cannot be worked out on its own. It may yet be, as a part of the whole."""


@dataclass
class Listing:
    """The outcomes of some keys, one key after another."""

    counts: Array  # for each key
    columns: Sequence[Array]
    chances: Array
    cut: Array | None = None  # whether an outcome also stands in for a tail of dice that was cut off
    above: Array | None = None  # whether all of that tail is above its one value


class _Growing:
    """An array with room at its end."""

    def __init__(self) -> None:
        self.array = self._room = np.zeros(0)

    def extend(self, more: Array) -> None:
        used, size = len(self.array), len(self.array) + len(more)
        if not used:
            self.array = self._room = more
            return
        if size > len(self._room) or not np.can_cast(more.dtype, self._room.dtype):
            self._room = np.empty((2 * size, *more.shape[1:]), np.result_type(self.array, more))
            self._room[:used] = self.array
        self._room[used:size] = more
        self.array = self._room[:size]


class Outcomes:
    """A table that grows as keys are looked up. `make` lists the outcomes of new keys, given as columns.

    If that is `as_quick` as looking them up, it does not keep track of many keys.
    """

    def __init__(self, make: Callable[[list[Array], int], Listing], as_quick: bool = False) -> None:
        self._make, self._as_quick = make, as_quick
        self._spans: dict[tuple[Any, ...], tuple[int, int]] = {}  # each key's first row, and how many it has
        self._columns: list[_Growing] = []
        self._chances, self._cut, self._above = _Growing(), _Growing(), _Growing()
        self.is_cut = False

    @property
    def columns(self) -> list[Array]:
        return [column.array for column in self._columns]

    @property
    def chances(self) -> Array:
        return self._chances.array

    @property
    def cut(self) -> Array:
        return self._cut.array

    @property
    def above(self) -> Array:
        return self._above.array

    def rows(self, keys: Sequence[Any], size: int) -> tuple[Any, Any]:
        """Where the outcomes of each row's key begin, and how many they are: two numbers, if no key is a column."""
        spans = self._spans
        if not any(isinstance(key, np.ndarray) and key.ndim for key in keys):
            plain = tuple(key.item() if isinstance(key, np.ndarray | np.generic) else key for key in keys)
            if plain not in spans:
                self._list([plain], [_widened(np.array([key])) for key in plain])
            return spans[plain]
        columns = [_widened(spread(key, size)) for key in keys]
        if self._as_quick and (size > MANY_KEYS or len(spans) > MANY_KEYS):
            return self._added(self._make(columns, size))
        if size <= FEW_KEYS:  # which are looked up sooner than they are grouped
            return self._looked_up(columns, size)
        examples, sets = group(columns, size)
        first, counts = self._looked_up([column.take(examples) for column in columns], len(examples))
        return first.take(sets), counts.take(sets)

    def _looked_up(self, columns: list[Array], size: int) -> tuple[Array, Array]:
        spans, keys = self._spans, tuples(columns, size)
        if new := {key: row for row, key in enumerate(keys) if key not in spans}:
            listed = sorted(new)
            rows = np.array([new[key] for key in listed])
            self._list(listed, [column.take(rows) for column in columns])
        found = np.array([spans[key] for key in keys], np.int64).reshape(-1, 2).T.copy()
        return found[0], found[1]

    def _list(self, keys: Sequence[tuple[Any, ...]], columns: list[Array]) -> None:
        first, counts = self._added(self._make(columns, len(keys)))
        self._spans.update(zip(keys, zip(first.tolist(), counts.tolist(), strict=True), strict=True))

    def _added(self, listing: Listing) -> tuple[Array, Array]:
        first = listing.counts.cumsum() - listing.counts + len(self.chances)
        self._columns = self._columns or [_Growing() for _ in listing.columns]
        for column, more in zip(self._columns, listing.columns, strict=True):
            column.extend(more)
        self._chances.extend(listing.chances)
        none = np.zeros(len(listing.chances), bool)
        self._cut.extend(none if listing.cut is None else listing.cut)
        self._above.extend(none if listing.above is None else listing.above)
        self.is_cut = self.is_cut or (listing.cut is not None and bool(listing.cut.any()))
        return first, listing.counts


def _widened(column: Array) -> Array:
    return column.astype(np.int64, copy=False) if column.dtype.kind == "i" else column


def each_outcome(first: Any, count: Any, size: int) -> Array:
    """The rows of a table that `Outcomes.rows` speaks of, end to end."""
    if isinstance(first, int):
        return np.arange(first, first + count)[None].repeat(size, 0).ravel()
    return runs(first, count)


def of_draws(draws: Sequence[Draw]) -> Listing:
    counts, cut = np.array(list(map(len, draws))), None
    _check_size(int(counts.sum()))
    if any(draw.cut is not None for draw in draws):
        cut = np.concatenate([np.zeros(len(draw), bool) if draw.cut is None else draw.cut for draw in draws])
    columns = [_widened(np.concatenate([draw.outcomes[name] for draw in draws])) for name in draws[0].outcomes]
    above = None if cut is None else cut & np.repeat(list(map(_lacks_only_more, draws)), counts)
    return Listing(counts, columns, np.concatenate([draw.chances for draw in draws]), cut, above)


def _lacks_only_more(draw: Draw) -> bool:
    if draw.cut is None or draw.cut[:-1].any() or not (support := draw.support) or not support.whole:
        return False
    low, high = int(draw.values[0]), int(draw.values[-1])
    return support.least == low and high - low < MAX_OUTCOMES and len(support.between(low, high)) == len(draw)


def by_weight(weights: Sequence[Array], size: int) -> Listing:
    table = np.empty((size, len(weights)))
    for place, column in enumerate(weights):
        table[:, place] = column
    np.maximum(table, 0, out=table)
    totals = table @ np.ones(len(weights))
    none = totals == 0  # only in a row that is out of play
    table[none, 0] = totals[none] = 1
    entries = np.flatnonzero(table > 0)
    rows = entries // len(weights)
    chances = np.maximum(table.ravel().take(entries) / totals.take(rows), FAINTEST)
    return Listing(np.bincount(rows), [as_kind(entries - rows * len(weights), "i")], chances)


def binomial(dice: Array, probability: float, cut: bool) -> Listing:
    """How many of the dice show a face that has this probability."""
    dice = np.maximum(dice.astype(np.int64), 0)
    if not 0 < probability < 1:
        return Listing(np.ones(len(dice), int), [dice * (probability > 0)], np.ones(len(dice)))
    _check_size(int(dice.sum()))
    shown, thrown = runs(dice * 0, dice + 1), dice.repeat(dice + 1)
    if (most := int(dice.max())) < len(_PASCAL) and min(probability, 1 - probability) ** most > FAINTEST:
        weights = _PASCAL[thrown, shown] * probability**shown * (1 - probability) ** (thrown - shown)
    else:
        logs = shown * np.log(probability) + (thrown - shown) * np.log1p(-probability)
        weights = np.exp(_log_ways(thrown, shown) + logs)
    listing = _normalised(dice + 1, shown, weights)
    listing.cut = shown > 0 if cut else None
    return listing


def hypergeometric(wanted: Array, others: Array, hand: Array) -> Listing:
    """How many of the wanted cards are in a hand that is dealt from those and the others."""
    wanted, others = np.maximum(wanted.astype(np.int64), 0), np.maximum(others.astype(np.int64), 0)
    hand = np.minimum(np.maximum(hand, 0), wanted + others)
    fewest = np.maximum(hand - others, 0)
    counts = np.minimum(wanted, hand) - fewest + 1
    _check_size(int(counts.sum()))
    held = runs(fewest, counts)
    wanted, others, hand = (column.repeat(counts) for column in (wanted, others, hand))
    if max(wanted.max(), others.max()) < len(_PASCAL):
        return _normalised(counts, held, _PASCAL[wanted, held] * _PASCAL[others, hand - held])
    logs = _log_ways(wanted, held) + _log_ways(others, hand - held) - _log_ways(wanted + others, hand)
    return _normalised(counts, held, np.exp(logs))


def _normalised(counts: Array, values: Array, weights: Array) -> Listing:
    totals = np.add.reduceat(weights, counts.cumsum() - counts)
    return Listing(counts, [values], np.maximum(weights / totals.repeat(counts), FAINTEST))


def _pascal(size: int) -> Array:
    ways = np.zeros((size, size))
    ways[:, 0] = 1
    for row in range(1, size):
        ways[row, 1:] = ways[row - 1, 1:] + ways[row - 1, :-1]
    return ways


_PASCAL = _pascal(128)


def _log_ways(things: Array, chosen: Array) -> Array:
    """The logarithm of the binomial coefficient."""
    if (most := int(things.max())) < 2**14:
        logs = _log_factorials(1 << most.bit_length())
        return np.asarray(logs[things] - logs[chosen] - logs[things - chosen])
    numbers, places = np.unique(np.concatenate([things, chosen, things - chosen]), return_inverse=True)
    whole, part, rest = np.array([lgamma(number + 1) for number in numbers.tolist()])[places].reshape(3, -1)
    return np.asarray(whole - part - rest)


@cache
def _log_factorials(size: int) -> Array:
    return np.array(list(map(lgamma, range(1, size + 1))))


def _check_size(outcomes: int) -> None:
    if outcomes > 4 * MAX_OUTCOMES:
        raise TooLarge(f"one of its rolls has more than {4 * MAX_OUTCOMES:,} outcomes")
