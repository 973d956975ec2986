"""Which voxels of a mask lie around each of its voxels, and how well models explain their RDM."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from tqdm import tqdm

from rsaflow.arrays import Bools, Floats, Ints
from rsaflow.distances import Observations
from rsaflow.distances.matrix import distances_in_sets
from rsaflow.errors import InputError
from rsaflow.io.nifti import Grid
from rsaflow.study.distance import DistanceName, NoiseName, noise_for

LARGEST_SPHERE = 5_000
TILE_SIDE = 12  # in voxels; the patterns that a tile's spheres reach take tens of megabytes
VALUES_AT_ONCE = 2**16  # a batch of spheres stays in the processor's cache
PAIRS_AT_ONCE = 2**17


@dataclass(frozen=True)
class Tile:
    """Neighbouring spheres. Voxels are counted among those of the mask."""

    centres: Ints
    voxels: Ints  # all that the spheres hold
    members: Ints  # (centres, largest size): places in `voxels`, then −1 where a sphere has fewer
    sizes: Ints


def sphere_steps(grid: Grid, radius_mm: float) -> Ints:
    """(steps, 3) from a voxel to those whose centres are at most this far, itself included."""
    axes = grid.affine[:3, :3]
    # Voxel sizes are stored in single precision, and must not decide who is on the surface.
    radius = radius_mm * (1 + 1e-6)
    reach = np.minimum(radius * np.linalg.norm(np.linalg.inv(axes), axis=1), np.add(grid.shape, -1))
    reach = reach.astype(np.intp)
    steps = np.indices(2 * reach + 1).reshape(3, -1, order="F").T - reach
    steps = steps[np.linalg.norm(steps @ axes.T, axis=1) <= radius]
    voxel = " × ".join(f"{side:.3g}" for side in np.linalg.norm(axes, axis=0))
    if len(steps) == 1:
        raise InputError(
            f"a sphere of `radius_mm: {radius_mm:g}` holds only one voxel of {voxel} mm. "
            "The radius is in millimetres, not in voxels."
        )
    if (size := min(len(steps), int(np.prod(grid.shape)))) > LARGEST_SPHERE:
        raise InputError(
            f"a sphere of `radius_mm: {radius_mm:g}` holds {size:,} voxels of {voxel} mm, and the "
            f"limit is {LARGEST_SPHERE:,}. Use a smaller radius, or an ROI."
        )
    return steps


def tiles(mask: Bools, grid: Grid, radius_mm: float) -> Iterator[Tile]:
    """The sphere of every voxel of a flat mask, cut off where the mask ends."""
    steps = sphere_steps(grid, radius_mm)
    places = np.column_stack(np.unravel_index(np.flatnonzero(mask), grid.shape, order="F"))
    reach = steps.max(axis=0)
    numbers = np.full(grid.shape + 2 * reach, -1, dtype=np.int32)
    numbers[tuple((places + reach).T)] = np.arange(len(places))
    strides = np.array(numbers.strides) // numbers.itemsize
    tile = places // TILE_SIDE @ strides
    order = np.argsort(tile, kind="stable")
    for centres in np.split(order, np.flatnonzero(np.diff(tile[order])) + 1):
        found = numbers.take(((places[centres] + reach) @ strides)[:, None] + steps @ strides)
        inside = found >= 0
        sizes = inside.sum(axis=1)
        reached = np.zeros(len(places), dtype=bool)
        reached[found[inside]] = True
        members = np.full((len(centres), sizes.max()), -1)
        members[np.arange(sizes.max()) < sizes[:, None]] = (np.cumsum(reached) - 1)[found[inside]]
        yield Tile(centres, np.flatnonzero(reached), members, sizes)


def position_mm(grid: Grid, voxel: int) -> Floats:
    return grid.affine[:3] @ np.append(np.unravel_index(voxel, grid.shape, order="F"), 1)


@dataclass(frozen=True)
class Maps:
    """Over all voxels of the grid."""

    scores: Floats  # (models, voxels); NaN where there is no sphere, or its score is not defined
    sizes: Ints  # the voxels in each sphere; 0 where there is none


def searchlight(
    data: Observations,
    mask: Bools,
    grid: Grid,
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
        for tile in tiles(usable, grid, radius_mm):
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
