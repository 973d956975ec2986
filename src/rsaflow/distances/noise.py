"""The noise of an RDM, measured from the differences between folds.

A fold's patterns less their mean over folds hold no signal, and all that the design does to noise.
"""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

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
    for data in map(complete, ensembles):
        means = data.means
        left, right, shape, dof = _deviations(data, distance, noise)
        if distance in CENTRING:
            left, right, means = (x - x.mean(axis=-1, keepdims=True) for x in (left, right, means))
        covariance = np.sum(left @ right.mT, axis=-3)
        if shape is not None:
            measured = np.einsum("...ii->...i", covariance)
            reference = np.sum(np.diag(shape) * (measured > 0), axis=-1)
            covariance = shape * (measured.sum(axis=-1) / (reference + 1e-300))[..., None, None]
        # Two independent sets of patterns are the more alike, the fewer the independent channels.
        first = left[..., 0, :, :] - (left[..., 1, :, :] if left.shape[-3] > 1 else 0)
        terms = [
            covariance,
            means @ means.mT,
            _likeness(first, means[..., None, :, :], right, left),
        ]
        terms.append(_likeness(first, right[..., 2:5, :, :], right, left))
        sums = [a + b for a, b in zip(sums, terms, strict=True)] if sums else terms
        channels += means.shape[-1]
        dofs.append(dof)
        if distance in AROUND_ZERO and means.shape[-1] > widest:
            widest, present = means.shape[-1], None if data.present.all() else 1.0 * data.present
    covariance, gram, *likenesses = sums
    inverse = np.max([x[..., 0] / (x[..., 1] * x[..., 2] + 1e-300) for x in likenesses], axis=0)
    return [
        _in_units(
            (covariance[at] + covariance[at].T) / (2 * channels),
            gram[at] / channels,
            0 if drift is None else drift[at],
            (1 / np.clip(inverse[at], 1 / channels, 1), float(np.median(dofs))),
            distance,
            present,
        )
        for at in np.ndindex(inverse.shape)
    ]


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


def _likeness(first: Floats, others: Floats, right: Floats, left: Floats) -> Floats:
    """(..., 3): the squared products of two conditions' patterns, and both sides' sums of squares.

    `first` is over the noise and `others` are not, so their lengths take the ratio of the two.
    """
    first, others = (x - x.mean(axis=-2, keepdims=True) for x in (first[..., None, :, :], others))
    weights = np.sqrt(_squares(left, -2) / (_squares(right, -2) + 1e-300))
    root = np.sqrt(weights)[..., None, None, :]
    first, others = first / np.where(root > 0, root, 1), others * root
    products = (first @ others.mT) * (1 - np.eye(first.shape[-2]))
    return np.stack([_squares(x, -1) for x in (products, first, others)], axis=-1)


def _squares(values: Floats, last: int) -> Floats:
    """Summed over the third axis from the end, up to this one."""
    return np.sum(values**2, axis=tuple(range(-3, last + 1)))


def _in_units(
    covariance: Floats,
    gram: Floats,
    drift: Floats | float,
    counts: Sequence[float],
    distance: DistanceName,
    present: Floats | None,
) -> Noise | None:
    level = distances_of(covariance).mean() / 2
    if not level > 0:
        return None
    shared = np.zeros_like(covariance) + drift * level
    covariance, crossed = covariance + shared, distance in CROSS_VALIDATED
    unit: Floats | float = 1
    if distance in (*ANGULAR, "correlation_cv"):
        signal = pattern_variances(np.diag(gram - covariance), np.diag(gram))
        lengths = np.sqrt(signal if crossed else np.diag(gram))
        unit = 1 / (2 * np.outer(lengths, lengths))
    drifted = distances_of(shared * unit)
    expected = drifted if crossed else distances_of(covariance)
    if distance in ANGULAR:
        signal = gram - covariance
        variance = max(np.diag(signal).mean(), 0)
        common = np.clip(upper(signal).mean(), -variance, variance)
        lengths = np.sqrt(variance + np.maximum(np.diag(covariance), 1e-6 * level))
        expected = upper(1 - (common + covariance) / np.outer(lengths, lengths))
    return Noise(covariance * unit, float(counts[0]), counts[1], expected, drifted, present)


def distances_of(covariance: Floats) -> Floats:
    """(..., pairs): the variances of the differences."""
    variances = np.diagonal(covariance, axis1=-2, axis2=-1)
    return upper(variances[..., None] + variances[..., None, :] - 2 * covariance)
