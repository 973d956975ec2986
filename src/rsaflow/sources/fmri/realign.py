"""Rigid realignment of raw runs, by SimpleITK."""

import json
from collections.abc import Mapping
from importlib.util import find_spec
from typing import Any

import nibabel as nib
import numpy as np
from tqdm import tqdm

from rsaflow.arrays import Floats
from rsaflow.errors import InputError, about
from rsaflow.io.files import FilePath, write_text
from rsaflow.io.nifti import Grid, read_grid, read_maps, write_image
from rsaflow.io.results import write_cells
from rsaflow.sources.fmri.readers.confounds import MOTION_COLUMNS
from rsaflow.sources.fmri.slice_timing import SliceTiming, correct_slices, slice_timing

FEWEST_SLICES = 8
LOWEST_CORRELATION = 0.5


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
