"""The memory and time that a job asks a scheduler for, from the size of its inputs.

The estimates are rough and generous (see `benchmarks/scale.py`), and double at every retry.
"""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from rsaflow.errors import InputError
from rsaflow.io.conditions import read_conditions
from rsaflow.io.files import BRAIN_SUFFIXES

LEAST_MB, LEAST_MINUTES = 600, 5


@dataclass(frozen=True)
class Size:
    """In millions, but for the last two."""

    pairs: float  # cells of one RDM
    maps: float  # conditions × voxels
    run: float  # values in the largest image of the brain
    series: float  # values in all of them
    text: float  # bytes of the other inputs
    resamples: float  # the larger of permutations and bootstraps

    conditions: int
    inputs: int


def drawing(size: Size) -> tuple[float, float]:
    return 600 + 500 * size.pairs + 8 * size.run, size.inputs * (3 + 50 * size.pairs)


def requests(needs: tuple[float, float], attempt: int, together: int = 1) -> dict[str, int]:
    """The minutes of jobs that are submitted `together` add up, so they share the least."""
    minutes = max(1, round(LEAST_MINUTES / max(together, 1) + needs[1] / 60))
    amounts = {"mem_mb": math.ceil(LEAST_MB + needs[0]), "runtime": minutes}
    return {name: amount * 2 ** (attempt - 1) for name, amount in amounts.items()}


def measure(files: Sequence[str], conditions_file: str, resamples: int) -> Size:
    """A file that is not made yet, or cannot be read, counts as small."""
    conditions, shapes, text = 100, [], 0
    with suppress(InputError):
        conditions = _count_conditions(conditions_file)
    for file in files:
        with suppress(InputError, OSError):
            if file.lower().endswith(BRAIN_SUFFIXES):
                shapes.append(_shape(file))
            else:
                text += Path(file).stat().st_size
    values = [voxels * volumes for voxels, volumes in shapes]
    counts = (
        conditions**2,
        conditions * max((voxels for voxels, _ in shapes), default=0),
        max(values, default=0),
        sum(values),
        text,
        resamples,
    )
    pairs, maps, run, series, megabytes, draws = (count / 1e6 for count in counts)
    return Size(pairs, maps, run, series, megabytes, draws, conditions, len(files))


@cache
def _shape(file: str) -> tuple[int, int]:
    from rsaflow.io.brains import count_volumes, read_grid  # would slow the start of every job

    return read_grid(file).size, count_volumes(file)


@cache
def _count_conditions(file: str) -> int:
    return len(read_conditions(file).ids)
