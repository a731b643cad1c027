import csv
import json
import subprocess
import sys
import tomllib
from pathlib import Path
from xml.etree import ElementTree

import pytest

from analysis.balance.starter import examples
from sims.catalogue import GAMES, find_game

FILE = """
[[target]]
name = "Fine"
procedure = "d6"
metric = "result"
min = 3
[[target]]
name = "=<b> | *odd* & \\u0007[red]"
procedure = "tote.working"
with = { stag = "3..4" }
metric = "completed"
min = 0.7
"""


@pytest.fixture
def failing(oddsmith):
    Path("b.toml").write_text(FILE)


def test_exit_codes(oddsmith, failing):
    Path("easy.toml").write_text("[rules.tote]\nstart_difficulty = 7")
    lines = ["b.toml --rules easy.toml", "b.toml", "b.toml --update", "easy.toml", "missing.toml"]
    assert [oddsmith(f"check {line}").code for line in lines] == [0, 1, 1, 2, 2]


def test_check_writes_only_data(oddsmith, failing):
    ran = oddsmith("check b.toml --format json")
    assert [row["status"] for row in json.loads(ran.out)] == ["holds", "broken", "holds"]
    assert "1 of 2 targets hold: 1 broken." in ran.err
    rows = list(csv.DictReader(oddsmith("check b.toml --format csv").out.splitlines()))
    assert (rows[1]["target"][:3], rows[1]["cell"], rows[1]["passed"]) == ("'=<", "stag=3", "false")


def test_junit_and_markdown_keep_names_as_text(oddsmith, failing):
    for _ in range(2):
        assert oddsmith("check b.toml --junit out/j.xml --markdown m.md").code == 1
    suite = ElementTree.parse("out/j.xml").find("testsuite")
    assert (suite.get("tests"), suite.get("failures")) == ("2", "1")
    fine, odd = suite
    assert (len(fine), odd.get("name")) == (0, "=<b> | *odd* & [red]")
    assert odd[0].text == "stag=3: completed is 65.2%, which is 4.78 points below the min of 70%."
    assert r"=\<b> \| \*odd\*" in Path("m.md").read_text()


@pytest.mark.parametrize("option", ["--junit", "--markdown"])
def test_check_overwrites_nothing_of_anyone_elses(oddsmith, failing, option):
    assert oddsmith(f"check b.toml {option} b.toml").code == 2
    assert Path("b.toml").read_text() == FILE


def test_pytest_runs_a_test_for_each_target(failing):
    Path("test_b.py").write_text("from analysis.gate.testing import balance_test\ntest_b = balance_test('b.toml')")
    ran = subprocess.run([sys.executable, "-m", "pytest", "-q"], capture_output=True, text=True)
    assert "1 failed, 1 passed" in ran.stdout
    assert "stag=3: completed is 65.2%" in ran.stdout


def test_the_starter_has_every_rule_as_printed_and_passes(oddsmith):
    assert oddsmith("init").code == 0
    printed = {game: {name: one.default for name, one in find_game(game).constants.items()} for game in GAMES}
    assert tomllib.loads(Path("balance.toml").read_text(encoding="utf-8"))["rules"] == json.loads(json.dumps(printed))
    lines = ["check", "check --update", "check", "report balance.toml --out appendix"]
    assert [oddsmith(line).code for line in lines] == [0, 0, 0, 0]
    assert "Chance to complete a Working scene" in Path("appendix/index.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("line", ["init mine.toml", "init mine.toml --example duel"])
def test_init_never_overwrites(oddsmith, line):
    Path("mine.toml").write_text("mine")
    assert oddsmith(line).code == 2
    assert Path("mine.toml").read_text() == "mine"


def test_every_example_is_listed_and_can_be_copied(oddsmith):
    listed = oddsmith("init --examples").out
    assert len(examples()) > 3
    for name in examples():
        assert name in listed
        suggested = oddsmith(f"init --example {name}").err.partition("try: oddsmith run ")[2]
        assert suggested.startswith(name)
        assert oddsmith(f"describe {suggested}").code == 0
    assert "Did you mean duel?" in oddsmith("init --example dual").err


def test_an_example_brings_its_spreadsheets_and_overwrites_none(oddsmith, tmp_path):
    assert "arena-weapons.csv" in oddsmith("init --example arena games/one.py").err
    assert oddsmith("run games/one.py:blow").code == oddsmith("init --example arena games/two.py").code == 0
    (tmp_path / "arena-weapons.csv").write_text("mine")
    assert "arena-weapons.csv is already there" in oddsmith("init --example arena").err
    assert "must end in .py" in oddsmith("init --example pig mine.toml").err
    assert "must end in .toml" in oddsmith("init --example duel mine.py").err
    assert sorted(path.name for path in tmp_path.iterdir()) == ["arena-weapons.csv", "games"]
    assert (tmp_path / "arena-weapons.csv").read_text() == "mine"


def test_tune_tells_a_procedure_file_from_a_balance_file(oddsmith):
    oddsmith("init --example death-saves 'last breath.toml'")
    ran = oddsmith("tune 'last breath.toml' --vary dc=2..20 --want 'survived >= 75%' --format json")
    dc, paste = ran.json[0]["dc"], ran.err[ran.err.index("#") :]
    assert tomllib.loads(paste) == {"rules": {"last breath.toml": {"dc": dc}}}
    target = '[[target]]\nname = "T"\nprocedure = "last breath.toml"\nmetric = "survived"\nmin = 0.75\n'
    Path("b.toml").write_text(target)
    assert oddsmith("tune b.toml --vary dc=2..20 --format csv").out.splitlines()[1].startswith(f"{dc},")
    assert oddsmith("check b.toml").code == 1
    Path("b.toml").write_text(target + paste)
    assert oddsmith("check b.toml").code == 0


def test_check_says_what_to_do_without_a_balance_file(oddsmith):
    assert "run: oddsmith init" in oddsmith("check").err
    oddsmith("init --example duel")
    assert "This is a procedure file, not a balance file." in oddsmith("check duel.toml").err


def test_junit_has_only_the_attributes_of_the_schema(oddsmith, failing):
    oddsmith("check b.toml --junit j.xml")
    root = ElementTree.parse("j.xml").getroot()
    assert root.attrib == {"name": "oddsmith check", "tests": "2", "failures": "1", "errors": "0"}
    assert root[0].attrib == root.attrib | {"name": "b.toml", "skipped": "0"}


def test_markdown_adds_to_a_summary_and_loses_nothing(oddsmith, failing, monkeypatch):
    summary = Path("summary")
    summary.write_bytes(b"# Build\r\nDone")
    Path("c.toml").write_text(FILE)
    oddsmith("check b.toml --markdown summary")
    summary.write_bytes(summary.read_bytes() + b"A later step\n")
    Path("b.toml").write_text(FILE.replace("0.7", "0.1"))
    for name in "cb":
        oddsmith(f"check {name}.toml --markdown summary")
    text = summary.read_bytes().decode()
    assert text.startswith("# Build\r\nDone\n\n<!--") and text.count("## Balance of") == 2
    assert text.index("All 2 targets hold") < text.index("A later step") < text.index("1 of 2 targets hold")
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", "summary")
    oddsmith("check b.toml --markdown summary")
    assert summary.read_bytes().decode().startswith(text) and summary.read_text().count("## Balance of") == 3


def test_cells_are_counted_by_their_own_verdict_and_update_is_advised_only_if_it_would_work(oddsmith):
    Path("hit.toml").write_text(
        '[parameters]\nbonus = 3\ndc = 7\n[rolls]\nd = "d10"\n[metrics]\nhit = "d + bonus >= dc"'
    )
    target = '[[target]]\nname = "{}"\nprocedure = "hit.toml"\nwith = {{ bonus = "3..5" }}\nmetric = "hit"\n'
    targets = target.format("A") + "min = 0.65\n" + target.format("B")
    Path("b.toml").write_text(targets)
    assert oddsmith("check b.toml --update").code == 0
    for dc, more, works in ((8, "", False), (8, target.format("C"), False), (6, "", True)):
        Path("b.toml").write_text(f'{targets}{more}[rules."hit.toml"]\ndc = {dc}')
        out = oddsmith("check b.toml").out
        assert ("BROKEN     A (1 of 3 cells, 2 drifted)" in out) != works
        assert ("--update" in out) == works == (oddsmith("check b.toml --update").code == 0)
