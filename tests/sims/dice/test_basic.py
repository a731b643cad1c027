"""Plain dice and sums, against listing every throw."""

from collections import Counter
from itertools import product
from math import comb

import pytest

from sims.dice import die, total
from sims.errors import TooLarge
from tests.making import scripted


def table(draw):
    return dict(zip(draw.values.tolist(), draw.chances.tolist(), strict=True))


def listed(read, faces, count):
    seen = Counter(map(read, product(faces, repeat=count)))
    return pytest.approx({value: times / len(faces) ** count for value, times in seen.items()})


@pytest.mark.parametrize("count", range(5))
@pytest.mark.parametrize("read", [lambda f: f, lambda f: 3 * f * f - 20, lambda f: f > 4, lambda f: 7])
def test_total(count, read):
    assert table(total(count, die(6).map(read))) == listed(sum, [read(face) for face in range(1, 7)], count)


def test_throws():
    assert total(3, die(6)).throw(scripted([2, 5, 1])) == {"value": 8}


def test_a_long_sum_drops_only_negligible_ends():
    chances = table(total(10_000, die(2)))
    assert len(chances) < 2000
    for twos in (4400, 5000, 5600):
        assert chances[10_000 + twos] == pytest.approx(comb(10_000, twos) / 2**10_000, rel=1e-10, abs=0)


def test_values_far_apart_are_added_up_to_the_limit_on_numbers():
    assert table(total(2, die(3).map(lambda face: face**20))) == listed(sum, [1, 2**20, 3**20], 2)
    with pytest.raises(TooLarge):
        total(2, die(3).map(lambda face: face**32))
