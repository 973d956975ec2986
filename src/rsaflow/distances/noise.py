"""The noise of an RDM, measured from the differences between folds.

A fold's patterns less their mean over folds hold no signal, and all that the design does to noise.
"""

import math
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from rsaflow.arrays import Floats, Ints, repeat_numbers
from rsaflow.distances.matrix import complete, factors, pattern_variances
from rsaflow.distances.observations import Observations, group_means, times_precision
from rsaflow.errors import InputError
from rsaflow.rdm import upper
from rsaflow.study.distance import (
    ANGULAR,
    AROUND_ZERO,
    CENTRING,
    CROSS_VALIDATED,
    DistanceName,
    NoiseName,
)

MOST_DEALT = 8


@dataclass(frozen=True, eq=False)
class Noise:
    """In the units of the distance: an error e in the patterns moves it as it does ‖a − b‖²."""

    covariance: Floats  # (conditions, conditions), of the errors of their mean patterns
    channels: float  # as many independent ones would be as noisy
    dof: float  # the folds less one; infinite where a design or counts give the covariance's shape
    expected: Floats  # (pairs,): the RDM that it gives if all conditions differ alike
    drifted: Floats  # (pairs,): the part of that which comes from drift between trials
    # (folds, conditions), if pairs are cross-validated over different folds: 1 where it is there.
    present: Floats | None = None


def deviations_of(cells: Floats, counts: Floats | Ints) -> Floats:
    """From (..., folds, conditions, channels) means of so many rows each.

    Their outer products sum to the covariance of the mean over all rows. A condition that is in
    one fold gets 0.
    """
    shares = counts / np.maximum(counts.sum(axis=0), 1)
    mean = np.sum(shares * cells, axis=-3, keepdims=True)
    return (cells - mean) * (shares / np.sqrt(np.where(shares < 1, 1 - shares, np.inf)))


def measure_noise(
    ensembles: Iterable[Observations],
    distance: DistanceName,
    noise: NoiseName,
    drift: Floats | None = None,
) -> list[Noise | None]:
    """One for each index of the leading axes; None where nothing repeats.

    `drift` is the (..., conditions, conditions) covariance that folds share and so cannot show,
    in units of the noise of a mean pattern.
    """
    sums: list[Floats] = []
    channels, dofs, widest, present = 0, [], 0, None
    for data in ensembles:
        if data.deviations is None and len(data.conditions) == len(data.ids):
            return [None] * math.prod(data.patterns.shape[:-2])
        data = complete(data)
        left, right, shape, dof = _deviations(data, distance, noise)
        terms = _products(left, right, data.means, shape, centre=distance in CENTRING)
        sums = [a + b for a, b in zip(sums, terms, strict=True)] if sums else terms
        channels += (width := left.shape[-1])
        dofs.append(dof)
        if distance in AROUND_ZERO and width > widest:
            widest, present = width, None if data.present.all() else 1.0 * data.present
    covariance, gram, *likenesses = sums
    inverse = np.max([x[..., 0] / (x[..., 1] * x[..., 2] + 1e-300) for x in likenesses], axis=0)
    independent, dof = 1 / np.clip(inverse, 1 / channels, 1), float(np.median(dofs))
    noises: list[Noise | None] = []
    for at in np.ndindex(inverse.shape):
        measured = (covariance[at] + covariance[at].T) / (2 * channels)
        if (level := distances_of(measured).mean() / 2) > 0:
            shared = np.zeros_like(measured) if drift is None else level * drift[at]
            unit, *rdms = _in_units(measured + shared, shared, gram[at] / channels, distance)
            noises.append(Noise(unit, float(independent[at]), dof, rdms[0], rdms[1], present))
        else:
            noises.append(None)
    return noises


def _deviations(
    data: Observations, distance: DistanceName, noise: NoiseName
) -> tuple[Floats, Floats, Floats | None, float]:
    """Over the noise and plain; the covariance's shape, if folds cannot give it; and the dof."""
    values, size = np.asarray(data.patterns, dtype=float), len(data.ids)
    if distance in CROSS_VALIDATED:
        present = data.present
        both = list(factors(data, values, data.residuals, distance, noise))
        if (present.T * 1.0 @ present).min() > 1 and (always := present.all(axis=0)).any():
            # Every pair is compared inside folds, where their offsets cancel.
            both = [x - x[..., always, :].mean(axis=-2, keepdims=True) for x in both]
        left, right = (deviations_of(x, 1.0 * present[..., None]) for x in both)
        return left, right, None, float(np.median(present.sum(axis=0))) - 1
    if data.deviations is not None:
        right, shape = np.asarray(data.deviations, dtype=float), data.covariance
        dof = np.median(right.any(axis=-1).sum(axis=0)) - 1
    else:
        numbers, shape = data.condition_numbers, None
        if data.has_folds:
            folds = data.fold_numbers
        else:
            folds, shape = repeat_numbers(numbers) % MOST_DEALT, np.diag(1 / np.bincount(numbers))
        cell, count = folds * size + numbers, (folds.max() + 1) * size
        cells = group_means(values, cell, count).reshape(
            *values.shape[:-2], -1, size, values.shape[-1]
        )
        counts = np.bincount(cell, minlength=count).reshape(-1, size, 1)
        right, dof = deviations_of(cells, counts), np.median(np.count_nonzero(counts, axis=0)) - 1
        if noise != "none" and counts.astype(bool).sum(axis=0).min() > 1:
            # Weights from these very repeats would hide their noise; those of other folds do not.
            with suppress(InputError):
                crossed = _deviations(replace(data, folds=folds.tolist()), "crossnobis", noise)
                return crossed[0], crossed[1], shape, crossed[3] if shape is None else np.inf
    left = right
    if noise != "none":
        rows = right.reshape(*right.shape[:-3], -1, right.shape[-1])
        left = times_precision(rows, data.spread(values), noise).reshape(right.shape)
    return left, right, shape, max(float(dof), 1) if shape is None else np.inf


def _products(
    left: Floats, right: Floats, means: Floats, shape: Floats | None, centre: bool
) -> list[Floats]:
    """What adds up over ensembles: products of the deviations, of the means, and two likenesses."""
    if centre:  # a correlation has no noise normalisation, so both sides are the same
        left = right = right - right.mean(axis=-1, keepdims=True)
        means = means - means.mean(axis=-1, keepdims=True)
    covariance: Any = sum(
        a @ b.mT for a, b in zip(*(np.moveaxis(x, -3, 0) for x in (left, right)), strict=True)
    )
    if shape is not None:
        measured = np.einsum("...ii->...i", covariance)
        reference = np.sum(np.diag(shape) * (measured > 0), axis=-1)
        covariance = shape * (measured.sum(axis=-1) / (reference + 1e-300))[..., None, None]
    weights = np.sqrt(_squares(left) / (_squares(right) + 1e-300))
    # This difference of two folds is independent of their mean, and of every other fold.
    first = left[..., :1, :, :] - (left[..., 1:2, :, :] if left.shape[-3] > 1 else 0)
    others = means[..., None, :, :], right[..., 2:5, :, :]
    return [covariance, means @ means.mT, *(_likeness(first, x, weights) for x in others)]


def _likeness(first: Floats, others: Floats, weights: Floats) -> Floats:
    """(..., 3): the squared products of two conditions' patterns, and both sides' sums of squares.

    Independent patterns are the more alike, the fewer the independent channels. `first` has the
    channels' weights in it already.
    """
    first, others = (x - x.mean(axis=-2, keepdims=True) for x in (first, others))
    products = (first @ others.mT) * (1 - np.eye(first.shape[-2]))
    squares = _squares(products), _squares(first) / (weights + 1e-300), _squares(others) * weights
    return np.stack([x.sum(axis=-1) for x in squares], axis=-1)


def _squares(values: Floats) -> Floats:
    return np.einsum("...fcp,...fcp->...p", values, values)


def _in_units(
    covariance: Floats, shared: Floats, gram: Floats, distance: DistanceName
) -> tuple[Floats, Floats, Floats]:
    """`Noise.covariance`, `expected` and `drifted`, given the products of the mean patterns."""
    crossed, signal = distance in CROSS_VALIDATED, gram - covariance
    unit: Floats | float = 1
    if distance in (*ANGULAR, "correlation_cv"):
        totals = np.diag(gram)
        lengths = np.sqrt(pattern_variances(np.diag(signal), totals) if crossed else totals)
        unit = 1 / (2 * np.outer(lengths, lengths))
    drifted = distances_of(shared * unit)
    expected = drifted if crossed else distances_of(covariance)
    if distance in ANGULAR:
        variance, errors = max(np.diag(signal).mean(), 0), np.diag(covariance)
        common = np.clip(upper(signal).mean(), -variance, variance)
        lengths = np.sqrt(variance + np.maximum(errors, 1e-6 * errors.max()))
        expected = upper(1 - (common + covariance) / np.outer(lengths, lengths))
    return covariance * unit, expected, drifted


def distances_of(covariance: Floats) -> Floats:
    """(..., pairs): the variances of the differences."""
    variances = np.diagonal(covariance, axis1=-2, axis2=-1)
    return upper(variances[..., None] + variances[..., None, :] - 2 * covariance)
