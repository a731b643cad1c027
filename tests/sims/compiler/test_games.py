"""Rule files are read into games: declarations, tables, imports and amendments."""

import pickle
import shutil
from pathlib import Path
from textwrap import dedent

import pytest

from sims import OddsmithError, catalogue
from sims.compiler import game as games
from sims.compiler.game import built_in_game, load_game
from tests.making import game_from_text
from tests.samples import AMENDMENTS, GAMES

CORE = '''
"""The basic check"""
die = constant("d20", "The die of a check.")
crit_on = constant(19, "Lowest critical roll.", min=2, max=20, role="obstacle")
unused = 3
LEVEL = situation(1, "The hero's level.", min=1, max=10)

def check(bonus, target):
    natural = roll(die)
    return natural >= crit_on or natural + bonus >= target
'''
GAME = '''
"""Ironwood

A small game.
"""
from sims.rules import *
from core import check, LEVEL

base_hp = 10
most_hp = 2 * base_hp
prices = [1, 2]
monsters = table({"Orc": {"Hit Points": 15, "damage": "d8"}, "Élan Vital": {"Hit Points": 2.5, "damage": 1}})

@procedure(maximize="won")
def duel(foe=monsters["Orc"], level=LEVEL, hp=most_hp):
    """A duel

    To the death.
    """
    action = choose(["attack", "wait"])
    return {"won": action == "attack" and check(level, foe.hit_points) and hp > 0}

@procedure
def shop(gold=3):
    return {"bought": gold >= prices[0]}
'''


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write(core=CORE, ironwood=GAME)
    return tmp_path


def write(**files):
    for name, text in files.items():
        Path(f"{name}.py").write_text(dedent(text), encoding="utf-8")


def amended(text):
    write(house=f'amends("ironwood.py")\n{dedent(text)}')
    return load_game("house.py")


def only(arguments, top=""):
    return game_from_text("game.py", f"{top}\n@procedure\ndef play({arguments}):\n    return {{'one': 1}}").procedure()


def test_a_procedure_has_its_arguments_and_the_constants_that_it_reaches(folder):
    game = load_game("ironwood.py")
    duel = game.procedures["duel"]
    assert (game.title, game.description, list(game.procedures)) == ("Ironwood", "A small game.", ["duel", "shop"])
    assert (duel.name, duel.title, duel.__doc__) == ("ironwood.py:duel", "A duel", "To the death.")
    assert list(duel.parameters)[:7] == ["foe", "level", "hp", "die", "crit_on", "base_hp", "monsters.Orc.hit_points"]
    assert "unused" in game.constants.keys() - duel.parameters.keys()
    assert list(game.procedures["shop"].parameters) == ["gold"]
    assert (duel.parameters["level"].high, duel.parameters["crit_on"].role) == (10, "obstacle")
    assert (list(duel.choices), duel().aim()) == (["action"], ("won", True))


def test_rows_and_cells_are_found_whatever_their_case_and_accents(folder):
    duel = load_game("ironwood.py").procedure("duel")
    one = duel(foe="elan_vital", **{"monsters.elan vital.damage": "2D6", "monsters.orc.hit_points": "7.5"})
    assert one.named == {"foe": "Élan Vital", "monsters.Élan Vital.damage": "2D6", "monsters.Orc.hit_points": 7.5}
    with pytest.raises(OddsmithError, match="Did you mean Orc"):
        duel(foe="Ork")


@pytest.mark.parametrize(
    ("default", "value", "typed", "accepted", "wrong"),
    [
        ("-2", -2, "+3", 3, 1.5),
        ("2 / 3", 2 / 3, "60%", 0.6, "x"),
        ("True", True, "no", False, 7),
        ("'2d6'", "2d6", "4", 4, "2d"),
        ("None", None, "2.5", 2.5, [object()]),
        ("[1, 2]", [1, 2], (3,), [3], 3),
        ("[[1, 2]]", [[1, 2]], [["3", 4]], [[3, 4]], [1, 2]),
        ("()", (), [{"Hard": "3"}], ({"hard": 3},), "x"),
        ("{'hp': 1, 'ac': 2}", {"hp": 1, "ac": 2}, {"ac": 5}, {"hp": 1, "ac": 5}, {"xp": 1}),
        ("[rows['A'], rows['B']]", ["A", "B"], ["b"], ["B"], ["C"]),
        ("situation(1, min=0)", 1, "1e6", 1_000_000, -1),
        ("situation(1, min=0.0, max=2)", 1.0, "0.5", 0.5, 3),
        ("situation(None, max=9)", None, "none", None, 10),
        ("situation('Easy', choices=list(modes))", "easy", "HARD", "hard", "herd"),
        ("'easy'", "easy", "Hard", "hard", "harrd"),
    ],
)
def test_the_default_decides_what_an_argument_takes(default, value, typed, accepted, wrong):
    kind = only(f"x={default}", "modes = {'easy': 1, 'hard': 2}\nrows = table({'A': {'n': 1}, 'B': {'n': 2}})")
    assert (kind()["x"], type(kind()["x"])) == (value, type(value))
    assert kind(x=typed)["x"] == accepted
    with pytest.raises(OddsmithError, match=r"^x"):
        kind(x=wrong)


def test_a_number_finds_its_row():
    names = ["2 or less", "03-05", 6, "7–95", "96-00", "101+"]
    rows = {name: {"Gold": place} for place, name in enumerate(names)}
    table = game_from_text("game.py", f"loot = table({rows})").tables["loot"]
    found = [table.row(number).name for number in (-9, 3, 5, 6, 95, 100, 500)]
    assert found == ["2 or less", "03-05", "03-05", "6", "7–95", "96-00", "101+"]
    with pytest.raises(OddsmithError, match=r"no row for 5\.5"):
        table.row(5.5)


def test_an_edit_to_any_file_is_noticed(folder):
    Path("foes.csv").write_text("Name,HP\nOrc,15\n")
    rule = "@procedure\ndef f(foe=foes['Orc']):\n    return {'hit': check(1, 2)}"
    write(other=f"from core import *\nfoes = table('foes.csv')\n{rule}")
    first = load_game("other.py").procedure()
    assert load_game("other.py").procedure() is first
    Path("foes.csv").write_text("Name,HP\nOrc,16\n")
    second = load_game("other.py").procedure()
    write(core=CORE.replace("natural + bonus", "natural - bonus"))
    third = load_game("other.py").procedure()
    assert (first()["foes.Orc.hp"], second()["foes.Orc.hp"]) == (15, 16)
    assert len({first(), second(), third()}) == 3


def test_a_procedure_travels_with_its_files(folder, monkeypatch):
    Path("foes.csv").write_text("Name,Hit Points\nOrc,4\n")
    write(house="amends('ironwood.py')\nmonsters = table('foes.csv')")
    procedure = load_game("ironwood.py").amended("house.py").procedure("duel")(level=3)
    packed = pickle.dumps(procedure)
    assert pickle.loads(packed) == procedure
    monkeypatch.chdir(folder.parent)
    shutil.rmtree(folder)
    monkeypatch.setattr(games, "_games", {})
    copy = pickle.loads(packed)
    assert (repr(copy), copy["monsters.Orc.hit_points"]) == ("ironwood.py:duel(level=3)", 4)


def test_the_folder_is_no_part_of_what_seeds_the_dice(folder):
    assert repr(catalogue.find(f"{folder}/ironwood.py:Shop")(gold=1)) == "ironwood.py:shop(gold=1)"


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: text.replace("    ", "\t").encode(),
        lambda text: text.replace("    ", "\xa0" * 4).replace(">=", "≥").replace('"d20"', "“d20”").encode(),
    ],
)
def test_a_file_as_people_save_it(folder, saved):
    clean = load_game("ironwood.py").procedure("duel")().settings
    Path("core.py").write_bytes(saved(CORE))
    assert load_game("ironwood.py").procedure("duel")().settings == clean


def test_an_amendment_replaces_names_throughout_the_game(folder):
    game = amended("""
        from core import check as plain_check
        luck = 0.1
        crit_on -= 1
        die = "2d10"
        LEVEL = 4
        prices = [9] + prices
        monsters["Orc"].hit_points = 20

        def check(bonus, target):
            return chance(luck) or plain_check(bonus + base_hp, target)
    """)
    duel = game.procedure("duel")
    values = [duel()[name] for name in ("luck", "crit_on", "die", "level", "monsters.Orc.hit_points")]
    assert (duel.name, values) == ("house.py:duel", [0.1, 18, "2d10", 4, 20])
    assert (duel.parameters["crit_on"].about, duel.parameters["level"].high) == ("Lowest critical roll.", 10)
    assert [one.source.name for one in catalogue.rules_of(duel) if one.name == "check"] == ["house.py"]
    assert load_game("ironwood.py").procedure("duel")()["crit_on"] == 19


def test_amendments_build_on_one_another_and_add_procedures(folder):
    amended("crit_on = 18\nbase_hp = crit_on + 1")
    write(more="amends('house.py')\ndie = 'd12'\n@procedure\ndef rest():\n    return {'hp': most_hp}")
    game = load_game("ironwood.py").amended("more.py")
    assert list(game.procedures) == ["duel", "shop", "rest"]
    assert game.procedure("rest")().settings == {"crit_on": 18}
    assert (game.procedure("duel").name, game.procedure("duel")().die) == ("ironwood.py:duel", "d12")


def test_a_replaced_procedure_stays_one(folder):
    duel = amended("def duel(foe, level=2):\n    return {'won': choose([level, foe.hit_points])}").procedure("duel")
    assert (duel().foe, duel().level, duel.parameters["level"].high, duel().aim()) == ("Orc", 2, 10, ("won", True))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("crit_onn = 18", "nothing called crit_onn.*Did you mean crit_on"),
        ("def chek(bonus, target):\n    return True", "Did you mean check"),
        ("crit_on = 25", "from 2 to 20, not 25.*To change its limits"),
        ("die = 'twenty'", "dice or a number"),
        ("check = 3", r"a function: write def check\(bonus, target\)"),
        ("def crit_on():\n    return 3", "not a function"),
        ("def check(target, bonus):\n    return True", "must be in that order"),
        ("def check(bonus):\n    return True", r"house.py, line 2: .*same arguments: ironwood.py, line \d+ has"),
        ("def check(bonus, target):\n    return check(bonus, 1)", "from core import check as old_check"),
        ("base_hp = most_hp", "worked out from itself"),
        ("monsters['Orc'].hit_point = 3", "Did you mean hit_points"),
        ("monsters = table({'Rat': {'hit_points': 1}})", "no row called 'Orc'"),
        ("amends('tote')", "amends one game"),
    ],
)
def test_a_slip_in_an_amendment(folder, text, cause):
    with pytest.raises(OddsmithError, match=cause):
        amended(text)


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"a": "from b import x\ny = 1", "b": "from a import y\nx = 1"}, "a.py -> b.py -> a.py"),
        ({"a": "amends('a.py')"}, "a.py -> a.py"),
        ({"a": "from core import chek"}, "Did you mean check"),
        ({"a": "from cor import check"}, "no cor.py. Did you mean core"),
        ({"a": "from core import check\ncrit_on = 3"}, "already set in core.py"),
        ({"a": "from core import check\ndef check():\n    pass"}, "already imported"),
        ({"a": "from b import *", "b": "amends('core.py')"}, "b.py is house rules"),
        ({"a": "amends('ironwod.py')"}, "Did you mean ironwood.py"),
        ({"a": "from core import check\n@procedure\ndef f(die=6):\n    check(1, 2)"}, "also use the constant die"),
    ],
)
def test_files_that_do_not_fit_together(folder, files, cause):
    write(**files)
    with pytest.raises(OddsmithError, match=cause):
        load_game("a.py")


def test_a_built_in_game_within_another(folder):
    go = "@procedure\ndef go():\n    return soulshards.journey(miles=lost_cap)"
    write(trip=f"from sims import soulshards\nlost_cap = 1\n{go}", house="amends('soulshards')\npoor_miles = 2.5")
    game = load_game("trip.py")
    assert list(game.procedures) == ["go"]
    assert (game.procedure()().lost_cap, game.procedure()()["soulshards.lost_cap"]) == (1, 12)
    assert game.amended("house.py").procedure()()["soulshards.poor_miles"] == 2.5
    with pytest.raises(OddsmithError, match="house rules for soulshards, not for tote"):
        built_in_game("tote").amended("house.py")


@pytest.mark.parametrize("name", catalogue.GAMES)
def test_a_built_in_game_passes_the_check_that_it_is_spared_at_each_start(name, tmp_path):
    game = built_in_game(name)
    shutil.copytree(game.root.path, tmp_path, dirs_exist_ok=True)
    checked = {}
    for path in tmp_path.glob("[!_]*.py"):
        checked |= load_game(path).procedures
    assert {one: set(kind.parameters) for one, kind in checked.items()} == {
        one: set(kind.parameters) for one, kind in game.procedures.items()
    }


@pytest.mark.parametrize("path", [*GAMES, *AMENDMENTS], ids=lambda path: path.stem)
def test_the_sample_games_load(path):
    assert all(kind.title for kind in load_game(path).procedures.values()) and load_game(path).procedures
