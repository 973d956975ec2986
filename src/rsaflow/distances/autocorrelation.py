"""How noise is correlated over time, measured from the residuals of a linear model.

The covariance is a non-negative mix of white noise, exponential decays from one step to the whole
recording, and a smooth trend. Its weights are fitted to the residuals' products, allowing for what
the model has taken out of them (Rao's MINQUE).
"""

from collections.abc import Sequence

import numpy as np
import scipy

from rsaflow.arrays import Floats, Ints
from rsaflow.rdm import upper

# Conditions are in blocks beyond this mean separation: two categories in under 6 blocks are.
BLOCKED = 0.05
TRIALS_AT_ONCE = 2000

DECAYS = 6


class Timeline:
    """A (times, predictors) design, and the (conditions, times) weights that give its estimates."""

    def __init__(self, design: Floats, estimator: Floats) -> None:
        lengths = np.linalg.norm(design, axis=0)
        vectors, sizes, _ = np.linalg.svd(design[:, lengths > 0] / lengths[lengths > 0], False)
        self._basis, times = vectors[:, sizes > 1e-10 * sizes[0]], len(design)
        lags = np.abs(np.arange(2 * times) - 2 * times * (np.arange(2 * times) > times))
        self.scales = np.r_[0, np.geomspace(1, times, DECAYS), times]  # in steps
        decays = np.exp(-lags / self.scales[1:-1, None])
        kernels = np.vstack([lags == 0, decays, np.exp(-((lags / times) ** 2))])
        self._spectra = np.fft.rfft(kernels).real
        waves = np.fft.rfft(np.vstack([self._basis.T, estimator]), 2 * times)
        both = np.array([np.fft.irfft(waves * power)[:, :times] for power in self._spectra])
        spread, estimated = np.split(both, [self._basis.shape[1]], axis=1)
        inner = spread @ self._basis
        # For each kernel: the estimates' covariance, and its expected products with every kernel.
        self.covariances = estimated @ estimator.T
        spread, inner = spread.reshape(len(kernels), -1), inner.reshape(len(kernels), -1)
        self.expected = kernels * (times - lags) @ kernels.T - 2 * spread @ spread.T
        self.expected += inner @ inner.T

    def products(self, series: Floats, standardise: bool) -> Floats:
        """(..., kernels), summed over the channels of (..., times, channels)."""
        residuals = series - self._basis @ (self._basis.T @ series)
        if standardise:
            spread = residuals.std(axis=-2, keepdims=True)
            residuals /= np.where(spread > 1e-12 * np.abs(series).max(), spread, np.inf)
        times = len(self._basis)
        power = (np.abs(np.fft.rfft(residuals, 2 * times, axis=-2)) ** 2).sum(axis=-1)
        power[..., [0, -1]] /= 2
        return power @ self._spectra.T / times


def kernel_shares(expected: Floats, products: Sequence[float] | Floats) -> Floats:
    """The mix that fits best, with a variance of 1. Without any residual, it is white noise."""
    scale = np.sqrt(np.maximum(np.diag(expected), 1e-9 * np.diag(expected).max() + 1e-300))
    sizes, vectors = np.linalg.eigh(expected / np.outer(scale, scale))
    root = np.sqrt(sizes[known := sizes > 1e-9])
    shares = np.zeros(len(scale))
    if known.any():
        target = products / scale @ vectors[:, known] / root
        shares = scipy.optimize.nnls((vectors[:, known] * root).T, target)[0] / scale
    return shares / shares.sum() if shares.any() else np.eye(len(scale))[0]


def separation(conditions: Ints) -> Floats:
    """(pairs,): the energy distance between their trials' times, in lengths of the recording.

    It is the distance that a random walk gives them, and averages 0 over random orders.
    """
    counts = np.bincount(conditions)
    gaps, seen = np.zeros((len(counts),) * 2), np.zeros(len(counts))
    for some in np.array_split(conditions, len(conditions) // TRIALS_AT_ONCE + 1):
        before = seen + np.cumsum(some[:, None] == np.arange(len(counts)), axis=0) / counts
        gaps, seen = gaps + before.T @ (1 - before) / len(conditions), before[-1]
    gaps = gaps + gaps.T  # the mean time between a trial of one condition and one of another
    within = np.diag(gaps) * counts / np.maximum(counts - 1, 1)
    return upper(2 * gaps - within[:, None] - within)
