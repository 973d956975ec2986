"""Interpolating the slices of a run to one moment within each volume."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from rsaflow.arrays import Floats
from rsaflow.errors import InputError

DIRECTIONS = ("i", "j", "k", "i-", "j-", "k-")


@dataclass(frozen=True)
class SliceTiming:
    axis: int  # of the image, as stored
    times: Floats  # seconds into the volume, in the order of the slices' indices
    tr: float

    @property
    def start(self) -> float:
        """The moment to which slices are moved: midway from the first to the last."""
        return float(self.times.min() + self.times.max()) / 2


def slice_timing(
    sidecar: Mapping[str, Any], shape: tuple[int, ...], tr: float, header_axis: int | None = None
) -> SliceTiming | None:
    """What a BIDS sidecar says of the slices; None if it has no times or they are corrected."""
    if sidecar.get("SliceTiming") in (None, []) or sidecar.get("SliceTimingCorrected"):
        return None
    direction = sidecar.get("SliceEncodingDirection") or (
        "k" if header_axis is None else DIRECTIONS[header_axis]
    )
    if direction not in DIRECTIONS:
        raise InputError(f"`SliceEncodingDirection` must be one of {', '.join(DIRECTIONS)}.")
    axis = DIRECTIONS.index(direction[0])
    try:
        times = np.array(sidecar["SliceTiming"], float)
    except (TypeError, ValueError):
        raise InputError("`SliceTiming` must be a list of numbers.") from None
    if times.shape != (shape[axis],):
        raise InputError(
            f"`SliceTiming` has {times.size} times for the {shape[axis]} slices along axis "
            f"{direction[0]}. Give a time for each slice, and check `SliceEncodingDirection`."
        )
    if not ((times >= 0) & (times < tr)).all():
        raise InputError(
            f"`SliceTiming` runs from {times.min():g} to {times.max():g}, outside the repetition "
            f"time of {tr:g} s. It must be in seconds, not milliseconds or slice numbers."
        )
    return SliceTiming(axis, times[::-1] if direction.endswith("-") else times, tr)


def correct_slices(volumes: Floats, timing: SliceTiming) -> None:
    """Interpolate (volumes, i, j, k) in place, by cubic splines that hold the end values."""
    from scipy.interpolate import CubicSpline  # slow to import

    numbers = np.arange(len(volumes))
    for series, time in zip(np.moveaxis(volumes, timing.axis + 1, 0), timing.times, strict=True):
        wanted = np.clip(numbers + (timing.start - time) / timing.tr, 0, numbers[-1])
        series[:] = CubicSpline(numbers, series, bc_type="natural")(wanted)
