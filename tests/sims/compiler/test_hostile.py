"""No rule file can run code, or take unbounded work to compile: there is a result or a refusal, never a traceback."""

from contextlib import suppress

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import sims
from sims import OddsmithError
from sims.engine.model.arithmetic import effort
from tests.fuzzing.hostile import HOSTILE, procedure
from tests.fuzzing.mutations import mutated, try_out
from tests.making import game_from_text

# These are no trouble to compile, however long they would take to play.
COMPILED = {
    *("tower of dice", "fractional tower", "long count", "many rolls", "loops as deep as allowed", "deep branches"),
    *("squaring number", "tangled choices", "a list in itself", "a list in itself in a loop", "huge dice by dice"),
    *("huge deck", "many rolls written out"),
}


@pytest.fixture(autouse=True)
def low_limit(monkeypatch):
    monkeypatch.setattr(effort, "MAX_EFFORT", 60_000)


@pytest.mark.parametrize("name", HOSTILE)
def test_a_hostile_file_is_refused_or_is_quick_to_compile(name):
    with suppress(OddsmithError):
        game_from_text("game.py", HOSTILE[name]).procedure("play")().compiled()
        assert name in COMPILED


@pytest.mark.parametrize(
    "rule",
    [
        "__import__('os').getpid()",
        "x.__class__",
        "[0] * 10 ** 12",
        "9 ** 9 ** 9",
        "(lambda f: f(f))(lambda f: f(f))",
        "(y := 1)",
        "play()",
    ],
)
def test_a_hostile_policy_is_refused(rule):
    rules = procedure("x = choose([1, 2])", mark='@procedure(maximize="x")')
    with pytest.raises(OddsmithError):
        sims.solve(game_from_text("game.py", rules).procedure("play")().following(f"x = {rule}"))


@settings(max_examples=200, deadline=None, derandomize=True, suppress_health_check=list(HealthCheck))
@given(st.integers(0, 10**9))
def test_a_mangled_file_gives_a_result_or_a_refusal(seed):
    assert try_out(mutated(seed)) in ("played", "refused")
