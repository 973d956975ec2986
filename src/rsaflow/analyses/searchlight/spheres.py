"""Which voxels of a mask lie around each of its voxels, and which touch."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from rsaflow.arrays import Bools, Ints
from rsaflow.errors import InputError
from rsaflow.io.nifti import Grid

LARGEST_SPHERE = 5_000
TILE_SIDE = 12  # in voxels; the patterns that a tile's spheres reach take tens of megabytes


@dataclass(frozen=True)
class Tile:
    """Neighbouring spheres. Voxels are counted among those of the mask."""

    centres: Ints
    voxels: Ints  # all that the spheres hold
    members: Ints  # (centres, largest size): places in `voxels`, then −1 where a sphere has fewer
    sizes: Ints

    @classmethod
    def of(cls, centres: Ints, inside: Bools, found: Ints) -> Self:
        """From (centres, candidates) that are in each sphere or not, and the voxels they are."""
        sizes, voxels = inside.sum(axis=1), np.broadcast_to(found, inside.shape)[inside]
        reached = np.zeros(voxels.max() + 1, dtype=bool)
        reached[voxels] = True
        members = np.full((len(centres), sizes.max()), -1)
        members[np.arange(sizes.max()) < sizes[:, None]] = (np.cumsum(reached) - 1)[voxels]
        return cls(centres, np.flatnonzero(reached), members, sizes)


def grouped(keys: Ints) -> list[Ints]:
    """The positions that have each key."""
    order = np.argsort(keys, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(keys[order])) + 1)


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


def spheres(voxels: Ints, grid: Grid, radius_mm: float) -> Iterator[Tile]:
    """Around each of these voxels of the grid, cut off where they end."""
    numbers, places, steps = _numbered(voxels, grid, sphere_steps(grid, radius_mm))
    corners = np.column_stack(np.unravel_index(voxels, grid.shape, order="F")) // TILE_SIDE
    for centres in grouped(np.ravel_multi_index(tuple(corners.T), grid.shape)):
        found = numbers[places[centres, None] + steps]
        yield Tile.of(centres, found >= 0, found)


def touching_voxels(voxels: Ints, grid: Grid) -> Ints:
    """(2, links): the positions among these of every two that share a face."""
    numbers, places, steps = _numbered(voxels, grid, np.eye(3, dtype=np.intp))
    found = numbers[places[:, None] + steps]
    return np.array([np.nonzero(found >= 0)[0], found[found >= 0]])


def _numbered(voxels: Ints, grid: Grid, steps: Ints) -> tuple[Ints, Ints, Ints]:
    """A flat volume of their positions, padded with −1; each one's place; and the steps."""
    reach = steps.max(axis=0)
    numbers = np.full(grid.shape + 2 * reach, -1, dtype=np.int32)
    strides = np.array(numbers.strides) // numbers.itemsize
    places = (np.column_stack(np.unravel_index(voxels, grid.shape, order="F")) + reach) @ strides
    numbers.ravel()[places] = np.arange(len(voxels))
    return numbers.ravel(), places, steps @ strides
