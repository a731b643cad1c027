"""The words of chance: `roll`, `chance`, `pick`, `pool`, `by_face`, and drawing from a deck."""

import re
from collections.abc import Callable
from functools import partial
from math import prod
from typing import Any, NoReturn

from sims.compiler.lower import sequences
from sims.compiler.lower.context import Context
from sims.compiler.lower.operators import as_number, counted
from sims.compiler.lower.places import thrown_by_place
from sims.compiler.lower.sequences import runs_of, whole
from sims.compiler.lower.text import MAX_POSSIBLE, as_words, is_text, possible
from sims.compiler.lower.values import (
    NUMBER,
    Gap,
    OneOf,
    Ref,
    Runs,
    Span,
    Text,
    Value,
    called,
    gather,
    is_set,
    is_static,
    items_of,
    join,
    rank,
    ref_kind,
    size_of,
    when_set,
)
from sims.dice.notation import faces as faces_of
from sims.dice.pools import Handful, handful
from sims.engine.model.arithmetic.algebra import (
    above,
    add,
    any_of,
    at_least,
    equal,
    lookup,
    maximum,
    minimum,
    multiply,
    subtract,
    total,
)
from sims.engine.model.arithmetic.nodes import Node, Number, Var, bounds_of
from sims.engine.model.arithmetic.operators import neat
from sims.engine.model.dice import Dice, dice_bounds, dice_kind, parsed
from sims.engine.model.program import Binomial, Hypergeometric, Pick, Roll
from sims.errors import OddsmithError, TooLarge

MAX_FACES = 1000  # in a pool
PLACES_FOR_A_BRANCH = 8  # of a pick whose weights rest on play, which cost about as much as one more branch


def _read(cx: Context, read: Callable[[], Any]) -> Any:
    try:
        return read()
    except TooLarge as error:
        cx.fail(str(error))
    except OddsmithError as error:
        (cx.fail if cx.statements or cx.facts.tested else cx.mistake)(str(error))


def roll(cx: Context, dice: Value) -> Value:
    if isinstance(dice, NUMBER):
        return dice
    if isinstance(dice, OneOf) and not all(isinstance(option, str) for option in dice.options):
        return cx.each(dice, lambda one: roll(cx, one))
    if not is_text(dice):
        cx.mistake(f'roll needs dice in quotes, such as "2d6", or a number, not {called(dice)}.')
    table, keys = _table(cx, dice)
    known = {
        name: value for name, key in zip(table.names, keys, strict=True) if not isinstance(value := cx.peek(key), Node)
    }
    texts = table.texts([cx.facts(key) for key in keys])
    notations = [_read(cx, partial(parsed, text)) for text in texts]
    for notation in notations:
        for name in set(notation.variables) - set(table.names):
            _refuse_name(cx, name)
    checked = notations if cx.module.source.quotable else []  # a TOML file has had its own check of counts
    for notation in checked:
        _read(cx, partial(notation.check_count, known if cx.at_defaults else {}, False))
    kind = _read(cx, lambda: dice_kind(table, texts))
    low, high = dice_bounds(table, [bounds_of(key) for key in keys])
    if low == high and not keys and not cx.narrate:
        return bool(low) if kind == "b" else low
    result = Var(cx.naming or "roll", kind, (low, high))
    cx.play(Roll((result,), table, tuple(keys)))
    node, source = cx.node, cx.module.source

    def refuse_as_test() -> None:
        with source.blame(node):
            for notation in checked:
                notation.check_count({}, True)

    cx.counts[result] = refuse_as_test
    return result


def _refuse_name(cx: Context, name: str) -> NoReturn:
    cx.mistake(f'Dice cannot hold the name {name}. Put its value in with an f-string: f"{{{name}}}d6".')


def _table(cx: Context, dice: Value) -> tuple[Dice, list[Number]]:
    parts: list[str | tuple[str, ...] | None] = []
    names: list[str] = []
    keys: list[Number] = []
    for part in dice.parts if isinstance(dice, Text) else (dice if isinstance(dice, str) else Gap(dice, "dice"),):
        if isinstance(part, str):
            parts.append(part)
            continue
        usable = (
            re.fullmatch(r"(?!d[\dfc]|d$|(min|max|abs|floor|ceil|round|mod|rem)$)[a-z][a-z_0-9]*", part.name)
            and part.name not in names
        )
        names.append(part.name if usable else f"number_{len(names) + 1}")
        if isinstance(part.value, OneOf):
            parts.append(part.value.options)
            keys.append(part.value.tag)
        else:
            parts += ["+", None] if part.style.startswith("+") else [None]
            keys.append(whole(cx, part.value, f"{part.name}, for the dice,"))
    if (ways := prod(len(part) for part in parts if isinstance(part, tuple))) > MAX_POSSIBLE:
        cx.mistake(f"These dice can be more than {MAX_POSSIBLE:,} different things. Roll each part by itself.")
    cx.spend(ways * 4)
    return Dice(tuple(parts), cx.module.source.place(getattr(cx.node, "lineno", 1)), tuple(names)), keys


def faces(cx: Context, die: Value) -> Value:
    return cx.each(
        as_words(cx, die), lambda text: Ref("list", tuple((face, 1) for face in _read(cx, lambda: faces_of(str(text)))))
    )


def chance(cx: Context, probability: Value) -> Value:
    probability = as_number(cx, probability)
    outside = any_of((above(0, probability), above(probability, 1)))
    cx.check(outside, "A chance must be from 0 to 1: write 30% as 0.3.", showing={"the chance": probability})
    return equal(_pick(cx, [subtract(1, probability), probability]), 1)


def _pick(cx: Context, weights: list[Any]) -> Any:
    """A place, by weights that have been checked."""
    possible = [place for place, weight in enumerate(weights) if isinstance(weight, Node) or weight > 0]
    if len(possible) == 1:
        return possible[0]
    place = Var(cx.naming or "pick", "i", (possible[0], possible[-1]))
    cx.play(Pick(place, tuple(weights)))
    return place


def pick(cx: Context, items: Value) -> Value:
    if isinstance(items, OneOf):
        tables = [_fixed_odds(cx, one) for one in items.options]
        if all(tables) and max(map(len, tables)) <= PLACES_FOR_A_BRANCH * len(tables):
            return _pick_by_table(cx, items.tag, tables)
        return cx.each(items, lambda one: pick(cx, one))
    if isinstance(items, Span):
        cx.check(above(1, items.size), "There is nothing to pick from.")
        face = roll(cx, Text(("d", Gap(items.size, "size"))) if isinstance(items.size, Node) else f"d{items.size}")
        return add(items.start, multiply(subtract(face, 1), items.step))
    if isinstance(items, Ref) and items.kind == "dict":
        runs: Runs = tuple((item, as_number(cx, weight)) for item, weight in _amounts(cx, items))
        cx.check(any_of(above(0, weight) for _, weight in runs), "A weight cannot be below 0.")
    else:
        runs = runs_of(cx, items)
    runs = sequences.present(runs)
    cx.check(at_least(0, total(weight for _, weight in runs)), "There is nothing to pick from.")
    return gather(_pick(cx, [weight for _, weight in runs]), [item for item, _ in runs])


def _fixed_odds(cx: Context, items: Value) -> Runs:
    """What may be picked from a list or a dict, with the weights. It is empty unless those are the same in all play."""
    if type(items) is not tuple and ref_kind(items) not in ("list", "dict"):
        return ()
    runs = tuple(_amounts(cx, items)) if ref_kind(items) == "dict" else runs_of(cx, items)
    is_fixed = all(is_static(item) and isinstance(weight, int | float) and weight >= 0 for item, weight in runs)
    return runs if is_fixed and any(weight for _, weight in runs) else ()


def _pick_by_table(cx: Context, which: Node, tables: list[Runs]) -> Value:
    """One roll, whichever table is in use, as for the doors of any room. A branch for each would cost far more."""
    width = max(map(len, tables))
    cx.spend(width * len(tables))
    rows = [(*runs, *[(runs[-1][0], 0)] * (width - len(runs))) for runs in tables]
    place = _pick(cx, [lookup(which, [weight for _, weight in column]) for column in zip(*rows, strict=True)])
    widest = items_of(max(tables, key=len))
    if all(items_of(runs) == widest[: len(runs)] for runs in tables):
        return gather(place, widest)
    return gather(add(multiply(which, width), place), [item for row in rows for item, _ in row])


def _amounts(cx: Context, weights: Ref) -> list[tuple[Value, Value]]:
    """Each key that a dict may have, with its value, which is 0 where the key is not there."""
    fields = sequences.fields_of(cx, weights)
    return [(key, join(is_set(value), when_set(value), 0)) for key, value in fields.items()]


def pool(cx: Context, dice: Value, times: Value = None) -> Value:
    """A run for each face, whose counts are drawn from the top down: each is binomial, given the dice that are left."""
    if isinstance(dice, OneOf):
        return cx.each(dice, lambda one: pool(cx, one, times))
    if times is not None:
        times = whole(cx, times, "The number of dice")
        cx.check(above(0, times), "The number of dice must be 0 or more.")
        if isinstance(dice, NUMBER):
            return Ref("pool", counted(cx, ((dice, times),)))
        return cx.each(
            as_words(cx, dice),
            lambda text: _thrown(cx, _read(cx, lambda: handful(str(text), whole_roll=True)), {"times": times}),
        )
    if not is_text(dice):
        cx.mistake(f'pool needs dice in quotes, such as "5d10", not {called(dice)}.')
    parts = list(dice.parts if isinstance(dice, Text) else (dice,))
    for at, part in enumerate(parts):
        # Only how many dice are thrown or kept can stay open. Anything else changes the faces.
        if isinstance(part, Gap) and not (isinstance(part.value, NUMBER) and _is_count(parts, at)):
            found = possible(cx, part.value)
            which = total(multiply(test, place) for place, (test, _) in enumerate(found))
            texts = [Text((*parts[:at], str(one), *parts[at + 1 :])) for _, one in found]
            return pool(cx, OneOf(which, tuple(texts)) if isinstance(which, Node) else texts[which])
    table, keys = _table(cx, Text(tuple(parts)))
    (text,) = table.texts([bounds_of(key) for key in keys])
    return _thrown(cx, _read(cx, lambda: handful(text)), dict(zip(table.names, keys, strict=True)))


def _is_count(parts: list[str | Gap], at: int) -> bool:
    before, after = (
        "".join(part if isinstance(part, str) else "0" for part in side).lower()
        for side in (parts[:at], parts[at + 1 :])
    )
    return bool(re.search(r"(^|[{+,])[\s(]*$", before) and re.match(r"[\s)]*d", after)) or bool(
        re.search(r"(k|[kd][hl])[\s(]*$", before)
    )


def _thrown(cx: Context, dice: Handful, values: dict[str, Any]) -> Value:
    def number(count: int | str) -> Any:
        if isinstance(count, str) and count not in values:
            _refuse_name(cx, count)
        value = values[count] if isinstance(count, str) else count
        cx.check(above(0, value), "The number of dice must be 0 or more.")
        return value

    (count, die), *others = dice.members
    if not others and not dice.keeps and (few := thrown_by_place(cx, die, number(count))):
        return few
    runs: list[tuple[Value, Number]] = []
    for count, die in dice.members:
        most = cx.facts(left := number(count))[1]
        left = left if most > 0 else 0
        shown, chances = die.values.tolist()[::-1], die.chances[::-1]
        if len(shown) > MAX_FACES:
            cx.mistake(f"The dice of a pool have at most {MAX_FACES:,} different faces.")
        cx.spend(len(shown) ** 2 // 8)
        rest = chances[::-1].cumsum()[::-1]
        for at, face in enumerate(shown):
            showing: Any = left
            if at + 1 < len(shown) and (isinstance(left, Node) or left):
                showing = Var(cx.naming or "dice", "i", (0, most))
                table = Binomial(float(chances[at] / rest[at]), face, at == 0 and die.cut is not None, die)
                cx.play(Roll((showing,), table, (left,)))
            runs.append((neat(face * 1), showing))
            left = subtract(left, showing)
    thrown = counted(cx, tuple(runs))
    for rule, count in dice.keeps:
        size, some = size_of(thrown), number(count)
        rest_of = maximum(subtract(size, some), 0)
        ends = {"kh": (None, some), "dl": (None, rest_of), "kl": (rest_of, None), "dh": (minimum(some, size), None)}
        kept = dict(sequences.sliced(cx, thrown, *ends[rule], None))
        thrown = tuple((face, kept.get(face, 0)) for face, _ in thrown)
    return Ref("pool", thrown)


def by_face(cx: Context, *pools: Value) -> Value:
    counts = [dict(counted(cx, runs_of(cx, one))) for one in pools]
    every = sorted({face for one in counts for face in one}, key=rank, reverse=True)
    listed = [not (isinstance(one, Ref) and one.kind == "pool") and not isinstance(one, OneOf) for one in pools]
    runs = []
    for face in every:
        # A plain list could show only what it holds.
        shows = any_of(
            above(one[face], 0) if plain else True for one, plain in zip(counts, listed, strict=True) if face in one
        )
        runs.append(((face, *(one.get(face, 0) for one in counts)), shows))
    return Ref("list", tuple(runs))


def deck(cx: Context, cards: Value = (), copies: Value = None, *, column: Callable[[Value, str], Value]) -> Value:
    if isinstance(cards, OneOf):
        return cx.each(cards, lambda one: deck(cx, one, copies, column=column))
    if copies is not None:
        if not isinstance(copies, str):
            cx.mistake('copies names a column, as in deck(cards, copies="number").')
        runs: Runs = tuple(
            (row, multiply(whole(cx, column(row, copies), "A number of copies"), times))
            for row, times in runs_of(cx, cards)
        )
    elif isinstance(cards, Ref) and cards.kind == "dict":
        runs = tuple((card, whole(cx, times, "A number of copies")) for card, times in _amounts(cx, cards))
    else:
        return Ref("deck", counted(cx, runs_of(cx, cards)))
    cx.check(any_of(above(0, times) for _, times in runs), "A deck cannot hold fewer than 0 copies of a card.")
    return Ref("deck", counted(cx, runs))


def draw(cx: Context, cards: Ref, number: Value = None) -> Value:
    """Only how many there are of each card is known, so best play cannot see the order."""
    runs = sequences.present(cx.state.contents(cards))
    size = size_of(runs)
    if number is None:
        cx.check(above(1, size), "The deck is empty.")
        place = _pick(cx, [times for _, times in runs])
        cx.store(cards, tuple((card, subtract(times, equal(place, at))) for at, (card, times) in enumerate(runs)))
        return gather(place, [card for card, _ in runs])
    wanted = whole(cx, number, "The number of cards")
    too_many, showing = any_of((above(0, wanted), above(wanted, size))), {"cards drawn": wanted, "cards left": size}
    cx.check(too_many, "The deck does not have that many cards to draw.", showing=showing)
    cx.spend(len(runs) ** 2 // 8)
    most, hand = cx.facts(wanted)[1], []
    for at, (card, times) in enumerate(runs):
        size, got = subtract(size, times), wanted
        if at + 1 < len(runs) and (isinstance(wanted, Node) or wanted):
            got = Var(cx.naming or "cards", "i", (0, min(most, cx.facts(times)[1])))
            cx.play(Roll((got,), Hypergeometric(), (times, size, wanted)))
        hand.append((card, got))
        wanted = subtract(wanted, got)
    cx.store(cards, tuple((card, subtract(times, got)) for (card, times), (_, got) in zip(runs, hand, strict=True)))
    return Ref("deck", tuple(hand))
