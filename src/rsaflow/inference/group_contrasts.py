"""Contrasts of subjects' scores: paired, between two groups, or with a covariate.

Noise lowers every score of an RDM by one factor, its correlation with the true RDM. Two subjects'
RDMs correlate by the product of their factors, so the factors can be estimated and allowed for.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import scipy

from rsaflow.arrays import Bools, Floats

Kind = Literal["paired", "groups", "covariate"]
FEWEST_FOR_RELATIVE = 3  # leaving one out must leave two to agree


@dataclass(frozen=True)
class Contrasted:
    """Each has a value for each model."""

    estimate: Floats
    t: Floats
    df: Floats
    interval: Sequence[Floats] = ()  # at 95%

    def p(self, widening: Floats | float = 1) -> Floats:
        """Two-sided. `widening` is a factor on the variance, for scores that are related."""
        return 2 * scipy.special.stdtr(self.df, -np.abs(self.t) / np.sqrt(widening))


def contrast(kind: Kind, scores: Sequence[Floats], covariate: Floats | None = None) -> Contrasted:
    """Of two sides' (subjects, models) scores, or of one side's with the covariate."""
    result: Any
    if covariate is not None:
        result = scipy.stats.pearsonr(scores[0], covariate[:, None])
        r, df = result.statistic, np.full(scores[0].shape[1], len(covariate) - 2.0)
        t = r * np.sqrt(df / np.maximum(1 - r**2, 1e-300))
        return Contrasted(r, t, df, result.confidence_interval())
    if kind == "paired":
        result = scipy.stats.ttest_rel(*scores)
    else:
        result = scipy.stats.ttest_ind(*scores, equal_var=False)
    difference = scores[0].mean(axis=0) - scores[1].mean(axis=0)
    return Contrasted(difference, result.statistic, result.df, result.confidence_interval())


@np.errstate(invalid="ignore", divide="ignore")
def relative_contrast(
    kind: Kind,
    scores: Sequence[Floats],
    agreements: Sequence[Floats],
    covariate: Floats | None = None,
) -> Contrasted:
    """The same for scores as a share of what their noise allows, by the jackknife over subjects.

    `agreements` are each side's (subjects, subjects) correlations. Ratios are tested as
    cross-products, which stay finite where a side is nearly all noise.
    """
    sizes, nothing = [len(side) for side in scores], np.full(scores[0].shape[1], np.nan)
    if min(sizes) < FEWEST_FOR_RELATIVE + (covariate is not None):
        return Contrasted(nothing, nothing, nothing)
    if covariate is not None:
        return _beyond_noise(scores[0], agreements[0], covariate)

    def crossed(keep: Bools) -> Floats:
        kept = np.split(keep, sizes[:1]) if kind == "groups" else [keep, keep]
        first, second = (side[own].mean(axis=0) for side, own in zip(scores, kept, strict=True))
        factors = list(map(_factor, agreements, kept, strict=True))
        return first * factors[1] - second * factors[0]

    strata = sizes if kind == "groups" else sizes[:1]
    value, variances = _jackknife(crossed, strata)
    df = sum(variances) ** 2 / sum(v**2 / (n - 1) for v, n in zip(variances, strata, strict=True))
    both = np.prod([_factor(side, np.ones(len(side), dtype=bool)) for side in agreements])
    estimate = value / both if both > 0 else nothing
    return Contrasted(estimate, 0 * estimate + value / np.sqrt(sum(variances)), np.asarray(df))


def _beyond_noise(scores: Floats, agreement: Floats, covariate: Floats) -> Contrasted:
    """The covariate against what is left of each score, given the subject's own factor."""

    def left(keep: Bools) -> Floats:
        own = _mean(agreement[np.ix_(keep, keep)], axis=1)
        # A subject is not among their own others, which flattens the differences between them.
        own /= 1 - np.clip(own / own.sum(), 0, 0.5)
        return scores[keep] * own.mean() - np.outer(own, scores[keep].mean(axis=0))

    everyone = np.ones(len(scores), dtype=bool)
    value, (variance,) = _jackknife(lambda k: covariate[k] @ left(k) / (k.sum() - 1), [len(scores)])
    r = np.corrcoef(covariate, left(everyone).T)[0, 1:]
    r = r if _factor(agreement, everyone) > 0 else r * np.nan
    return Contrasted(r, 0 * r + value / np.sqrt(variance), np.full(len(r), len(scores) - 2.0))


def _factor(agreement: Floats, keep: Bools) -> float:
    """The subjects' mean correlation with their true, common RDM."""
    return float(np.sqrt(np.maximum(_mean(agreement[np.ix_(keep, keep)]), 0)))


def _mean(values: Floats, axis: int | None = None) -> Any:
    return np.nansum(values, axis) / np.sum(~np.isnan(values), axis)


def _jackknife(
    statistic: Callable[[Bools], Floats], strata: Sequence[int]
) -> tuple[Floats, list[Floats]]:
    """The statistic of all subjects, and the variance that each stratum of them gives it."""
    left_out = np.array([statistic(keep) for keep in ~np.eye(sum(strata), dtype=bool)])
    parts = np.split(left_out, np.cumsum(strata)[:-1])
    whole = statistic(np.ones(sum(strata), dtype=bool))
    return whole, [(len(part) - 1) * part.var(axis=0) for part in parts]
