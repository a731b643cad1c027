"""A TOML procedure, written as a rule file and played as plain Python, means what the TOML says."""

import itertools
import json
import random
import tomllib
from collections import Counter

import pytest

from sims import OddsmithError
from sims.compiler.toml.design import Design
from sims.compiler.toml.translate.translation import Translation, converted
from sims.cookbook import recipes
from tests import oracle
from tests.making import game_from_text


def translated(text, **more):
    return Translation(Design("game.toml", tomllib.loads(text)), **more)


def played(text, **situation):
    """The same in the text that is compiled and in the text that a person keeps. Both pass the check."""
    outcomes = []
    for translation in translated(text), translated(text, comments={}):
        assert list(game_from_text("game.py", translation.text).procedures) == ["game"]
        outcomes.append(oracle.exact(oracle.load(translation.text).game, **situation))
    assert outcomes[0].chances == pytest.approx(outcomes[1].chances)
    return outcomes[0]


def formula(draw, names, depth=2):
    if not depth or draw.random() < 0.2:
        return draw.choice([*names, *names, "1", "2"])
    a, b, c = (formula(draw, names, depth - 1) for _ in range(3))
    shapes = [f"({a} {draw.choice(['+', '-', '*', '<', '==', 'and', 'or'])} {b})", f"({a} if {b} else {c})"]
    return draw.choice([*shapes, *shapes, f"max({a}, {b})", f"(not {a})", f"({a} / 2 // 1)"])


def random_file(draw):
    seen = ["x", "y", "z", "pool", "highest(pool, 1)", "count(pool, 2)", "a", "b", "p"]
    steps = {"t": formula(draw, seen)}
    for name in draw.sample("ab", 2):
        steps[name] = draw.choice(["{0} if {1} else {2}", "{2} if {1} else {0}", "({2} + t) % 3"]).format(
            name, formula(draw, seen, 1), f"({formula(draw, [*seen, 't'])}) % 3"
        )
    return {
        "rolls": {"x": "d2", "y": "d2 + a", "z": "(d3)>=(p)", "pool": f"({draw.choice(['2', 'b % 2 + 1'])})d2"},
        "step": steps | {"turn": "turn + 1 + 0 * t"},
        "totals": {"x": formula(draw, [*seen, "t"])},
        "metrics": {"a": formula(draw, ["a", "b", "x"]), "m": "a + b + steps"},
    }


def brute_force(file):
    """Every die is thrown at the start of each step, whether it is needed or not."""
    states = {(0, 1, 0): 1.0}
    for _ in range(2):
        following = Counter()
        for (a, b, total), chance in states.items():
            size = int(eval(file["rolls"]["pool"][:-2], {"b": b}))
            throws = list(itertools.product((1, 2), (1, 2), (1, 2, 3), *[(1, 2)] * size))
            for x, y, z, *dice in throws:
                now = {"a": a, "b": b, "p": 2, "turn": 0, "x": x, "y": y + a, "z": z >= 2, "pool": sum(dice)}
                top, twos = max(dice), dice.count(2)
                now |= {"highest": lambda *_, top=top: top, "count": lambda *_, twos=twos: twos}
                for name, line in file["step"].items():
                    now[name] = eval(line, now)
                following[now["a"], now["b"], total + eval(file["totals"]["x"], now)] += chance / len(throws)
        states = following
    ends = [(eval(file["metrics"]["a"], {"a": a, "b": b, "x": x}), b, x, p) for (a, b, x), p in states.items()]
    return [sum(end[3] * value(*end[:3]) for end in ends) for value in (lambda a, b, x: a + b + 2, lambda a, b, x: x)]


@pytest.mark.parametrize("seed", range(12))
def test_throwing_only_the_dice_that_are_needed_changes_nothing(seed):
    file = random_file(random.Random(seed))
    text = 'parameters.p = 2\nstate = {a = 0, b = 1, turn = 0}\nend.when = "turn == 2"\n'
    text += "".join(f"{part}.{key} = {json.dumps(line)}\n" for part in file for key, line in file[part].items())
    outcomes = oracle.exact(oracle.load(translated(text).text).game)
    assert [outcomes.mean("m"), outcomes.mean("x")] == pytest.approx(brute_force(file))


def test_dice_are_thrown_inside_the_branch_that_reads_them():
    (duel,) = [recipe for recipe in recipes() if recipe.name == "duel"]
    text = converted(duel.path, "duel.toml")
    assert "        if hit:\n            damage = roll(weapon)\n            foe = max(foe - damage, 0)\n" in text
    assert "    # Tested before each step.\n    while hero != 0 and foe != 0:\n" in text


@pytest.mark.parametrize(
    "recipe", [one for one in recipes() if one.path.suffix == ".toml"], ids=lambda recipe: recipe.name
)
def test_a_converted_file_keeps_its_comments_parameters_and_choices(recipe):
    original = recipe.path.read_text(encoding="utf-8")
    text = converted(recipe.path, recipe.path.name)
    assert all(line in text for line in original.splitlines() if line.startswith("#"))
    kind, design = game_from_text("game.py", text).procedure(), Design("game.toml", tomllib.loads(original))
    described = [
        {name: (one.default, one.type, one.low, one.high, one.about) for name, one in parameters.items()}
        for parameters in (kind.parameters, design.parameters)
    ]
    assert described[0] == described[1]
    assert (kind.title, list(kind.choices)) == (recipe.title, [*design.plans, *design.options])


def test_pools_and_the_kinds_of_metrics():
    outcomes = played("""
        [parameters]
        k = 3
        need = 3
        [state]
        done = 0
        hit = false
        [rolls]
        pool = "2d3"
        hits = "2d3 >= need"
        [step]
        done = "highest(pool) == 3"
        hit = "hit or hits == 2"
        [metrics]
        Pool = "pool"
        spread = "highest(pool, 1) - lowest(pool, 1) + lowest(pool, k)"
        finished = "done"
        struck = "hit"
        both = "hits + count(hits, 1)"
        grade = "'full' if finished else 'part'"
    """)
    means = [outcomes.mean(name) for name in ("Pool", "spread", "finished", "struck", "both", "steps")]
    assert means == pytest.approx([4, 8 / 9, 5 / 9, 1 / 9, 4 / 3, 1])
    for ending in map(dict, outcomes.chances):
        assert (type(ending["finished"]), type(ending["struck"]), type(ending["grade"])) == (int, bool, str)


def test_a_count_keeps_the_target_that_it_was_thrown_at():
    outcomes = played("""
        state.need = 2
        rolls.hits = "2d2 >= need"
        step.need = "need + 5"
        metrics = {successes = "hits", top = "highest(hits)", now = "need"}
    """)
    assert [outcomes.mean(name) for name in ("successes", "top", "now")] == pytest.approx([1, 1.75, 7])


@pytest.mark.parametrize("name", ["pool", "roll", "choose", "max", "range", "track", "metric", "int", "dégâts", "play"])
@pytest.mark.parametrize("role", "psrct")
def test_a_name_may_be_one_of_the_languages_words(name, role):
    names = {one: one for one in "psrct"} | {role: name}
    text = """
        parameters = {{ "{p}" = 1 }}
        state = {{ "{s}" = "d2" }}
        rolls = {{ "{r}" = "({p})d2" }}
        choices.after = {{ "{c}" = "0..1" }}
        step = {{ "{s}" = "MAX({s} + 3, count({r}, 1) > 0)" }}
        totals = {{ "{t}" = "{r} * {c}" }}
        end.when = "{s} > 2"
        metrics = {{ m = "{s} + {t}" }}
        objective.maximize = "M"
    """
    assert played(text.format(**names), **{names["p"]: 2}).mean("m") == pytest.approx(7.5)


def test_a_choice_before_the_rolls_cannot_see_them():
    guess = 'rolls.coin = "d2"\nchoices.{}.call = "1..2"\nmetrics.right = "call == coin"\nobjective.maximise = "right"'
    assert [played(guess.format(when)).mean("right") for when in ("before", "after")] == [0.5, 1]


def test_dice_in_a_parameter_and_values_below_zero():
    text = """
        parameters = {weapon = "d2", shift = -2}
        rolls = {damage = "2 * (Weapon + shift) - shift + shift ** 2", old = "2d2!kh1 >= 3"}
        metrics = {dealt = "damage"}
    """
    assert played(text).mean("dealt") == pytest.approx(5)
    assert played(text, weapon="d3+1").mean("dealt") == pytest.approx(8)


def test_a_fraction_is_refused_when_it_comes_to_the_state():
    text = 'parameters.first = 4\nstate.x = "first"\nstep.x = "x / 2"\nend.when = "x < 2"\nmetrics.last = "x"'
    assert played(text).chances == {(("last", 1), ("steps", 2)): 1}
    with pytest.raises(OddsmithError, match=r"the state must be a whole number .* but is 1.5"):
        played(text, first=6)
    translation = translated(text)
    refusing = next(number for number, line in enumerate(translation.text.split("\n"), 1) if "refuse" in line)
    assert translation.places[refusing] == "game.toml, [step] x"


def test_words_from_the_file_stay_words():
    title = 'A """ title \\ with "quotes"'
    text = 'title = {0}\nparameters.p = {{default = 1, description = {0}}}\nmetrics.m = "p"'.format(json.dumps(title))
    kind = game_from_text("game.py", translated(text, comments={}).text).procedure()
    assert (kind.title, kind.parameters["p"].about) == (title, title)
