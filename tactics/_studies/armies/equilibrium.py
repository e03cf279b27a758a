"""The best mixes of a game in which one side's gain is the other's loss."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
_NO_WEIGHT = 1e-7  # The solver's own tolerance.


def equilibrium(table: Floats) -> tuple[Floats, Floats]:
    """Weights for the rows, which want the entry high, and the columns, which want it low."""
    return _maximin(table), _maximin(-table.T)


def _maximin(table: Floats) -> Floats:
    from scipy.optimize import linprog

    rows, columns = table.shape
    spread = (table - table.min()) / (np.ptp(table) or 1)  # Long odds must not look like ties.
    # The variables are the rows' weights and then the value, which no column may hold them below.
    solution = linprog(
        c=[0] * rows + [-1],
        A_ub=np.column_stack([-spread.T, np.ones(columns)]),
        b_ub=np.zeros(columns),
        A_eq=[[1] * rows + [0]],
        b_eq=[1],
    )
    weights: Floats = np.where(solution.x[:rows] > _NO_WEIGHT, solution.x[:rows], 0)
    if (safe := spread.min(axis=1) >= solution.x[rows] - 1e-12).any():
        # One row will do. Of several, take the one that makes the most of the other's mistakes.
        weights = np.eye(rows)[np.where(safe, spread.sum(axis=1), -1).argmax()]
    return weights / float(weights.sum())
