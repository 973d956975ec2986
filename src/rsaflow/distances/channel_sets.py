"""Distances in many overlapping sets of channels, with each channel's own work done once."""

from collections.abc import Callable

import numpy as np

from rsaflow.arrays import Floats, Ints
from rsaflow.distances.matrix import fold_factors, mean_factors
from rsaflow.distances.observations import Observations
from rsaflow.distances.products import difference_products, products_across_folds
from rsaflow.rdm import from_cosines, scale_to_unit
from rsaflow.study.distance import ANGULAR, CROSS_VALIDATED, DistanceName, NoiseName

OfSets = Callable[[Ints], Floats]


def distances_in_sets(data: Observations, distance: DistanceName, noise: NoiseName) -> OfSets:
    """A function from (sets, channels in each) to (sets, pairs), ordered as `RDM.pairs`.

    Each row is what `distance_matrix` gives for those channels, but NaN for a condition that has
    no correlation. The data must have no NaN.
    """
    size = len(data.ids)
    upper = np.flatnonzero(np.triu(np.ones((size, size), dtype=bool), 1))
    values = np.asarray(data.patterns, dtype=float)

    def pairs(squares: Floats) -> Floats:
        return squares.reshape(len(squares), -1).take(upper, axis=1, mode="clip")

    if distance in ANGULAR:
        means = _gatherer(data.means)

        def angles(sets: Ints) -> Floats:
            units = means(sets)
            scale_to_unit(units, centre=distance == "correlation")
            return from_cosines(pairs(units @ units.mT))

        return angles

    def factors(values: Floats, residuals: Floats | None) -> tuple[Floats, Floats]:
        if distance in CROSS_VALIDATED:
            return fold_factors(data, values, residuals, distance, noise)
        return mean_factors(data, values, residuals, noise)

    def products(left: Floats, right: Floats) -> Floats:
        if distance in CROSS_VALIDATED:
            return pairs(products_across_folds(left, right, data.present))
        return pairs(difference_products(left, right)).clip(0)

    if noise == "shrinkage":  # the only estimate that depends on the channels beside it
        rows = _gatherer(values)
        residuals = None if data.residuals is None else _gatherer(data.residuals)
        return lambda sets: products(*factors(rows(sets), residuals(sets) if residuals else None))
    left, right = factors(values, data.residuals)
    if left is right:
        both = _gatherer(left)
        return lambda sets: products(gathered := both(sets), gathered)
    lefts, rights = _gatherer(left), _gatherer(right)
    return lambda sets: products(lefts(sets), rights(sets))


def _gatherer(values: Floats) -> OfSets:
    """Gives (sets, ..., channels) copies of (..., channels), each channel kept in one piece."""
    by_channel = np.ascontiguousarray(np.moveaxis(values, -1, 0))
    return lambda sets: np.moveaxis(by_channel.take(sets, axis=0), 1, -1)
