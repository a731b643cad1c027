"""The peers are only worth comparing with if they are right: check them against the reference values and each other."""

import importlib
import json
import math
import random
import tomllib
from itertools import product
from pathlib import Path

import numpy as np
import pytest

from sims import load, simulate
from tests.benchmarks import scaling, storm
from tests.peers import icepool_models, loops, numpy_models
from tests.samples import rule_file

REFERENCE = json.loads((Path(__file__).parents[1] / "expected.json").read_text(encoding="utf-8"))
# Best play is not a loop's to know, and the spirals last too long to play.
PLAYABLE = [
    case
    for case in REFERENCE
    if hasattr(loops, case["procedure"].split(".")[1])
    and case["parameters"].get("spend") != "optimal"
    and float(case["expect"].get("hours.mean", 0)) < 100
]


def reference(procedure, statistic, **parameters):
    (case,) = (case for case in REFERENCE if (case["procedure"], case["parameters"]) == (procedure, parameters))
    return case["expect"][statistic]


def play(procedure, trials, **parameters):
    rng = random.Random(1)
    played = [procedure(rng, **parameters) for _ in range(trials)]
    return {metric: np.array([one[metric] for one in played]) for metric in played[0]}


def near(mean, sample):
    return sample.mean() == pytest.approx(mean, abs=4.5 * sample.std() / math.sqrt(sample.size) + 1e-9)


class Script:
    """Dice that show the given faces."""

    def __init__(self, *faces):
        self.faces = list(faces)

    def randint(self, low, high):
        return self.faces.pop(0)


@pytest.fixture
def storm_models():
    pytest.importorskip("stormpy")
    return importlib.import_module("tests.peers.storm_models")


@pytest.fixture
def numba_models():
    pytest.importorskip("numba")
    return importlib.import_module("tests.peers.numba_models")


@pytest.mark.parametrize("case", PLAYABLE, ids=lambda case: f"{case['procedure']} {case['parameters']}")
def test_loops_meet_the_reference_means(case):
    samples = play(getattr(loops, case["procedure"].split(".")[1]), 3000, **case["parameters"])
    for statistic, value in case["expect"].items():
        metric, kind = statistic.split(".")
        if kind == "mean":
            assert near(value, samples[metric]), statistic


@pytest.mark.parametrize(
    ("faces", "parameters", "expected"),
    [
        ((12, 12, 12), {"tier": 3, "keep": "twelves-add"}, (14, True, False, True)),
        ((3, 4), {"keep": "sum"}, (7, True, False, False)),
        ((1, 1, 11), {"tier": 3}, (11, True, True, False)),
        ((1, 1, 11), {"tier": 3, "on_fumble": "fails"}, (5, False, True, False)),
        ((12, 12, 2, 2), {"tier": 4}, (12, True, False, False)),
        ((12, 12, 2, 2), {"tier": 4, "triumph_on": "pair"}, (12, True, False, True)),
        ((12, 2), {"triumph_on": "any"}, (12, True, False, True)),
        ((12, 12, 1), {"tier": -1}, (1, False, True, False)),
        ((7,), {"tier": -1, "no_dice": "one-die"}, (7, True, False, False)),
        ((), {"tier": 0, "no_dice": "fails", "bonus": 9, "dl": 0}, (0, False, False, False)),
    ],
)
def test_loops_follow_each_reading_of_the_roll(faces, parameters, expected):
    dice = Script(*faces)
    assert tuple(loops.roll(dice, **parameters).values()) == expected
    assert not dice.faces


@pytest.mark.parametrize(("roller", "faces", "count"), [("best", (1, 5, 5) * 2, 8), ("turns", (5, 5, 1, 5, 5), 6)])
def test_a_mixed_party_scores_criticals_with_the_rollers_stag(roller, faces, count):
    dice = Script(1, 1, *faces)
    party = [{"skill": 1, "stag": 2}, {"stag": 4}]
    scene = loops.working(dice, party=party, prep_skill=0, goal="item", value=3, roller=roller)
    assert (scene["final_count"], scene["prep_left"], scene["reward_per_hero"], dice.faces) == (count, 4, 2, [])


def test_icepool_working():
    exact = reference("tote.working", "completed.mean", spend="always")
    assert icepool_models.working_completed() == pytest.approx(exact, rel=1e-10)


def test_icepool_crafting():
    mean = pytest.approx(reference("soulshards.crafting", "hours.mean"), rel=1e-10)
    hours = icepool_models.crafting_hours()
    assert sum(hours.values()) == pytest.approx(1, abs=1e-14)
    assert sum(hour * chance for hour, chance in hours.items()) == mean
    assert icepool_models.crafting_mean_hours() == mean


def test_icepool_journey():
    trip = {"tier": 3, "navigation_dl": 6, "miles": 4, "obstruction": 5}
    assert near(icepool_models.journey_mean_hours(**trip), play(loops.journey, 10_000, **trip)["hours"])


def test_icepool_pools_have_the_means_worked_out_by_hand():
    icepool_models.clear_caches()
    means = {text: float(pool().mean()) for text, pool in icepool_models.POOLS}
    by_hand = {
        "100d20": 1050,
        "10d6!": 10 * 3.5 / (5 / 6),
        "6d6!>=5": 6 * 3.5 / (4 / 6),
        "200d10>=8": 60,
        "24d6ro1+12d8r1": 24 * (3.5 + 20) / 6 + 12 * 5,
        "(10d10)*(3d6)-20dF": 55 * 10.5,
    }
    assert {text: means[text] for text in by_hand} == pytest.approx(by_hand, rel=1e-14)


def test_storm_meets_the_reference_values(storm_models):
    assert [
        storm_models.working_completed(),
        storm_models.working_best_play(),
        storm_models.journey_hours(miles=24),
    ] == pytest.approx(
        [
            reference("tote.working", "completed.mean", spend="always"),
            reference("tote.working", "completed.mean", spend="optimal"),
            reference("soulshards.journey", "hours.mean", tier=3, terrain_roll="always"),
        ],
        rel=1e-9,
    )


def test_storm_sweep_agrees_with_single_scenes_and_icepool(storm_models):
    cells = list(product(range(1, 6), range(1, 6), range(16), range(4)))
    swept = storm_models.working_sweep(cells)
    for cell, completed in list(zip(cells, swept, strict=True))[::123]:
        scene = dict(zip(("skill", "stag", "wealth", "bonus"), cell, strict=True))
        assert completed == pytest.approx(icepool_models.working_completed(**scene), rel=1e-12)
        assert completed == pytest.approx(storm_models.working_completed(**scene), rel=1e-12)


@pytest.mark.parametrize("scene", [{}, {"skill": 4, "stag": 1, "wealth": 6, "bonus": 2}])
def test_numba_working(numba_models, scene):
    exact = icepool_models.working_completed(**scene)
    assert numba_models.working_completed(4_000_000, **scene) == pytest.approx(exact, abs=1e-3)


def test_numba_journey(numba_models):
    exact = reference("soulshards.journey", "hours.mean", tier=3, terrain_roll="always")
    assert numba_models.journey_hours(1_000_000, tier=3) == pytest.approx(exact, abs=0.08)


def follow(rng, *, file):
    """One play-through of a procedure file above, whose lines are all Python."""
    names = dict(file["parameters"])
    names |= {name: eval(start, names) for name, start in file["state"].items()}
    steps = 0
    while not eval(file["end"]["when"], names):
        steps += 1
        for name, (count, sides) in file["rolls"].items():
            names[name] = sum(rng.randint(1, sides) for _ in range(count))
        for name, line in file["step"].items():
            names[name] = eval(line, names)
    return {"steps": steps} | {name: eval(line, names) for name, line in file["metrics"].items()}


@pytest.mark.parametrize("name", ["duel", "trading"])
def test_numpy_models_play_their_procedure_files(name):
    file = tomllib.loads(getattr(numpy_models, name.upper()))
    for table in ("state", "step", "end", "metrics"):
        file[table] = {key: compile(str(line), key, "eval") for key, line in file[table].items()}
    file["rolls"] = {key: [int(n or 1) for n in dice.split("d")] for key, dice in file["rolls"].items()}
    vectorised = getattr(numpy_models, name)(100_000)
    for metric, sample in play(follow, 3000, file=file).items():
        assert vectorised[metric].size == 100_000
        assert near(vectorised[metric].mean(), sample), metric


@pytest.mark.parametrize(
    ("peer", "file", "metrics"),
    [
        ("party_won", "party.py", ["won"]),
        ("party_won", "party.toml", ["won"]),
        ("skirmish", "skirmish.py", ["won", "rounds"]),
        ("delve", "dungeon.py", ["survivors", "hp_left"]),
        ("trek", "wilds.py", ["arrived", "days", "fights"]),
        ("warbands", "warbands.py", ["won", "rounds"]),
        ("deck_builder", "deck_builder.py", ["turns", "size"]),
        ("tower", "tower.py", ["won", "turns"]),
    ],
)
def test_numba_fights_play_their_rule_files(numba_models, peer, file, metrics):
    theirs = getattr(importlib.import_module("tests.peers.numba_fights"), peer)(200_000)
    ours = simulate(load(rule_file(file)), 200_000)
    for name, mean in zip(metrics, np.atleast_1d(theirs), strict=True):
        assert ours[name].mean == pytest.approx(mean, abs=6 * ours[name].stderr), name


@pytest.mark.parametrize(
    ("game", "metrics"),
    [
        ("league", ["favourite_wins", "top", "gap"]),
        ("star_traders", ["first_wins", "rounds"]),
        ("gatehouse", ["held", "kills", "waiting"]),
        ("boss_raid", ["won", "rounds", "standing"]),
        ("flood", ["saved", "water", "breaches"]),
        ("landlord", ["bankrupt", "richest", "first_cash"]),
    ],
)
def test_numba_tabletop_games_play_their_rule_files(numba_models, game, metrics):
    theirs = getattr(importlib.import_module("tests.peers.numba_tabletop"), game)(100_000)
    ours = simulate(load(rule_file(f"{game}.py")), 20_000)
    for name, mean in zip(metrics, theirs, strict=True):
        assert ours[name].mean == pytest.approx(mean, abs=5 * ours[name].stderr), name


@pytest.mark.parametrize("place", [0, 2, 3, 7, 11, 12, 18, 20, *range(37, 43)])
def test_the_games_for_storm_are_the_games_in_the_files(place, tmp_path):
    pytest.importorskip("stormpy")
    job = storm.JOBS[place]
    assert storm.ours(job, tmp_path) == pytest.approx(storm.storms(job)(), rel=1e-4)


def test_the_benchmark_of_growth_reads_the_states_and_rounds_from_the_engine():
    *_, states, steps = scaling.measured(load(storm.GAMES / "caravan.py").replace(days=100))
    assert states > 1000
    assert steps == 100
