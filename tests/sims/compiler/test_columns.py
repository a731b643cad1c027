"""Long lists that are worked out all at once have the items that Python gives them."""

import pytest

from sims import OddsmithError, solve
from sims.compiler.lower import comprehensions
from tests.making import game_from_text


def squares(element, monkeypatch, span="range(-20, 70, 3)", more=""):
    """The list, and whether it was made at once."""
    made, at_once = [], comprehensions.all_at_once
    monkeypatch.setattr(comprehensions, "all_at_once", lambda *given: made.append(at_once(*given)) or made[-1])
    text = f"""{more}
@procedure
def walk():
    y = 7
    row, place = [{element} for x in {span}], roll("d30") - 1
    return {{"both": 100 * row[place] + place}}
"""
    values = solve(game_from_text("map.py", text).procedure("walk")())["both"].values.tolist()
    return [value // 100 for value in sorted(values, key=lambda value: value % 100)], any(made)


@pytest.mark.parametrize(
    ("element", "is_at_once"),
    [
        ("(x * 7 + y * y * 3 + x * y) % 11", True),
        ("-x // 4 + x % -6", True),
        ("y * 100 // (2 * x + 1)", True),
        ("max(abs(x - y), 5, min(x, 9))", True),
        ("y", True),
        ("x if x > y else 0", False),
        ("floor(x / 2)", False),
    ],
)
def test_the_items_are_pythons(element, is_at_once, monkeypatch):
    expected = [eval(element, {"x": x, "y": 7, "floor": lambda value: value // 1}) for x in range(-20, 70, 3)]
    assert squares(element, monkeypatch) == (expected, is_at_once)


def test_a_function_of_the_designers_own_is_the_one_called(monkeypatch):
    found = squares("abs(x)", monkeypatch, "range(30)", "def abs(x):\n    return 2 * x\n")
    assert found == (list(range(0, 60, 2)), False)


@pytest.mark.parametrize(
    ("element", "message"), [("y // (x - 10)", "divides by zero"), ("x * x * x * x * 999999999999", "passes the limit")]
)
def test_an_item_that_is_an_error_is_told_with_its_line(element, message, monkeypatch):
    with pytest.raises(OddsmithError, match=f"line 5: .*{message}"):
        squares(element, monkeypatch)


@pytest.mark.parametrize(
    ("rows", "is_at_once"),
    [
        ("[[(x * 7 + y * y) % 11 for x in range(6)] for y in range(-4, 6, 2)]", True),
        ("[[y for x in range(2 * 3)] for y in range(5)]", True),
        ("[[4 for _ in range(6)] for _ in range(5)]", True),
        ("[[x for x in range(6)] for x in range(5)]", True),
        ("[[x * y for x in range(y, y + 6)] for y in range(5)]", False),
        ("[[x + y for x in range(7) if x != y] for y in range(5)]", False),
    ],
)
def test_the_rows_of_a_map_are_pythons_and_each_is_its_own_list(rows, is_at_once, monkeypatch):
    made, at_once = [], comprehensions.all_at_once
    monkeypatch.setattr(comprehensions, "all_at_once", lambda *given: made.append(at_once(*given)) or made[-1])
    text = f"""
@procedure
def walk():
    rows, place = {rows}, roll("d30") - 1
    rows[1][2] = 50
    return {{"both": 100 * rows[place // 6][place % 6] + place}}
"""
    values = solve(game_from_text("map.py", text).procedure("walk")())["both"].values.tolist()
    expected = eval(rows)
    expected[1][2] = 50
    assert sorted(values) == sorted(100 * expected[place // 6][place % 6] + place for place in range(30))
    assert any(made) == is_at_once
