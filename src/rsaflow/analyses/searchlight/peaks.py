"""The rows of the table of searchlights."""

from typing import TypedDict

import numpy as np

from rsaflow.analyses.searchlight.spheres import position_mm
from rsaflow.arrays import Floats
from rsaflow.errors import InputError
from rsaflow.io.nifti import Grid


class Peak(TypedDict):
    voxels: int
    mean_score: float
    peak_score: float
    x_mm: float
    y_mm: float
    z_mm: float


class GroupTest(TypedDict):
    t: float
    p_fwe: float
    significant_voxels: int
    flips: int


def peak_row(scores: Floats, grid: Grid, by: Floats | None = None) -> Peak:
    """A map's extent and mean, and the voxel that is highest in it, or in `by`."""
    if np.isnan(scores).all():
        raise InputError(
            "no voxel has a score in every session. Check that the masks overlap, that a sphere "
            "holds several voxels of its mask, and that the conditions share runs."
        )
    peak = int(np.nanargmax(scores if by is None else by))
    x, y, z = position_mm(grid, peak).tolist()
    voxels, mean = int(np.isfinite(scores).sum()), float(np.nanmean(scores))
    return Peak(voxels=voxels, mean_score=mean, peak_score=scores[peak], x_mm=x, y_mm=y, z_mm=z)
