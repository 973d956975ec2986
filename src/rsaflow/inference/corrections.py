"""Corrections for the number of tests."""

import numpy as np
import scipy
from numpy.typing import ArrayLike

from rsaflow.arrays import Floats


def holm(p: ArrayLike) -> Floats:
    """Holm's adjusted p values. NaN stays NaN, and does not count as a test."""
    values = np.asarray(p, dtype=float)
    order = np.argsort(values, kind="stable")[: np.sum(~np.isnan(values))]
    adjusted = np.full(values.shape, np.nan)
    adjusted[order] = np.minimum(
        np.maximum.accumulate(values[order] * np.arange(len(order), 0, -1)), 1
    )
    return adjusted


def benjamini_hochberg(p: ArrayLike) -> Floats:
    """p values adjusted for the false discovery rate. NaN stays NaN, and is no test."""
    adjusted = np.array(p, dtype=float)
    tested = ~np.isnan(adjusted)
    adjusted[tested] = scipy.stats.false_discovery_control(adjusted[tested])
    return adjusted
