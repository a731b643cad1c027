"""Dice notation, such as 4d6kh3 or (n)d10>=8, as exact draws."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import lru_cache
from types import MappingProxyType
from typing import Any

import numpy as np

from sims.dice.basic import as_draw
from sims.dice.counts import check_counts, check_fixed_count
from sims.dice.draw import VALUE, Draw, Outcome, least_likely
from sims.dice.hand import Hand
from sims.dice.limits import Budget
from sims.dice.modifiers import Source, explodes_two_ways, two_way_explosion
from sims.dice.parser import PLAIN_DICE, Parser
from sims.dice.ranks import Kind, Reading, may_lose, read_together
from sims.dice.rolls import Member, Roller, blame
from sims.dice.score import Score
from sims.dice.single import Die
from sims.dice.support import Support
from sims.dice.syntax import ONE, Dice, Node, Pool, Variable, parts_of, variables_in
from sims.dice.tables import TINY, tabulate
from sims.dice.text import looks_like_dice, normalised, out_of_chat
from sims.dice.words import in_words
from sims.errors import OddsmithError
from sims.rows import Array, merge, stack

__all__ = ["Notation", "faces", "looks_like_dice", "modernized", "parse", "parsed"]

NO_VALUES: Mapping[str, int] = MappingProxyType({})


class Notation:
    """`variables` are the parts that the caller works out: names, and formulas without their outer brackets."""

    def __init__(self, text: str, root: Node) -> None:
        self.text, self.root = text, root
        parts = parts_of(root)
        self.variables = tuple(dict.fromkeys(part.text for part in parts if isinstance(part, Variable)))
        self.pools = [part for part in parts if isinstance(part, Pool)]
        self.has_bare_count = any(pool.bare_test for pool in self.pools)  # one with no cs, as in 5d10>=8

    def __repr__(self) -> str:
        return f"parse({self.text!r})"

    @property
    def words(self) -> str:
        return in_words(self.root)

    def draw(self, values: Mapping[str, int] = NO_VALUES) -> Draw:
        """The result, in rising order: whole numbers, floats after a division, or true and false for a comparison."""
        return as_draw(*Roller(values).roll(self.root))

    def support(self, values: Mapping[str, int] = NO_VALUES) -> Support:
        """Which results are possible, those too unlikely for `draw` included."""
        support = self.draw(values).support
        assert support
        return support

    def check_count(self, values: Mapping[str, Any], yes_or_no: bool) -> None:
        """Refuse a count of several dice, such as 2d6>=(dc), that was surely meant as a test of their total.

        That is so if the result is used as a `yes_or_no`, or if no die can pass, or none can fail, with the variables
        at these `values`. Leave out those that are not known. A count that is written with cs is never refused.
        """
        if self.has_bare_count:
            check_counts(self.root, values, yes_or_no)

    def check_pool(self) -> None:
        """Refuse to list the dice of a pool in which ! may or may not add another die."""
        if isinstance(self.root, Pool) and explodes_two_ways(self.root):
            raise OddsmithError(two_way_explosion(self.root))

    def pool(
        self,
        values: Mapping[str, int] = NO_VALUES,
        highest: Iterable[int] = (),
        lowest: Iterable[int] = (),
        counts: Iterable[int] = (),
        total: bool = True,
    ) -> Draw:
        """Several readings of the dice kept in one throw: `value`, `highest{k}`, `lowest{k}` and `count{face}`."""
        pool, ends, counted = self.root, {"highest": tuple(highest), "lowest": tuple(lowest)}, tuple(counts)
        if not isinstance(pool, Pool):
            raise OddsmithError(
                f"{self.text} is not one pool of dice, so it has no highest or lowest die and none to count."
                " Write a pool such as 4d6 or {2d6+1d8}, and do the arithmetic afterwards."
            )
        ranked = any(ends.values())
        if total and not ranked and not counted:
            return self.draw(values)
        roller = Roller(values)
        members = roller.members(pool)
        with blame(pool.text):
            score = roller.score(pool) if total else None
            handfuls = roller.handfuls(pool, members)
            _check_countable(members, counted, roller.budget)
            tables, shares, cut = [], [], any(member.endless for member in members)
            for chance, kinds, kept in handfuls:
                if counted and not total and not ranked and not pool.keeps:
                    kinds = [_telling_only(kind, counted) for kind in kinds]
                columns, chances = read_together(kinds, _readings(kept, score, ends, counted), roller.budget)
                tables.append(columns)
                shares.append(chance * chances)
                cut = cut or roller.budget.trimmed or may_lose(kinds, TINY / chance)
        outcomes, chances = merge(stack(tables), np.concatenate(shares)) if len(tables) > 1 else (tables[0], shares[0])

        def read(hand: Hand) -> Outcome:
            dice = roller.throw(pool, members, hand)
            readings = _readings(range(len(dice)), score, ends, counted)
            return {name: int(worth(dice[ranks.start : ranks.stop]).sum()) for name, (ranks, worth) in readings.items()}

        return Draw(outcomes, chances / chances.sum(), read, least_likely(chances) if cut else None)


def parse(text: str, format: int | None = None) -> Notation:
    """Read dice notation. With `format=1` it means what it does in a TOML file: see `modernized`."""
    text = normalised(text)
    root = Parser(Source(*out_of_chat(modernized(text) if format == 1 else text))).parse()
    notation, roller = Notation(text, root), Roller({})
    for pool in notation.pools:  # what makes no sense is refused now, unless that rests on a variable
        if not PLAIN_DICE.fullmatch(pool.text):
            if len(pool.members) == 1 and isinstance(pool.members[0], Dice) and not variables_in(pool):
                roller.members(pool)
                with blame(pool.text):
                    roller.kept(pool, 0)
            check_fixed_count(pool, roller)
    return notation


parsed = lru_cache(1024)(parse)


def modernized(text: str) -> str:
    """Notation from a TOML file (format 1), spelt so that it keeps its meaning. Any other text comes back unchanged.

    In format 1, ! adds to the same die even when dice are kept or counted, rr is two rerolls, and % rounds down.

    >>> modernized("4d6!kh3 + bonus")
    '4d6!!kh3 + bonus'
    """
    if "!" not in text and "%" not in text and "rr" not in text.lower():
        return text
    with suppress(OddsmithError):
        source = Source(normalised(text), format_1=True)
        Parser(source).parse()
        spelt = source.text
        for place, length, inserted in sorted(source.edits, key=lambda edit: (edit[0], edit[2] != "!", edit[1]))[::-1]:
            spelt = spelt[:place] + inserted + spelt[place + length :]
        return spelt if source.edits else text
    return text


def faces(text: str) -> list[Any]:
    """The faces of one die, highest first, before any explosion. For any other roll, the totals that it can then have.

    >>> faces("d4!"), faces("d[0,0,2]"), faces("2d2")
    ([4, 3, 2, 1], [2, 0, 0], [4, 3, 2])
    """
    return list(_faces(text))


@lru_cache(256)
def _faces(text: str) -> list[Any]:
    root = _without_explosions(parse(text).root)
    totals: list[Any] = Notation(text, root).draw().values.tolist()
    if isinstance(root, Pool) and len(root.members) == 1 and not (root.keeps or root.counts):
        dice = root.members[0]
        if isinstance(dice, Dice) and dice.number == ONE and dice.faces:
            _, die = Roller({}).numbered(dice)
            totals = die.shown[die.first > 0].tolist()
    return sorted(totals, reverse=True)


def _without_explosions(part: Any) -> Any:
    if not isinstance(part, tuple):
        return part
    inner = map(_without_explosions, part._replace(explosions=()) if isinstance(part, Dice) else part)
    return tuple(inner) if type(part) is tuple else type(part)(*inner)


def _readings(
    kept: range, score: Score | None, ends: Mapping[str, Iterable[int]], counted: Iterable[int]
) -> dict[str, Reading]:
    readings = {} if score is None else {VALUE: Reading(kept, score)}
    for end, places in ends.items():
        for k in places:
            if k < 1:
                raise OddsmithError(f"The {end} die is number 1; there is no number {k}.")
            ranks = kept[k - 1 : k] if end == "highest" else kept[-k:][:1] if k <= len(kept) else range(0)
            readings[f"{end}{k}"] = Reading(ranks, Score())
    return readings | {f"count{face}": Reading(kept, Score((("cs", "=", face),))) for face in counted}


def _telling_only(kind: Kind, counted: tuple[int, ...]) -> Kind:
    """The faces that are not counted are all the same, and are placed last."""
    die, other = kind.die, min(counted) - 1

    def code(shown: Array) -> Array:
        return np.where(np.isin(shown, counted), shown, other)

    table = tabulate(code(die.values), die.chances)
    return Kind(table.within(die.cut.stepped(code, list(counted))) if die.cut else table, kind.number)


def _check_countable(members: list[Member], counted: Iterable[int], budget: Budget) -> None:
    dice = [die for member in members for _, _, die in member.ways if isinstance(die, Die)]
    for face in counted:
        explodes = any(face in die.faces[die.waves[0].marks] for die in dice if die.waves and not die.adds_dice)
        if explodes and not any(face in die.values for member in members for die in member.tables(budget)):
            raise OddsmithError(f"A {face} explodes and is added to, so no die ends on {face} to be counted.")
