"""Makes a segment's steps fewer: those that nothing reads go, and one operation does the work of several."""

from collections import Counter

from sims.engine.sample.lanes.operations import CODES
from sims.engine.sample.lanes.values import Step, Value, wrapped

# For an operation, another that makes one of its operands, and which operand that is: what does the two at once. Its
# operands are those of the inner one, and then the others.
_FUSIONS = {
    **{("add", inner, place): f"add {inner}" for inner in ("masked", "unmasked") for place in (0, 1)},
    **{("subtract", inner, 1): f"subtract {inner}" for inner in ("masked", "unmasked")},
    **{(name, name, place): name for name in ("add", "and", "or") for place in (0, 1)},
    ("count", "count", 0): "count",
    ("count", "choose", 0): "count from",
    ("and not", "or", 1): "and neither",
    **{("keep", inner, 0): f"keep {inner}" for inner in ("add", "subtract", "count")},
}
_CHOICES = "select", "masked", "unmasked", "choose"


def only_needed(steps: list[Step], needed: set[int]) -> list[Step]:
    """`needed` has the registers that are read after these steps, and gains those that they read."""
    kept = []
    for step in reversed(steps):
        if not step.pure or (step.result and step.result.register in needed):
            needed.update([operand.register for operand in step.operands])
            kept.append(step)
    return kept[::-1]


def fused(steps: list[Step]) -> list[Step]:
    readers = Counter([operand.register for step in steps for operand in step.operands])
    made = {step.result.register: step for step in steps if step.result and step.pure}
    changing = {step.result.register for step in steps if step.result and not step.pure}
    fewer = []
    for step in reversed(steps):
        if step.pure and step.result and not readers[step.result.register]:
            continue
        place = 0
        while place < len(step.operands):
            inner = made.get(register := step.operands[place].register)
            if inner and readers[register] == 1 and (both := _as_one(step, inner, place, changing)):
                readers[register], step, place = 0, both, 0
            else:
                place += 1
        fewer.append(step)
    return fewer[::-1]


def _as_one(step: Step, inner: Step, place: int, changing: set[int]) -> Step | None:
    """A step with the one that makes its operand at some place, if there is an operation for the two."""
    name = _FUSIONS.get((step.name, inner.name, min(place, 1)))
    if not (name or inner.name in _CHOICES) or not step.result or not inner.result:
        return None
    registers = [one.register for one in inner.operands if one.register != step.result.register]
    if not step.pure and not changing.isdisjoint(registers):  # they may have their next values by then
        return None
    if inner.result.type != step.result.type:
        return None
    if not name:
        return _longer_choice(step, inner, place)
    each = inner.m - inner.k if inner.name == "choose" else inner.m
    if step.name == "count" and each != step.m:
        return None
    if name.endswith("masked") and (step.k or inner.k):
        return None
    operands = [*inner.operands, *step.operands[:place], *step.operands[place + 1 :]]
    return _if_possible(Step(name, step.result, operands, step.k + inner.k, each, step.pure))


def _longer_choice(step: Step, inner: Step, place: int) -> Step | None:
    """Where the inner choice is what stands otherwise, or what is kept."""
    if (step.name, place) == ("keep", 0):
        return _if_possible(Step("keep select", step.result, [*_arms(inner), step.operands[1]]))
    if step.name == "keep select" and place == len(step.operands) - 2:
        return _if_possible(step._replace(operands=[*step.operands[:place], *_arms(inner), step.operands[-1]]))
    if (step.name, place) in (("select", len(step.operands) - 1), ("unmasked", 0)):
        return _if_possible(Step("select", step.result, [*_arms(step)[:-1], *_arms(inner)], pure=True))
    return None


def _arms(choice: Step) -> list[Value]:
    """Each value and its test, and last the value that stands otherwise."""
    assert choice.result
    name, type, operands = choice.name, choice.result.type, list(choice.operands)
    if name == "select":
        return operands
    k, m = (Value(-1, type, number, number) for number in (wrapped(choice.k, type), wrapped(choice.m, type)))
    return [*operands, k] if name == "masked" else [k, *operands[::-1]] if name == "unmasked" else [m, *operands, k]


def _if_possible(step: Step) -> Step | None:
    return step if (step.name, step.types) in CODES else None
