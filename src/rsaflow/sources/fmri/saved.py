"""Patterns from the maps that a fit has saved."""

from collections.abc import Sequence

import numpy as np

from rsaflow.arrays import Bools, Floats
from rsaflow.io.nifti import read_maps, require_same_grid
from rsaflow.io.results import read_rows


def read_ids(table: str) -> list[str]:
    return [row["id"] for row in read_rows(table)]


def read_roi_masks(files: Sequence[str]) -> tuple[Bools, Bools]:
    """The voxels of any of the masks, and (masks, those voxels): which are in each."""
    masks = np.array([read_maps(file)[0] > 0 for file in files])
    used = np.logical_or.reduce(masks)
    return used, masks[:, used]


def read_pattern_sets(
    saved: Sequence[Sequence[str]], voxels: Bools, reference: str
) -> tuple[list[Floats], list[str]]:
    """Of each (maps, table of their conditions), the patterns of the conditions that all have."""
    volumes = [read_ids(table) for _, table in saved]
    ids = [name for name in volumes[0] if name in volumes[-1]]
    sets = []
    for (file, _), own in zip(saved, volumes, strict=True):
        require_same_grid(file, reference)
        sets.append(read_maps(file)[np.ix_(np.isin(own, ids), voxels)])
    return sets, ids
