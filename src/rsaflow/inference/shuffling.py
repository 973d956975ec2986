"""Many t tests over subjects at once, by flipping the subjects' signs or exchanging them."""

import math
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from itertools import combinations, permutations
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from tqdm import tqdm

from rsaflow.arrays import Floats, Ints
from rsaflow.inference.corrections import share_reaching
from rsaflow.inference.relabelling import TIE

VALUES_AT_ONCE = 2**20
LEAST_VARIANCE = 1e-12  # as a share; it keeps t finite where all subjects score alike

# From (shuffles, subjects) weights to (shuffles, places) t values.
Statistic = Callable[[Floats], Floats]


@dataclass(frozen=True)
class Shuffles:
    """The first row is the data's. All rows are listed if there are no more than `count` + 1."""

    weights: Floats  # (shuffles, subjects)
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
        return cls(signs / np.sqrt(subjects), exact, partial(_t_of_cosine, centre=False))

    @classmethod
    def of_groups(cls, first: int, second: int, count: int = 10_000, seed: int = 0) -> Self:
        """For Welch's t between the first so many subjects and the rest."""
        everyone = np.arange(first + second)
        if exact := math.comb(first + second, first) <= count + 1:
            rows = np.array([np.isin(everyone, some) for some in combinations(everyone, first)])
        else:
            rows = _reordered(everyone < first, count, seed)
        return cls(1.0 * rows, exact, partial(_welch, first=first))

    @classmethod
    def of_covariate(cls, covariate: Floats, count: int = 10_000, seed: int = 0) -> Self:
        """For the t of Pearson's r."""
        unit = (covariate - covariate.mean()) / (covariate.std() * np.sqrt(len(covariate)))
        exact = math.factorial(len(unit)) <= count + 1
        rows = np.array(list(permutations(unit))) if exact else _reordered(unit, count, seed)
        return cls(rows, exact, partial(_t_of_cosine, centre=True))


def _reordered(values: Any, count: int, seed: int) -> Any:
    return np.vstack([values, np.random.default_rng(seed).permuted([values] * count, axis=1)])


def _unit(values: Floats, centre: bool) -> Floats:
    centred = values - centre * values.mean(axis=0)
    lengths = np.linalg.norm(centred, axis=0)
    return centred / np.where(lengths > TIE * np.abs(values).max(axis=0), lengths, np.inf)


def _t_of_cosine(values: Floats, centre: bool) -> Statistic:
    unit, dof = _unit(values, centre), len(values) - 1 - centre

    def t(weights: Floats) -> Floats:
        cosines = weights @ unit
        return cosines * np.sqrt(dof / np.maximum(1 - cosines**2, LEAST_VARIANCE))

    return t


def _welch(values: Floats, first: int) -> Statistic:
    unit, second = _unit(values, centre=True), len(values) - first
    squares = unit**2

    def t(weights: Floats) -> Floats:
        sums, share = weights @ unit, weights @ squares  # the other group's are −sums and the rest
        variance = (share - sums**2 / first) / (first * (first - 1))
        variance += (1 - share - sums**2 / second) / (second * (second - 1))
        return sums * (1 / first + 1 / second) / np.sqrt(np.maximum(variance, LEAST_VARIANCE))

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
    scores, count = np.asarray(values, dtype=float), len(shuffles.weights)
    tested, step = np.isfinite(scores).all(axis=0), max(VALUES_AT_ONCE // scores.shape[2], 4)
    observed, reached = np.zeros((2, *tested.shape)), np.zeros(tested.shape)
    maxima, size = np.full((2, count), -np.inf), np.abs if two_sided else np.asarray
    enhanced = np.zeros_like if neighbours is None else _enhancer(neighbours, two_sided)

    def level(own: Floats) -> Floats:
        return size(own) - TIE * (1 + np.abs(own))

    def shuffled(start: int, statistic: Statistic, at: int) -> tuple[Floats, Ints]:
        t = statistic(shuffles.weights[start : start + step])
        if not start:
            t[0] = observed[0, at]
        highest = size(t).max(axis=1, where=tested[at], initial=-np.inf)
        clustered = [size(enhanced(row)).max() for row in t]
        return np.array([highest, clustered]), np.sum(size(t) >= level(observed[0, at]), axis=0)

    maps, starts = np.flatnonzero(tested.any(axis=1)).tolist(), range(0, count, step)
    progress = tqdm(
        total=len(maps) * count, desc="Shuffling subjects", delay=3, mininterval=2, leave=False
    )
    with progress, ThreadPoolExecutor(threads) as pool:
        for at in maps:
            statistic = shuffles.statistic(np.where(tested[at], scores[:, at], 0))
            t = statistic(shuffles.weights[:1])[0] / np.sqrt(np.resize(widening, len(tested))[at])
            observed[:, at] = t, enhanced(t)
            blocks = pool.map(partial(shuffled, statistic=statistic, at=at), starts)
            for start, (highest, counts) in zip(starts, blocks, strict=True):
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
