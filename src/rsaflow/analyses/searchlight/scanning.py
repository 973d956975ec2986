"""How well models explain the RDM around each voxel."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from tqdm import tqdm

from rsaflow.analyses.searchlight.layout import Layout
from rsaflow.arrays import Bools, Floats, Ints
from rsaflow.distances import Observations
from rsaflow.distances.matrix import distances_in_sets
from rsaflow.errors import InputError
from rsaflow.study.distance import DistanceName, NoiseName, noise_for

VALUES_AT_ONCE = 2**16  # a batch of spheres stays in the processor's cache
PAIRS_AT_ONCE = 2**17


@dataclass(frozen=True)
class Maps:
    """Over all voxels of the grid."""

    scores: Floats  # (models, voxels); NaN where there is no sphere, or its score is not defined
    sizes: Ints  # the voxels in each sphere; 0 where there is none


def searchlight(
    data: Observations,
    mask: Bools,
    layout: Layout,
    radius_mm: float,
    score: Callable[[Floats], Floats],
    distance: DistanceName = "crossnobis",
    noise: NoiseName | None = None,
) -> Maps:
    """The channels are the voxels of a flat mask. One with a NaN is in no sphere and has none.

    `score` takes (spheres, pairs) to (spheres, models), as a `Scorer` does.
    """
    noise = noise_for(distance, noise)
    if not data.complete.any():
        raise InputError("no voxel of the mask has signal in every run.")
    channels = np.flatnonzero(data.complete)
    voxels = np.flatnonzero(mask)[channels]
    usable = np.zeros_like(mask)
    usable[voxels] = True
    pairs = len(data.ids) * (len(data.ids) - 1) // 2
    rows = len(data.patterns)  # that a batch gathers for each voxel
    if noise == "shrinkage" and data.residuals is not None:
        rows += len(data.residuals)
    models = score(np.empty((0, pairs))).shape[1]
    maps = Maps(np.full((models, len(mask)), np.nan), np.zeros(len(mask), dtype=np.int32))
    with tqdm(
        total=len(voxels), desc="Searchlight", unit=" spheres", delay=3, mininterval=2
    ) as progress:
        for tile in layout.tiles(usable, radius_mm):
            distances = distances_in_sets(data.of_channels(channels[tile.voxels]), distance, noise)
            maps.sizes[voxels[tile.centres]] = tile.sizes
            by_size = np.argsort(tile.sizes, kind="stable")
            for part in _pieces(by_size, PAIRS_AT_ONCE // pairs):
                batches = [
                    tile.members[batch, :size]
                    for size in np.unique(tile.sizes[part])
                    for batch in _pieces(
                        part[tile.sizes[part] == size], VALUES_AT_ONCE // (rows * size)
                    )
                ]
                rdms = np.concatenate([distances(sets) for sets in batches])
                maps.scores[:, voxels[tile.centres[part]]] = score(rdms).T
                progress.update(len(part))
    return maps


def _pieces(items: Ints, most: int) -> list[Ints]:
    step = max(most, 1)
    return [items[start : start + step] for start in range(0, len(items), step)]
