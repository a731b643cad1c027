"""Checks that a rule file gives the same as plain Python when it is solved, sampled, swept and traced."""

from collections import Counter
from contextlib import suppress
from itertools import pairwise
from math import isclose

from scipy.stats import binom

import sims
from sims import OddsmithError, TooLarge
from sims.engine import sweep
from sims.engine.exact.budget import Budget
from sims.engine.model.cells import Cells
from sims.engine.model.program import OPEN
from sims.engine.plan import Method, Result
from sims.engine.sample.sampler import Sampled
from tests.fuzzing.enumeration import OutOfReach, enumerated
from tests.fuzzing.programs import SITUATIONS
from tests.making import game_from_text

BUDGET = Budget(states=20_000, edges=200_000, rounds=300)
TRIALS = 4000
UNLIKELY = 1e-9  # that a fair sample is so far out
MISTYPED = TypeError, NameError, AttributeError, AssertionError


class Disagreement(AssertionError):
    """Its first argument says what disagreed, and the rest say how."""


def check(text, situation=SITUATIONS[0]):
    """Raises if any two disagree. Otherwise it says how much could be compared."""
    try:
        expected = enumerated(text, "play", situation)
    except OutOfReach:
        return "out of reach"
    if any(isinstance(error, MISTYPED) for error in expected.errors):
        return "mistyped"
    try:
        procedure = game_from_text("random.py", text).procedure("play")(**situation)
        solved = sims.solve(procedure, budget=BUDGET)
        if expected.errors:
            return _check_error(expected, solved)
        check_solved(expected, procedure, solved)
    except TooLarge as error:
        if not expected.errors and expected.unfinished == 0:
            raise Disagreement("too large", error) from None
        return "too large"
    except OddsmithError:
        if expected.errors or expected.unfinished:
            return "error"
        raise
    _check_sampled(procedure, solved)
    _check_trace(expected, procedure)
    _check_sweep(procedure, solved)
    _check_again(text, procedure, SITUATIONS[SITUATIONS.index(situation) - 1 - len(text) % 2])
    return "agreed" if expected.unfinished < 1e-6 else "agreed in part"


def _has_aim(procedure):
    return bool(procedure.function.declared.objective)


def _rounded(value):
    return round(value, 10) if isinstance(value, float) else value


def _distribution(measurement):
    found = Counter()
    for value, chance in zip(measurement.values.tolist(), measurement.probabilities.tolist(), strict=True):
        found[_rounded(value)] += chance
    return found


def _measures(result):
    """Each metric, and joint events: the sum of two tells nearly every pair of their values apart."""
    numbers = [name for name in result if result[name].kind != "category"]
    return [*result, *(f"{one} * 101 + {other}" for one, other in pairwise(numbers))]


def _check_error(expected, solved):
    for name in solved:
        _distribution(solved[name])
    # A quotient that nothing reads is never worked out.
    if all(isinstance(error, ZeroDivisionError) for error in expected.errors):
        return "error"
    raise Disagreement("no error", expected.errors[0])


def check_solved(expected, procedure, solved):
    if expected.value is not None:
        objective, is_maximized = procedure.aim()
        if not isclose(found := solved[objective].mean * (1 if is_maximized else -1), expected.value, abs_tol=1e-7):
            raise Disagreement("best play", found, expected.value)
        return
    for text in _measures(solved):
        wanted, formula = Counter(), compile(text, "<measure>", "eval")
        for ending, chance in expected.endings.items():
            wanted[_rounded(eval(formula, dict(ending)))] += chance
        if solved[text].kind != "category" and not expected.unfinished:
            mean = sum(value * chance for value, chance in wanted.items())
            if not isclose(solved[text].mean, mean, rel_tol=1e-9, abs_tol=1e-9):
                raise Disagreement("mean", text, solved[text].mean, mean)
        found = _distribution(solved[text])
        for value in found | wanted:
            if not -1e-8 <= found[value] - wanted[value] <= expected.unfinished + 1e-8:
                raise Disagreement("distribution", text, value, found[value], wanted[value])


def _check_sampled(procedure, solved):
    # Where options are equally good, two models of the same rules may take different ones.
    measures = [procedure.aim()[0]] if _has_aim(procedure) else _measures(solved)
    for way in ("graph", "flow", "per trial"):
        sampled = Result(procedure, Sampled(procedure, TRIALS, 0, 10_000, BUDGET, way))
        for text in measures:
            found, wanted = _distribution(sampled[text]), _distribution(solved[text])
            if _has_aim(procedure):
                gap = abs(sum(value * chance for value, chance in found.items()) - solved[text].mean)
                if gap > 7 * max(solved[text].sd, sampled[text].sd) / TRIALS**0.5 + 1e-9:
                    raise Disagreement(f"best play by {way}", text, found, wanted)
                continue
            values = list(found | wanted)
            counts, chances = [round(found[one] * TRIALS) for one in values], [min(wanted[one], 1) for one in values]
            below, above = binom.cdf(counts, TRIALS, chances), binom.sf([n - 1 for n in counts], TRIALS, chances)
            if min([*below, *above], default=1) < UNLIKELY:
                raise Disagreement(f"sample by {way}", text, found, wanted)


def _check_trace(expected, procedure):
    for seed in range(2):
        metrics = sims.trace(procedure, seed).metrics
        endings = {tuple(_rounded(value) for _, value in ending) for ending in expected.endings}
        if endings and not expected.unfinished and tuple(map(_rounded, metrics.values())) not in endings:
            raise Disagreement("trace", metrics)


def _check_again(text, procedure, situation):
    """In another situation, which may be served by the same program; and with a stated rule for each choice."""
    policy = ""
    if "choose_together" not in text and "opponent" not in text:
        policy = "; ".join(f"{name} = {name}{OPEN}[-1]" for name in procedure.choices)
        text = "def last(options):\n    return list(options)[-1]\n" + text.replace("choose(", "last(")
    with suppress(OutOfReach, TooLarge):
        expected = enumerated(text, "play", situation, most=500)
        if not expected.errors and not expected.unfinished:
            procedure = (procedure.following(policy) if policy else procedure).replace(**situation)
            check_solved(expected, procedure, sims.solve(procedure, budget=BUDGET))


def _check_sweep(procedure, solved):
    means = [procedure.aim()[0]] if _has_aim(procedure) else [one for one in solved if solved[one].kind != "category"]
    alone = []
    for at, situation in enumerate(SITUATIONS):
        situation = situation | {name: at % 3 for name in ("bonus", "foes.Orc.hp") if name in procedure.parameters}
        with suppress(OddsmithError):
            result = sims.solve(procedure.replace(**situation), budget=BUDGET)
            alone.append((situation, [result[text].mean for text in means]))
    cells = Cells.listed(procedure, [situation for situation, _ in alone])
    with suppress(TooLarge):
        swept = sweep.estimates(cells, [f"({text}).mean" for text in means], Method("exact", budget=BUDGET))
        for (situation, wanted), found in zip(alone, swept.value.tolist(), strict=True):
            for one, other in zip(wanted, found, strict=True):
                if one is not None and not isclose(one, other, rel_tol=1e-7, abs_tol=1e-7):
                    raise Disagreement("sweep", situation, found, wanted)
