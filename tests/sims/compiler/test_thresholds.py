"""A die that is only compared with targets, against every face of it."""

from functools import cache

import pytest

from sims import OddsmithError, load, solve
from sims.engine.model.blocks import walk
from sims.engine.model.compiled import Wanted
from sims.engine.model.program import Pick

STEPS = [
    "2 if face <= at else 1",
    "3 if face == 1 else 2 if face <= at + 1 else 1",
    "1 + (face == at) + 2 * (face + at > 9) + (at - face >= 3)",
    "1 + (face != 2 * at - 5) + (face < 70 - 9 * at) + (face >= at)",
]


@pytest.mark.parametrize("step", STEPS)
@pytest.mark.parametrize("faces", ["at // 2 + 3", "60"])
def test_a_die_with_several_targets_has_the_odds_of_its_faces(tmp_path, step, faces):
    die = "'d60'" if faces == "60" else f"f'd{{{faces}}}'"
    (tmp_path / "climb.py").write_text(
        f"@procedure\ndef climb(top=12):\n    at, turns = 0, 0\n    while at < top:\n        face = roll({die})\n"
        f"        at, turns = at + ({step}), turns + 1\n    return {{'turns': turns}}\n"
    )

    @cache
    def turns(at):
        ahead = [at + eval(step, {"at": at, "face": face + 1}) for face in range(eval(faces, {"at": at}))]
        return 1 + sum(turns(one) for one in ahead if one < 12) / len(ahead)

    game = load(tmp_path / "climb.py")
    assert solve(game)["turns"].mean == pytest.approx(turns(0), rel=1e-12)
    assert faces == "60" or any(isinstance(one, Pick) for one in walk(game.compiled().model(Wanted()).body))


def test_a_large_die_that_shrinks_to_no_faces_is_an_error(tmp_path):
    (tmp_path / "shrink.py").write_text(
        "@procedure\ndef shrink():\n    faces, hits = 60, 0\n    while hits < 2:\n"
        "        hits += roll(f'd{faces}') + hits >= 20\n        faces -= 30\n    return {'hits': hits}\n"
    )
    with pytest.raises(OddsmithError, match=r"line 5, when faces = 0: .* must be 1 or more"):
        solve(load(tmp_path / "shrink.py"))
