"""Sorting the rows of a sweep by their shape."""

import numpy as np
import pytest

from sims.engine.exact.linear.sparse import Matrix
from sims.engine.exact.linear.sweep_order import STRETCH, by_shape
from sims.engine.kernels.kernel import compiling


@pytest.mark.parametrize("compiled", [False, True])
@pytest.mark.parametrize("forward", [False, True])
def test_rows_that_read_one_another_keep_their_order_and_like_rows_come_together(compiled, forward):
    rng, size = np.random.default_rng(1), 2 * STRETCH + 77
    source = np.arange(size).repeat(rng.integers(0, 5, size))
    target = (source + rng.integers(1, size, len(source))) % size
    first = np.append(0, np.bincount(source, minlength=size).cumsum()).astype(np.uint32)
    order = rng.permutation(size).astype(np.uint32)
    with compiling(compiled):
        found = by_shape(Matrix(first, target.astype(np.uint32), np.ones(len(target))), order, forward)
    assert sorted(found) == list(range(size))
    before, after = order.argsort(), found.argsort()
    assert ((before[source] < before[target]) == (after[source] < after[target])).all()

    row, other = (target, source) if forward else (source, target)
    shapes = np.bincount(row, np.where(before[other] < before[row], 100, 1), size)
    assert np.count_nonzero(np.diff(shapes[found])) < np.count_nonzero(np.diff(shapes[order])) / 4
