"""The keys that say how a source is measured over time, and the windows that they give."""

import math
from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np
from pydantic import Field, PositiveFloat

from rsaflow.arrays import Floats
from rsaflow.errors import InputError
from rsaflow.study.base import Milliseconds, Section, Text

MOST_WINDOWS = 5000
SPAN_MS, WIDTH_MS, STEP_MS = (-100, 400), 50, 10
ROUNDING_MS = 1e-3
Windows = Sequence[Sequence[float]]  # the start and end of each, in ms


class Sampled(NamedTuple):
    windows_ms: Windows
    samples: list[slice]  # that each window averages


class Timing(Section):
    span_ms: tuple[Milliseconds, Milliseconds] | None = None
    """The time that the windows cover, from stimulus onset; by default all samples, or for spikes
    −100 to 400."""
    width_ms: float | None = Field(default=None, ge=1)
    """The length of each window; by default one sample, or for spikes 50."""
    step_ms: float | None = Field(default=None, ge=0.1)
    """From one window to the next; by default one sample, or with a width 10."""
    equal_trials: bool = True
    """For spikes: give each unit equally many trials of every condition, as the test needs."""
    group: bool | None = None
    """Score each subject and test over them. By default so, but spikes are pooled."""
    generalisation: bool = False
    """Also correlate the RDMs of one half of the trials with the other half's at every time."""

    @property
    def timing(self) -> Timing:
        """These keys alone."""
        return Timing.model_validate(self.model_dump(include=set(Timing.model_fields)))

    def sliding(self, span_ms: Sequence[float] = SPAN_MS, step_ms: float = STEP_MS) -> Windows:
        (first, last), width = self.span_ms or span_ms, self.width_ms or WIDTH_MS
        step = self.step_ms or step_ms
        count = _require_count(math.floor((last - first - width) / step + 1e-9) + 1)
        starts = (first + step * index for index in range(count))
        return [[round(start, 6), round(start + width, 6)] for start in starts]

    def sampled(self, times_ms: Floats) -> Sampled:
        """A window of one sample starts and ends at its time."""
        apart = spacing(times_ms)
        if self.width_ms:
            whole = times_ms[0], times_ms[-1] + apart
            windows = self.sliding(whole, max(STEP_MS, apart))
            return Sampled(windows, [samples_in(times_ms, window) for window in windows])
        first, last = self.span_ms or (-np.inf, np.inf)
        inside = np.flatnonzero((times_ms > first - ROUNDING_MS) & (times_ms < last + ROUNDING_MS))
        taken = inside[:: max(round((self.step_ms or 0) / apart), 1)].tolist()
        _require_count(len(taken))
        windows = [[round(float(times_ms[at]), 6) + 0.0] * 2 for at in taken]
        return Sampled(windows, [slice(at, at + 1) for at in taken])


class Clocked(Section):
    """For an array that has an axis of time."""

    times: Text | None = None
    """The variable that holds the time of each sample, from stimulus onset."""
    times_in: Literal["s", "ms"] | None = None
    """Its unit, if its values leave any doubt."""
    start_ms: Milliseconds | None = None
    """With `rate_hz`, in place of `times`: the time of the first sample."""
    rate_hz: PositiveFloat | None = None
    window_ms: tuple[Milliseconds, Milliseconds] | None = None
    """What the source's one RDM is the mean over; by default, all from the onset on."""

    def window(self, times_ms: Floats) -> slice:
        if self.window_ms:
            return samples_in(times_ms, self.window_ms)
        return slice(min(int(np.searchsorted(times_ms, -ROUNDING_MS)), len(times_ms) - 1), None)


def spacing(times_ms: Floats) -> float:
    return float(np.median(np.diff(times_ms))) if len(times_ms) > 1 else 1


def samples_in(times_ms: Floats, window_ms: Sequence[float]) -> slice:
    """From its start up to, not including, its end."""
    start, end = np.searchsorted(times_ms, np.subtract(window_ms, ROUNDING_MS)).tolist()
    slack = spacing(times_ms) + ROUNDING_MS
    if start >= end or window_ms[0] < times_ms[0] - slack or window_ms[1] > times_ms[-1] + slack:
        raise InputError(
            f"the window from {window_ms[0]:g} to {window_ms[1]:g} ms must hold a sample, and lie "
            f"inside the recordings, which have {described(times_ms)}. Windows are in milliseconds."
        )
    return slice(start, end)


def described(times_ms: Floats) -> str:
    rate = 1000 / spacing(times_ms)
    return f"{len(times_ms):,} samples at {rate:g} Hz, from {times_ms[0]:g} to {times_ms[-1]:g} ms"


def require_same_times(file: str, times_ms: Floats, first: str, reference_ms: Floats) -> None:
    if times_ms.shape != reference_ms.shape or not np.allclose(
        times_ms, reference_ms, rtol=0, atol=0.01 * spacing(reference_ms)
    ):
        raise InputError(
            f"{file}: this has {described(times_ms)}, and {first} has {described(reference_ms)}. "
            "Resample and crop all subjects' data to one time axis."
        )


def _require_count(count: int) -> int:
    if not 2 <= count <= MOST_WINDOWS:
        raise InputError(
            f"this gives {max(count, 0):,} windows, and a time course has 2 to {MOST_WINDOWS:,}. "
            "`span_ms`, `width_ms` and `step_ms` are in milliseconds."
        )
    return count
