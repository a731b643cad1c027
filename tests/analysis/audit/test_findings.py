"""Findings in real procedures: the built-in games, procedure files and dice."""

import re
import shlex
import tomllib

import pytest
from typer.testing import CliRunner

from analysis import compare, findings, sweep
from analysis.cli import app
from analysis.reporting.findings import findings_changed
from analysis.reporting.sources import source_of
from sims import OddsmithError, soulshards

TRAIT = """
[parameters]
size = 6
[rolls]
roll = "{d(size)!,d6!}kh1"
[metrics]
success = "roll >= 6"
"""
GAMBLE = """
[choices.before]
bold = [0, 1]
[rolls]
die = "d6"
[metrics]
score = "die + bold * (%s)"
[objective]
maximize = "score"
"""
# Each known trouble: its procedure and kind, words of its evidence, and its fix.
KNOWN = [
    ("soulshards.lost", "cliff", "from 4.08 hours Lost to 7,718", 'lost_failure = "holds"'),
    ("soulshards.roll", "reversal", "the chance of a Fumble from 0.7% to 2.0%", "fumble_share = 0.8"),
    ("soulshards.forage", "reversal", "the average food from 3.5 Bulk to 1.88", 'triumph_on = "pair"'),
    ("soulshards.crafting", "reversal", "Here it buys nothing.", "blueprint_progress_penalty = 0"),
    ("soulshards.wages, soulshards.research", "trade", "83.6 against 15.7", "wage_rate = 4.0"),
    ("soulshards.enchanting", "exploit", "60.7 Shards an hour, but 303", "souls_per_herb = 0.1"),
    ("soulshards.disable", "choice", "Some is better than none in 27 of the 30 cases", "rush_"),
    ("soulshards.mapping", "unreached", "is 0%", "max_detail = 9"),
    ("soulshards.cooking", "unreached", "no roll gives it", "meal_step = 1"),
    ("tote.working", "reversal", "from 55.3% to 42.2%", "threshold_per_hero = 0"),
    ("tote.working", "choice", "from 0.933 to 1.21", "push_on_loss = 1"),
    ("tote.working", "idle", "with it at 15", "max_difficulty = "),
]


@pytest.fixture(scope="module")
def built_in():
    return findings(jobs=1)


def only(found, procedure, kind):
    return found[(found["procedure"] == procedure) & (found["kind"] == kind)]


def told(found):
    """The first sentence of its evidence, from the verb on."""
    return re.sub(r"^.*?(raises|lowers) ", "", found.evidence.partition(". ")[0])


def output(command):
    result = CliRunner().invoke(app, shlex.split(command)[1:])
    assert result.exit_code == 0, result.output
    return result.stdout


@pytest.mark.parametrize(("procedure", "kind", "evidence", "fix"), KNOWN)
def test_the_known_troubles_are_found_with_their_fixes(built_in, procedure, kind, evidence, fix):
    (found,) = only(built_in, procedure, kind).itertuples()
    assert evidence in found.evidence
    assert fix in found.fix
    assert "because" in found.cause


@pytest.mark.parametrize("game", ["tote", "soulshards"])
def test_the_three_worst_of_a_game_are_mended_by_their_own_fixes_and_nothing_is_broken(built_in, game):
    worst = built_in[built_in["procedure"].str.startswith(game)].head(3)
    together = {}
    for found in worst.itertuples():
        fix = tomllib.loads(found.fix)["rules"][game]
        together |= fix
        change = findings_changed(source_of(game, {game: fix}))
        assert found.headline in [one.headline for one in change.gone]
        assert not change.new
        assert "no new finding" in found.breaks
    change = findings_changed(source_of(game, {game: together}))
    assert set(worst["headline"]) <= {one.headline for one in change.gone}
    assert not change.new


def test_a_fix_that_does_harm_says_so_and_so_does_a_comparison(built_in):
    harm = "with Blueprint bonus 3, someone without “Ability”"
    breaks = only(built_in, "soulshards.crafting", "reversal")["breaks"].item()
    assert harm in breaks and "No fix was found that breaks nothing" in breaks
    rules = {"soulshards": {"blueprint_progress_penalty": 0}}
    attrs = compare("soulshards.crafting", {"blueprint": 1}, rules=rules).attrs
    assert ["can do worse" in one for one in attrs["gone"]] == [harm in one for one in attrs["new"]] == [True]


def test_what_the_text_states_comes_before_any_guess_and_one_cause_is_one_finding(built_in):
    assert built_in["procedure"][0] == "soulshards.lost" and built_in["game"][0] == "Rising Legends: Soulshards"
    guessed = (built_in["rests_on"] != "").tolist()
    assert guessed == sorted(guessed) and 0 < sum(guessed) < len(guessed)
    (wall,) = built_in[(built_in["kind"] == "wall") & built_in["procedure"].str.startswith("soul")].itertuples()
    assert "DL 13 or 14" in wall.headline and "“Being Lost”" in wall.evidence


def test_a_price_is_reported_only_where_it_buys_nothing():
    assert findings("soulshards.crafting", {"craft_tier": 3, "blueprint": "0..3"}).empty
    assert findings("soulshards.crafting", {"craft_tier": 0, "blueprint": "0..1"}).empty  # it stands in for knowledge
    assert findings("soulshards.crafting", {"craft_tier": 0, "blueprint": "1..2"})["kind"].tolist() == ["reversal"]


def test_each_command_shows_its_findings_numbers(built_in):
    assert len(built_in) < 20
    assert built_in["headline"].is_unique
    for found in built_in[built_in["kind"].isin(["cliff", "reversal", "trade", "choice", "wall"])].itertuples():
        shown = "".join(output(f"{line} --format csv") for line in found.command.splitlines())
        values = [float(text) for text in re.findall(r",(\d[\d.e+-]*|Infinity)", shown)]
        pairs = re.findall(r"(?:from |earns |, |and )(\d[\d.,%]*)[A-Za-z ]*? (?:to|against) (\d[\d.,%]*)", told(found))
        ends = [text.rstrip(".,") for pair in pairs for text in pair]
        for text in ends or ["never" if "never ends" in found.headline else "0%"]:
            digits = text.replace(",", "").replace("never", "inf").rstrip("%")
            scale, slack = 100 if text.endswith("%") else 1, 0.51 * 10 ** -len(digits.partition(".")[2])
            assert any(scale * value == pytest.approx(float(digits), abs=slack) for value in values), found


def test_a_finding_names_the_guess_that_it_needs(built_in):
    food, blueprint = (only(built_in, f"soulshards.{name}", "reversal").iloc[0] for name in ("forage", "crafting"))
    assert food["rests_on"] == "triumph_on"
    assert "We assumed “more than half of the dice show 12” (triumph_on=majority)" in food["readings"]
    assert blueprint["rests_on"] == ""
    assert blueprint["readings"].startswith("It belongs to the rulebook")


def test_what_is_said_of_readings_is_so(built_in):
    said = only(built_in, "tote.test", "wall")["readings"].item()
    assert said.startswith("Some of it shows under each other guess") and "no_skill=lowest" in said
    passed = sweep("tote.test", {"skill": 0, "target": [8, 13], "no_skill": "lowest"}, "passed")["passed"]
    assert passed[0] > 0 == passed[1]


def test_a_guess_that_only_moves_a_trouble_is_not_said_to_mend_it(built_in):
    assert "0.4, it only moves elsewhere" in only(built_in, "soulshards.roll", "reversal")["readings"].item()


def test_what_never_ends_is_told_from_what_may_not(tmp_path):
    assert "it never ends at Navigation DL 15" in findings("soulshards.lost", {"navigation_dl": [3, 15]})["headline"][0]
    (tmp_path / "pit.toml").write_text(
        '[state]\nat = "d4"\n[step]\nat = "at if at == 4 else 0"\n[end]\nwhen = "at == 0"'
    )
    (found,) = findings(tmp_path / "pit.toml").itertuples()
    assert "it may never end" in found.headline
    assert "goes on for ever is 25.0%" in found.evidence


def test_only_a_changed_value_is_a_house_rule_and_is_in_the_command():
    rules = {"soulshards": {"triumph_on": "majority", "triumph_food": 20}}
    (found,) = findings("soulshards.forage", {"tier": "1..3"}, rules=rules).itertuples()
    assert "triumph_on=majority" in found.readings and not found.new
    assert "triumph_food=20" in found.command and "triumph_on" not in found.command


def test_healthy_procedures_and_trade_offs_give_none():
    assert findings(soulshards.Wages()).empty
    assert findings(soulshards.Search()).empty  # its median goes from 1 to 2, which is no cliff
    assert findings("soulshards.roll", {"tier": "1..5", "dl": "3..12"}, "success", trials=300).empty
    assert findings("soulshards.ritual", {"check": [False, True]}, "success").empty  # it costs minutes


def test_a_sweeps_frame_carries_what_was_declared():
    found = findings(sweep("soulshards.crafting", {"blueprint": [0, 1], "craft_tier": 2}, "hours"))
    assert found["headline"].tolist() == [
        "Blueprint bonus 1 does worse than Blueprint bonus 0, with more hours on average"
    ]


def test_a_larger_die_that_does_worse_is_found_from_its_shape(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "my game").mkdir()
    (tmp_path / "my game/trait.toml").write_text(TRAIT)
    sizes = dict(zip(["Novice", "Trained", "Good", "Great", "Best"], [4, 6, 8, 10, 12], strict=True))
    dice = "\n".join(f'd{size} = {{ procedure = "({{d{size}!,d6!}}kh1) >= 6" }}' for size in sizes.values())
    ranks = "\n".join(f"{name} = {{ size = {size} }}" for name, size in sizes.items())
    (tmp_path / "my game/dice.toml").write_text(f'[[figure]]\ntitle = "T"\n[figure.rows]\n{dice}')
    (tmp_path / "my game/ranks.toml").write_text(
        f'[[figure]]\ntitle = "T"\nprocedure = "trait.toml"\n[figure.rows]\n{ranks}'
    )
    for source, grid in (("trait", {"size": list(sizes.values())}), ("dice", None), ("ranks", None)):
        (found,) = findings(f"my game/{source}.toml", grid).itertuples()
        assert found.kind == "reversal"
        assert "from 32.3% to 30.6%" in found.evidence
        assert "32.3%" in output(found.command.splitlines()[0])


def test_a_choice_in_play_that_always_goes_one_way(tmp_path):
    (tmp_path / "free.toml").write_text(GAMBLE % "1")
    (found,) = findings(tmp_path / "free.toml").itertuples()
    assert "“bold” is no real choice, as best play always picks 1" in found.headline
    (tmp_path / "real.toml").write_text((GAMBLE % "3 - die").replace("before", "after"))
    assert findings(tmp_path / "real.toml").empty


def test_the_command_prints_them_and_refuses_values_without_a_procedure():
    assert "oddsmith sweep soulshards.forage tier=1..3" in output("oddsmith findings soulshards.forage tier=1..3")
    assert output("oddsmith findings 2d6").startswith("No findings")
    assert output("oddsmith findings 2d6 --format json").strip() == "[]"
    with pytest.raises(OddsmithError, match="go with a procedure"):
        findings("tote", {"skill": "0..5"})


def test_a_race_that_lasts_longest_where_it_is_even_is_no_reversal(tmp_path):
    (tmp_path / "race.toml").write_text(
        '[parameters]\nskill = 3\n[state]\nloot = 0\nalarm = 0\n[rolls]\nhits = "(skill)d6>=5"\n'
        '[step]\nloot = "loot + hits"\nalarm = "alarm + (hits == 0)"\n[end]\nwhen = "loot >= 6 or alarm >= 4"\n'
        '[metrics]\nescaped = "loot >= 6"'
    )
    assert findings(tmp_path / "race.toml").empty


def test_the_flat_beyond_a_wall_is_no_plateau(tmp_path):
    metrics = 'hit = "die >= dc"\nloot = "3 * (die >= dc)"'
    (tmp_path / "lock.toml").write_text(f'[parameters]\ndc = 6\n[rolls]\ndie = "d6"\n[metrics]\n{metrics}')
    assert findings(tmp_path / "lock.toml")["kind"].tolist() == ["wall"]


def test_a_search_stops_at_a_count_of_work_whatever_the_cores_and_the_caches(tmp_path, monkeypatch):
    (tmp_path / "wall.py").write_text(
        "from sims.rules import *\nbonus = 1\nedge = 0\n@procedure\ndef climb(height=12):\n"
        '    return {"up": roll("d6") + bonus + edge >= height}\n'
    )

    def remedy(most, jobs):
        monkeypatch.setattr("analysis.audit.fixes.MOST_WORK", most)
        return findings(f"{tmp_path / 'wall.py'}:climb", {"height": "4..12"}, jobs=jobs)["remedy"].item()

    limits = range(0, 200_000, 20_000)
    first = [remedy(most, 1) for most in limits]
    assert first[0] == "No fix was found within the work that a search is allowed."
    assert first[-1].startswith("To fix it, change")
    assert [remedy(most, 2) for most in limits] == first


def test_the_fix_for_ranked_match_ups_is_tried_on_the_cells_that_show_the_trouble(tmp_path):
    (tmp_path / "heroes.csv").write_text("name,skill\nSquire,0\nKnight,4\nScout,2\n")
    (tmp_path / "foes.csv").write_text("name,guard\nRat,7\nWolf,8\nOgre,11\n")
    (tmp_path / "bout.py").write_text(
        'from sims.rules import *\nheroes = table("heroes.csv")\nfoes = table("foes.csv")\n@procedure\n'
        'def bout(hero=heroes["Scout"], foe=foes["Wolf"]):\n'
        '    return {"hit": roll("d10") + hero.skill >= foe.guard}\n'
    )
    (found,) = findings(f"{tmp_path / 'bout.py'}:bout", {"hero": "all", "foe": "all"}).itertuples()
    assert "Squire" in found.headline and "Ogre" in found.headline
    assert re.search(r'Squire\.skill"? = 1|Ogre\.guard"? = 10', found.fix)


@pytest.mark.parametrize(
    ("procedure", "grid"), [("soulshards.lost", {"navigation_dl": "3..9"}), ("tote.test", {"target": "11..14"})]
)
def test_rules_that_are_compiled_once_for_every_number_give_the_same_fixes(monkeypatch, procedure, grid):
    found = findings(procedure, grid, jobs=1)
    monkeypatch.setattr("analysis.audit.survey.MOST_OPEN", 0)
    assert len(found) and found.equals(findings(procedure, grid, jobs=1))


def test_a_number_that_sets_the_size_of_a_list_can_be_the_fix(tmp_path):
    (tmp_path / "volley.py").write_text(
        "from sims.rules import *\narrows = 2\n@procedure\ndef volley(armour=8):\n"
        '    hits = sorted([roll("d4") for _ in range(arrows)])\n    return {"slain": sum(hits) >= armour}\n'
    )
    assert "arrows = 3" in findings(f"{tmp_path / 'volley.py'}:volley", {"armour": "4..10"})["fix"].item()
