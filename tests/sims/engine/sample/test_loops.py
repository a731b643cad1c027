"""What the machine's loops carry and leave behind, against plain Python, in games whose only rolls come first."""

import random
from itertools import product

import numpy as np
import pytest

from sims import load, solve
from sims.engine.exact.budget import Budget
from sims.engine.kernels.kernel import compiling
from sims.engine.plan import Result
from sims.engine.results.endings import HORIZON
from sims.engine.sample.game import Game
from sims.engine.sample.lanes import player
from sims.engine.sample.sampler import Sampled

NAMES = "abcde"


def rules(rng):
    def name():
        return rng.choice(NAMES)

    def number():
        return rng.choice([name(), name(), "x", "y", 1, 2, 3, 17, -60, 90, 200, 5000, "30 * x", f"({name()} == 2)"])

    def test():
        return f"{name()} {rng.choice(['>', '<', '>=', '!='])} {rng.choice([0, 0, 1, 5, 40, 100, -20, name()])}"

    def block(depth, turns):
        lines = []
        for _ in range(rng.randint(1, 4)):
            one, kind = name(), rng.random()
            if kind < 0.3 and depth < 3:
                turns.append(turn := f"turn{len(turns)}")
                body = [f"{turn} += 1", *block(depth + 1, turns)]
                lines += [f"{turn} = 0", f"while {test()} and {turn} < {rng.randint(2, 4)} + x:"]
                lines += ["    " + line for line in body]
            elif kind < 0.45 and depth < 3:
                lines += [f"if {test()}:", *("    " + line for line in block(depth + 1, turns))]
            else:
                changes = [
                    f"{one} -= {rng.choice(['x', 'y', 3, 150, '40 * y'])}",
                    f"{one} += {rng.choice(['x', 'y', 1, 90, f'{name()} % 7', f'{name()} % 3 == 1'])}",
                    f"{one} = {number()}",
                    f"{one} += turn",
                    f"{one} = ({name()} + {name()} - {name()}) % 1000",
                    f"{one} = max({one} - {number()}, 0) % 10_000",
                    f"{one}, {(other := rng.choice(NAMES.replace(one, '')))} = {other}, {one}",
                    f"{one} += [0, 3, 1, 2, -9, 1][{name()} % 6]",
                    f"{one} = 0 if {test()} else {one}",
                ]
                lines.append(rng.choice(changes))
        return lines

    firsts = ", ".join(rng.choice(["0", "x", "y - 2", "10", "35 * x - 60", "120", "x - 10**10"]) for _ in NAMES)
    results = [*rng.sample(NAMES, 2), f"{name()} + {name()} - {name()}"]
    lines = ['x, y = roll("d4"), roll("d6")', f"{', '.join(NAMES)} = {firsts}", "turn = 0"]
    lines += [f"while turn < 3 + y and {test()}:", "    turn += 1", *("    " + line for line in block(1, []))]
    metrics = ", ".join(f"'end{place}': {one}" for place, one in enumerate(results))
    lines += [*block(1, []), f"return {{{metrics}}}"]
    return "def game():\n" + "".join(f"    {line}\n" for line in lines)


def check(seed, folder):
    text, plain = rules(random.Random(seed)), []
    for faces in product(range(1, 5), range(1, 7)):
        scope = {"roll": dict(zip(("d4", "d6"), faces, strict=True)).get}
        exec(text, scope)
        plain.append(scope["game"]())
    (folder / "game.py").write_text("@procedure\n" + text)
    procedure = load(folder / "game.py")
    result = Result(procedure, Sampled(procedure, 3000, 0, HORIZON, Budget(), "per trial"))
    assert {name: set(result[name].values.tolist()) for name in result} == {
        name: {one[name] for one in plain} for name in result
    }, text


@pytest.mark.parametrize("seed", [*range(20), 310, 700])
def test_loops_in_loops_end_as_plain_python_does(seed, tmp_path):
    with compiling(True):
        check(seed, tmp_path)


@pytest.mark.parametrize("horizon", [9000, 40_000])
def test_a_far_horizon_cuts_off_just_the_trials_that_reach_it(horizon, tmp_path):
    (tmp_path / "game.py").write_text(f"""
@procedure
def game():
    left, mixed, rounds = {horizon} - 2 + roll("d4"), 1, 0
    while left > 0:
        left, mixed, rounds = left - 1, (mixed + roll("d3")) % 5 + 1, rounds + 1
    return {{"rounds": rounds, "mixed": mixed + left}}""")
    procedure = load(tmp_path / "game.py")
    with compiling(True):
        result = Result(procedure, Sampled(procedure, 2000, 0, horizon, Budget(), "per trial"))
        assert result["rounds"].values.tolist() == [horizon - 1, horizon]
    assert result.unfinished == pytest.approx(0.5, abs=0.05)


def test_a_number_may_move_by_a_roll_that_has_no_known_bounds(tmp_path):
    (tmp_path / "war.py").write_text(
        "@procedure\ndef war(red=9, blue=9):\n    while red > 0 and blue > 0:\n"
        "        blue -= roll(f'{red}d6r1>=4')\n        red -= roll(f'{blue}d6r1>=4') if blue > 0 else 0\n"
        "    return {'won': red > 0}\n"
    )
    war = load(tmp_path / "war.py")
    result = Result(war, Sampled(war, 2000, 0, HORIZON, Budget(), "per trial"))
    assert result["won"].mean == pytest.approx(solve(war)["won"].mean, abs=0.05)


def test_a_number_may_leap_far_outside_the_first_guess_at_its_bounds(tmp_path):
    (tmp_path / "leap.py").write_text("""
@procedure
def leap():
    a, b, c, d = 0, 0, 0, 0
    for _ in range(5):
        die = roll("d3")
        a, b, c, d = b * 97 + die, c - 5000 * die, d * -31 + a % 7, a - b + die * 100_000_000
    return {"a": a, "d": d // -7}""")
    leap = load(tmp_path / "leap.py")
    result = Result(leap, Sampled(leap, 20_000, 0, HORIZON, Budget(), "per trial"))
    assert result["d"].values.tolist() == solve(leap)["d"].values.tolist()


def test_a_player_makes_each_program_once_and_plays_the_same_trials_again(tmp_path, monkeypatch):
    (tmp_path / "hoard.py").write_text("""
@procedure
def hoard():
    gold, fame = 1, 0
    for _ in range(12):
        gold, fame = gold * roll("d3") - fame, fame + roll(f"{1 + gold % 9}d4")
    return {"gold": gold, "fame": fame}""")
    game = Game(load(tmp_path / "hoard.py"), HORIZON, Budget())
    own, made, lowering = game.with_either_model(game.everything, game.player), [], player.Lowering
    monkeypatch.setattr(player, "Lowering", lambda *given: made.append(1) or lowering(*given))

    def played(seed):
        batches = own.batches(5000, np.random.default_rng(seed))
        return [{name: column.tolist() for name, column in columns.items()} for _, columns in batches]

    first = played(1)
    assert len(made) > 1  # its numbers outgrow the first
    assert played(2) != first
    made.clear()
    assert played(1) == first
    assert not made
