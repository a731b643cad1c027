"""Chooses the operations that work out an expression, given bounds on what it reads."""

from collections.abc import Sequence

import numpy as np

from sims.engine.model.arithmetic.evaluation import operation
from sims.engine.model.arithmetic.fractions import tidy
from sims.engine.model.arithmetic.nodes import Node, interval
from sims.engine.sample.lanes.lookups import looked_up
from sims.engine.sample.lanes.operations import BITS, FLAG, FLOAT, LONG
from sims.engine.sample.lanes.steps import Steps
from sims.engine.sample.lanes.sums import compared, total
from sims.engine.sample.lanes.values import Value, constant, type_for

MAX_CHANGES = 12  # of a quotient or a remainder, that are quicker to look up than to work out
MAX_TABLE = 4096  # values of a whole number, for each of which something slow is worked out beforehand


def worked_out(steps: Steps, node: Node, args: Sequence[Value]) -> Value | None:
    """Its value, unless that takes Python, as a power may."""
    low, high = interval(node.op, node.data, node.kind, [arg[2:] for arg in args])
    low = max(low, node.low)
    high = max(min(high, node.high), low)
    if low == high:
        return constant(float(low) if node.kind == "f" else low)
    type = type_for(node.kind, low, high)
    whole = type != FLOAT and all(arg.type != FLOAT for arg in args)
    if whole and node.op in ("floordiv", "mod") and _is_a_power_of_two(divisor := args[1]):
        name, k = ("shift", divisor.low.bit_length() - 1) if node.op == "floordiv" else ("low bits", divisor.low - 1)
        wide = max(args[0].type, divisor.type, key=BITS.__getitem__)
        return steps.bounded(steps.step(name, wide * 2, args[0], k=k), node.kind, low, high)
    if (not whole or node.op in ("pow", "floordiv", "mod")) and (found := _from_table(steps, node, args)):
        return found
    found = _whole(steps, node, args, type) if whole else _fractional(steps, node, args)
    return found and steps.bounded(found, node.kind, low, high)


def _whole(steps: Steps, node: Node, args: Sequence[Value], type: str) -> Value | None:
    op = node.op
    if op == "sum" and len(args) == 1 and args[0].type == FLAG and node.data in (((1,), 0), ((-1,), 1)):
        return steps.said(args[0], not node.data[1])
    if op == "sum":
        return total(steps, node.data[0], args, node.data[1], type)
    if op == "select":
        return steps.select(args[0], args[1], args[2], FLAG if all(map(_is_a_flag, args)) else type)
    if op == "not":
        return steps.negated(args[0])
    if op == "and":
        return steps.all_of(args)
    if op == "lookup":
        return looked_up(steps, args[0], node.data)
    if op == "mul":
        return steps.step("multiply", type * 3, *args)
    if op not in ("ge", "eq", "min", "max", "floordiv", "mod"):
        return None
    a, b = args
    both = type_for("i", min(a.low, b.low), max(a.high, b.high))
    if op in ("ge", "eq") and b.register < 0 and (test := compared(steps, op, a, b.low)):
        return test
    if op == "ge" and b.register < 0 and a.high - a.low > 1 and b.low == a.low + 1 and a.register in steps.places:
        return steps.negated(steps.step("is", FLAG + both, a, k=a.low))
    if op in ("ge", "eq") and b.register < 0:
        return steps.step("is" if op == "eq" or b.low == a.high else "reaches", FLAG + both, a, k=b.low)
    if op in ("ge", "eq"):
        return steps.step("at least" if op == "ge" else "equal", FLAG + both * 2, a, b)
    if op in ("min", "max"):
        if a.low >= b.high or b.low >= a.high:
            return a if (a.low >= b.high) == (op == "max") else b
        return steps.step("most" if op == "max" else "least", both * 3, a, b)
    wide = type_for("i", -128, max(-a.low, a.high, -b.low, b.high, 128))
    quotient = steps.step("quotient", wide * 3, a, b)
    if op == "floordiv":
        return quotient
    remainder = steps.step("subtract", wide * 3, a, steps.step("multiply", wide * 3, quotient, b))
    return remainder if b.low > 0 else steps.select(steps.step("is", FLAG + wide, b), constant(0), remainder, wide)


def _from_table(steps: Steps, node: Node, args: Sequence[Value]) -> Value | None:
    """What is slow to work out, such as `floor(1.5 * damage)`, is looked up if it rests on one small number."""
    sources = {steps.tabulated.get(arg.register, (arg,))[0] for arg in args if arg.register >= 0}
    source = sources.pop() if len(sources) == 1 else None
    if source is None or source.type == FLOAT or source.high - source.low >= MAX_TABLE:
        return None
    values = np.arange(source.low, source.high + 1, dtype=np.int64)
    columns = [arg.low if arg.register < 0 else steps.tabulated.get(arg.register, (arg, values))[1] for arg in args]
    with np.errstate(all="ignore"):
        entries = operation(node)(*columns)
    if node.op in ("floordiv", "mod") and np.count_nonzero(np.diff(entries)) > MAX_CHANGES:
        return None
    if not np.isfinite(entries).all():
        return None
    found = looked_up(steps, source, entries.astype(FLOAT if node.kind == "f" else LONG), source.low)
    if found.type == FLOAT and found.register >= 0:
        steps.tabulated[found.register] = source, entries
    return found


def _fractional(steps: Steps, node: Node, args: Sequence[Value]) -> Value | None:
    op = node.op
    if op == "sum":
        return total(steps, node.data[0], args, node.data[1], FLOAT)
    if op == "select":
        return steps.select(args[0], args[1], args[2], FLOAT)
    if op == "lookup":
        return looked_up(steps, args[0], [float(entry) for entry in node.data])
    if op in ("ge", "eq"):
        return steps.step("at least" if op == "ge" else "equal", FLAG + FLOAT * 2, *(_tidy(steps, one) for one in args))
    if op == "floor":
        return steps.step("floor", LONG + FLOAT, _tidy(steps, args[0]))
    name = {"mul": "multiply", "div": "divide", "min": "least", "max": "most"}.get(op)
    return steps.step(name, FLOAT * 3, *args) if name else None


def _tidy(steps: Steps, value: Value) -> Value:
    if value.type == FLOAT and value.register < 0:
        return constant(float(tidy(value.low)))
    return steps.step("tidy", FLOAT * 2, value) if value.type == FLOAT else value


def _is_a_flag(value: Value) -> bool:
    return value.type == FLAG or (value.register < 0 and value.low in (0, 1))


def _is_a_power_of_two(value: Value) -> bool:
    return value.register < 0 and value.low > 0 and int(value.low).bit_count() == 1
