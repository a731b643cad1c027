"""Zero-sum matrix games: both sides pick in secret, the player a row and the opponent a column.

By von Neumann's theorem each side has a mix of options that guarantees the game's value. A saddle point is looked for
first; a small game is then solved by the simplex method, with Bland's rule; the answer stands only if the two mixes
guarantee the same. Anything else goes to HiGHS, which takes a millisecond or two.
"""

import numpy as np

from sims.engine.exact.graphs.graph import Graph
from sims.errors import OddsmithError
from sims.rows import Array

MAX_SIMPLEX = 24  # options on one side
_TINY = 1e-13  # beside payoffs that are scaled to lie between 1 and 2
_SADDLE = 1e-14  # relative


def matrix_widths(graph: Graph, states: Array) -> Array:
    """How many options the opponent has in each of these matrix games."""
    if not len(states):
        return states
    assert graph.options is not None
    changes = np.append(np.flatnonzero(np.diff(graph.options[graph.outcome, 0])) + 1, len(graph.target))
    first = graph.first[states]
    return np.minimum(changes[changes.searchsorted(first, "right")] - first, graph.degree[states])


def quick_mixes(payoffs: Array, height: int, width: int, mixes: Array, tableau: Array, names: Array) -> bool:
    """For a kernel. Writes the player's mix and then the opponent's into `mixes`, unless the game needs HiGHS."""
    floor, ceiling, best_row, best_column = -np.inf, np.inf, 0, 0
    least, most = np.inf, -np.inf
    for row in range(height):
        worst = np.inf
        for column in range(width):
            worst = min(worst, payoffs[row * width + column])
        least = min(least, worst)
        if worst - _SADDLE * abs(worst) > floor:
            floor, best_row = worst, row
    for column in range(width):
        worst = -np.inf
        for row in range(height):
            worst = max(worst, payoffs[row * width + column])
        most = max(most, worst)
        if worst + _SADDLE * abs(worst) < ceiling:
            ceiling, best_column = worst, column
    for option in range(height + width):
        mixes[option] = 0.0
    solved = not ceiling - floor > _SADDLE * max(abs(floor), abs(ceiling))
    if solved:
        mixes[best_row], mixes[height + best_column] = 1.0, 1.0
    elif max(height, width) <= MAX_SIMPLEX:
        _simplex(payoffs, height, width, least, most - least, mixes, tableau, names)
        solved = _gap(payoffs, height, width, mixes) <= 10 * _TINY * max(abs(least), abs(most))
    return solved


def _simplex(
    payoffs: Array, height: int, width: int, least: float, spread: float, mixes: Array, tableau: Array, names: Array
) -> None:
    """Maximises Σy subject to Ay ≤ 1: y is the opponent's mix, and the dual the player's, both yet to be scaled.

    `names` says which option each row of the tableau, and then each column, stands for.
    """
    for row in range(height):
        for column in range(width):
            tableau[row, column] = 1 + (payoffs[row * width + column] - least) / spread
        tableau[row, width] = 1.0
    for column in range(width):
        tableau[height, column] = -1.0
    tableau[height, width] = 0.0
    for option in range(height + width):
        names[option] = option
    for _ in range(20 * (height + width)):
        enters, leaves, tightest = -1, -1, np.inf
        for column in range(width):
            if tableau[height, column] < -_TINY and (enters < 0 or names[height + column] < names[height + enters]):
                enters = column
        for row in range(height if enters >= 0 else 0):
            if tableau[row, enters] > 100 * _TINY:
                ratio = max(tableau[row, width], 0.0) / tableau[row, enters]
                if ratio < tightest or (ratio == tightest and names[row] < names[leaves]):
                    leaves, tightest = row, ratio
        if leaves < 0:
            break
        pivot, tableau[leaves, enters] = tableau[leaves, enters], 1.0
        for column in range(width + 1):
            tableau[leaves, column] /= pivot
        for row in range(height + 1):
            if row != leaves:
                share, tableau[row, enters] = tableau[row, enters], 0.0
                for column in range(width + 1):
                    tableau[row, column] -= share * tableau[leaves, column]
        names[leaves], names[height + enters] = names[height + enters], names[leaves]
    mine, theirs = 0.0, 0.0
    for row in range(height):
        if names[row] >= height and tableau[row, width] > _TINY:
            mixes[names[row]] = tableau[row, width]
            theirs += tableau[row, width]
    for column in range(width):
        if names[height + column] < height and tableau[height, column] > _TINY:
            mixes[names[height + column]] = tableau[height, column]
            mine += tableau[height, column]
    for option in range(height + width):
        if mixes[option] > 0:
            mixes[option] /= mine if option < height else theirs


def _gap(payoffs: Array, height: int, width: int, mixes: Array) -> float:
    """How much more the opponent's mix may concede than the player's guarantees."""
    guaranteed, conceded, weight = np.inf, -np.inf, 0.0
    for column in range(width):
        mean = 0.0
        for row in range(height):
            mean += mixes[row] * payoffs[row * width + column]
        guaranteed, weight = min(guaranteed, mean), weight + mixes[height + column]
    for row in range(height):
        mean = 0.0
        for column in range(width):
            mean += mixes[height + column] * payoffs[row * width + column]
        conceded, weight = max(conceded, mean), weight + mixes[row]
    return conceded - guaranteed if weight > 1.5 else np.inf


def mixes_by_highs(payoffs: Array) -> tuple[Array, Array]:
    """The player's mix of rows and the opponent's mix of columns, from one linear program and its dual.

    >>> [mix.round(2).tolist() for mix in mixes_by_highs(np.array([[2.0, -1.0], [-1.0, 1.0]]))]
    [[0.4, 0.6], [0.4, 0.6]]
    """
    from scipy.optimize import linprog

    height, width = payoffs.shape
    scaled = 1 + (payoffs - payoffs.min()) / (np.ptp(payoffs) or 1)
    answer = linprog(
        -np.ones(width),
        A_ub=scaled,
        b_ub=np.ones(height),
        method="highs-ds",
        options={"primal_feasibility_tolerance": 1e-10, "dual_feasibility_tolerance": 1e-10},
    )
    if answer.x is None:
        raise OddsmithError(f"No best mix was found for a secret choice of {height} options against {width}.")
    rows, columns = (np.where(mix > _TINY, mix, 0) for mix in (-answer.ineqlin.marginals, answer.x))
    return rows / rows.sum(), columns / columns.sum()
