"""Contrasts of categories in one RDM, or in the difference of two that are put on one scale."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from rsaflow.arrays import Bools, Floats, percentiles
from rsaflow.inference.bootstrap import Bootstrap, PairSum, bootstrap
from rsaflow.inference.permutation import Null
from rsaflow.inference.relabelling import Categories

LABELLINGS_AT_ONCE = 250


SCALINGS: dict[str, Callable[[Floats], Floats]] = {
    "percentiles": percentiles,
    "raw": lambda values: values,
    "z": lambda values: (values - values.mean()) / (values.std() or np.nan),
    "mean": lambda values: values / (values.mean() if values.mean() > 0 else np.nan),
}


def on_one_scale(a: Floats, b: Floats, scaling: str) -> tuple[Floats, Floats]:
    """Each matrix scaled over the pairs that both have. Other cells are NaN."""
    shared = ~np.isnan(a + b) & ~np.eye(len(a), dtype=bool)
    first, second = np.full((2, *a.shape), np.nan)
    first[shared], second[shared] = SCALINGS[scaling](a[shared]), SCALINGS[scaling](b[shared])
    return first, second


def category_means(matrix: Floats, categories: Categories) -> list[float]:
    """Between categories, and within them; NaN if there is no such pair."""
    return [
        float(matrix[kind].mean()) if kind.any() else np.nan for kind in _kinds(matrix, categories)
    ]


def bootstrap_category_effect(
    matrix: Floats, categories: Categories, draws: int = 10_000, seed: int = 0
) -> Bootstrap:
    """B − W in draws stratified by category. It is linear, so a − b gives a difference."""
    parts = [(np.where(kind, matrix, 0), 1.0 * kind) for kind in _kinds(matrix, categories)]

    def effect(pair_sum: PairSum) -> Floats:
        between, within = (pair_sum(values) / pair_sum(counts) for values, counts in parts)
        return between - within

    return bootstrap(effect, categories.labels, categories.twins, draws, seed)


def effect_weights(matrix: Floats, categories: Categories) -> Floats:
    """B − W is the sum over pairs of the matrix times these."""
    between, within = map(_mean_weights, _kinds(matrix, categories))
    return between - within


def set_weights(difference: Floats, sets: Categories) -> list[Floats]:
    """The same for each of the three contrasts of `set_contrast`."""
    first, second = map(_mean_weights, _within_sets(difference, sets))
    return [first, -second, first - second]


def _mean_weights(pairs: Bools) -> Floats:
    return 2 * pairs / np.maximum(pairs.sum(), 1)


def _within_sets(difference: Floats, sets: Categories) -> list[Bools]:
    counted = sets.apart & ~np.isnan(difference)
    return [counted & np.outer(sets.labels == label, sets.labels == label) for label in (0, 1)]


def _kinds(matrix: Floats, categories: Categories) -> tuple[Bools, Bools]:
    counted = categories.apart & ~np.isnan(matrix)
    same = categories.labels[:, None] == categories.labels
    return counted & ~same, counted & same


def set_contrast(
    difference: Floats, sets: Categories, draws: int = 10_000, seed: int = 0
) -> list[Bootstrap]:
    """From a − b over the conditions of sets 0 and 1, three contrasts that should be above 0.

    They are the mean of a − b within set 0, that of b − a within set 1, and their sum, which is
    the difference of the two sets' differences.
    """
    parts = [
        (np.where(kind, sign * difference, 0), 1.0 * kind)
        for sign, kind in zip((1, -1), _within_sets(difference, sets), strict=True)
    ]

    def total(*labels: int) -> Callable[[PairSum], Floats]:
        return lambda pair_sum: np.sum(
            [pair_sum(parts[i][0]) / pair_sum(parts[i][1]) for i in labels], axis=0
        )

    # A set's own contrast rests on its own units, however few the other set has.
    sizes = np.array([len(np.unique(sets.groups[sets.labels == label])) for label in (0, 1)])
    results = []
    for summed in ([0], [1], [0, 1]):
        result = bootstrap(total(*summed), sets.labels, sets.twins, draws, seed)
        results.append(replace(result, fewest=int(sizes[summed].min())))
    return results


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
        t = np.concatenate([_student(_projections(matrix, categories, b), b) for b in blocks])
        projections = _projections(matrix, categories, first[[moves.observed]])[0]
    observed = float(t[moves.observed])
    # With negative distances, half the labellings have no direction between their centroids.
    null = np.where(np.isnan(t), np.nan if np.isnan(observed) else -np.inf, t)
    (p,) = Null(null[:, None], moves.observed, moves.exact, "", 0).p.tolist()
    # Centroids that are not apart, as cross-validation can find, are evidence of nothing.
    if np.isnan(observed) and matrix.min() < 0:
        p = 1.0
    return Discriminant(projections, observed, p, moves.count, moves.exact)


def _projections(matrix: Floats, categories: Categories, first: Floats) -> Floats:
    """(labellings, conditions), for 0/1 rows that mark category 0."""
    second, outside, twins = 1 - first, matrix * categories.apart, categories.twins is not None
    to_first = first @ matrix
    out_first = first @ outside if twins else to_first
    to_second, out_second = matrix.sum(axis=0) - to_first, outside.sum(axis=0) - out_first

    def without_group(values: Floats, more: Floats | float = 0) -> Floats:
        in_group = (values + more) @ ~categories.apart if twins else values + more
        return values.sum(axis=1, keepdims=True) - in_group

    # Sums over the pairs that touch no member of each condition's group.
    sizes = without_group(first), without_group(second)
    spread_first = without_group(first * to_first, first * out_first) / (2 * sizes[0] ** 2)
    spread_second = without_group(second * to_second, second * out_second) / (2 * sizes[1] ** 2)
    across = without_group(first * to_second, second * out_first) / (sizes[0] * sizes[1])
    separation = across - spread_first - spread_second  # the centroids' squared distance
    nearer = (out_second / sizes[1] - spread_second) - (out_first / sizes[0] - spread_first)
    defined = (sizes[0] > 0) & (sizes[1] > 0) & (separation > 1e-12 * np.abs(across))
    return np.where(defined, nearer / (2 * separation), np.nan)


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
