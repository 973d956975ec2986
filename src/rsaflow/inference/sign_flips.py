"""Is the mean over subjects above 0? Sign flipping, with the maximum over many tests."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from tqdm import tqdm

from rsaflow.arrays import Floats
from rsaflow.errors import InputError
from rsaflow.inference.maximum import maximum_test

SUMS_AT_ONCE = 2**21


@dataclass(frozen=True)
class SignFlips:
    """Each array has one value per test, NaN where a subject has none."""

    mean: Floats
    t: Floats
    p: Floats  # uncorrected
    p_family: Floats  # the share of flips whose largest t is at least this one
    flips: int  # the observed signs included; no p is below 1 / flips
    exact: bool


def sign_flip_test(
    values: ArrayLike, permutations: int = 10_000, seed: int = 0, *, two_sided: bool = False
) -> SignFlips:
    """Test each column of (subjects, tests), under the null that it is symmetric about 0.

    All flips are listed if there are no more than `permutations` + 1.
    """
    scores = np.asarray(values, dtype=float)
    if scores.ndim != 2 or len(scores) < 2:
        raise InputError(
            f"a test over subjects needs (subjects, tests) with 2 subjects or more, not "
            f"{scores.shape}."
        )
    subjects = len(scores)
    exact = 2**subjects <= permutations + 1
    if exact:
        signs = 1.0 - 2 * (np.arange(2**subjects)[:, None] >> np.arange(subjects) & 1)
    else:
        signs = np.random.default_rng(seed).choice([-1.0, 1.0], (permutations + 1, subjects))
        signs[0] = 1
    scores = np.where(np.isfinite(scores), scores, np.nan)
    # Flips keep the sum of squares, so t rises with the sum of the scaled values.
    units = scores / np.maximum(np.linalg.norm(scores, axis=0), np.finfo(float).tiny)
    tested = np.flatnonzero(~np.isnan(units[0]))
    step = max(1, SUMS_AT_ONCE // len(signs))
    starts = tqdm(range(0, max(len(tested), 1), step), "Sign flips", delay=3, leave=False)
    sums = (signs @ units[:, tested[start : start + step]] for start in starts)
    test = maximum_test(map(np.abs, sums) if two_sided else sums, 0)
    p, p_family = np.full((2, scores.shape[1]), np.nan)
    p[tested], p_family[tested] = test.p, test.p_corrected
    with np.errstate(invalid="ignore", divide="ignore"):
        t = units.mean(axis=0) / units.std(axis=0, ddof=1) * np.sqrt(subjects)
    return SignFlips(scores.mean(axis=0), t, p, p_family, len(signs), exact)
