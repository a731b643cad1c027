"""A board that is written as rows is looked up in one table."""

import pytest

from sims import OddsmithError, load, solve

BOARDS = [[[3, 1, 4], [1, 5, 9], [3, 1, 4], [2, 6, 5]], ((3, 0.5, 4), (1, 5, 9), (2, 6, 5), (0, 0, 7))]
BOARDS += [["#.#", "..#", "#~.", "~~~"], [[3, 1, 4], [1, 5, 9, 2], [3, 1, 4], [2, 6, 5, 8]]]


def on(board, column, tmp_path):
    (tmp_path / "board.py").write_text(
        f"board = {board}\n@procedure\ndef land():\n    square = board[roll('2d3') - 3][{column}]\n"
        f"    return {{'square': square}}\n"
    )
    return solve(load(tmp_path / "board.py"))["square"]


@pytest.mark.parametrize("board", BOARDS)
def test_a_square_is_found_by_its_row_and_column(tmp_path, board):
    expected = {}
    for row, ways in zip(range(-1, 4), (1, 2, 3, 2, 1), strict=True):
        for column in range(-2, 3):
            expected[board[row][column]] = expected.get(board[row][column], 0) + ways / 45
    found = on(board, "roll('d5') - 3", tmp_path)
    assert dict(zip(found.values.tolist(), found.probabilities, strict=True)) == pytest.approx(expected)


def test_a_column_past_the_edge_does_not_run_on_into_the_next_row(tmp_path):
    with pytest.raises(OddsmithError, match="no item at this place"):
        on(BOARDS[0], "roll('d3')", tmp_path).mean  # noqa: B018
