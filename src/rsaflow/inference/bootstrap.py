"""Standard errors for new conditions, subjects or both. With draw counts w, pairs sum to wᵀDw."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import scipy

from rsaflow.arrays import Floats, Ints, codes
from rsaflow.inference.permutation import correlation, counted_pairs, moments, standardised
from rsaflow.inference.relabelling import TIE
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
        """Draws that are all alike, as the one usable draw of 3 conditions, show no spread."""
        drawn = self.fewest > 1 and len(self.values) > 1 and np.isfinite(self.estimate)
        varies = drawn and np.ptp(self.values) > 1e-9 * np.abs(self.values).max()
        return float(self.values.std(ddof=1)) if varies else np.nan

    @property
    def interval(self) -> tuple[float, float]:
        """The middle 95% of the draws."""
        low, high = (np.nan,) * 2 if np.isnan(self.se) else np.quantile(self.values, [0.025, 0.975])
        return float(low), float(high)

    @property
    def p_percentile(self) -> float:
        """One-sided: the share of draws at or below 0. Too small when the units are few."""
        share = (np.sum(self.values <= 0) + 1) / (len(self.values) + 1)
        return np.nan if np.isnan(self.se) else float(share)

    @property
    def student(self) -> Estimate:
        """In standard errors. The variance is scaled by n/(n − 1), for the smallest stratum."""
        se = self.se / np.sqrt(1 - 1 / self.fewest) if self.se > 0 else np.nan
        return Estimate(self.estimate / se, 1, self.fewest - 1, self.unusable)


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
        sums = (np.array([pair_sum(term) for term in six]) for six in terms)
        return np.mean(list(map(correlation, sums)), axis=0)

    strata = np.zeros(size, np.intp) if between is None else between
    return bootstrap(mean_r, strata, twins, draws, seed)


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


@dataclass(frozen=True)
class Estimate:
    value: float
    se: float
    df: int
    unusable: int  # draws of the conditions in which it is undefined

    @property
    def t(self) -> float:
        return self.value / self.se if self.se > TIE else np.nan

    @property
    def p(self) -> float:
        """One-sided: above 0."""
        return float(scipy.special.stdtr(self.df, -self.t))

    @property
    def p_two_sided(self) -> float:
        return float(2 * scipy.special.stdtr(self.df, -abs(self.t)))

    def discounted(self, discount: Callable[[float], float]) -> Estimate:
        """With t changed by this function."""
        return replace(self, value=discount(self.t) * self.se) if np.isfinite(self.t) else self

    @property
    def interval(self) -> tuple[float, float]:
        """At 95%."""
        reach = float(scipy.special.stdtrit(self.df, 0.975)) * self.se
        return self.value - reach, self.value + reach


def condition_counts(units: int, draws: int, seed: int) -> Floats:
    """(units + draws, units): each unit left out in turn, and then the bootstrap's draws."""
    drawn = draw_counts([np.arange(units)], units, draws, np.random.default_rng(seed))
    return np.vstack([1 - np.eye(units), drawn])


@dataclass(frozen=True)
class Samples:
    """Columns of scores, and their resamples for each factor that is generalised over."""

    scores: Floats  # (subjects, columns)
    without_each: Floats | None  # (subjects, columns): the mean with one subject left out
    drawn: Floats | None  # (rows of `condition_counts`, subjects, columns)
    units: int  # how many conditions or twin groups are drawn
    fitted: range  # the columns of cross-validated models
    mutual: Sequence[int] = ()  # those of models that are means of the other subjects

    def rests_on_one(self, column: int) -> bool:
        """Whether some condition or twin group is one without which there is no score."""
        return self.drawn is not None and not np.isfinite(self.drawn[: self.units, :, column]).all()

    def estimate(self, column: int, minus: int | None = None) -> Estimate:
        def contrast(values: Floats) -> Floats:
            return values[..., column] - (0 if minus is None else values[..., minus])

        scores, subjects, units = contrast(self.scores), len(self.scores), self.units
        variances, sizes, unusable = [], [], 0
        if self.without_each is not None:
            # The jackknife. For a fixed model it is the variance of the t test. It also sees that
            # the ceiling and fitted weights depend on the other subjects.
            # It does not see that two subjects are in each other's models, which can double it.
            roles = 2 if column in self.mutual or minus in self.mutual else 1
            variances.append(roles * (subjects - 1) * float(contrast(self.without_each).var()))
            sizes.append(subjects)
        if self.drawn is not None:
            left_out, drawn = map(_defined, np.split(contrast(self.drawn), [units]))
            unusable = len(self.drawn) - units - len(drawn)
            # Each condition acts on a fitted model twice, in training and in testing, and the draws
            # see only the second. For weights fitted to noise, that is half the variance.
            roles = 2 if column in self.fitted or minus in self.fitted else 1
            variances.append(roles * _over_conditions(left_out, drawn, units))
            sizes.append(units)
        if len(variances) == 2 and np.isfinite(variances[1]):
            # The corrected two-factor bootstrap (Schütt et al. 2023). Both variances hold the
            # measurement noise, and so does what drawing conditions adds to the subjects' spread.
            added = (drawn.var(axis=1).mean() - scores.var()) / (subjects - 1)
            variances.append(sum(variances) - float(added) * units / (units - 1))
        se = float(np.sqrt(np.max(variances or np.nan)))
        return Estimate(float(scores.mean()), se, min(sizes, default=1) - 1, unusable)


def _defined(rows: Floats) -> Floats:
    return rows[np.isfinite(rows).all(axis=1)]


def _over_conditions(left_out: Floats, drawn: Floats, units: int) -> float:
    """The variance of the subjects' mean.

    Where a few conditions stand out from all others, the score is in effect a correlation of so
    many points, and the bootstrap alone is too narrow. So the jackknife is a floor, and the
    small-sample factor is that of a correlation.

    A score that is undefined without some unit rests on a sample of one, which shows no variance.
    """
    if len(left_out) < units or len(drawn) < 2:
        return np.nan
    jackknife, bootstrap = (units - 1) * left_out.mean(axis=1).var(), drawn.mean(axis=1).var(ddof=1)
    return float(max(jackknife, bootstrap)) * units / (units - 3)
