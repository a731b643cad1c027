"""Counting the distinct rows of a batch of trials."""

import numpy as np

from sims.engine.sample.pile import counted


def test_rows_with_more_columns_than_an_array_can_have_dimensions():
    columns = {f"same {at}": np.full(4, at) for at in range(100)}
    rows, counts = counted({"first": np.array([3, 5, 3, 3]), **columns, "last": np.array([-1, 0, -1, 1])}, 4)
    assert list(zip(rows["first"], rows["same 7"], rows["last"], counts, strict=True)) == [
        (3, 7, -1, 2),
        (3, 7, 1, 1),
        (5, 7, 0, 1),
    ]
