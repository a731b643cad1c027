"""The equations x = b + Wx of a component, and their Gauss–Seidel sweep."""

from dataclasses import dataclass

import numpy as np

from sims.engine.exact.linear.sparse import Matrix
from sims.engine.kernels.arrays import Floats, UInt32s
from sims.engine.kernels.kernel import Kernel
from sims.engine.kernels.rounding import two_sum
from sims.rows import Array


@dataclass
class System:
    """`matrix` is W, in the order of a sweep. If `forward`, it leads from each state to those before it."""

    matrix: Matrix
    excess: Array  # how far rounding has taken each state's chances past 1; in long play that would add up
    forward: bool
    sweeps: int = 0  # so far, or work that is worth as many
    most_sweeps: float = np.inf

    @property
    def is_spent(self) -> bool:
        return self.sweeps >= self.most_sweeps

    def swept(self, vector: Array, constant: Array | None = None) -> Array:
        """Overwrites the vector."""
        self.sweeps += 1
        _one_sweep(100 * len(self.matrix.column), *self.matrix, np.zeros(0) if constant is None else constant, vector)
        return vector


def excess_of(chances: Matrix, leaves: Array) -> Array:
    """How far each row, with its chance of leaving, adds up to more than 1."""
    _add_up(10 * len(chances.column), chances.first, chances.weight, excess := leaves.copy())
    return excess


def sweep(first: UInt32s, column: UInt32s, weight: Floats, constant: Floats, vector: Floats) -> None:
    """For a kernel. An empty `constant` stands for zeros."""
    for row in range(len(vector)):
        value = constant[row] if len(constant) else 0.0
        for entry in range(first[row], first[row + 1]):
            value += weight[entry] * vector[column[entry]]
        vector[row] = value


_one_sweep = Kernel(sweep)


@Kernel
def _add_up(first: UInt32s, weight: Floats, sums: Floats) -> None:
    for row in range(len(sums)):
        total, errors = two_sum(sums[row], -1.0)
        for entry in range(first[row], first[row + 1]):
            total, lost = two_sum(total, weight[entry])
            errors += lost
        sums[row] = total + errors
