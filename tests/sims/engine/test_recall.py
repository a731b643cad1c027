import pytest

from sims import load, solve
from sims.engine.exact.budget import Budget
from sims.engine.exact.solving import cell_graphs, tables
from sims.engine.exact.solving.recall import recalling
from sims.errors import TooLarge

RULES = """
@procedure
def game(armour=1, crit=6, flat=False):
    hp, turns = 12, 0
    while hp > 0:
        a, b = roll("d6"), roll("d4")
        hp -= max((a + b if a >= crit else (2 if flat else b)) - armour, 1)
        turns += 1
    return {"turns": turns}
"""
CHASE = """
@procedure
def chase(goal=100):
    hero = foe = 0
    while hero < goal and foe < goal:
        hero += roll("d6")
        foe += roll("d4") + (hero > foe)
    return {"won": hero >= goal}
"""
VARIANTS = [{}, {"armour": 2}, {"crit": 5}, {"flat": True}, {"flat": True, "crit": 4}]


def means(path, texts):
    found = []
    for number, text in enumerate(texts):
        (file := path / f"game{number}.py").write_text(text)
        found += [solve(load(str(file)).replace(**values))["turns"].mean for values in VARIANTS]
    return found


@pytest.fixture
def listings(monkeypatch):
    made, crossed = [], tables.crossed
    monkeypatch.setattr(tables, "crossed", lambda *given: made.append(1) or crossed(*given))
    return made


def test_rules_that_differ_in_anything_keep_their_own_answers(tmp_path):
    edits = [("", ""), ("a + b", "a * b"), (", 1)", ", 2)"), ("d4", "d8"), (">= crit", "> crit"), ("else b", "else a")]
    texts = [RULES.replace(*edit) for edit in edits]
    alone = means(tmp_path, texts)
    with recalling():
        assert means(tmp_path, texts) == alone


def test_a_table_is_worked_out_once_in_a_job_and_not_kept_after(tmp_path, listings):
    counts = []
    for _ in range(2):
        with recalling():
            for _ in range(2):
                means(tmp_path, [RULES])
                counts.append(len(listings))
    assert counts == [counts[0], counts[0], 2 * counts[0], 2 * counts[0]] and counts[0]


@pytest.mark.parametrize(("graphs", "times"), [(False, 2), (True, 1)])
def test_a_large_graph_and_a_failure_are_each_found_once(tmp_path, monkeypatch, graphs, times):
    (file := tmp_path / "game.py").write_text(CHASE)
    game, made, explore = load(str(file)), [], cell_graphs.explore
    monkeypatch.setattr(cell_graphs, "explore", lambda *given: made.append(given[0]) or explore(*given))
    found, counts = [], []
    with recalling(graphs):
        for _ in range(2):
            found += [solve(game.replace(goal=goal))["won"].mean for goal in (90, 100)]
            with pytest.raises(TooLarge):
                solve(game, budget=Budget(states=500))
            counts.append(len(made))
    assert found[:2] == found[2:] and found[0] != found[1]
    assert counts[1] == counts[0] * times > 0
