"""Corrections for the number of tests."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import scipy
from numpy.typing import ArrayLike

from rsaflow.arrays import Floats
from rsaflow.inference.relabelling import TIE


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
    level = np.concatenate(levels)
    critical = float(np.sort(maxima)[-1 - int(alpha * len(maxima) + 1e-9)])
    p = np.where(np.isnan(level), np.nan, np.concatenate(shares))
    return MaximumTest(p, share_reaching(maxima, level), critical)


def share_reaching(maxima: Floats, levels: Floats) -> Floats:
    """For each level, the share of the resamples' maxima that are at least as high. NaN stays."""
    below = np.searchsorted(np.sort(maxima), levels)
    return np.where(np.isnan(levels), np.nan, (len(maxima) - below) / len(maxima))
