"""Whatever is outside the language is refused before any work, with its place and what to write."""

import random
import re
from textwrap import indent

import pytest

from sims import OddsmithError, TooLarge
from tests.making import game_from_text
from tests.samples import AMENDMENTS, GAMES

TOP = """\
crit_on = 19
prices = [1, 2]
foes = table({"Orc": {"hp": 15}})
def strike(foe, bonus=0):
    return roll("d6") + bonus
@procedure
def duel(hp=10):
"""


def in_a_function(lines):
    return game_from_text("game.py", TOP + indent(lines, "    "))


def test_an_error_has_the_file_the_line_and_a_caret():
    with pytest.raises(OddsmithError) as caught:
        in_a_function('dégâts = "é" * crit_onn')
    assert str(caught.value) == (
        "game.py, line 8: There is nothing called 'crit_onn'. Did you mean crit_on?\n"
        '  dégâts = "é" * crit_onn\n'
        "                 ^"
    )


@pytest.mark.parametrize(
    ("lines", "advice"),
    [
        ("x = 2d6", r'roll\("2d6"\)'),
        ("x = d6 + 1", r'roll\("d6"\)'),
        ("x = true", "Write True"),
        ("if hp = 3:\n    pass", "Write == to compare"),
        ("if hp > 3\n    pass", "must end with a colon"),
        ("if hp > 3:\n    pass\nelseif hp > 1:\n    pass", "Write elif"),
        ("if hp > 3:\n    pass\nelse if hp > 1:\n    pass", "Write elif"),
        ("if hp > 3:\npass", "must be indented"),
        ("If hp > 3:\n    pass", "small letters"),
        ("if hp => 3:\n    pass", "Write >="),
        ("if hp > 1 && hp < 3:\n    pass", "as words"),
        ("if hp == 5 or 6:\n    pass", r"hp in \[5, 6\]"),
        ("x = 1\n  y = 2", "indented too far"),
        ("if hp:\n\tx = 1\n    y = 2", "tabs"),
        ("hit points = 3", "cannot have spaces"),
        ("class = 3", "hero_class"),
        ("x = chance(60%)", "60% is 0.6"),
        ("hp++", r"\+= 1"),
        ("x = (hp + 1", "never closed"),
        ("x = 'open", "closing quote"),
        ("x = hp ^ 2", r"write \*\*"),
        ("x = hp in {1, 2}", "square brackets"),
        ("x = 2(hp + 1)", "To multiply"),
        ("hp - 3", "no effect"),
        ("hp == 3", "one ="),
        ("max(hp, 0)", "Keep it"),
        ("print(hp)", "oddsmith trace"),
        ("import random", "top of the file"),
        ("x = random.randint(1, 6)", "Chance comes from"),
        ("x = rol('d6')", "Did you mean roll"),
        ("roll = roll('d6')", "my_roll"),
        ("gold += 1", "gold = 0"),
        ("while hp:\n    gold += 1", "gold = 0"),
        ("crit_on = 18", "cannot change it"),
        ("crit_on -= 1\nreturn crit_on", "cannot change it"),
        ("if hp:\n    crit_on = 18\nreturn crit_on", "cannot change it"),
        ("prices.append(3)", "play cannot change it"),
        ("foes['Orc'].hp -= 1", r"record\(foes"),
        ("x = foes['Ork']", "Did you mean Orc"),
        ("x = foes('Orc')", "square brackets"),
        ("x = strike()", r"value for foe. Write it as strike\(foe, bonus\)"),
        ("x = strike(1, 2, 3)", "too many"),
        ("x = strike(1, bonsu=2)", "Did you mean bonus"),
        ("x = strike(1, foe=2)", "given twice"),
        ("x = choose('a', 'b', 'c')", "square brackets"),
        ("track(hp)", r"track\(hp=hp\)"),
        ("x = [1].apend(2)", "Did you mean append"),
        ("x = duel()", "calls itself"),
        ("x = constant(3)", "top of the file"),
        ("break", "inside a while"),
        ("def inner():\n    pass", "left edge"),
        ("global crit_on", "record"),
        ("assert hp", "refuse"),
        ("x = ().__class__", "cannot start with _"),
        ("x = open('f')", "spreadsheet"),
        ("x = __import__('os')", "nothing called"),
        ("x = '{0.x}'.format(hp)", r"no .format\(\)"),
        ("x = {'a': 1, 'a': 2}", "given twice"),
    ],
)
def test_slips_in_a_function(lines, advice):
    with pytest.raises(OddsmithError, match=rf"^game.py, line \d+: .*{advice}.*\n.*\n *\^$"):
        in_a_function(lines)


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        ("import os", "only other rule files"),
        ("import random", "Chance comes from"),
        ("from sims.engine import Procedure", "built-in games are"),
        ("from .. import x", "own folder"),
        ("x = roll('d6')", "only in the body"),
        ("def f():\n    return roll('d6')\nx = f()", "only in the body"),
        ("x = 1\nx = 2", "already set, on line 1"),
        ("x = 0,5", "a point and no commas"),
        ("x = y\ny = x", "from itself, by way of y"),
        ("if True:\n    x = 1", "inside a procedure"),
        ("def f():\n    pass\nf()", "oddsmith run game.py"),
        ("class Hero:\n    pass", "record"),
        ("def f(*dice):\n    pass", "one list"),
        ("def f():\n    g()\ndef g():\n    f()", "f calls itself, by way of g"),
        ("@staticmethod\ndef f():\n    pass", "@procedure"),
        ("@procedure(maximize=won)\ndef f():\n    pass", 'write "won"'),
        ("@procedure(maximize='a', minimize='b')\ndef f():\n    pass", "one aim"),
        ("@procedure(maximize='{aim}')\ndef f():\n    pass", "no argument called 'aim'"),
        ("@procedure\ndef f(hp):\n    pass", "needs a default"),
        ("x = constant(3, min=4, max=9)", "from 4 to 9, not 3"),
        ("x = constant(3, maximum=9)", "Did you mean max"),
        ("x = constant(3, 'About.', role='advantge')", "Did you mean advantage"),
        ("x = constant('d6', min=1)", "Only a number"),
        ("x = reading('a', choices=['b'])", "one of b"),
        ("y = 1\nx = constant(2 * y)", "leave constant"),
        ("x = 1 / 0", "divides by zero"),
        ("t = table({'1-3': {'a': 1}, '5-6': {'a': 2}})", "no row has 4"),
        ("t = table({'1-3': {'a': 1}, '3+': {'a': 2}})", "overlap"),
        ("t = table({'1-3': {'a': 1}, '4': {'a': 2}, '5/6': {'a': 2}})", "'5/6' is not a number or a range"),
        ("t = table({'Orc': {'a': 1}, 'orc': {'a': 2}})", "Two rows"),
        ("t = table({'Orc': {'HP': 1, 'hp': 2}})", "would both be"),
        ("t = table({'A': {'damage': 1}, 'B': {'damage': 1}, 'C': {'damge': 2}})", "Did you mean damage"),
        ("t = table({'Orc': 3})", "each of its cells a heading"),
        ("t = table('nowhere.csv')", "no file nowhere.csv"),
    ],
)
def test_slips_at_the_top(text, advice):
    with pytest.raises(OddsmithError, match=rf"^game.py, line \d+: .*{advice}"):
        game_from_text("game.py", text)


@pytest.mark.parametrize(
    "lines",
    [
        "crit_on = 18\nreturn crit_on",
        "if hp:\n    strike = 1\nelse:\n    return 0\nreturn strike",
        "for turn in range(3):\n    if turn:\n        hp += last\n    last = turn",
        "return [hp for hp in prices if hp], sorted(prices, key=lambda x: -x), max(prices, key=strike)",
        "first, *rest = mine = list(prices)\nmine.append(first)\nrest[0] += 1",
        "x: int\nx = strike(*prices) + strike(**{'foe': 1})",
    ],
)
def test_what_python_means_is_let_through(lines):
    assert "hp" in in_a_function(lines).procedure().parameters


@pytest.mark.parametrize(
    "text",
    [
        "x = 9 ** 9 ** 9",
        "x = constant([0] * 10 ** 12)",
        "x = constant('a' * 10 ** 12)",
        "x = constant(list(range(10 ** 12)))",
        "x = 0x" + "f" * 5000,
        "x = " + "9" * 5000,
        "x = " + "(" * 500 + "1" + ")" * 500,
        "def f(x):\n    return x" + " + x" * 100_000,
        "def f(x):\n    return " + "-" * 150 + "x",
        "a0 = [1, 1]\n" + "".join(f"a{n + 1} = [a{n}, a{n}]\n" for n in range(30)) + "x = constant(a30)",
        "".join(f"def f{n}():\n    return f{n + 1}()\n" for n in range(2000)) + "def f2000():\n    pass",
        "#" * 1_000_001,
    ],
    ids=range(12),
)
def test_a_hostile_size_is_refused(text):
    with pytest.raises(TooLarge):
        game_from_text("game.py", text)


JUNK = [
    *[
        "",
        "(",
        ")",
        "[",
        "]",
        ":",
        ",",
        "=",
        "==",
        ".",
        "*",
        "**",
        "\n",
        "\t",
        "'",
        "“",
        "\0",
        "é",
        "-1",
        "0.5",
        "None",
    ],
    *["[]", "{}", "()", "1e999", "1j", "b''", "...", "lambda: 1", "table", "constant", "situation", "procedure"],
    *["table({})", "situation()", "constant(None)", "x.y", "x[0]", "f'{x}'", "*x", "roll", "[[1]]", "{1: {2: 3}}"],
]


def test_a_damaged_file_gives_a_game_or_a_clear_error():
    draw = random.Random(0)
    samples = [path.read_text("utf-8") for path in [*GAMES, *AMENDMENTS] if path.stem != "arena"]
    samples = [re.findall(r'"[^"\n]*"|\w+|\s+|.', text) for text in samples if "soulshards" not in text]
    for _ in range(1500):
        pieces = list(draw.choice(samples))
        pieces[draw.randrange(len(pieces))] = draw.choice([*JUNK, *draw.sample(pieces, 10)])
        try:
            assert game_from_text("game.py", "".join(pieces)).title
        except OddsmithError as error:
            assert ".py" in str(error)
