"""Play-throughs with scripted dice, as a designer would read them."""

import pytest

from sims import soulshards as s
from sims.engine.sample.trace import narrated, trace
from tests.making import scripted


@pytest.mark.parametrize(
    ("procedure", "faces", "told", "metrics"),
    [
        (
            s.Roll(helpers=2, helper_tier=1),
            [3, 4, 1, 1],
            [
                "aided = 1   (1d12 [3] 1d12 [4])",
                "(result 2, dl 6, success no, triumph no, dice [1, 1])   (2d12 [1, 1])",
            ],
            {"result": 2, "success": False},
        ),
        (s.Roll(tier=0, die="d10"), [9, 6], ["result 6, dl 6, success yes", "2d10 [9, 6] drop [9]"], {"success": True}),
        (
            s.Batch(tier=1, objects=[[0, 4], [3, 5], [0, 8]]),
            [8, 8, 12, 6],
            ["result 8, dl 6, success yes", "result 8, dl 9, success no", "result 12, dl 9, success yes"],
            {"hours": 4},
        ),
        (
            s.Cooking(tier=1, chef_tier=1),
            [9, 7],
            ["1d12 [9]", "result 12, dl 3, success yes"],
            {"meal": "3", "minutes": 10},
        ),
        (
            s.Mapping(knowledge_tier=1, detail=8),
            [7],
            ["allowed = no   (1d12 [7])"],
            {"allowed": False, "success": False},
        ),
        (
            s.Ritual(tier=1, magic_tier=3, check=True),
            [7, 8, 2, 2, 8, 1, 1, 9],
            ["sound = no   (1d12 [7])", "finds_flaw(caster, ritual_tier)? yes   (3d12 [8, 2, 2]", "3d12 [1, 1, 9]"],
            {"circles": 2, "success": True, "crack_tier": 2},
        ),
        (
            s.Ritual(tier=1, interruption=0.1),
            [12, 10],
            ["not chance(interruption)? no"],
            {"success": False, "souls": 40},
        ),
        (
            s.Journey(tier=1, travel_tier=1, miles=4, terrain_roll="always"),
            [6, 12, 12, 6, 7],
            ["result 6, dl 9, success no", "  party.lost = 2", "covered = 4   (1d12 [7])"],
            {"hours": 4, "hours_lost": 1, "got_lost": True},
        ),
        (s.Forage(days=2), [12, 12, 5, 2], ["2d12 [12, 12]", "points = 149"], {"food": 29.8}),
        (
            s.Disguise(tier=1, changes=1, observers=2, observer_tier=1),
            [10, 8, 9],
            ["sees_through(observer, result)? no   (1d12 [8])", "sees_through(observer, result)? yes   (1d12 [9])"],
            {"result": 9, "noticed": True},
        ),
        (s.Recovery(tier=1), [2, 2], ["? yes   (1d12 [2])", "recoveries = 9", "? no   (1d12 [2])"], {"recoveries": 9}),
        (
            s.Sleeplessness(tier=1, days=2),
            [5, 7],
            ["(1d12 [5])\nexhausted = 1", "(1d12 [7])\nexhausted = 2"],
            {"exhausted": 2},
        ),
        (
            s.Tend(tier=1, endure_tier=1),
            [12, 6, 7, 3],
            ["granted = 2", "? no   (1d12 [6] 2d12 [7, 3] drop [3])"],
            {"granted": 2, "resisted": True},
        ),
        (
            s.Herbs(tier=1, endure_tier=1),
            [5, 2, 5, 6, 6],
            ["2d12 [5, 2]", "success = yes   (1d12 [5])", "attack_dice = 1"],
            {"success": True, "resisted": False},
        ),
    ],
    ids=lambda value: getattr(value, "name", ""),
)
def test_scripted_play(procedure, faces, told, metrics):
    script = iter(faces)
    play = trace(procedure, hand=scripted(script))
    assert list(script) == []
    assert {name: play.metrics[name] for name in metrics} == metrics
    text = "\n".join(narrated(play))
    assert [words for words in told if words not in text] == []
