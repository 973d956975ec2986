"""Many t tests over subjects at once, by flipping the subjects' signs.

For groups and covariates, what is flipped is each subject's difference from the common mean: the
wild bootstrap. Exchanging subjects would instead take them to be equally variable, and the largest
t of a map then rejects up to half of true nulls where one group varies twice as much.
"""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

import numpy as np
import scipy
from numpy.typing import ArrayLike
from tqdm import tqdm

from rsaflow.arrays import Floats, Ints
from rsaflow.inference.corrections import share_reaching
from rsaflow.inference.relabelling import TIE

VALUES_AT_ONCE, FEWEST_AT_ONCE = 2**19, 16
LEAST_VARIANCE = 1e-12  # as a share; it keeps t finite where all subjects score alike

# From (shuffles, subjects) signs to (shuffles, places) t values.
Statistic = Callable[[Floats], Floats]


@dataclass(frozen=True)
class Shuffles:
    """The first row is the data's. All rows are listed if there are no more than `count` + 1."""

    signs: Floats  # (shuffles, subjects)
    exact: bool
    statistic: Callable[[Floats], Statistic]  # for (subjects, places) values

    @classmethod
    def of_signs(cls, subjects: int, count: int = 10_000, seed: int = 0) -> Self:
        """For a mean, under the null that values are symmetric about 0."""
        if exact := 2**subjects <= count + 1:
            signs = 1 - 2 * (np.arange(2**subjects)[:, None] >> np.arange(subjects) & 1)
        else:
            signs = np.random.default_rng(seed).choice([-1, 1], (count + 1, subjects))
            signs[0] = 1
        return cls(1.0 * signs, exact, _student)

    @classmethod
    def of_groups(cls, first: int, second: int, count: int = 10_000, seed: int = 0) -> Self:
        """For Welch's t between the first so many subjects and the rest."""
        flips = cls.of_signs(first + second, count, seed)
        return replace(flips, statistic=partial(_welch, first=first))

    @classmethod
    def of_covariate(cls, covariate: Floats, count: int = 10_000, seed: int = 0) -> Self:
        """For the t of Pearson's r."""
        flips = cls.of_signs(len(covariate), count, seed)
        return replace(flips, statistic=partial(_pearson, covariate=covariate))


def _unit(values: Floats, scale: Floats | float = 0) -> Floats:
    lengths = np.linalg.norm(values, axis=0)
    return values / np.where(lengths > TIE * scale, lengths, np.inf)


def _t(cosines: Floats, dof: int) -> Floats:
    """In place."""
    rest = np.square(cosines)
    np.maximum(np.subtract(1, rest, out=rest), LEAST_VARIANCE, out=rest)
    cosines *= np.sqrt(np.divide(dof, rest, out=rest), out=rest)
    return cosines


def _student(values: Floats) -> Statistic:
    unit = _unit(values) / np.sqrt(len(values))
    return lambda signs: _t(signs @ unit, len(values) - 1)


def _deviations(values: Floats, predictor: Floats) -> Floats:
    """From a mean that weighs subjects by their precision, where that goes with the predictor."""
    design = np.column_stack([np.ones(len(values)), _unit(predictor - predictor.mean())])
    fitted = design @ np.linalg.pinv(design)
    variances = np.mean((values - fitted @ values) ** 2, axis=1) / np.maximum(
        1 - np.diag(fitted), TIE
    )
    weights = np.exp(-fitted @ np.log(variances / (variances.max() or 1) + 1e-3))
    return _unit(values - weights @ values / weights.sum(), np.abs(values).max(axis=0))


def _welch(values: Floats, first: int) -> Statistic:
    unit = _deviations(values, 1.0 * (np.arange(len(values)) < first))
    groups = [(own, np.mean(unit[own] ** 2, axis=0)) for own in (slice(first), slice(first, None))]

    def t(signs: Floats) -> Floats:
        means = [signs[:, own] @ unit[own] / len(unit[own]) for own, _ in groups]
        spreads = zip(groups, means, strict=True)
        variance = sum((squares - m**2) / (len(unit[own]) - 1) for (own, squares), m in spreads)
        return (means[0] - means[1]) / np.sqrt(np.maximum(variance, LEAST_VARIANCE))

    return t


def _pearson(values: Floats, covariate: Floats) -> Statistic:
    unit, weights = _deviations(values, covariate), _unit(covariate - covariate.mean())

    def t(signs: Floats) -> Floats:
        squares = np.maximum(1 - (signs @ unit) ** 2 / len(unit), LEAST_VARIANCE)
        return _t(signs * weights @ unit / np.sqrt(squares), len(unit) - 2)

    return t


@dataclass(frozen=True)
class Shuffled:
    """Each array is (maps, places), with NaN where a subject has no value."""

    t: Floats
    p: Floats  # uncorrected
    p_family: Floats  # the share of shuffles whose largest t, in any map, is at least this one
    enhanced: Floats  # these two are NaN without neighbours; `enhanced` has the sign of t
    p_enhanced: Floats


def shuffle_test(
    values: ArrayLike,
    shuffles: Shuffles,
    *,
    two_sided: bool = False,
    widening: ArrayLike = 1,
    neighbours: Any = None,
    threads: int = 1,
) -> Shuffled:
    """Test (subjects, maps, places) values as one family.

    `widening` is a factor on each map's variance, for subjects whose values are related. With the
    places' `neighbours`, t is also enhanced by its clusters.
    """
    scores, count = np.asarray(values, dtype=float), len(shuffles.signs)
    tested, step = (
        np.isfinite(scores).all(axis=0),
        max(VALUES_AT_ONCE // scores.shape[2], FEWEST_AT_ONCE),
    )
    observed, reached = np.zeros((2, *tested.shape)), np.zeros(tested.shape)
    maxima, size = np.full((2, count), -np.inf), np.abs if two_sided else np.asarray
    enhanced = np.zeros_like if neighbours is None else _enhancer(neighbours, two_sided)

    def level(own: Floats) -> Floats:
        return size(own) - TIE * (1 + np.abs(own))

    def shuffled(start: int) -> tuple[Floats, Ints]:
        """Of the map in hand."""
        t = statistic(shuffles.signs[start : start + step])
        if not start:
            t[0] = observed[0, at]
        clustered, sizes = [size(enhanced(row)).max() for row in t], size(t)
        sizes[:, untested] = -np.inf
        return np.array([sizes.max(axis=1), clustered]), np.sum(sizes >= least, 0, dtype=np.int32)

    maps, starts = np.flatnonzero(tested.any(axis=1)).tolist(), range(0, count, step)
    progress = tqdm(
        total=len(maps) * count, desc="Shuffling subjects", delay=3, mininterval=2, leave=False
    )
    with progress, ThreadPoolExecutor(threads) as pool:
        for at in maps:
            statistic = shuffles.statistic(np.where(tested[at], scores[:, at], 0))
            t = statistic(shuffles.signs[:1])[0] / np.sqrt(np.resize(widening, len(tested))[at])
            observed[:, at] = t, enhanced(t)
            untested, least = np.flatnonzero(~tested[at]), level(t)
            for start, (highest, counts) in zip(starts, pool.map(shuffled, starts), strict=True):
                np.maximum(block := maxima[:, start : start + step], highest, out=block)
                reached[at] += counts
                progress.update(highest.shape[1])
    blank = np.where(tested, 0, np.nan)
    blanks = [blank, blank * (np.nan if neighbours is None else 1)]
    p = list(map(share_reaching, maxima, level(observed) + blanks, strict=True))
    t, clustered = observed + blanks
    return Shuffled(t, reached / count + blank, p[0], clustered, p[1])


def _enhancer(neighbours: Any, two_sided: bool) -> Callable[[Floats], Floats]:
    from rsaflow.inference.enhancement import enhance  # imports numba, which is slow

    if two_sided:
        return lambda t: enhance(t, neighbours) - enhance(-t, neighbours)
    return partial(enhance, neighbours=neighbours)


def in_a_row(count: int) -> Any:
    """The neighbours of places that follow one another, as windows of time do."""
    return scipy.sparse.diags_array([1.0, 1.0], offsets=[-1, 1], shape=(count, count)).tocsr()
