"""Two categories along the line between their centroids, each condition left out in turn."""

from dataclasses import dataclass

import numpy as np

from rsaflow.arrays import Floats
from rsaflow.inference.categories import Categories
from rsaflow.inference.maximum import maximum_test

LABELLINGS_AT_ONCE = 250


@dataclass(frozen=True)
class Discriminant:
    projections: Floats  # the centroid of category 0 is at +0.5, that of category 1 at −0.5
    t: float  # Student's; its textbook p is too small, since the projections are not independent
    p: float  # one-sided, from permuting the labels
    relabellings: int
    exact: bool


def discriminant(
    matrix: Floats, categories: Categories, permutations: int = 10_000, seed: int = 0
) -> Discriminant:
    """The dissimilarities count as squared distances, as 1 − r is for standardised patterns.

    A condition's twins are left out with it. All is NaN if a pair is missing, or if leaving a
    group out would leave a category empty.
    """
    moves = categories.relabellings(permutations, seed, one_row=True)
    first = 1.0 * (categories.unit_labels == 0)[moves.right][:, categories.units]
    with np.errstate(invalid="ignore", divide="ignore"):
        blocks = np.split(first, range(LABELLINGS_AT_ONCE, len(first), LABELLINGS_AT_ONCE))
        projector = _Projector(matrix, categories)
        t = np.concatenate([_student(projector.project(block), block) for block in blocks])
        projections = projector.project(first[[moves.observed]])[0]
    observed = float(t[moves.observed])
    # With negative distances, half the labellings have no direction between their centroids.
    null = np.where(np.isnan(t), np.nan if np.isnan(observed) else -np.inf, t)
    (p,) = maximum_test([null[:, None]], moves.observed).p.tolist()
    return Discriminant(projections, observed, p, moves.count, moves.exact)


class _Projector:
    def __init__(self, matrix: Floats, categories: Categories) -> None:
        self.matrix = matrix
        self.twins = None if categories.twins is None else 1.0 * ~categories.apart
        self.outside = matrix * categories.apart
        self.to_all, self.to_outside = matrix.sum(axis=0), self.outside.sum(axis=0)

    def project(self, first: Floats) -> Floats:
        """(labellings, conditions) projections, for 0/1 rows that mark category 0."""
        second = 1 - first
        to_first = first @ self.matrix
        out_first = to_first if self.twins is None else first @ self.outside
        to_second, out_second = self.to_all - to_first, self.to_outside - out_first
        sizes = [side.sum(axis=1, keepdims=True) - self._in_group(side) for side in (first, second)]

        def pair_sum(a: Floats, b: Floats, to_b: Floats, out_a: Floats) -> Floats:
            """Over the pairs of sets a and b that touch no member of each condition's group."""
            along = a * to_b
            return along.sum(axis=1, keepdims=True) - self._in_group(along + b * out_a)

        spread_first = pair_sum(first, first, to_first, out_first) / (2 * sizes[0] ** 2)
        spread_second = pair_sum(second, second, to_second, out_second) / (2 * sizes[1] ** 2)
        across = pair_sum(first, second, to_second, out_first) / (sizes[0] * sizes[1])
        separation = across - spread_first - spread_second  # the centroids' squared distance
        nearer = (out_second / sizes[1] - spread_second) - (out_first / sizes[0] - spread_first)
        defined = (sizes[0] > 0) & (sizes[1] > 0) & (separation > 1e-12 * np.abs(across))
        return np.where(defined, nearer / (2 * separation), np.nan)

    def _in_group(self, values: Floats) -> Floats:
        return values if self.twins is None else values @ self.twins


def _student(values: Floats, first: Floats) -> Floats:
    count = values.shape[1]
    sizes = first.sum(axis=1), count - first.sum(axis=1)
    means = [
        np.einsum("ij,ij->i", values, side) / size
        for side, size in zip((first, 1 - first), sizes, strict=True)
    ]
    residuals = values - np.where(first > 0, means[0][:, None], means[1][:, None])
    variance = np.einsum("ij,ij->i", residuals, residuals) / (count - 2)
    return (means[0] - means[1]) / np.sqrt(variance * (1 / sizes[0] + 1 / sizes[1]))
