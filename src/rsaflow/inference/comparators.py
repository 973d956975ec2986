"""Scores of many RDMs against a few models.

RDMs and models are rows of pairs, ordered as `RDM.pairs`. NaN marks a missing pair, and each score
uses the pairs that its RDM, its model and all given RDMs have.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
from numba import njit
from numpy.typing import ArrayLike

from rsaflow.arrays import Bools, Floats, Ints, codes
from rsaflow.errors import InputError, suggestion
from rsaflow.study.comparators import COMPARATOR_LABELS, RANKED, UNCENTRED, WHITENED, Comparator

FEWEST_PAIRS = 3
VALUES_AT_ONCE = 2**17  # a block and its copies stay in the processor's cache
NOTHING_LEFT = 1e-10  # a smaller share of a length is rounding error
BITS = 5  # a node of the tree has 32 branches, which vector instructions update at once
BRANCHES = 2**BITS


class Scorer:
    """Prepares (models, pairs) once. Called with (RDMs, pairs), it gives (RDMs, models).

    `given` holds the (RDMs, pairs) that `partial` removes from both sides. A score is NaN if either
    side does not vary (for the cosines: is all 0), or if fewer than 3 pairs are left.
    """

    def __init__(
        self, models: ArrayLike, comparator: Comparator = "pearson", given: ArrayLike | None = None
    ) -> None:
        self.models = np.array(models, dtype=float, ndmin=2)
        self.comparator = comparator
        self.given = checked_given(comparator, given, self.models.shape[1])
        missing = np.isnan(self.models) | np.isnan(self.given).any(axis=0)
        self._groups = [(alike, self._prepare(alike, kept)) for alike, kept in _by_gaps(missing)]

    def __call__(self, rdms: ArrayLike) -> Floats:
        rows = np.atleast_2d(rdms)
        if rows.shape[1:] != self.models.shape[1:]:
            raise InputError(
                f"the models have {self.models.shape[1]} pairs, so the RDMs need the shape "
                f"(RDMs, {self.models.shape[1]}), not {rows.shape}."
            )
        scores = np.empty((len(rows), len(self.models)))
        step = max(1, VALUES_AT_ONCE // rows.shape[1])
        for start in range(0, len(rows), step):
            block = np.ascontiguousarray(rows[start : start + step], dtype=float)
            scores[start : start + step] = self._score(block)
        return scores

    def _score(self, block: Floats) -> Floats:
        scores = np.empty((len(block), len(self.models)))
        for rows, present in _by_gaps(~np.isfinite(block)):
            values = block if len(rows) == len(block) else block[rows]
            for index, (models, prepared) in enumerate(self._groups):
                kept = present & ~np.isnan(self.models[models[0]] + self.given.sum(axis=0))
                # The latest preparation is kept, since neighbouring RDMs tend to share their gaps.
                if not np.array_equal(kept, prepared.kept):
                    prepared = self._prepare(models, kept)
                    self._groups[index] = models, prepared
                scores[np.ix_(rows, models)] = prepared.score(values)
        return scores

    def _prepare(self, models: Ints, kept: Bools) -> Prepared:
        return Prepared(self.models[models], self.comparator, self.given, kept)


def checked_given(comparator: Comparator, given: ArrayLike | None, pairs: int) -> Floats:
    """The given RDMs as (RDMs, pairs), with no rows unless the comparator is `partial`."""
    if comparator not in COMPARATOR_LABELS:
        hint = suggestion(comparator, COMPARATOR_LABELS)
        raise InputError(f"there is no comparator '{comparator}'. {hint}")
    rows = np.array([] if given is None else given, dtype=float).reshape(-1, pairs)
    if (comparator == "partial") != bool(len(rows)):
        raise InputError("the comparator 'partial' needs `given` RDMs, and no other takes any.")
    return rows


def pair_ends(pairs: int) -> tuple[Ints, Ints]:
    """The two conditions of each pair."""
    size = (1 + math.isqrt(1 + 8 * pairs)) // 2
    if size * (size - 1) != 2 * pairs:
        raise InputError(f"{pairs} values are not the upper triangle of a square matrix.")
    first, second = np.triu_indices(size, 1)
    return first, second


class Space:
    """A comparator's view of the kept pairs, in which all but tau_a and rho_a are the cosine."""

    def __init__(self, comparator: Comparator, given: Floats, kept: Bools) -> None:
        self.comparator, self.kept = comparator, kept
        if comparator == "partial":
            rows = unit_rows(_centred(given[:, kept]))
            _, strengths, directions = np.linalg.svd(np.nan_to_num(rows), full_matrices=False)
            self.basis = directions[strengths > 1e-8]
        if comparator in WHITENED:
            # The covariance of distances between independent, equally noisy conditions is
            # 2I + BBᵀ, where B marks each pair's conditions. Woodbury's identity inverts it.
            first, second = pair_ends(len(kept))
            self.ends, self.size = (first[kept], second[kept]), int(second[-1]) + 1
            links = np.zeros((self.size, self.size))
            links[self.ends] = links[self.ends[::-1]] = 1
            self.inverse = np.linalg.inv(links + np.diag(links.sum(axis=1) + 2))

    def vectors(self, rows: Floats) -> Floats:
        """(rows, pairs) as vectors of length 1; NaN where nothing is left of a row."""
        return unit_rows(self.raw_vectors(rows))

    def raw_vectors(self, rows: Floats) -> Floats:
        """The same before scaling; 0 where nothing is left. Linear, but for the ranks."""
        values = self.cut(rows)
        if self.comparator in RANKED:
            return Sorted.of(values).ranks()
        if self.comparator not in UNCENTRED:
            values = _centred(values)
        if self.comparator == "partial":
            rest = values - values @ self.basis.T @ self.basis
            return rest * (_lengths(rest) > NOTHING_LEFT * _lengths(values))[:, None]
        if self.comparator in WHITENED:
            effects = _condition_sums(values, *self.ends, self.size) @ self.inverse
            return _without_effects(values, *self.ends, effects)
        return values

    def cut(self, rows: Floats) -> Floats:
        return rows if self.kept.all() else rows.compress(self.kept, axis=1)


class Prepared:
    """Models that have the same pairs, ready for RDMs that have them too."""

    def __init__(self, models: Floats, comparator: Comparator, given: Floats, kept: Bools) -> None:
        self.kept, self.count, self.pairs = kept, len(models), int(kept.sum())
        self.usable = self.pairs >= FEWEST_PAIRS + len(given)
        if self.usable:
            self.space = Space(comparator, given, kept)
            self.raw = self.space.raw_vectors(models)
            self.lengths = _lengths(self.raw)
            self.levels = Sorted.of(self.raw).levels() if comparator == "tau_a" else None

    def score(self, rows: Floats) -> Floats:
        if not self.usable:
            return np.full((len(rows), self.count), np.nan)
        if self.levels is not None:
            ordered = Sorted.of(self.space.cut(rows))
            flat = (ordered.values[:, :1] == ordered.values[:, -1:]) | np.isnan(self.lengths)
            return np.where(flat, np.nan, ordered.tau_a(self.levels))
        vectors = self.space.raw_vectors(rows)
        scale = np.outer(_lengths(vectors), self.lengths)
        if self.space.comparator == "rho_a":
            scale = np.where(np.isnan(scale), np.nan, untied_squares(self.pairs))
        return np.clip(vectors @ self.raw.T / scale, -1, 1)


def untied_squares(count: float) -> float:
    """The sum of squares of so many centred ranks without ties."""
    return (count**3 - count) / 12


def unit_rows(rows: Floats) -> Floats:
    return rows / _lengths(rows)[:, None]


def _lengths(rows: Floats) -> Floats:
    squares = np.vecdot(rows, rows)
    return np.sqrt(np.where(squares > 0, squares, np.nan))


def _centred(rows: Floats) -> Floats:
    means = rows.mean(axis=1)
    centred = rows - means[:, None]
    centred[np.vecdot(centred, centred) <= 1e-26 * rows.shape[1] * means**2] = 0
    return centred


def _by_gaps(missing: Bools) -> Iterator[tuple[Ints, Bools]]:
    """The rows that lack the same pairs, and the pairs that they have."""
    if missing.any():
        kinds = codes(row.tobytes() for row in np.packbits(missing, axis=1))
    else:
        kinds = np.zeros(len(missing), dtype=np.intp)
    for kind in np.unique(kinds):
        rows = np.flatnonzero(kinds == kind)
        yield rows, ~missing[rows[0]]


@njit(cache=True)
def _condition_sums(values: Floats, first: Ints, second: Ints, size: int) -> Floats:
    sums = np.zeros((len(values), size))
    for row in range(len(values)):
        for pair in range(values.shape[1]):
            sums[row, first[pair]] += values[row, pair]
            sums[row, second[pair]] += values[row, pair]
    return sums


@njit(cache=True)
def _without_effects(values: Floats, first: Ints, second: Ints, effects: Floats) -> Floats:
    """The residuals of a ridge fit of one effect per condition, and then its penalties."""
    pairs = values.shape[1]
    vectors = np.empty((len(values), pairs + effects.shape[1]))
    for row, effect in enumerate(effects):
        for pair in range(pairs):
            vectors[row, pair] = values[row, pair] - effect[first[pair]] - effect[second[pair]]
        vectors[row, pairs:] = np.sqrt(2) * effect
    return vectors


@dataclass(frozen=True)
class Sorted:
    """Each row of a (rows, values) array without NaN. A weight says how often a value occurs."""

    order: Ints  # the places of its values, from the lowest
    values: Floats  # in that order

    @classmethod
    def of(cls, rows: Floats) -> Self:
        order = np.argsort(rows, axis=1)
        return cls(order, _gather(np.ascontiguousarray(rows, dtype=float), order))

    def levels(self) -> Ints:
        """For each value in its own place, how many distinct ones are lower."""
        steps = np.diff(self.values, axis=1, prepend=self.values[:, :1]) > 0
        levels = np.empty(self.order.shape, dtype=np.int32)
        np.put_along_axis(levels, self.order, np.cumsum(steps, axis=1), axis=1)
        return levels

    def ranks(self, weights: Floats | None = None) -> Floats:
        """Ranks less their mean. Ties share the mean of their ranks."""
        return _ranks(self.order, self.values, self._weights(weights))

    def tau_a(self, levels: Ints, weights: Floats | None = None) -> Floats:
        """(rows, others): Kendall's τa with other rows, given by their `levels`."""
        weights = self._weights(weights)
        total = weights.sum()
        return _concordance(self.order, self.values, levels, weights) / (total * (total - 1) / 2)

    def _weights(self, weights: Floats | None) -> Floats:
        return np.ones(self.order.shape[1]) if weights is None else weights


@njit(cache=True)
def _gather(rows: Floats, order: Ints) -> Floats:
    values = np.empty(rows.shape)
    for row in range(len(rows)):
        for place in range(rows.shape[1]):
            values[row, place] = rows[row, order[row, place]]
    return values


@njit(cache=True)
def _ranks(order: Ints, values: Floats, weights: Floats) -> Floats:
    ranks = np.empty(order.shape)
    size, middle = order.shape[1], weights.sum() / 2
    for row in range(len(order)):
        start, below, tied = 0, -middle, 0.0
        for end in range(size):
            tied += weights[order[row, end]]
            if end + 1 == size or values[row, end + 1] != values[row, end]:
                for place in range(start, end + 1):
                    ranks[row, order[row, place]] = below + tied / 2
                start, below, tied = end + 1, below + tied, 0.0
    return ranks


@njit(cache=True)
def _concordance(order: Ints, values: Floats, levels: Ints, weights: Floats) -> Floats:
    """Concordant less discordant couples, in O(n log n).

    A row is walked upwards, while a tree over the other's levels keeps the balance of the values
    passed: their weight below each level less their weight above it.
    """
    result = np.zeros((len(order), len(levels)))
    depths = [int(np.ceil(np.log2(other.max() + 1) / BITS)) for other in levels]
    for row in range(len(order)):
        used = np.flatnonzero(weights[order[row]])
        places, rising = order[row][used], values[row][used]
        counts = weights[places].astype(np.int32)
        for other, depth in enumerate(depths):
            leaves = levels[other][places]
            tree = np.zeros((depth, leaves.max() + BRANCHES), dtype=np.int32)
            start, total = 0, 0
            for end in range(len(places)):
                balance = 0
                for tier in range(depth):
                    balance += tree[tier, np.uint64(leaves[end] >> BITS * tier)]
                total += balance * counts[end]
                if end + 1 == len(places) or rising[end + 1] != rising[end]:
                    for place in range(start, end + 1):
                        count = counts[place]
                        for tier in range(depth):
                            node = leaves[place] >> BITS * tier
                            first, twig = np.uint64(node & -BRANCHES), node & BRANCHES - 1
                            for branch in range(BRANCHES):
                                sign = (branch > twig) - (branch < twig)
                                tree[tier, first + np.uint64(branch)] += count * sign
                    start = end + 1
            result[row, other] = total
    return result
