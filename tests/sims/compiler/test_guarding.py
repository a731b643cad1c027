"""One fight, written in ways that could make many more states than it has."""

import pytest

from sims import OddsmithError, load, solve
from sims.engine.exact.budget import Budget

PLAIN = """
        if hp < 8:
            hp += roll("d8") - roll("d12")
        else:
            foe -= roll("2d6") if roll("d20") >= 9 else 0
            hp -= roll("d12") if foe > 0 else 0
"""
TESTED_TWICE = """
        low = hp < 8
        if not low and roll("d20") >= 9:
            foe -= roll("2d6")
        if foe > 0:
            hp -= roll("d12")
        if low:
            hp += roll("d8")
"""
MULTIPLIED = """
        cut, bite, heal, hit, low = roll("2d6"), roll("d12"), roll("d8"), roll("d20"), hp < 8
        foe -= cut * (hit >= 9) * (1 - low)
        hp += heal * low - bite * (foe > 0)
"""


@pytest.mark.parametrize("body", [TESTED_TWICE, MULTIPLIED])
def test_what_will_not_be_read_adds_no_states(tmp_path, body):
    def won(name, body):
        (tmp_path / name).write_text(
            f"@procedure\ndef duel(hp=40, foe=40):\n    while hp > 0 and foe > 0:{body}    return {{'won': foe <= 0}}\n"
        )
        return solve(load(tmp_path / name), budget=Budget(4000, 45_000))["won"].mean

    assert won("other.py", body) == pytest.approx(won("plain.py", PLAIN), rel=1e-12)


def test_a_die_that_cannot_be_rolled_is_an_error_even_where_it_is_not_read(tmp_path):
    (tmp_path / "worn.py").write_text(
        "@procedure\ndef worn():\n    edge, dealt = 2, 0\n    while dealt < 3:\n        cut = roll(f'd{edge}')\n"
        "        dealt += cut * (roll('d2') == 2 and edge > 0) + (edge == 0)\n        edge = max(edge - 1, 0)\n"
        "    return {'dealt': dealt}\n"
    )
    with pytest.raises(OddsmithError, match="line 5, when edge = 0"):
        solve(load(tmp_path / "worn.py"))
