"""Each condition's row of one RDM against its row of another."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import scipy

from rsaflow.arrays import Floats
from rsaflow.inference.corrections import maximum_test
from rsaflow.inference.permutation import Null, correlation, moments, standardised
from rsaflow.inference.relabelling import relabellings


@dataclass(frozen=True)
class RowTest:
    """Which rows correlate above 0, with the family-wise error held at alpha."""

    r: Floats
    p: Floats  # family-wise, from the largest r of each relabelling
    threshold: float
    bonferroni: float  # the threshold if rows were normal and their entries independent
    null: Floats  # (relabellings, conditions)


@dataclass(frozen=True)
class RowSpread:
    """Which rows correlate less or more than the rest. Descriptive: it flags too many."""

    low: float
    high: float
    null: Floats  # (shuffles, conditions)


def row_correlations(a: Floats, b: Floats) -> Floats:
    return correlation(moments(_rows(a), _rows(b), lambda x, y: np.sum(x * y, axis=1)))


def row_test(
    a: Floats,
    b: Floats,
    permutations: int = 1000,
    seed: int = 0,
    alpha: float = 0.05,
    discounts: Sequence[Callable[[float], float]] = (),
) -> RowTest:
    """`discounts` has a function for each row, as in `Null.discounted`."""
    size = len(a)
    moves = relabellings(np.zeros(size, np.intp), permutations, seed)
    first, second = _rows(a), _rows(b)
    grid = np.empty((len(moves.left), len(moves.right), size))
    for row in range(size):
        x, y = first[moves.left[:, [row]], moves.left], second[moves.right[:, [row]], moves.right]
        grid[:, :, row] = correlation(moments(x, y, lambda x, y: x @ y.T))
    values = moves.cells(grid)
    r = values[moves.observed]
    if discounts:
        values = Null(values, moves.observed, moves.exact, "", 0).discounted(discounts).values
    # A row that has no r in some relabelling adds nothing to its maximum.
    test = maximum_test([np.nan_to_num(values, nan=-1) + 0 * r], moves.observed, alpha)
    t = scipy.special.stdtrit(size - 3, 1 - alpha / size)
    null = np.delete(values, moves.observed, axis=0)
    return RowTest(r, test.p_corrected, test.critical, float(t / np.sqrt(t * t + size - 3)), null)


def row_spread(
    a: Floats, b: Floats, shuffles: int = 1000, seed: int = 0, alpha: float = 0.05
) -> RowSpread:
    """Shuffle the (a, b) value pairs among the condition pairs, as Kriegeskorte et al. did."""
    rows, columns = np.nonzero(np.triu(~np.isnan(a + b), 1))
    x, y = _rows(a)[rows, columns], _rows(b)[rows, columns]
    terms = np.ascontiguousarray(moments(x, y, np.multiply).T)
    places = (np.concatenate([rows, columns]), np.tile(np.arange(len(rows)), 2))
    touches = scipy.sparse.csr_array(
        (np.ones(2 * len(rows)), places), shape=(len(a), len(rows))
    ).tocsc()
    rng = np.random.default_rng(seed)
    sums = np.array(
        [touches @ terms.take(rng.permutation(len(terms)), axis=0) for _ in range(shuffles)]
    )
    null = correlation(np.moveaxis(sums, 2, 0))
    low = np.quantile(np.fmin.reduce(null, axis=1), alpha / 2)
    high = np.quantile(np.fmax.reduce(null, axis=1), 1 - alpha / 2)
    return RowSpread(float(low), float(high), null)


def _rows(matrix: Floats) -> Floats:
    pairs = ~np.eye(len(matrix), dtype=bool)
    return np.where(pairs, standardised(matrix, pairs), np.nan)
