"""What notation means, and what is refused."""

import re
from pathlib import Path

import numpy as np
import pytest

from sims.dice import Hand
from sims.dice.notation import looks_like_dice, parse
from sims.errors import OddsmithError, TooLarge
from tests.making import scripted


def table(text, **values):
    draw = parse(text).draw(values)
    return dict(zip(draw.values.tolist(), draw.chances.tolist(), strict=True))


def mean(text):
    return sum(value * chance for value, chance in table(text).items())


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("3d6+2", 12.5),
        ("d%", 50.5),
        ("4dF", 0),
        ("4d6kh3", 15869 / 1296),
        ("2d20kl1", 7.175),
        ("d6!", 4.2),
        ("30d6!>=5", 157.5),
        ("d20!>=2", 210),
        ("d6r1!", 5),
        ("d[-1,0,2]!<=0", 1),
        ("2d6ro<=2", 25 / 3),
        ("8d6r2r4r6", 24),
        ("5d10>=8", 1.5),
        ("{5d6!!}>=8", 25 / 36),
        ("3d6>=5 + 2d8>=5 - d4=1", 1.75),
        ("d[0,0,1,2]", 0.75),
        ("max(1, d6-2)", 2),
        ("-2**2 + 2**-1", -3.5),
        ("1000d6", 3500),
        ("10000d6", 35000),
        ("0d6+1", 1),
    ],
)
def test_means(text, expected):
    assert mean(text) == pytest.approx(expected, rel=1e-12, abs=1e-12)
    assert sum(table(text).values()) == pytest.approx(1, abs=1e-14)


@pytest.mark.parametrize(
    ("text", "same"),
    [
        ("\ufeff 4 D 6\u00a0KH 3\n", "4d6kh3"),
        ("2D6 × 3 − 4 ÷ 2", "2d6*3-4/2"),
        ("5d10 ≥ 8", "5d10>=8"),
        ("FLOOR (d6/2)", "d6//2"),
        ("4d6k3", "4d6kh3"),
        ("4d6d1", "4d6kh3"),
        ("4d6dh1", "4d6kl3"),
        ("2d20kh", "2d20kh1"),
        ("2d6kh3", "2d6"),
        ("d6!!", "d6!6"),
        ("d6r", "d5+1"),
        ("4df", "4d3-8"),
        ("(2+1)d(12/2)", "3d6"),
        ("{2d6+2d6}kh3", "4d6kh3"),
        ("{d20,d20}kh1", "2d20kh1"),
        ("{2d6,d8}", "2d6+d8"),
        ("floor(d6/49*49)", "d6"),
        ("round(d[-5,-3,3,5]/2)", "d[-2,-1,2,3]"),
        ("d6/10+d6*0.1", "2d6/10"),
        ("((d2)=1)+((d2)=1)", "2d2-2"),
    ],
)
def test_spellings(text, same):
    assert table(text) == pytest.approx(table(same), rel=1e-12)


@pytest.mark.parametrize(
    ("text", "kind"),
    [("3d6", np.int64), ("5d10>=8", np.int64), ("(2d6)>=7", bool), ("2*d6/2", float), ("d6//2", np.int64)],
)
def test_types(text, kind):
    draw = parse(text).draw()
    assert draw.values.dtype == kind
    assert np.array(draw.throw(Hand(lambda sides: 1))["value"]).dtype == kind


def test_published_exploding_reversal():
    """1d8.blogspot.com, April 2011: the smaller die reaches 6 more often."""
    small, large = (table(f"({{d{sides}!,d6!}}kh1)>=6")[True] for sides in (4, 6))
    assert (round(100 * small), round(100 * large)) == (32, 31)
    assert (small, large) == pytest.approx((1 - 13 / 16 * 5 / 6, 11 / 36), rel=1e-13)


def test_tiny_chances_keep_their_precision():
    assert table("100d20")[2000] == pytest.approx(20.0**-100, rel=1e-12, abs=0)
    assert table("40d10kh10")[10] == pytest.approx(1e-40, rel=1e-12, abs=0)
    assert table("100d6kl1")[6] == pytest.approx(6.0**-100, rel=1e-12, abs=0)
    assert table("(50d6)>=300")[True] == pytest.approx(6.0**-50, rel=1e-12, abs=0)


def test_an_open_tail_is_cut_below_1e_15():
    chances = table("d6!")
    assert all(chances[6 * n + 1] == pytest.approx(6.0 ** -(n + 1), rel=1e-13, abs=0) for n in range(20))
    assert chances[max(chances)] < 1e-15


def test_variables():
    notation = parse("(n + 1)d(Size)kh(k) + dex + ((max(1, n // 2))d6>=(d6_target)) + k")
    assert notation.variables == ("n + 1", "Size", "k", "dex", "max(1, n // 2)", "d6_target")
    values = dict(zip(notation.variables, [4, 6, 3, np.int64(2), 2, 5], strict=True))
    draw = notation.draw(values)
    assert dict(zip(draw.values.tolist(), draw.chances, strict=True)) == pytest.approx(table("4d6kh3+5+(2d6>=5)"))


def test_variables_at_their_edges():
    assert table("(n)d6!!kh2", n=0) == {0: 1}
    assert table("2d(size)>=5", size=4) == {0: 1}
    assert table("d20>=dc", dc=21) == table("5d10>=(dc)", dc=11) == {0: 1}
    assert table("floor(n/2) + (x)*10", n=5, x=0.1) == {3: 1}
    for text, n, cause in [
        ("(n)d6", -1, "0 or more"),
        ("(n)d6", 1.5, "whole number"),
        ("d(n)", 0, "1 or more"),
        ("d6+n", float("nan"), "must be a number"),
        ("d6+n", 10**30, "limit"),
        ("d6!>=(n)", 1, "never stops"),
        ("(n)d6>=7", 2, r"\(\(n\)d6\)>=7"),
        ("(d6-n)%4", 2, r"rem\(-1, 4\)"),
        ("(m)d6", 1, "'m' has no value"),
    ]:
        with pytest.raises(OddsmithError, match=cause):
            table(text, n=n)


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("2d6>=7", "(2d6)>=7"),
        ("2d6==7", "(2d6)==7"),
        ("3d6<=10", "(3d6)<=10"),
        ("{d6,d8}>=9", "({d6,d8})>=9"),
        ("2d6!>=7", "No face explodes"),
        ("5d10>7", ">=7 for at least 7, or >=8"),
        ("2d6ro<2", "<=2 for at most 2, or <=1"),
        ("2d6!=6", "!6"),
        ("5+d20>=15", "(5+d20)>=15"),
        ("d20>=10+2", "d20>=(10+2)"),
        ("d20>=d12", "(d20)>=(d12)"),
        ("d20>=1d12", "(1d20)>=(1d12)"),
        ("10d6 d4", "+d4"),
        ("2d6d8", "+d8"),
        ("4dFr-1", "r=-1"),
        ("{3d20+5}>=21", "(3d20+5)>=21"),
        ("{d6,d8}!", "inside the braces"),
        ("{d6/2,d8}kh1", "whole numbers"),
        ("4d6kh3!", "! first"),
        ("d6r1ro2", "not both"),
        ("d6!>=1", "never stops"),
        ("d1!", "never stops"),
        ("d2r1!", "never stops"),
        ("d6r<=6", "never stops"),
        ("d6/(d6-1)", "divide by zero"),
        ("d6%dF", "divide by zero"),
        ("dF**-1", "divide by zero"),
        ("d6**0.5", "whole number"),
        ("4d6kh(d4)", "not a roll"),
        ("(1-2)d6", "0 or more"),
        ("d[1,x]", "whole numbers"),
        ("max(2d6)", "kh or kl"),
        ("flor(d6/2)", "Did you mean floor?"),
        ("3d6 x 10", "write *"),
        ("2d", "number of sides"),
        ("3d6 + (2", "never closed.\n  3d6 + (2\n        ^"),
        ("3d6 $ 2", "\n  3d6 $ 2\n      ^"),
        ("(n n)d6", "neither dice nor a formula"),
        (" ", "empty"),
    ],
)
def test_refusals(text, said):
    with pytest.raises(OddsmithError, match=re.escape(said)):
        parse(text).draw()


@pytest.mark.parametrize(
    "text",
    [
        "9**9**9",
        "9**99",
        "1000000000d6",
        "d1000000000",
        "(" * 1000 + "d6" + ")" * 1000,
        "-" * 5000 + "d6",
        "d(" * 1000 + "6" + ")" * 1000,
        "{" * 99 + "d6" + ",1}kh1" * 99,
        "d6>=(" * 1000 + "6" + ")" * 1000,
        "(d6!)d6",
        "(d1000)d(d1000)",
        "5000d6xkh3000",
        "d6+" * 3000 + "d6",
        "d6" + "kh1" * 3000,
        "9" * 5000,
        "1" + " " * 20_000,
        "d6*999999999999999*999999999999999",
        "d6/999999999999989/999999999999947",
        "10000d[1,999999999999999]",
        "3d[1,2,999999999999999]kh2",
        "d[1,999999999999999]!",
        "10000d10000",
        "10000d1000kh5000",
        "d100000*d100000",
        "d1000000!>=2",
        "{6000d6+6000d8}kh1",
    ],
    ids=lambda text: text[:30],
)
def test_limits(text):
    with pytest.raises(TooLarge):
        parse(text).draw()


@pytest.mark.parametrize(
    ("text", "faces", "value", "shown"),
    [
        ("4d6kh3+1", [2, 6, 1, 4], 13, ["4d6 [2, 6, 1, 4]", "drop [1]"]),
        ("2d6r1!", [1, 3, 6, 2], 11, ["2d6 [1, 3]", "reroll 1", "1d6 [6]", "6 explodes", "1d6 [2]"]),
        ("d6ro1", [1, 1], 1, ["1d6 [1]", "reroll 1", "1d6 [1]"]),
        ("2dF", [1, 2], -1, ["2d[-1,0,1] [-1, 0]"]),
    ],
)
def test_a_throw_shows_its_faces(text, faces, value, shown):
    hand = scripted(faces)
    assert parse(text).draw().throw(hand) == {"value": value}
    assert hand.shown == shown


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("4d6kh3", "Roll four six-sided dice and add the highest three"),
        ("5d10>=8", "Roll five ten-sided dice and count how many of them show 8 or more"),
        ("(2d6)>7", "Roll two six-sided dice and add them up, then see whether the result is more than 7"),
        ("d6!>=5", "Roll one six-sided die (any roll of 5 or more explodes: roll again and add it to the same die)"),
        ("{2d6,d8}kl1", "Roll the total of two six-sided dice and one eight-sided die, and keep the lowest"),
    ],
)
def test_words(text, words):
    assert parse(text).words == words


def test_looks_like_dice():
    dice = [
        "d6",
        "D20",
        "3d6+2",
        "d%",
        "4dF",
        "dF",
        "2d",
        "d",
        "3d6x10",
        "{d8!,d6!",
        "d[0,1]",
        "(n)d6",
        "d6/2",
        "9**9**9",
    ]
    names = ["tote.working", "working", "disable", "duel.toml", "d20.toml", "dice/d6.toml", "d20_duel", "dfactor", ""]
    assert [text for text in dice + names if looks_like_dice(text)] == dice


def test_the_manual():
    page = (Path(__file__).parents[3] / "docs" / "dice-notation.md").read_text(encoding="utf-8")
    examples = re.findall(r"^\| `([^`]+)` \|.*\| (-?[\d.]+) \|$", page, re.MULTILINE)
    refused = re.findall(r"^\| `([^`]+)` \|.*\| (`.*`) \|$", page, re.MULTILINE)
    assert len(examples) > 20
    assert len(refused) > 5
    for text, average in examples:
        assert mean(text) == pytest.approx(float(average), abs=0.0051), text
    for text, spellings in refused:
        assert all(table(spelling) for spelling in re.findall("`(.*?)`", spellings))
        with pytest.raises(OddsmithError):
            table(text)
    exec(re.search(r"```python\n(.*?)```", page, re.DOTALL)[1], {})
