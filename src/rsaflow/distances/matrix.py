"""The distance between each pair of conditions, scaled as in rsatoolbox.

Leading axes hold separate sets of channels. Squared distances are means over channels.
"""

from collections.abc import Callable, Iterable, Sequence

import numpy as np

from rsaflow.arrays import Bools, Floats, Ints
from rsaflow.distances.observations import (
    Observations,
    Residuals,
    group_means,
    inverse_variances,
    residuals_of_repeats,
    times_precision,
)
from rsaflow.errors import InputError, about
from rsaflow.rdm import from_cosines, pattern_dissimilarities, scale_to_unit
from rsaflow.study.distance import ANGULAR, CROSS_VALIDATED, DistanceName, NoiseName, noise_for

# Counts are drawn towards 1 with this weight, so that 0 has a logarithm.
PRIOR_WEIGHT = 0.1
# A pattern's signal counts as at least this share of a typical pattern's variance.
LEAST_SIGNAL = 0.1

OfSets = Callable[[Ints], Floats]


def distance_matrix(
    observations: Observations | Sequence[Observations],
    distance: DistanceName = "correlation",
    noise: NoiseName | None = None,
) -> Floats:
    """The square matrix of distances, in the order of `observations.ids`.

    All but the correlations and cosine are squared distances per channel. Cross-validated ones
    average 0 between conditions that do not differ, so some are negative; and `correlation_cv`
    may lie outside 0 to 2. Squared distances also take several
    `Observations` of the same ids, from channels that were recorded apart.
    """
    noise = noise_for(distance, noise)
    ensembles = [observations] if isinstance(observations, Observations) else observations
    if len({tuple(ensemble.ids) for ensemble in ensembles}) > 1:
        raise InputError("channels that were recorded apart need the same ids, in one order.")
    if distance in ANGULAR:
        (data,) = map(complete, ensembles)
        return pattern_dissimilarities([data.means], data.ids, centre=distance == "correlation")
    if distance == "correlation_cv":
        (data,) = map(complete, ensembles)
        cells, _ = factors(data, np.asarray(data.patterns, float), None, distance, noise)
        return crossed_correlations(cells, data.present)
    matrix = pooled_distances(ensembles, distance, noise)
    if distance in CROSS_VALIDATED or noise != "none":
        require_distances(matrix)
    return matrix


def pooled_distances(
    ensembles: Iterable[Observations], distance: DistanceName, noise: NoiseName
) -> Floats:
    """Each squared distance is a mean over channels, and noise covaries inside an ensemble only."""
    total: Floats = np.zeros(())
    channels = 0
    for ensemble in ensembles:
        with about(ensemble.label):
            data = complete(ensemble)
            values = np.asarray(data.patterns, dtype=float)
            both = factors(data, values, data.residuals, distance, noise)
            matrix = products(*both, data.present if distance in CROSS_VALIDATED else None)
        channels += values.shape[-1]
        if total.ndim:
            total += (matrix - total) * (values.shape[-1] / channels)
        else:
            total = matrix
    np.einsum("...ii->...i", total)[:] = 0
    return total


def require_distances(matrices: Floats) -> None:
    """Refuse what repeats give if they hold no noise."""
    if not (np.abs(matrices) > 0).any():
        raise InputError(
            "every distance is 0: the channels are silent, or the repeats of each condition are "
            "identical, so there is no noise to divide by. Check the data, or use "
            "`distance: euclidean`."
        )


def complete(data: Observations) -> Observations:
    if not data.complete.any():
        raise InputError(f"none of the {data.complete.size} channels has a value in every pattern.")
    return data if data.complete.all() else data.of_channels(data.complete)


def factors(
    data: Observations,
    values: Floats,
    residuals: Floats | None,
    distance: DistanceName,
    noise: NoiseName,
) -> tuple[Floats, Floats]:
    """The mean patterns, by fold if cross-validated, in the two forms that `products` takes."""
    spread = None if residuals is None else Residuals(residuals, data.dof or 0)
    if distance not in CROSS_VALIDATED:
        means = group_means(values, data.condition_numbers, len(data.ids))
        # A large common baseline would cancel only up to rounding.
        means -= means.mean(axis=-2, keepdims=True)
        if noise == "none":
            return means, means
        if data.precisions:
            return means @ np.mean([*data.precisions.values()], axis=0), means
        return times_precision(means, spread or data.spread(values), noise), means
    present, absent = data.present, ~data.present.ravel()
    cells = group_means(
        values, data.fold_numbers * len(data.ids) + data.condition_numbers, present.size
    )

    def by_fold(rows: Floats) -> Floats:
        """Less their common baseline, in place."""
        rows -= rows.sum(axis=-2, keepdims=True) / present.sum()
        rows[..., absent, :] = 0
        return rows.reshape(*rows.shape[:-2], *present.shape, -1)

    if distance == "correlation_cv":
        cells = cells.reshape(*cells.shape[:-2], *present.shape, -1)
        return cells, cells
    if distance == "poisson_cv":
        if values.min() < 0:
            raise InputError(
                f"`poisson_cv` is for counts, and a pattern holds {values.min():g}. "
                "Use `distance: crossnobis`."
            )
        cells += PRIOR_WEIGHT
        cells *= 1 / (1 + PRIOR_WEIGHT)
        logarithms = np.log(cells)
        return by_fold(cells), by_fold(logarithms)
    right = by_fold(cells)
    if noise == "none":
        return right, right
    if data.precisions:
        return right @ [data.precisions[fold] for fold in dict.fromkeys(data.folds or ())], right
    if spread:
        if noise == "diagonal":  # equal factors take half the work
            right *= np.sqrt(inverse_variances(spread, noise))[..., None, :]
            return right, right
        left = times_precision(right.reshape(cells.shape), spread, noise)
        return left.reshape(right.shape), right
    # Noise estimated from a fold would fit that fold's own noise, and bias the distance upwards.
    left = np.empty_like(right)
    for fold in range(len(present)):
        others = data.fold_numbers != fold
        spread = residuals_of_repeats(values[..., others, :], data.condition_numbers[others])
        left[..., fold, :, :] = times_precision(right[..., fold, :, :], spread, noise)
    return left, right


def products(left: Floats, right: Floats, present: Bools | None) -> Floats:
    """(lᵢ − lⱼ)·(rᵢ − rⱼ), from (..., conditions, channels) to (..., conditions, conditions).

    With `present`, the arrays have folds before the conditions, and are 0 where it is false. Then
    l and r are from different folds, and all ordered pairs of folds are averaged.
    """
    if present is None:
        return np.maximum(_of_differences(left @ right.mT, left.shape[-1]), 0)
    if not present.all():
        return _unbalanced(left, right, present.astype(float)) / left.shape[-1]
    folds = len(present)
    total = right.sum(axis=-3)
    if left is right:  # BLAS takes half the time for an array times its own transpose
        by_channel = left.strides[-1] > left.strides[-2]  # gathered so, and then not copied
        stacked = (np.moveaxis(left, -3, -1) if by_channel else left.swapaxes(-3, -2)).reshape(
            *total.shape[:-1], -1
        )
        inner = total @ total.mT - stacked @ stacked.mT
    else:
        inner = np.zeros((*left.shape[:-3], left.shape[-2], left.shape[-2]))
        for fold in range(folds):
            inner += left[..., fold, :, :] @ (total - right[..., fold, :, :]).mT
    return _of_differences(inner, folds * (folds - 1) * left.shape[-1])


def _of_differences(inner: Floats, terms: int) -> Floats:
    """From sums of products to mean products of differences. Overwrites `inner`."""
    inner *= -1 / terms
    inner -= np.diagonal(inner, axis1=-2, axis2=-1)[..., None].copy()
    return inner + inner.mT


def _unbalanced(left: Floats, right: Floats, present: Floats) -> Floats:
    """Differences are taken within the folds that hold both conditions, so run offsets cancel.

    A pair that shares fewer than two folds takes a difference across folds, where offsets are
    noise. No fold is ever on both sides of a product.
    """
    folds, conditions = present.shape
    within, once = np.zeros((2, *left.shape[:-3], conditions, conditions))
    shared, counts = present.T @ present, present.sum(axis=0)
    for fold in range(folds):
        others = np.arange(folds) != fold
        inner = left[..., [fold], :, :] @ right[..., others, :, :].mT
        itself = np.diagonal(inner, axis1=-2, axis2=-1).mT @ present[others]
        within += (itself - np.einsum("...nij,ni->...ij", inner, present[others])) * present[fold]
        if (shared == 1).any():
            both = np.outer(present[fold], present[fold])
            once += both * _of_differences(inner.sum(axis=-3) / (counts - 1), 1)
    matrix = (within + within.mT) / np.maximum(shared * (shared - 1), 1)
    if shared.min() > 1:
        return matrix
    apart = _of_differences(_products_between_folds(left, right, present), 1)
    return np.where(shared > 1, matrix, np.where(shared == 1, once, apart))


def _products_between_folds(left: Floats, right: Floats, present: Floats) -> Floats:
    """(..., conditions, conditions): the mean product of their patterns in two different folds."""
    counts = present.sum(axis=0)
    inner = left.sum(axis=-3) @ right.sum(axis=-3).mT - np.sum(left @ right.mT, axis=-3)
    return inner / (np.outer(counts, counts) - present.T @ present)


def crossed_correlations(cells: Floats, present: Bools) -> Floats:
    """1 − r of the noiseless patterns, as far as (..., folds, conditions, channels) show them."""
    cells = cells - cells.mean(axis=-1, keepdims=True)
    total = cells.sum(axis=-3)
    inner = _products_between_folds(cells, cells, 1.0 * present)
    measured = np.vecdot(total, total) / present.sum(axis=0) ** 2
    lengths = np.sqrt(pattern_variances(np.diagonal(inner, axis1=-2, axis2=-1), measured))
    with np.errstate(invalid="ignore", divide="ignore"):
        correlations = (inner + inner.mT) / (2 * lengths[..., None] * lengths[..., None, :])
    return (1 - correlations) * (1 - np.eye(present.shape[1]))


def pattern_variances(signal: Floats, measured: Floats) -> Floats:
    """Noise can make an estimate of the signal 0 or negative. One floor serves all conditions."""
    return np.maximum(signal, LEAST_SIGNAL * measured.mean(axis=-1, keepdims=True))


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

    present = data.present if distance in CROSS_VALIDATED else None
    if distance == "correlation_cv":
        cells = _gatherer(factors(data, values, None, distance, noise)[0])
        return lambda sets: pairs(crossed_correlations(cells(sets), data.present))
    if noise == "shrinkage":  # the only estimate that depends on the channels beside it
        rows = _gatherer(values)
        residuals = (lambda _: None) if data.residuals is None else _gatherer(data.residuals)
        return lambda sets: pairs(
            products(*factors(data, rows(sets), residuals(sets), distance, noise), present)
        )
    left, right = factors(data, values, data.residuals, distance, noise)
    lefts = _gatherer(left)
    if left is right:
        return lambda sets: pairs(products(gathered := lefts(sets), gathered, present))
    rights = _gatherer(right)
    return lambda sets: pairs(products(lefts(sets), rights(sets), present))


def _gatherer(values: Floats) -> OfSets:
    """Gives (sets, ..., channels) copies of (..., channels), each channel kept in one piece."""
    by_channel = np.ascontiguousarray(np.moveaxis(values, -1, 0))
    return lambda sets: np.moveaxis(by_channel.take(sets, axis=0), 1, -1)
