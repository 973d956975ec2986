"""The times of an array's samples, and what sources that have them share."""

from collections.abc import Iterable, Iterator

import numpy as np

from rsaflow.arrays import Floats
from rsaflow.errors import InputError, about, listing
from rsaflow.io.variables import Variables
from rsaflow.study.timing import Clocked, require_same_times, spacing

TIME_NAMES = ("times", "time", "epoT", "t")
MOST_VALUES = 250_000_000  # of one subject's RDMs in all windows: 2 GB


def read_times(file: Variables, spec: Clocked) -> tuple[Floats | None, list[str]]:
    """In ms, and the variable that they came from. None if the source states a rate."""
    if (spec.start_ms is None) != (spec.rate_hz is None) or (spec.rate_hz and spec.times):
        raise InputError(f"{file.path}: give `times`, or else both `start_ms` and `rate_hz`.")
    if spec.rate_hz:
        return None, []
    names = [file.find(spec.times)] if spec.times else file.named(TIME_NAMES)
    if len(names) != 1:
        raise InputError(
            f"{file.path}: nothing says when its samples were taken; it holds "
            f"{listing(file.values)}. Name that variable in `times`, or give `start_ms` and "
            "`rate_hz`."
        )
    with about(f"{file.path}, `{names[0]}`"):
        return in_ms(file.numbers(names[0]), spec.times_in), names


def in_ms(times: Floats, unit: str | None) -> Floats:
    times = np.squeeze(np.asarray(times, dtype=float))
    if times.ndim != 1 or not (np.diff(times) > 0).all():
        raise InputError("times must be one rising list.")
    # Nobody samples at 10 kHz for under 20 ms, or every 0.1 s for 100 s, but in between who knows.
    seconds, milliseconds = spacing(times) < 0.1 and np.ptp(times) < 20, np.ptp(times) >= 100
    if not (unit or seconds or milliseconds):
        raise InputError("these times could be in s or in ms. Say which in `times_in`.")
    return times * (1000 if unit == "s" or (seconds and not unit) else 1)


def stated_times(spec: Clocked, count: int) -> Floats:
    return (spec.start_ms or 0) + 1000 / (spec.rate_hz or 1) * np.arange(count)


def in_step[T](read: Iterable[tuple[str, Floats, T]]) -> Iterator[T]:
    """Each file's content, once its times are known to be the first's."""
    first = None
    for file, times_ms, content in read:
        first = first or (file, times_ms)
        require_same_times(file, times_ms, *first)
        yield content
        del content  # before the next is read


def require_room(windows: int, conditions: int) -> None:
    if windows * conditions * (conditions - 1) // 2 > MOST_VALUES:
        raise InputError(f"windows × pairs may be {MOST_VALUES:,} at most. Raise `step_ms`.")
