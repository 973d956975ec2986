"""Searchlight maps on disk, and the table of their peaks."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from rsaflow.analyses.searchlight.spheres import position_mm
from rsaflow.arrays import Bools, Floats
from rsaflow.errors import InputError
from rsaflow.io.nifti import Grid, read_maps, require_same_grid
from rsaflow.io.results import Row
from rsaflow.searchlight.group import GroupMaps


def mean_maps(sessions: Sequence[Sequence[str]], reference: str) -> Floats:
    """(models, voxels): the mean over sessions, NaN where any of them has no score."""
    for files in sessions:
        require_same_grid(files[0], reference)
    total = sum(np.vstack([read_maps(file) for file in files]) for files in sessions)
    return np.asarray(total) / len(sessions)


def on_grid(values: Floats, voxels: Bools) -> Floats:
    whole = np.full((len(values), len(voxels)), np.nan)
    whole[:, voxels] = values
    return whole


def peak_row(scores: Floats, grid: Grid, by: Floats | None = None) -> Row:
    """A map's extent and mean, and the voxel that is highest in it, or in `by`."""
    if np.isnan(scores).all():
        raise InputError(
            "no voxel has a score in every session. Check that the masks overlap, that a sphere "
            "holds several voxels of its mask, and that the conditions share runs."
        )
    peak = int(np.nanargmax(scores if by is None else by))
    return {
        "voxels": int(np.isfinite(scores).sum()),
        "mean_score": np.nanmean(scores),
        "peak_score": scores[peak],
        **dict(zip(("x_mm", "y_mm", "z_mm"), position_mm(grid, peak).tolist(), strict=True)),
    }


def group_rows(
    group: GroupMaps, stats: Mapping[str, Floats], grid: Grid, alpha: float
) -> Iterator[Row]:
    """For each model. A tested map's peak is its highest t, which has its lowest p."""
    for model, reason in enumerate(group.untested):
        score, t, pfwe = (stats[name][model] for name in ("score", "t", "pfwe"))
        if reason:
            yield peak_row(score, grid) | {"inference": f"descriptive: {reason}"}
        else:
            yield peak_row(score, grid, t) | {
                "t": np.nanmax(t),
                "p_fwe": np.nanmin(pfwe),
                "significant_voxels": int((pfwe <= alpha).sum()),
                "flips": group.flips,
                "inference": "generalises to subjects",
            }
