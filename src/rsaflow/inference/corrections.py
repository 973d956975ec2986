"""Corrections for the number of tests, and the test of many means by flipping their signs."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import scipy
from numpy.typing import ArrayLike
from tqdm import tqdm

from rsaflow.arrays import Floats, Ints
from rsaflow.inference.relabelling import TIE

SUMS_AT_ONCE = 2**21


def holm(p: ArrayLike) -> Floats:
    """Holm's adjusted p values. NaN stays NaN, and does not count as a test."""
    values = np.asarray(p, dtype=float)
    order = np.argsort(values, kind="stable")[: np.sum(~np.isnan(values))]
    adjusted = np.full(values.shape, np.nan)
    scaled = values[order] * np.arange(len(order), 0, -1)
    adjusted[order] = np.minimum(np.maximum.accumulate(scaled), 1)
    return adjusted


def benjamini_hochberg(p: ArrayLike) -> Floats:
    """p values adjusted for the false discovery rate. NaN stays NaN, and is no test."""
    adjusted = np.array(p, dtype=float)
    tested = ~np.isnan(adjusted)
    adjusted[tested] = scipy.stats.false_discovery_control(adjusted[tested])
    return adjusted


@dataclass(frozen=True)
class MaximumTest:
    """One-sided p values for each test; NaN for one whose observed statistic is."""

    p: Floats
    p_corrected: Floats  # the share of resamples whose largest statistic is at least this one
    critical: float  # exactly the tests above this have a corrected p of at most alpha


def maximum_test(blocks: Iterable[Floats], observed: int, alpha: float = 0.05) -> MaximumTest:
    """From blocks of (resamples, some of the tests), on one scale. Row `observed` is the data's.

    A test with no observed statistic does not count. No other may hold a NaN.
    """
    maxima, levels, shares = np.array(-np.inf), [], []
    for block in blocks:
        level = block[observed] - TIE
        defined = block[:, ~np.isnan(level)] if np.isnan(level).any() else block
        maxima = np.maximum(maxima, defined.max(axis=1, initial=-np.inf))
        levels.append(level)
        shares.append(np.count_nonzero(block >= level, axis=0) / len(block))
    level, count = np.concatenate(levels), len(maxima)
    maxima.sort()
    undefined = np.where(np.isnan(level), np.nan, 0)
    corrected = (count - np.searchsorted(maxima, level)) / count
    critical = float(maxima[-1 - int(alpha * count + 1e-9)])
    return MaximumTest(np.concatenate(shares) + undefined, corrected + undefined, critical)


@dataclass(frozen=True)
class SignFlips:
    """Each array has one value per test, NaN where a subject has none."""

    t: Floats
    p: Floats  # uncorrected
    p_family: Floats  # the share of flips whose largest t is at least this one
    flips: int  # the observed signs included; no p is below 1 / flips
    exact: bool


def sign_flip_test(
    values: ArrayLike, permutations: int = 10_000, seed: int = 0, widening: ArrayLike = 1
) -> SignFlips:
    """Test each column of (subjects, tests), under the null that it is symmetric about 0.

    All flips are listed if there are no more than `permutations` + 1. `widening` is a factor on the
    variance of each test's mean, for subjects whose values are related.
    """
    scores = np.asarray(values, dtype=float)
    subjects = len(scores)
    exact = 2**subjects <= permutations + 1
    if exact:
        signs = 1.0 - 2 * (np.arange(2**subjects)[:, None] >> np.arange(subjects) & 1)
    else:
        signs = (
            np.random.default_rng(seed).choice([-1, 1], (permutations + 1, subjects)).astype(float)
        )
        signs[0] = 1
    scores = np.where(np.isfinite(scores), scores, np.nan)
    # Flips keep the sum of squares, so t rises with the sum of the scaled values.
    units = scores / np.maximum(np.linalg.norm(scores, axis=0), np.finfo(float).tiny)
    tested = np.flatnonzero(~np.isnan(units[0]))
    step = max(1, SUMS_AT_ONCE // len(signs))
    starts = tqdm(range(0, max(len(tested), 1), step), "Sign flips", delay=3, leave=False)
    explained, factors = units.sum(axis=0) ** 2 / subjects, np.asarray(widening)
    shrunk = 1 / np.sqrt(explained + factors * (1 - explained))  # what divides t by √widening

    def sums(columns: Ints) -> Floats:
        flipped = signs @ units[:, columns]
        flipped[0] *= shrunk[columns]
        return flipped

    test = maximum_test((sums(tested[start : start + step]) for start in starts), 0)
    p, p_family = np.full((2, scores.shape[1]), np.nan)
    p[tested], p_family[tested] = test.p, test.p_corrected
    with np.errstate(invalid="ignore", divide="ignore"):
        t = units.mean(axis=0) / units.std(axis=0, ddof=1) * np.sqrt(subjects / factors)
    return SignFlips(t, p, p_family, len(signs), exact)
