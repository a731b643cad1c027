"""A whole procedure, from its parameters to a program."""

import ast
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from sims.compiler.bindings import Formula, Function, Table
from sims.compiler.lower import access, calls, expressions, neighbours
from sims.compiler.lower.aims import Typed, objective_of
from sims.compiler.lower.choices import measured
from sims.compiler.lower.context import Branch, Context, NeedsFaces, NeedsValues, NeedsWritingOut, plain_message
from sims.compiler.lower.sequences import fields_of
from sims.compiler.lower.values import Ref, Value, alternatives, called, is_set, once_each, ref_kind
from sims.engine.model.arithmetic.algebra import lookup
from sims.engine.model.arithmetic.effort import TooLong
from sims.engine.model.arithmetic.nodes import Interval, Node, Number, Var, hull
from sims.engine.model.blocks import has_any, rewritten
from sims.engine.model.expressions.syntax import nodes_in
from sims.engine.model.interval_analysis import Analysis
from sims.engine.model.program import OPPONENTS, Block, Check, Choose, Named
from sims.errors import OddsmithError

MAX_ATTEMPTS = 7  # to find the sizes of lists


@dataclass(frozen=True)
class Request:
    """What to lower. `open_as` gives a variable for each parameter that is to be left open, and otherwise None."""

    function: Function
    value_of: Callable[[str], Any]
    open_as: Callable[[str], Var | None]
    situations: frozenset[str]  # the arguments that are parameters
    rows: Mapping[str, Table]  # those that name a row
    formulas: Mapping[str, Formula]  # those that are worked out, unless they are set
    policies: Mapping[str, Typed]
    narrate: bool
    defaults: Mapping[str, Any]
    at_defaults: bool


@dataclass
class Lowered:
    """The rules as they were written. They serve the parameters that agree with `fixed` and `assumed`."""

    inputs: dict[str, Var]
    fixed: dict[str, Any]
    assumed: dict[Node, Any]
    refusal: str | None = None
    body: Block = ()
    metrics: dict[str, Named] = field(default_factory=dict)
    described: dict[str, dict[str, Any]] = field(default_factory=dict)
    objective: Number | None = None


def lower(request: Request) -> Lowered:
    open_as, sizes, only_opponents = request.open_as, dict[Any, Interval](), frozenset[str]()
    by_place = not request.narrate and not request.policies
    written_out, attempts = set[ast.AST](), 0
    while (attempts := attempts + 1) <= MAX_ATTEMPTS + len(written_out):
        cx = _context(request, open_as, sizes)
        cx.only_opponents, cx.by_place, cx.written_out = only_opponents, by_place, written_out
        try:
            lowered, fatal = _lower(cx, request)
        except NeedsValues:
            open_as = dict[str, Var]().get
            continue
        except NeedsFaces:
            by_place = False
            continue
        except NeedsWritingOut as need:
            written_out.add(need.loop)
            continue
        except TooLong as reason:
            raise cx.module.source.error(cx.node, str(reason)) from None
        except RecursionError:
            raise cx.module.source.error(
                cx.node, "These rules nest too deeply. Split them into shorter parts."
            ) from None
        found = dict(sizes)
        for check, there in Analysis(lowered.body).checks.items() if cx.sized else ():
            if (site := cx.sized.get(check)) is not None:
                found[site] = hull(span := there(check.values[0]), found.get(site, span))
        only_opponents = frozenset(name for name in request.policies if cx.choosers.get(name) == {True})
        if found == sizes and only_opponents == cx.only_opponents:
            break
        sizes = found
    if fatal:  # only now, as it may have come of a size that was guessed too small
        error = plain_message(fatal, cx.peek)
        if fatal.kind != "refusal":
            raise error
        lowered.refusal, lowered.body = str(error), ()
    for name in (name.removeprefix(OPPONENTS) for name in request.policies if name.startswith(OPPONENTS)):
        if cx.choosers.get(name) == {False}:
            raise OddsmithError(f"No opponent makes the choice {name} here. For the player, write {name} = …")
    if cx.ranked:  # only now, as the checks on sizes are known by their identity
        rewrite = neighbours.as_sums(cx)
        lowered.body = rewritten(lowered.body, rewrite)
        lowered.metrics = {name: Named(rewrite(one.value), one.words) for name, one in lowered.metrics.items()}
        lowered.objective = None if lowered.objective is None else rewrite(lowered.objective)
    return lowered


def _context(request: Request, open_as: Callable[[str], Var | None], sizes: Mapping[Any, Interval]) -> Context:
    cx = Context(request.function, request.value_of, open_as)
    cx.evaluate, cx.call = partial(expressions.evaluate, cx), partial(calls.call, cx)
    cx.condition = partial(expressions.condition, cx)
    cx.sizes, cx.policies, cx.narrate, cx.at_defaults = sizes, request.policies, request.narrate, request.at_defaults
    cx.policy_names = {
        word for policy in request.policies.values() for word in re.findall(r"\w+", policy.text.casefold())
    }
    cx.opponent_plays_best = bool(request.function.declared and request.function.declared.objective)
    return cx


def _lower(cx: Context, request: Request) -> tuple[Lowered, Check | None]:
    """With the check that all play fails, if there is one."""
    function = request.function
    lowered = Lowered(cx.inputs, cx.fixed, {})

    def play() -> None:
        arguments = {name: _argument(cx, request, name) for name in function.arguments}
        cx.state.variables = dict(arguments)
        result = calls.body_of(cx, function)
        cx.node = _last_return(function.tree)
        metrics = _metrics(cx, result)
        lowered.metrics = {name: _metric(cx, name, value) for name, value in metrics.items()}
        if cx.opponent_plays_best and has_any(tuple(cx.statements), Choose):
            lowered.objective = objective_of(cx, function, arguments, Ref("dict", metrics))

    played = cx.follow(Branch(cx.state, cx.facts), play)
    lowered.assumed, lowered.body, lowered.described = cx.assumed, tuple(played.statements), cx.described
    return lowered, played.dead.check if played.dead and played.dead.check.bad is not False else None


def _last_return(function: ast.FunctionDef) -> ast.stmt:
    if isinstance(function.body[-1], ast.Return):
        return function.body[-1]
    return next((one for one in reversed(nodes_in(function)) if isinstance(one, ast.Return)), function)


def _argument(cx: Context, request: Request, name: str) -> Value:
    value = cx.parameter(name) if name in request.situations else None
    if value is None and name in request.formulas:
        return access.formula_value(cx, request.formulas[name])
    if name in request.rows and value is not None:
        row = request.rows[name].row
        return row(value) if isinstance(value, str) else Ref("list", once_each(map(row, value)))
    return access.from_data(value)


def _metrics(cx: Context, result: Value) -> dict[str, Value]:
    message = 'A procedure ends by giving its metrics, as in return {"won": hp > 0}.'
    options = alternatives(result)
    if not any(ref_kind(option) == "dict" for option in options):
        cx.mistake(message)

    def copied(one: Value) -> Value:
        if ref_kind(one) != "dict":
            cx.fail(f"Play can get to the end of {cx.function.name} without a return. {message}")
        return one

    return fields_of(cx, cx.each(result, copied))


def _metric(cx: Context, name: Any, value: Value) -> Named:
    if not isinstance(name, str) or not name.isidentifier():
        cx.mistake(f'{name!r} cannot be the name of a metric: use letters, digits and _, as in "hit_points".')
    if is_set(value) is not True:
        cx.mistake(f'Each return must give the same metrics, and one of them lacks "{name}".')
    if (metric := measured(cx, value)) is None:
        cx.mistake(f'The metric "{name}" must be a number, a yes or no, or a word, not {called(value)}.')
    if not metric.words:
        return metric
    words = tuple(dict.fromkeys((*cx.described.get(name, {}).get("words", ()), *metric.words)))
    return Named(lookup(metric.value, [words.index(word) for word in metric.words]), words)
