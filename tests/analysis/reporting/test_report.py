import csv
import io
import json
import re
import runpy
import shlex
from pathlib import Path

import pytest
from typer.testing import CliRunner

from analysis.balance.starter import starter
from analysis.cli import app
from analysis.reporting.figures import planned
from analysis.reporting.sources import source_of
from sims import OddsmithError
from sims.catalogue import BUILT_IN, GAMES

REPORTS = Path(__file__).parents[3] / "reports"
WORKING = '[[figure]]\ntitle = "Work"\nprocedure = "tote.working"\nmetric = "completed"\n'


def cells(text, number=float):
    def value(cell):
        return number(cell) if re.fullmatch(r"-?[\d.]+(e[+-]?\d+)?", cell) else cell

    return [value(cell) for row in csv.reader(io.StringIO(text)) for cell in row]


def nearly(text):
    return pytest.approx(float(text), rel=1e-8)


@pytest.fixture(scope="module")
def tote_report(tmp_path_factory):
    """The folder that the command writes, in every format, and the findings that it prints."""
    folder = tmp_path_factory.mktemp("report")
    words = ["report", "--game", "tote", "--out", str(folder), "--pdf", "--markdown", "-f", "json"]
    return folder, json.loads(CliRunner().invoke(app, words).stdout)


def test_the_kept_appendix_of_tote_is_not_stale(tote_report):
    files = (path for pattern in ("*.md", "figures/*", "tables/*.csv") for path in tote_report[0].glob(pattern))
    assert_kept("tote", {path.relative_to(tote_report[0]).as_posix(): path.read_text("utf-8") for path in files})


def test_the_kept_appendix_of_soulshards_is_not_stale():
    assert_kept("soulshards", runpy.run_path(str(REPORTS / "remake.py"))["appendix"]("soulshards"))


def assert_kept(game, fresh):
    stale, folder = "Stale; run: python reports/remake.py", REPORTS / game
    assert {path.relative_to(folder).as_posix() for path in folder.rglob("[!.]*.*")} == fresh.keys(), stale
    assert (folder / "appendix.md").read_text("utf-8") == fresh["appendix.md"], stale
    for name in (name for name in fresh if name.endswith(".csv")):
        assert cells((folder / name).read_text("utf-8")) == cells(fresh[name], nearly), stale


@pytest.mark.parametrize("game", GAMES)
def test_a_findings_commands_give_every_number_that_it_quotes(game):
    told = sections((REPORTS / game / "appendix.md").read_text("utf-8"))["Findings"].split("\n### ")[1:]
    checked = 0
    for finding in told:
        given = []
        for command in re.findall(r"^oddsmith (.*)", finding, re.MULTILINE):
            printed = CliRunner().invoke(app, [*shlex.split(command), "--format", "csv"]).stdout
            given += [cell for cell in cells(printed) if isinstance(cell, float)]
        evidence = finding.split("\n\n")[1]
        # Whole numbers of one or two digits are settings, and counts of cases.
        for digits, unit in re.findall(r"(\d+\.\d+|\d[\d,]+\d|\d+(?=%| million))(%| million)?", evidence):
            scale, places = {"%": 100, " million": 1e-6, "": 1}[unit], len(digits.partition(".")[2])
            quoted = pytest.approx(float(digits.replace(",", "")), abs=0.51 * 10**-places)
            assert f"Progress {digits}" in evidence or any(one * scale == quoted for one in given), (digits, finding)
            checked += 1
    assert checked > len(told) > 2


def test_the_built_in_report_covers_every_procedure():
    plans = [planned(book, figure) for book in source_of(None).books for figure in book.figures]
    assert {one.name for plan in plans for one in plan.survey.procedures} == BUILT_IN.keys()


def test_the_command_writes_a_page_whose_links_and_commands_work(tote_report):
    folder, findings = tote_report
    assert findings[0]["kind"] == "reversal"
    assert (folder / "appendix.pdf").read_bytes().startswith(b"%PDF")
    page = (folder / "index.html").read_text("utf-8")
    assert set(re.findall(r'<a href="#([^"]+)"', page)) <= set(re.findall(r' id="([^"]+)"', page))
    assert all((folder / path).is_file() for path in re.findall(r'<a href="([^#"]+)"', page))
    for command in re.findall(r"^oddsmith (.*)", (REPORTS / "tote/appendix.md").read_text("utf-8"), re.MULTILINE):
        assert CliRunner().invoke(app, shlex.split(command)).exit_code == 0, command


def test_traps_are_marked_from_the_findings(written):
    lost = '[[figure]]\ntitle = "Lost"\nprocedure = "soulshards.lost"\nwith = { navigation_dl = "3,6,9", tier = 1 }\n'
    chart = Path("oddsmith-report/figures/lost.svg")
    assert "See [Lost](#x-lost)" in written(lost)
    assert "Past a cliff" in chart.read_text("utf-8")
    assert "Findings" not in written(f"{lost}[report]\nfindings = false")
    assert "Past a cliff" not in chart.read_text("utf-8")


def test_captions_follow_the_house_rules(written):
    figure = f'{WORKING}with = {{ wealth = "0..3" }}\n'
    assert "As Wealth goes from 0 to 3, the chance to complete falls from 83.1% to 65.2%." in written(figure)
    text = written(f"{figure}[rules.tote]\nthreshold_per_wealth = 0")
    assert "is 83.1% in every case." in text
    assert "falls" not in text
    assert "threshold_per_wealth = 0" in text.partition("## House rules")[2]
    assert "As Wealth goes" not in written(f'{figure}caption = "Mine."')


def test_house_rules_alone_give_the_built_in_report_even_where_nothing_works(written):
    text = written(
        '[rules.tote]\ncount_per_success = 0\ncritical_per_stag = 0\nprep_spending = "per-test"', game="tote"
    )
    assert "it never ends" in text
    assert "“When to spend Prep” is left out." in text
    assert "prep_spending = boost" not in text


def test_soulshards_survives_rules_that_forbid_and_stall_much(written):
    rules = 'die = "d4"\nlost_cap = 1\nmax_detail = 2\nleast_crafting_tier = 3\nmax_rush = 0'
    text = written(f"[rules.soulshards]\n{rules}", game="soulshards")
    assert "not allowed" in text
    assert "Shards an hour, by trade" in text


def test_targets_alone_are_charted(written):
    text = written(
        WORKING.replace("figure", "target").replace("title", "name") + 'min = 0.4\nwith = { skill = "2..4" }'
    )
    assert "The target is that it should be at least 40%." in text
    assert "Target: at least 40%" in Path("oddsmith-report/figures/work.svg").read_text("utf-8")


def test_a_procedure_file_gets_a_report_of_its_own(written):
    text = written('title = "Hit"\n[parameters]\nac = 12\n[rolls]\nd = "d20"\n[metrics]\nhit = "d >= ac"\nroll = "d"')
    assert "The chance to hit is 45.0%" in text
    assert "As AC goes from 9 to 15, the chance to hit falls from 60.0% to 30.0%" in text
    assert "The median roll is 10" in text
    assert "These figures show no wall" in text


def test_rows_may_each_have_a_procedure_and_a_metric(written):
    rows = 'Sum = { procedure = "2d6" }\nBest = { procedure = "2d6kh1", metric = "result * 36" }'
    text = written(f'[[figure]]\ntitle = "T"\n[figure.rows]\n{rows}')
    assert "is highest for “Best” (161), and lowest for “Sum” (7)." in text


def test_a_policy_is_a_rule_of_thumb_in_the_designers_words_or_exact(written):
    words = 'labels = { prep_after = "the pool", "boost = 0" = "Hold", "boost = 1" = "Spend" }'
    text = written(f'{WORKING}ask = "policy"\nlines = 2\n{words}')
    assert re.search(r"The pool is at most 0 .*\| Hold ", text)
    assert "66.0%. These lines get 65.2%." in text
    assert "Best play takes 65 lines" in written(f'{WORKING}ask = "policy"')


def test_a_sweep_too_large_to_chart_is_a_table(written):
    assert "only a table" in written(
        f'{WORKING}with = {{ skill = "0..5", stag = "1..5", wealth = "0..5", bonus = "0..3" }}'
    )


@pytest.mark.parametrize(
    ("more", "cause"),
    [
        ('ask = "polcy"', "Did you mean"),
        ('ask = "sensitivity"\nwith = { skill = "1..2" }', "one value for each parameter"),
        ('roles = { skil = "choice" }\nwith = { skill = "1..2" }', "Did you mean"),
        ("lines = 3", "goes with ask"),
        ('show = "graph"', "way to show"),
        ('x = "stag"\nwith = { skill = "1..2" }', "stag"),
    ],
)
def test_a_wrong_figure_is_named_and_nothing_is_written(written, more, cause):
    with pytest.raises(OddsmithError, match=f"Work.*{cause}"):
        written(WORKING + more)
    assert not Path("oddsmith-report").exists()


def sections(text):
    return dict(part.partition("\n")[::2] for part in text.split("\n## ")[1:])


def test_a_starter_file_decides_nothing(written):
    lost = '[[figure]]\ntitle = "Lost"\nprocedure = "soulshards.lost"\nmetric = "hours"\n'
    lost += "with = { tier = 1, navigation_dl = [3, 6, 9] }\n"
    text = written(f"{starter()}\n{lost}")
    assert text == written(f"{starter().partition('[rules.')[0]}\n{lost}")
    assert "House rules" not in text and "no guess of ours" not in text
    assert re.search(r"its highest die. .*2020.*\| keep = highest +\| inferred", sections(text)["Readings assumed"])
    assert "lost_failure=holds" in sections(text)["Findings"]


def test_a_report_opens_with_broken_targets_and_what_was_changed(written):
    found = sections(written(starter().replace("lost_cap = 12", "lost_cap = 3")))
    assert list(found)[:3] == ["House rules", "What the house rules change", "Findings"]
    assert re.findall(r"\w+ = \w+", found["House rules"]) == ["lost_cap = 3"]
    assert re.search(r"Being Lost +\| Average hours Lost +\| +18\.1 \| +3\.78 ", found["What the house rules change"])

    harder = starter().replace("start_difficulty = 8", "start_difficulty = 9")
    Path("mine.toml").write_text(harder, encoding="utf-8")
    printed = CliRunner().invoke(app, ["report", "mine.toml", "--pdf", "--markdown"]).output
    heading, told = next(iter(sections(Path("oddsmith-report/report.md").read_text("utf-8")).items()))
    assert heading == "Targets that do not hold" and "stag=3: completed is 32.3%" in told
    page = Path("oddsmith-report/index.html").read_text("utf-8").partition("<main")[2]
    assert page.index("below the min of 40%") < page.index("start_difficulty = 9") < page.index("<h2>Findings")
    assert "does not hold: Starting crafters" in printed

    for_a_book = sections(written(f"{harder}\n[report]\nfindings = false"))
    assert "Targets that do not hold" not in for_a_book and list(for_a_book)[-1] == "House rules"
