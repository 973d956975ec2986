"""The meshes of a surface's structures, from GIFTI or FreeSurfer's files or from nilearn."""

from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

import nibabel as nib
import numpy as np
from nibabel.freesurfer import io as freesurfer

from rsaflow.arrays import Bools, Floats, Ints
from rsaflow.errors import InputError, about
from rsaflow.io.masks import counterparts, other_space
from rsaflow.io.paths import HEMI, entities, hemispheres
from rsaflow.io.surfaces import (
    CORTEX,
    MESH_INTENTS,
    STRUCTURE,
    Structure,
    Surface,
    opening,
    stated_structure,
    structure_names,
)
from rsaflow.study.imaging import FLAT, FSAVERAGE5, TEMPLATE, Anatomy

CUT_WIDTH = 2  # in edges


@dataclass(frozen=True, eq=False)
class Mesh:
    points: Floats  # (vertices, 3) in mm
    triangles: Ints  # (triangles, 3)

    @property
    def is_flat(self) -> bool:
        return bool(self.extent.min() < 1e-3 * self.extent.max())

    @property
    def extent(self) -> Floats:
        """Along each axis. A flat mesh leaves the vertices that it has cut away where they were."""
        return np.ptp(self.points[self.triangles], axis=(0, 1))

    @property
    def is_sphere(self) -> bool:
        radii = np.linalg.norm(self.points - self.points.mean(axis=0), axis=1)
        return bool(radii.std() < 0.02 * radii.mean())

    @property
    def is_closed(self) -> bool:
        """By Euler's formula."""
        return len(self.triangles) == 2 * len(self.points) - 4


Meshes = dict[Structure, Mesh]


def shipped(kind: str) -> str:
    """The path of one of fsaverage5's files, found without importing nilearn, which is slow."""
    spec = find_spec("nilearn")
    assert spec and spec.origin
    return str(
        Path(spec.origin).parent / "datasets" / "data" / FSAVERAGE5 / f"{kind}_{HEMI}.gii.gz"
    )


def read_meshes(path: str, surface: Surface) -> Meshes:
    """One for each structure that has vertices. `fsaverage5` is its midthickness."""
    if path == FSAVERAGE5:
        with about(FSAVERAGE5):
            white, pial = (_matched(shipped(kind), surface) for kind in ("white", "pial"))
        return {k: Mesh((m.points + pial[k].points) / 2, m.triangles) for k, m in white.items()}
    return _matched(path, surface, path)


def _matched(path: str, surface: Surface, shown: str = "") -> Meshes:
    files = hemispheres(path)
    meshes, stated = zip(*map(_read, files), strict=True)
    stored = {
        Structure(name, np.arange(len(mesh.points)), len(mesh.points)): mesh
        for name, mesh in zip(structure_names(files, stated), meshes, strict=True)
    }
    with about(shown):
        if spaces := other_space(Surface([], entities(files[0]).get("space", "")), surface):
            raise InputError(
                f"this is in {spaces[0]} space, and the data are in {spaces[1]} space."
            )
        found = counterparts(list(stored), surface)
        if lacking := [own for own in surface.structures if own.vertices and own not in found]:
            raise InputError(
                f"the data have {lacking[0]}, and this has no mesh for it. Put {HEMI} in the path."
            )
    return {own: stored[other] for own, other in found.items()}


def _read(file: str) -> tuple[Mesh, str]:
    with opening(file):
        if ".gii" not in Path(file).name.lower():
            (points, triangles), name = freesurfer.read_geometry(file)[:2], None
        else:
            image = nib.GiftiImage.from_filename(file)
            arrays = [image.get_arrays_from_intent(intent) for intent in MESH_INTENTS]
            if not all(arrays):
                raise InputError(f"{file}: this holds values, and no mesh. Give a .surf.gii file.")
            points, triangles = (found[0].data for found in arrays)
            name = arrays[0][0].meta.get(STRUCTURE) or image.meta.get(STRUCTURE)
        if not np.isfinite(points[triangles]).all():
            raise ValueError("a vertex has no position")
    return Mesh(np.asarray(points, float), np.asarray(triangles, np.intp)), stated_structure(name)


def medial_wall(surface: Surface, meshes: Meshes) -> Bools:
    """On fsaverage5's triangles: the vertices that its flat map leaves out, but for its cuts."""
    wall = np.zeros(surface.size, dtype=bool)
    for structure, place in surface.parts:
        if structure.name in CORTEX and structure.vertices == 10_242:
            whole, flat = (
                _read(hemispheres(shipped(kind))[CORTEX.index(structure.name)])[0].triangles
                for kind in ("white", "flat")
            )
            if np.array_equal(whole, meshes[structure].triangles):
                core = absent = ~np.isin(np.arange(structure.vertices), flat)
                for _ in range(CUT_WIDTH):
                    core = ~_grown(~core, whole)
                for _ in range(CUT_WIDTH + 1):
                    core = _grown(core, whole) & absent
                wall[place] = core[structure.numbers]
    return wall


def _grown(chosen: Bools, triangles: Ints) -> Bools:
    return np.isin(np.arange(len(chosen)), triangles[chosen[triangles].any(axis=1)])


def read_drawn(anatomy: Anatomy, surface: Surface) -> Meshes:
    """Those that figures are drawn on; none if the study names none."""
    drawn = anatomy.draw_on or anatomy.mesh
    if drawn in (FLAT, FSAVERAGE5):
        return _matched(shipped("flat" if drawn == FLAT else "infl"), surface, FSAVERAGE5)
    if drawn == TEMPLATE:
        raise InputError("for surfaces, `draw_on` is an inflated or flat mesh.")
    return read_meshes(drawn, surface) if drawn else {}
