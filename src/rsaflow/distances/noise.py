"""The channels' noise, and division by it. Leading axes hold separate sets of channels."""

from dataclasses import dataclass

import numpy as np

from rsaflow.arrays import Floats, Ints
from rsaflow.distances.observations import group_means
from rsaflow.errors import InputError
from rsaflow.study.distance import NoiseName

FEWEST_DOF = {"diagonal": 2, "shrinkage": 10}
# Of channels and residual rows, the fewer. A matrix of this side takes 0.5 GB.
LARGEST_SHRINKAGE = 8_000
# Keeps the covariance invertible when channels are copies of each other.
LEAST_SHRINKAGE = 1e-6


@dataclass(frozen=True)
class Residuals:
    rows: Floats
    """(..., rows, channels)."""
    dof: float


def white_noise_rdm(covariance: Floats, squared: bool) -> Floats:
    """The squared distances, or the 1 − r, of pure noise with this covariance of conditions."""
    variances = np.diag(covariance)
    if squared:
        return variances[:, None] + variances - 2 * covariance
    correlations = covariance / np.sqrt(np.outer(variances, variances))
    return (1 - correlations) * (1 - np.eye(len(variances)))


def residuals_of_repeats(values: Floats, conditions: Ints) -> Residuals:
    """What is left of each pattern after its condition's mean."""
    repeats = np.bincount(conditions)
    repeated = repeats[conditions] > 1
    values, conditions = values[..., repeated, :], conditions[repeated]
    rows = values - group_means(values, conditions, len(repeats))[..., conditions, :]
    # The mean of equal values is rounded, and that is no noise to divide by.
    rows[np.abs(rows) <= 1e-13 * np.abs(values)] = 0
    return Residuals(rows, len(conditions) - int((repeats > 1).sum()))


def inverse_variances(residuals: Residuals, noise: NoiseName) -> Floats:
    """(..., 1, channels). A channel without any noise, such as a silent unit, gets no weight."""
    if residuals.dof < FEWEST_DOF[noise]:
        raise InputError(
            f"`noise: {noise}` needs {FEWEST_DOF[noise]} degrees of freedom to estimate the noise "
            f"from, and there are {residuals.dof:g}. Give more repeats of each condition "
            "(crossnobis takes them from all runs but one), or use `distance: euclidean`, or "
            "`distance: crossnobis` with `noise: none`."
        )
    rows = residuals.rows
    variance = np.einsum("...ij,...ij->...j", rows, rows, dtype=float)[..., None, :] / residuals.dof
    return np.divide(1, variance, out=np.zeros_like(variance), where=variance > 0)


def times_precision(patterns: Floats, residuals: Residuals, noise: NoiseName) -> Floats:
    """(..., patterns, channels) times the inverse of the noise covariance."""
    rows, weight = residuals.rows, inverse_variances(residuals, noise)
    if noise == "diagonal":
        return patterns * weight
    if min(rows.shape[-2:]) > LARGEST_SHRINKAGE:
        raise InputError(
            f"`noise: shrinkage` takes at most {LARGEST_SHRINKAGE:,} channels or at most that many "
            f"residual rows, and here are {rows.shape[-1]:,} and {rows.shape[-2]:,}. "
            "Use `noise: diagonal`, or fewer channels."
        )
    scale = np.sqrt(weight)
    return _over_shrunk_correlation(patterns * scale, rows * scale, residuals.dof) * scale


def _over_shrunk_correlation(patterns: Floats, scores: Floats, dof: float) -> Floats:
    """Solve with the correlations of the scores, shrunk towards 0.

    With fewer rows than channels, Woodbury's identity avoids any channels × channels matrix.
    """
    wide = scores.shape[-2] < scores.shape[-1]
    gram = scores @ scores.mT if wide else scores.mT @ scores
    shrinkage = _shrinkage(scores, gram, dof)[..., None, None]
    kept = (1 - shrinkage) / dof
    gram *= kept
    diagonal = np.arange(gram.shape[-1])
    gram[..., diagonal, diagonal] += shrinkage[..., 0]
    if not wide:
        return np.linalg.solve(gram, patterns.mT).mT
    return (patterns - kept * np.linalg.solve(gram, scores @ patterns.mT).mT @ scores) / shrinkage


def _shrinkage(scores: Floats, gram: Floats, dof: float) -> Floats:
    """Schäfer and Strimmer's intensity: the correlations' summed variance over their squares."""
    squares = scores**2

    def total_square(values: Floats) -> Floats:
        return np.einsum("...ij,...ij->...", values, values)

    correlations = (total_square(gram) - total_square(squares.sum(-2, keepdims=True))) / dof**2
    products = (total_square(squares.sum(-1, keepdims=True)) - total_square(squares)) / dof
    variances = scores.shape[-2] / dof**2 * (products - correlations)
    ratio = np.divide(
        variances, correlations, out=np.ones_like(products), where=correlations > 1e-9
    )
    return np.clip(ratio, LEAST_SHRINKAGE, 1)
