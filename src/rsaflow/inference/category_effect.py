"""Mean dissimilarity between categories minus that within them."""

import numpy as np

from rsaflow.arrays import Bools, Floats
from rsaflow.inference.bootstrap import Bootstrap, PairSum, bootstrap
from rsaflow.inference.categories import Categories


def category_means(matrix: Floats, categories: Categories) -> list[float]:
    """Between categories, and within them; NaN if there is no such pair."""
    return [matrix[kind].mean() if kind.any() else np.nan for kind in _kinds(matrix, categories)]


def bootstrap_category_effect(
    matrix: Floats, categories: Categories, draws: int = 10_000, seed: int = 0
) -> Bootstrap:
    """B − W in draws stratified by category. It is linear, so a − b gives a difference."""
    parts = [(np.where(kind, matrix, 0), 1.0 * kind) for kind in _kinds(matrix, categories)]

    def effect(pair_sum: PairSum) -> Floats:
        between, within = (pair_sum(values) / pair_sum(counts) for values, counts in parts)
        return between - within

    return bootstrap(effect, categories.labels, categories.twins, draws, seed)


def _kinds(matrix: Floats, categories: Categories) -> tuple[Bools, Bools]:
    counted = categories.apart & ~np.isnan(matrix)
    same = categories.labels[:, None] == categories.labels
    return counted & ~same, counted & same
