"""p values from resamples, and their correction by the largest statistic of each resample."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from rsaflow.arrays import Floats
from rsaflow.inference.relabelling import TIE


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
