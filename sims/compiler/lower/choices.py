"""The words of play: `choose`, `choose_together` and `track`."""

import ast
from typing import Any, NamedTuple

from sims.compiler.lower import sequences
from sims.compiler.lower.context import Context
from sims.compiler.lower.operators import equals, truth
from sims.compiler.lower.sequences import MAX_CHANGING, runs_of
from sims.compiler.lower.sight import Described, InSight, named, options_of
from sims.compiler.lower.text import as_words, shown
from sims.compiler.lower.values import NUMBER, OneOf, Ref, Runs, Span, Value, among, called, gather, is_static, size_of
from sims.engine.model.arithmetic.algebra import above, add, all_of, any_of, equal, lookup, multiply, negated, total
from sims.engine.model.arithmetic.nodes import Node, Var
from sims.engine.model.program import FEW_OPTIONS, OPEN, OPPONENTS, Choose, Named, Option, Options, Track

NO_OPTIONS = "There is nothing to choose from."
MAX_CHAIN = 24  # lines of a policy that are tried one by one


class Side(NamedTuple):
    """One side's part in a choice."""

    name: str
    runs: Runs  # each option, and where it is open
    written: ast.expr | None  # the list of them, in the rules
    only_opponents: bool  # whether the player never makes a choice of this name


def choose(cx: Context, options: Value, opponent: Value = False) -> Value:
    (name,), node = cx.choice_names(1), cx.node
    opponent = cx.decided(truth(cx, opponent))
    cx.choosers.setdefault(name, set()).update({opponent} if isinstance(opponent, bool) else {True, False})
    if isinstance(options, Span) and cx.policies.keys().isdisjoint((name, OPPONENTS + name)):
        return _in_range(cx, name, options, opponent)
    (side,) = _sides(cx, options)
    place = _in_turn(cx, side, opponent) if len(side.runs) > 1 else 0
    cx.node = node
    return _option_at(cx, place, [option for option, _ in side.runs])


def _in_range(cx: Context, name: str, span: Span, opponent: Any) -> Value:
    """Best play among the numbers of a range, at the same cost however many they are."""
    size, start = cx.settled(span.size), cx.settled(span.start)
    most = cx.limits(size, "The length of this range", MAX_CHANGING, plainly=MAX_CHANGING)[1]
    cx.check_size(most)
    cx.check(above(1, size), NO_OPTIONS)
    if most < 2:
        return start
    place = Var(name, "i", (0, most - 1))
    described = Described(cx, most, lambda at: (add(start, span.step * at), above(size, at)), _written(cx)[0])
    if most > FEW_OPTIONS:
        options = Options(name, place, (True,) * most, described, size)
    else:
        options = Options(name, place, tuple(cx.facts.decided(above(size, at)) for at in range(most)), described)
    cx.play(Choose((options,), opponent, InSight(cx)))
    return add(start, multiply(place, span.step))


def choose_together(cx: Context, my_options: Value, their_options: Value) -> Value:
    sides, node = _sides(cx, my_options, their_options), cx.node
    for at, side in enumerate(sides):
        cx.choosers.setdefault(side.name, set()).add(bool(at))
    places = _in_secret(cx, sides)
    cx.node = node
    return tuple(
        _option_at(cx, place, [option for option, _ in side.runs]) for place, side in zip(places, sides, strict=True)
    )


def _written(cx: Context) -> list[ast.expr | None]:
    """The lists of options, as this call has them."""
    if not isinstance(call := cx.node, ast.Call):
        return [None, None]
    return [*call.args, *(one.value for one in call.keywords if one.arg != "opponent"), None, None]


def _sides(cx: Context, *lists: Value) -> list[Side]:
    given = zip(cx.choice_names(len(lists)), lists, _written(cx), strict=False)
    return [Side(name, _open(cx, options), written, name in cx.only_opponents) for name, options, written in given]


def _open(cx: Context, options: Value) -> Runs:
    listed = runs_of(cx, options)
    runs = tuple([(option, cx.facts.decided(above(times, 0))) for option, times in listed])
    if cx.facts.decided(above(size_of(listed), 0)) is not True:  # as it is after `if options:`
        cx.check(negated(any_of(there for _, there in runs)), NO_OPTIONS)
    return sequences.present(_each_once(cx, runs))


def _each_once(cx: Context, runs: Runs) -> Runs:
    """A number or a word that is listed twice is one option, in its first place."""
    varying: list[tuple[Value, Any]] = []
    fixed: dict[Value, Any] = {}
    found = []
    for option, there in runs:
        earlier = []
        if isinstance(option, Node):
            earlier = [*varying, *fixed.items()]
            varying.append((option, there))
        elif isinstance(option, int | float | str):
            earlier = [*varying, (option, fixed[option])] if option in fixed else varying
            fixed[option] = any_of((fixed[option], there)) if option in fixed else there
        if earlier:
            cx.spend(len(earlier))
            repeated = any_of(all_of((listed, equals(cx, other, option))) for other, listed in earlier)
            there = cx.facts.decided(all_of((there, negated(repeated))))
        found.append((option, there))
    return tuple(found)


def _in_turn(cx: Context, side: Side, opponent: Any) -> Any:
    """The place of the pick. Each side follows its stated rule if it has one, and otherwise plays at best."""
    players, opponents = _rule(cx, side, False), _rule(cx, side, True)

    def place(rule: str | None, opponent: Any) -> Any:
        if rule:
            return _by_policy(cx, rule, side)
        options = _options(cx, side)
        cx.play(Choose((options,), opponent, InSight(cx)))
        return options.output

    if players == opponents:
        return place(players, opponent)
    return cx.branch(opponent, lambda: place(opponents, True), lambda: place(players, False))


def _in_secret(cx: Context, sides: list[Side]) -> list[Any]:
    """Stated rules are followed after the other side has picked, so that best play cannot see them."""
    rules = [_rule(cx, side, bool(at)) for at, side in enumerate(sides)]
    free = {at: _options(cx, side) for at, side in enumerate(sides) if len(side.runs) > 1 and not rules[at]}
    if free:
        cx.play(Choose(tuple(free.values()), list(free) == [1], InSight(cx)))
    return [
        free[at].output if at in free else _by_policy(cx, rule, side) if rule else 0
        for at, (side, rule) in enumerate(zip(sides, rules, strict=True))
    ]


def _rule(cx: Context, side: Side, is_opponents: bool) -> str | None:
    """The stated rule that this side follows, if any. A plain name is the player's, unless only the opponent makes that
    choice, or there is no objective for an opponent to play against.
    """
    if is_opponents and OPPONENTS + side.name in cx.policies:
        return OPPONENTS + side.name
    shared = cx.opponent_plays_best and not side.only_opponents
    return side.name if side.name in cx.policies and not (is_opponents and shared) else None


def _option_at(cx: Context, place: Any, options: list[Value]) -> Value:
    """One of many plain lists, as `subsets` gives, becomes one list whose counts depend on the pick."""
    lists = all(isinstance(one, Ref) and one.kind == "list" and one not in cx.state.heap for one in options)
    if not (lists and len(options) > 8 and isinstance(place, Node)):
        return gather(place, options)
    if (merged := sequences.sorted_counts([option.initial for option in options])) is not None:
        return Ref("list", tuple((item, lookup(place, counts)) for item, counts in merged))
    return gather(place, options)


def _options(cx: Context, side: Side) -> Options:
    output = Var(side.name, "i", (0, len(side.runs) - 1))
    for option, _ in side.runs:
        if isinstance(option, Node):
            cx.settled(option)  # one that rests on the parameters alone goes by its value
    described = Described(cx, len(side.runs), side.runs.__getitem__, side.written)
    return Options(side.name, output, tuple([there for _, there in side.runs]), described)


def _by_policy(cx: Context, rule: str, side: Side) -> Any:
    """With one option open there is nothing to decide, so a rule need not allow for that."""
    only = sequences.run_at(side.runs, 0)
    real = above(total(there for _, there in side.runs), 1)
    return cx.branch(real, lambda: _stated(cx, rule, side), lambda: only)


def _stated(cx: Context, rule: str, side: Side) -> Any:
    policy, module, own = cx.policies[rule], cx.module, cx.state.variables
    described = options_of(cx, side.runs, side.written)
    variables = {key: value for frame in (*cx.callers, own) for key, value in frame.items()}
    open_options = Ref("list", tuple((option, add(there, 0)) for option, there in side.runs))
    cx.state.variables, cx.module = {side.name + OPEN: open_options} | variables, policy.module(module)
    cx.node = tree = policy.tree

    def place(tree: ast.expr) -> Any:
        wanted = cx.evaluate(tree)
        cx.node = tree
        options = zip(side.runs, described, strict=True)
        fits = [all_of((there, _means(cx, wanted, option, words))) for (option, there), words in options]
        if all(fit is False for fit in fits) and is_static(wanted):
            listed = ", ".join(str(option.label) for option in described[:12])
            cx.fail(
                f"{shown(wanted) if not isinstance(wanted, Ref) else 'This'} is not an option. Choose from: {listed}."
            )
        cx.check(negated(any_of(fits)), f"This picks something that is not an option of {side.name}.")
        return sequences.run_at(tuple((None, fit) for fit in fits), 0)

    def first_that_fits(lines: list[tuple[ast.expr | None, ast.expr]]) -> Any:
        """The lines of `a if x else b if y else c`. A table of hundreds is halved, so that it does not nest deeply."""
        half = len(lines) // 2 if len(lines) > MAX_CHAIN else 1
        if len(lines) == 1:
            return place(lines[0][1])
        fits = any_of(truth(cx, cx.evaluate(test)) for test, _ in lines[:half] if test)
        return cx.branch(fits, lambda: first_that_fits(lines[:half]), lambda: first_that_fits(lines[half:]))

    lines: list[tuple[ast.expr | None, ast.expr]] = []
    while isinstance(tree, ast.IfExp):
        lines.append((tree.test, tree.body))
        tree = tree.orelse
    found = first_that_fits([*lines, (None, tree)])
    cx.state.variables, cx.module = own, module
    return found


def _means(cx: Context, wanted: Value, option: Value, words: Option) -> Any:
    """A policy may name an option, such as a row, as a table of best play does."""
    by_name = isinstance(words.label, str) and not isinstance(option, str) and equals(cx, wanted, words.label)
    return any_of((equals(cx, wanted, option), by_name))


def measured(cx: Context, value: Value) -> Named | None:
    """For a metric or a tracked value. If it may be a number or something else, play must keep to one of the two."""
    value = as_words(cx, value)
    options = value.options if isinstance(value, OneOf) else ()
    place = next((place for place, option in enumerate(options) if isinstance(option, NUMBER)), None)
    if place is None:
        return named(cx, value)
    number, is_number = options[place], equal(value.tag, place)
    others = among(value, lambda option: option is not number)
    if isinstance(number, Node) or (words := named(cx, others)) is None:
        cx.check(negated(is_number), f"This must be a number in all play, but it can be {called(others)}.")
        return Named(number)
    cx.check(is_number, f"This must be a word in all play, but it can be the number {number}.")
    return words


def track(cx: Context, /, **values: Value) -> None:
    tracked = {}
    for name, value in values.items():
        if (one := measured(cx, value)) is None:
            cx.mistake(f"{name} must be a number, a yes or no, or a word to be tracked, not {called(value)}.")
        tracked[name] = one
    cx.play(Track(tracked))
