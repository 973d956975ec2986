"""Where an image's voxels and vertices lie, whichever it has: the searchlight's view of a brain."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import scipy

from rsaflow.analyses.searchlight.discs import discs, require_radius, touching_vertices
from rsaflow.analyses.searchlight.spheres import Tile, sphere_steps, spheres, touching_voxels
from rsaflow.arrays import Bools, Ints
from rsaflow.errors import InputError
from rsaflow.io.brains import AnyGrid
from rsaflow.io.meshes import Mesh, Meshes, medial_wall, read_meshes
from rsaflow.io.nifti import Grid
from rsaflow.io.results import Caution, Row
from rsaflow.io.surfaces import CORTEX, Surface

DISTORTED = (
    "The mesh is flat or a sphere, so radii and positions are not the brain's. Name the "
    "midthickness as the `mesh`, and this one as `draw_on`."
)
NO_WALL = (
    "Every vertex of a hemisphere has data, so nothing shows where the medial wall is. Give the "
    "searchlight a `mask` of the cortex."
)


@dataclass(frozen=True)
class Layout:
    """No sphere, disc or cluster reaches from one of a surface's structures into another."""

    grid: AnyGrid
    meshes: Meshes = field(default_factory=dict)

    @classmethod
    def read(cls, grid: AnyGrid, meshes: Sequence[str | None]) -> Self:
        """With several subjects' meshes, on their mean."""
        if isinstance(grid, Grid):
            return cls(grid)
        if not all(files := list(dict.fromkeys(meshes))):
            raise InputError(
                "a searchlight on a surface needs the source's `mesh`: `fsaverage5`, or a file "
                "such as sub-{subject}_hemi-{hemi}_midthickness.surf.gii."
            )
        read = (read_meshes(str(file), grid) for file in files)
        first = next(read)
        sums = {structure: mesh.points.copy() for structure, mesh in first.items()}
        for file, others in zip(files[1:], read, strict=True):
            for structure, mesh in others.items():
                if not np.array_equal(mesh.triangles, first[structure].triangles):
                    raise InputError(
                        f"{file}: its triangles are not those of {files[0]}, so their vertices do "
                        "not correspond. Give meshes of one template, or set `group: false`."
                    )
                sums[structure] += mesh.points
        return cls(grid, {k: replace(m, points=sums[k] / len(files)) for k, m in first.items()})

    @property
    def medial_wall(self) -> Bools:
        """As far as it is known."""
        if isinstance(self.grid, Surface):
            return medial_wall(self.grid, self.meshes)
        return np.zeros(self.grid.size, dtype=bool)

    def cautions(self, about: str, used: Bools) -> Iterator[Caution]:
        """Of a searchlight over these voxels."""
        for structure, at in self.grid.parts if isinstance(self.grid, Surface) else ():
            if not (mesh := self.meshes.get(structure)):
                continue
            if mesh.is_flat or mesh.is_sphere:
                yield Caution("mesh", about, DISTORTED)
            if structure.name in CORTEX and used[at].sum() == structure.vertices and mesh.is_closed:
                yield Caution("mesh", about, NO_WALL)

    def require_radius(self, radius_mm: float) -> None:
        for _, _, on in self._parts(np.ones(self.grid.size, dtype=bool)):
            require_radius(on, radius_mm) if isinstance(on, Mesh) else sphere_steps(on, radius_mm)

    def tiles(self, mask: Bools, radius_mm: float) -> Iterator[Tile]:
        """The sphere or disc of every voxel of a mask, cut off where the mask ends."""
        for start, own, on in self._parts(mask):
            found = (
                discs(own, on, radius_mm) if isinstance(on, Mesh) else spheres(own, on, radius_mm)
            )
            for tile in found:
                yield replace(tile, centres=tile.centres + start, voxels=tile.voxels + start)

    def neighbours(self, mask: Bools) -> Any:
        """Which voxels of a mask touch, as a symmetric sparse array."""
        links = np.hstack(
            [
                start
                + (touching_vertices(own, on) if isinstance(on, Mesh) else touching_voxels(own, on))
                for start, own, on in self._parts(mask)
            ],
            dtype=np.int32,
        )
        both = np.hstack([links, links[::-1]])
        return scipy.sparse.csr_array((np.ones(both.shape[1], bool), both), (mask.sum(),) * 2)

    def place(self, voxel: int) -> Row:
        """Its position in mm; on a surface also its structure, and its vertex counted from 0."""
        ((_, own, on),) = self._parts(np.arange(self.grid.size) == voxel)
        (position,) = on.points[own] if isinstance(on, Mesh) else on.positions(own)
        row: Row = dict(zip(("x_mm", "y_mm", "z_mm"), position.tolist(), strict=True))
        if isinstance(self.grid, Surface):
            name = next(structure.name for structure, at in self.grid.parts if voxel < at.stop)
            row |= {"structure": name or None, "vertex": own[0] if isinstance(on, Mesh) else None}
        return row

    def _parts(self, mask: Bools) -> Iterator[tuple[int, Ints, Grid | Mesh]]:
        """Where each starts among the mask's voxels, their own numbers, and what they number."""
        if isinstance(self.grid, Grid):
            yield 0, np.flatnonzero(mask), self.grid
            return
        for structure, at in self.grid.parts:
            if mask[at].any() and (on := self.meshes.get(structure) or self.grid.volume):
                yield int(mask[: at.start].sum()), structure.numbers[mask[at]], on
