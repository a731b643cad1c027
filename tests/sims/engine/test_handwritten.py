"""Rules in numpy mean the same whether they are translated, or called as play goes on."""

import numpy as np
import pytest

from analysis import sweep
from sims import simulate, solve
from sims.dice import die
from sims.engine import Procedure, Track, Varied, metric, situation
from sims.engine.handwritten.translation import translated

close = pytest.approx
ROUNDS = 3
TRANSLATED = [
    lambda x, face: x + (face > 3) + (face > 5),
    lambda x, face: x + ((face > 3) + (face > 1)),  # in numpy, that sum is "or"
    lambda x, face: (x - face) // 2 + (x - face) % 3,
    lambda x, face: np.where(~(face == 1) & (x != 2), abs(x - face), -x),
    lambda x, face: np.select([face < 3, face < 5], [x * face, 7], x).clip(1, 20),
    lambda x, face: np.clip(x + np.logical_or(face - 1, x).astype(int), None, 2),
    lambda x, face: np.maximum(face > 4, x > 0) * np.minimum(x, np.int64(3)) + (face >= 2) * (face <= 3),
    lambda x, face: x + np.array([0, 5, 3, 3, 1, 0, 9])[face],
    lambda x, face: x + (face & 3) + ~face + np.ones(len(face), int),
    lambda x, face: np.where(np.isin(face, (2, 5)), x, np.ceil(face * 1.5).astype(int) - x),
]
CALLED = [
    lambda x, face: np.array([0, 5, 3, 3, 1, 0, 9])[(x + face) % 7],
    lambda x, face: x + face / 2,
    lambda x, face: (x + 9) // face,
    lambda x, face: (x & 3) + face,
]


def rounds_of(rule):
    class Rounds(Procedure):
        start = lambda self: {"x": 0, "round": 0}  # noqa: E731
        over = lambda self, state: state.round == ROUNDS  # noqa: E731
        rolls = lambda self, state: {"face": die(6)}  # noqa: E731
        x = metric("")(lambda self, end: end.x)

        def step(self, state, rolled, choice):
            return {"x": rule(state.x, rolled.face), "round": state.round + 1}, {}

    return Rounds()


@pytest.mark.parametrize("rule", TRANSLATED + CALLED)
def test_a_rule_means_what_it_does_in_numpy(rule):
    x, game = np.zeros(6**ROUNDS, int), rounds_of(rule)
    for faces in np.indices([6] * ROUNDS).reshape(ROUNDS, -1) + 1:
        x = rule(x, faces)
    assert (translated(game, frozenset()) is not None) == (rule in TRANSLATED)
    assert (solve(game)["x"].mean, solve(game)["x"].sd) == close((x.mean(), x.std()))
    assert simulate(game, 10_000)["x"].mean == close(x.mean(), abs=0.05 * x.std())


class Climb(Procedure):
    """Each parameter is read in another way."""

    top, bonus, sides, scale, most, mode, label = (situation(3, "", 0, 99) for _ in range(7))

    def refusal(self):
        return "Too much." if self.most > 4 else None

    def start(self):
        return {"left": 5 * self.top}

    def over(self, state):
        return state.left <= 0

    def rolls(self, state):
        return {"face": die(self.sides + 1)}

    def step(self, state, rolled, choice):
        gain = rolled.face + (self.bonus if self.mode > 2 else 0) + len(f"{self.label**3}")
        return {"left": state.left - np.minimum(gain, 4 + self.most)}, {}

    time = metric("")(lambda self, end: end.steps * self.scale)


class Varying(Climb):
    def rolls(self, state):
        return {"face": Varied(lambda left: die(left + self.top % 5 + self.sides), np.minimum(state.left, 2))}


class Crafting(Track):
    top = situation(3, "", -5, 99)
    gain = lambda self: die(3)  # noqa: E731
    target = lambda self: self.top - 2  # noqa: E731
    time = metric("")(lambda self, end: end.steps)


@pytest.mark.parametrize("kind", [Climb, Varying, Crafting])
def test_a_sweep_agrees_with_its_cells_however_a_parameter_is_read(kind):
    for name in kind.parameters:
        base = kind(top=17)
        alone = [solve(base.replace(**{name: value}))["time"].mean for value in range(1, 5)]
        assert sweep(base, {name: range(1, 5)}, "time", jobs=1)["time"].tolist() == close(alone), name
        assert len(set(alone)) > 1, name


def test_a_parameter_that_only_sets_the_start_is_left_open():
    assert list(translated(Climb(), frozenset({"top", "sides", "scale", "most"})).inputs) == ["top"]
