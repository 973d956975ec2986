"""The predictors of one run."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import scipy

from rsaflow.arrays import Floats

# Each response is a weighted sum of gamma densities: (weight, shape, scale in s, delay in s).
RESPONSES = {
    "boynton": [(1.0, 3.0, 1.25, 2.5)],
    "spm": [(1.0, 6.0, 1.0, 0.0), (-1 / 6, 16.0, 1.0, 0.0)],
    "glover": [(1.0, 6 / 0.9, 0.9, 0.0), (-0.48, 12 / 0.9, 0.9, 0.0)],
}
FOURIER_CYCLES = 3


@dataclass(frozen=True)
class RunDesign:
    conditions: Floats  # (volumes, conditions); these predictors are shared by all runs
    nuisance: Floats  # (volumes, any); these belong to this run alone


def boxcar_response(seconds: Floats, durations: Floats, response: str = "boynton") -> Floats:
    """The exact response at these times after the onset of a boxcar; duration 0 is an impulse.

    The response to an impulse has area 1, so that to a long boxcar levels off at 1.
    """
    terms = RESPONSES[response]
    total = np.zeros(np.broadcast_shapes(seconds.shape, durations.shape))
    for weight, shape, scale, delay in terms:
        start, end = (np.maximum(t - delay, 0) / scale for t in (seconds, seconds - durations))
        impulse = start ** (shape - 1) * np.exp(-start) / (math.gamma(shape) * scale)
        boxcar = scipy.special.gammaincc(shape, end) - scipy.special.gammaincc(shape, start)
        total += weight * np.where(durations > 0, boxcar, impulse)
    return total / sum(term[0] for term in terms)


def event_predictors(
    times: Floats,
    onsets: Floats,
    durations: Floats,
    names: Sequence[str],
    ids: Sequence[str],
    response: str = "boynton",
) -> Floats:
    """(volumes, ids): the summed responses to each id's events."""
    responses = boxcar_response(times[:, None] - onsets, durations, response)
    return responses @ (np.array(names, dtype=str)[:, None] == np.array(ids, dtype=str))


def drift_predictors(volumes: int) -> Floats:
    """(volumes, 8): a mean, a linear trend, and sines and cosines of 1 to 3 cycles a run."""
    angles = 2 * np.pi * np.outer(np.arange(volumes) / volumes, np.arange(1, FOURIER_CYCLES + 1))
    trend = np.linspace(-1, 1, volumes)
    return np.column_stack([np.ones(volumes), trend, np.sin(angles), np.cos(angles)])


def cosine_predictors(volumes: int, tr: float, shortest_period: float) -> Floats:
    """A mean, and the discrete cosines whose period in seconds is at least that given."""
    orders = np.arange(min(int(2 * volumes * tr / shortest_period), volumes - 1) + 1)
    return np.cos(np.pi * np.outer((np.arange(volumes) + 0.5) / volumes, orders))
