"""Raw runs: their slices interpolated to one moment, and their volumes realigned by SimpleITK."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from importlib.util import find_spec
from typing import Any

import nibabel as nib
import numpy as np
from tqdm import tqdm

from rsaflow.arrays import Floats
from rsaflow.errors import InputError, about
from rsaflow.io.brains import read_maps
from rsaflow.io.files import FilePath, write_text
from rsaflow.io.nifti import Grid, read_grid, write_image
from rsaflow.io.results import write_cells
from rsaflow.sources.fmri.readers.confounds import MOTION_COLUMNS

FEWEST_SLICES = 8
LOWEST_CORRELATION = 0.5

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


def require_library() -> None:
    if find_spec("SimpleITK") is None:
        raise InputError("`fmri.realign` needs SimpleITK. Run: pip install simpleitk")


def check_run(bold: FilePath, tr: float, sidecar: Mapping[str, Any]) -> SliceTiming | None:
    """Refuse, from its header alone, a run that cannot be realigned; else its slice timing."""
    shape = read_grid(bold).shape
    with about(bold):
        if min(shape) < FEWEST_SLICES:
            raise InputError(
                f"its volumes are {' × '.join(map(str, shape))} voxels. Motion out of a single "
                f"slice or a thin slab cannot be measured: `realign` needs {FEWEST_SLICES} slices. "
                "Remove it, and give runs that were realigned elsewhere."
            )
        header: Any = nib.load(bold).header
        return slice_timing(sidecar, shape, tr, header.get_dim_info()[2])


def realign_run(
    bold: FilePath,
    reference: FilePath,
    tr: float,
    sidecar: Mapping[str, Any],
    *,
    image_file: FilePath,
    motion_file: FilePath,
    sidecar_file: FilePath,
    description: str = "",
) -> None:
    """Move every volume of `bold` onto the first volume of `reference`, and onto its grid.

    `sidecar` holds the run's BIDS fields. The new sidecar has `RepetitionTime`, and `StartTime`
    if the slices were corrected or the old one had it.
    """
    require_library()
    from rsaflow.sources.fmri.rigid import Aligner  # imports the optional library

    timing = check_run(bold, tr, sidecar)
    grid, run_grid = read_grid(reference), read_grid(bold)
    first = _read_volumes(reference, grid, slice(1))[0]
    with about(reference):
        _require_contrast(first, 0)
    aligner = Aligner(first, grid.affine)
    volumes = _read_volumes(bold, run_grid)
    with about(bold):
        motion = _estimate_motion(aligner, volumes, run_grid)
    # Slices are corrected while they are still those that the scanner took.
    if timing:
        correct_slices(volumes, timing)
    moved = np.empty((len(volumes), first.size), np.float32)
    for number, (volume, movement) in enumerate(zip(volumes, motion, strict=True)):
        moved[number] = aligner.undo(volume, run_grid.affine, movement).ravel(order="F")
    del volumes, volume
    write_image(image_file, moved, grid, description, tr)
    write_cells(motion_file, [MOTION_COLUMNS, *motion.tolist()])
    fields = {key: sidecar[key] for key in ("StartTime", "SliceTimingCorrected") if key in sidecar}
    if timing:
        fields = {"StartTime": timing.start, "SliceTimingCorrected": True}
    write_text(sidecar_file, json.dumps({"RepetitionTime": tr, **fields}, indent=2) + "\n")


def _read_volumes(path: FilePath, grid: Grid, wanted: slice = slice(None)) -> Floats:
    """(volumes, i, j, k)."""
    series = np.nan_to_num(
        read_maps(path)[wanted].astype(np.float32), copy=False, posinf=0, neginf=0
    )
    return series.reshape(-1, *grid.shape[::-1]).transpose(0, 3, 2, 1)


def _estimate_motion(aligner: Any, volumes: Floats, grid: Grid) -> Floats:
    motion = np.zeros((len(volumes), 6))
    for number, volume in enumerate(tqdm(volumes, "Realigning", unit="volume", delay=3)):
        _require_contrast(volume, number)
        # From the run's first position, so that one bad volume misleads no other.
        motion[number], r = aligner.movement(volume, grid.affine, motion[0])
        if not r >= LOWEST_CORRELATION:
            raise InputError(
                f"volume {number + 1} could not be matched to the session's first volume. Check "
                "that it is whole, and that the runs show one head in about the same place."
            )
    return motion


def _require_contrast(volume: Floats, number: int) -> None:
    if volume.min() == volume.max():
        raise InputError(f"volume {number + 1} is blank, so it cannot be realigned.")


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
    except TypeError, ValueError:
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
