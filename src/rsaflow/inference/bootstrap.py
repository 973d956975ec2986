"""The bootstrap over conditions. With draw counts w, a sum over pairs is wᵀDw."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import scipy

from rsaflow.arrays import Floats, Ints, codes
from rsaflow.inference.correlation import correlation, moments, standardised
from rsaflow.inference.permutation import counted_pairs
from rsaflow.rdm import RDM, in_common

DRAWS_AT_ONCE = 500

# Sums a (conditions, conditions) matrix over the pairs of each draw, giving (draws,).
PairSum = Callable[[Floats], Floats]


@dataclass(frozen=True)
class Bootstrap:
    """A statistic, and its values in the draws where it is defined."""

    estimate: float
    values: Floats
    unusable: int  # draws in which it is not
    fewest: int  # the units in the smallest stratum that has several

    @property
    def se(self) -> float:
        return (
            float(self.values.std(ddof=1)) if self.fewest > 1 and len(self.values) > 1 else np.nan
        )

    @property
    def interval(self) -> tuple[float, float]:
        """The middle 95% of the draws."""
        low, high = (np.nan,) * 2 if np.isnan(self.se) else np.quantile(self.values, [0.025, 0.975])
        return float(low), float(high)

    @property
    def p_percentile(self) -> float:
        """One-sided: the share of draws at or below 0. Too small when the units are few."""
        return (
            np.nan
            if np.isnan(self.se)
            else float((np.sum(self.values <= 0) + 1) / (len(self.values) + 1))
        )

    @property
    def p(self) -> float:
        """One-sided, above 0: the estimate over its standard error as Student's t.

        The variance is scaled by n/(n − 1) and t has n − 1 degrees of freedom, with n the units
        in the smallest stratum.
        """
        if not self.se > 1e-12 * abs(self.estimate):
            return np.nan
        t = self.estimate / self.se * np.sqrt(1 - 1 / self.fewest)
        return float(scipy.special.stdtr(self.fewest - 1, -t))


def bootstrap(
    statistic: Callable[[PairSum], Floats], strata: Ints, groups: Ints | None, draws: int, seed: int
) -> Bootstrap:
    """Draw conditions, or whole groups of them, with replacement inside each stratum.

    The statistic is built from sums over pairs; a condition drawn twice forms no pair with itself.
    One seed gives the same draws to every statistic with these strata and groups.
    """
    units = np.arange(len(strata)) if groups is None else codes(groups.tolist())
    # A group that spans strata is drawn among the groups that span the same ones.
    layers = codes(frozenset(strata[units == unit].tolist()) for unit in range(units.max() + 1))
    members = [np.flatnonzero(layers == layer) for layer in range(layers.max() + 1)]
    rng = np.random.default_rng(seed)
    blocks = []
    for start in range(0, draws, DRAWS_AT_ONCE):
        counts = draw_counts(members, len(layers), min(DRAWS_AT_ONCE, draws - start), rng)
        blocks.append(_evaluate(statistic, counts, units))
    values = np.concatenate(blocks)
    usable = np.isfinite(values)
    estimate = float(_evaluate(statistic, np.ones((1, len(layers))), units)[0])
    fewest = min((len(layer) for layer in members if len(layer) > 1), default=1)
    return Bootstrap(estimate, values[usable], int(np.sum(~usable)), fewest)


def bootstrap_relatedness(a: RDM, b: RDM, draws: int = 10_000, seed: int = 0) -> Bootstrap:
    """The correlation of two RDMs, in draws of the conditions that both have."""
    a, b = in_common(a, b)
    return bootstrap_subset([(a.matrix, b.matrix)], None, draws, seed)


def bootstrap_subset(
    matrices: Sequence[tuple[Floats, Floats]],
    between: Ints | None,
    draws: int,
    seed: int,
    twins: Ints | None = None,
) -> Bootstrap:
    """The couples' mean r; with codes in `between`, of the pairs across them, and stratified."""
    size = len(matrices[0][0])
    pairs = counted_pairs(size, between)
    terms = [
        moments(standardised(a, pairs), standardised(b, pairs), np.multiply) * pairs
        for a, b in matrices
    ]

    def mean_r(pair_sum: PairSum) -> Floats:
        return np.mean(
            [correlation(np.array([pair_sum(term) for term in six])) for six in terms], axis=0
        )

    return bootstrap(
        mean_r, np.zeros(size, np.intp) if between is None else between, twins, draws, seed
    )


def draw_counts(
    members: Sequence[Ints], units: int, draws: int, rng: np.random.Generator
) -> Floats:
    drawn = np.hstack([pool[rng.integers(len(pool), size=(draws, len(pool)))] for pool in members])
    drawn += units * np.arange(draws)[:, None]
    return np.bincount(drawn.ravel(), minlength=draws * units).reshape(draws, units).astype(float)


def _evaluate(statistic: Callable[[PairSum], Floats], counts: Floats, units: Ints) -> Floats:
    weights = counts[:, units]
    together = units[:, None] == units if counts.shape[1] < len(units) else None

    def pair_sum(matrix: Floats) -> Floats:
        total = np.einsum("ij,ij->i", weights @ matrix, weights)
        # A group drawn w times holds its inner pairs w times, not w² times.
        inner = np.diag(matrix) if together is None else np.sum(matrix, axis=1, where=together)
        return total - (weights * (weights - 1)) @ inner if inner.any() else total

    with np.errstate(invalid="ignore", divide="ignore"):
        return statistic(pair_sum)
