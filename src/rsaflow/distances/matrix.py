"""The distance between each pair of conditions, scaled as in rsatoolbox."""

from collections.abc import Iterable, Sequence

import numpy as np

from rsaflow.arrays import Floats
from rsaflow.distances.noise import (
    Residuals,
    inverse_variances,
    residuals_of_repeats,
    times_precision,
)
from rsaflow.distances.observations import Observations, group_means
from rsaflow.distances.products import difference_products, products_across_folds
from rsaflow.errors import InputError, about
from rsaflow.rdm import pattern_dissimilarities
from rsaflow.study.distance import ANGULAR, CROSS_VALIDATED, DistanceName, NoiseName, noise_for

# Counts are drawn towards 1 with this weight, so that 0 has a logarithm.
PRIOR_WEIGHT = 0.1


def distance_matrix(
    observations: Observations | Sequence[Observations],
    distance: DistanceName = "correlation",
    noise: NoiseName | None = None,
) -> Floats:
    """The square matrix of distances, in the order of `observations.ids`.

    All but correlation and cosine are squared distances per channel. Cross-validated ones
    average 0 between conditions that do not differ, so some are negative; and they are NaN for
    two conditions that share fewer than two folds. Squared distances also take several
    `Observations` of the same ids, from channels that were recorded apart.
    """
    noise = noise_for(distance, noise)
    ensembles = [observations] if isinstance(observations, Observations) else observations
    if distance in ANGULAR:
        (data,) = map(_complete, ensembles)
        return pattern_dissimilarities([data.means], data.ids, centre=distance == "correlation")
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
            data = _complete(ensemble)
            values = np.asarray(data.patterns, dtype=float)
            if distance in CROSS_VALIDATED:
                factors = fold_factors(data, values, data.residuals, distance, noise)
                matrix = products_across_folds(*factors, data.present)
            else:
                matrix = difference_products(*mean_factors(data, values, data.residuals, noise))
                matrix.clip(0, out=matrix)
        channels += values.shape[-1]
        if total.ndim:
            total += (matrix - total) * (values.shape[-1] / channels)
        else:
            total = matrix
    np.einsum("...ii->...i", total)[:] = 0
    return total


def require_distances(matrices: Floats) -> None:
    """Refuse what repeats give if they cannot be cross-validated, or hold no noise."""
    if np.isnan(matrices).sum() == matrices.size - matrices.size // matrices.shape[-1]:
        raise InputError(
            "no two conditions share two runs in all channels, so nothing can be cross-validated. "
            "Take the runs from a column whose every value holds several conditions."
        )
    if not (np.abs(matrices) > 0).any():
        raise InputError(
            "every distance is 0: the channels are silent, or the repeats of each condition are "
            "identical, so there is no noise to divide by. Check the data, or use "
            "`distance: euclidean`."
        )


def _complete(data: Observations) -> Observations:
    if not data.complete.any():
        raise InputError(f"none of the {data.complete.size} channels has a value in every pattern.")
    return data if data.complete.all() else data.of_channels(data.complete)


def mean_factors(
    data: Observations, values: Floats, residuals: Floats | None, noise: NoiseName
) -> tuple[Floats, Floats]:
    """The conditions' mean patterns, over the noise and plain, for `difference_products`."""
    means = group_means(values, data.condition_numbers, len(data.ids))
    # A large common baseline would cancel only up to rounding.
    means -= means.mean(axis=-2, keepdims=True)
    if noise == "none":
        return means, means
    if residuals is None:
        spread = residuals_of_repeats(values, data.condition_numbers)
    else:
        spread = Residuals(residuals, data.dof or 0)
    return times_precision(means, spread, noise), means


def fold_factors(
    data: Observations,
    values: Floats,
    residuals: Floats | None,
    distance: DistanceName,
    noise: NoiseName,
) -> tuple[Floats, Floats]:
    """Each fold's mean patterns, in the two forms that `products_across_folds` multiplies."""
    present, absent = data.present, ~data.present.ravel()
    cells = group_means(
        values, data.fold_numbers * len(data.ids) + data.condition_numbers, present.size
    )

    def by_fold(rows: Floats) -> Floats:
        """Less their common baseline, in place."""
        rows -= rows.sum(axis=-2, keepdims=True) / present.sum()
        rows[..., absent, :] = 0
        return rows.reshape(*rows.shape[:-2], *present.shape, -1)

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
    if residuals is not None:
        spread = Residuals(residuals, data.dof or 0)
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
