"""Values at the vertices of surfaces: GIFTI files, FreeSurfer's annotations and dense CIFTI files.

A path with {hemi} stands for two files, whose vertices are numbered through, the left first.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import nibabel as nib
import numpy as np
from nibabel.cifti2 import cifti2
from nibabel.cifti2.cifti2_axes import ScalarAxis
from nibabel.freesurfer import io as freesurfer
from nibabel.gifti import gifti
from nibabel.openers import Opener

from rsaflow.arrays import Array, Ints
from rsaflow.errors import InputError
from rsaflow.io.files import CIFTI_SUFFIXES, FilePath, replacing, require_content
from rsaflow.io.nifti import Grid, readable
from rsaflow.io.paths import entities, hemispheres

LEFT, RIGHT = CORTEX = ("CortexLeft", "CortexRight")
STRUCTURE = "AnatomicalStructurePrimary"
NAMED_SIDE = re.compile(r"(?:^|[._-])(?:([LR])|([lr])h|(left|right))(?=[._])")
MESH_INTENTS = ("NIFTI_INTENT_POINTSET", "NIFTI_INTENT_TRIANGLE")


@dataclass(frozen=True, eq=False)
class Structure:
    """A hemisphere, say; or in CIFTI also a nucleus, which has voxels in place of vertices."""

    name: str  # as GIFTI spells it; '' if the file does not say
    numbers: Ints  # of its vertices in their mesh, or of its voxels in the volume
    vertices: int = 0  # of the whole mesh

    def __str__(self) -> str:
        held = f"{len(self.numbers):,} of " * (0 < len(self.numbers) < self.vertices)
        count = f"{self.vertices:,} vertices" if self.vertices else f"{len(self.numbers):,} voxels"
        return f"{self.name} with " * bool(self.name) + held + count


@dataclass(frozen=True, eq=False)
class Surface:
    """What a `Grid` is to a volume. Outside this module, its vertices are called voxels too."""

    structures: Sequence[Structure]
    named: str = ""  # the space that the file's name gives
    volume: Grid | None = None
    axis: Any = None  # a CIFTI file's own description, for writing

    def __str__(self) -> str:
        others = f", and {len(self.structures) - 2} more" * (len(self.structures) > 2)
        return " and ".join(map(str, self.structures[:2])) + others

    @cached_property
    def size(self) -> int:
        return sum(len(structure.numbers) for structure in self.structures)

    @property
    def parts(self) -> Iterator[tuple[Structure, slice]]:
        """Each structure, with its place among all values."""
        start = 0
        for structure in self.structures:
            yield structure, slice(start, start := start + len(structure.numbers))

    def matches(self, other: object) -> bool:
        if not isinstance(other, Surface) or len(self.structures) != len(other.structures):
            return False
        return (not self.volume or self.volume.matches(other.volume)) and all(
            a.vertices == b.vertices
            and len({a.name, b.name} - {""}) < 2
            and np.array_equal(a.numbers, b.numbers)
            for a, b in zip(self.structures, other.structures, strict=True)
        )


def is_cifti(path: FilePath) -> bool:
    return str(path).lower().endswith(CIFTI_SUFFIXES)


def is_annotation(path: FilePath) -> bool:
    return str(path).lower().endswith(".annot")


def opening(file: str) -> AbstractContextManager[None]:
    kind = "CIFTI" if is_cifti(file) else "GIFTI" if ".gii" in file.lower() else "FreeSurfer's"
    return readable(file, kind, Exception)  # a damaged file raises almost anything


def _remembered[T](read: Callable[[str], T]) -> Callable[[str], T]:
    """These headers are XML, which is slow to parse, and a session asks for each many times."""
    cached = lru_cache(64)(lambda file, _: read(file))

    def reader(file: str) -> T:
        require_content(file)
        if not Path(file).is_file():
            raise InputError(f"{file}: there is no such file.")
        with opening(file):
            return cached(file, ((status := Path(file).stat()).st_ino, status.st_ctime_ns))

    return reader


def read_surface(path: FilePath) -> tuple[Surface, int]:
    """Where a file's values are, and how many maps it has of them."""
    files = hemispheres(path)
    named = entities(files[0]).get("space") or entities(files[0]).get("tpl", "")
    if is_cifti(path):
        if files[1:]:
            raise InputError(f"{path}: one CIFTI file holds both hemispheres. Remove {{hemi}}.")
        image, surface = open_cifti(files[0])
        return replace(surface, named=named), image.shape[0]
    stated, counts, maps = zip(*map(_header, files), strict=True)
    if len(set(maps)) > 1:
        raise InputError(
            f"{files[1]}: this has {maps[1]} maps, and {files[0]} has {maps[0]}. Give the two "
            "hemispheres of the same data."
        )
    names = structure_names(files, stated)
    structures = [Structure(n, np.arange(k), k) for n, k in zip(names, counts, strict=True)]
    return Surface(structures, named), maps[0]


def structure_names(files: Sequence[str], stated: Sequence[str]) -> list[str]:
    """From what each file says of itself, which must agree with its name."""
    sides: Sequence[str] = CORTEX
    if not files[1:]:
        found = {"".join(side).lower()[0] for side in NAMED_SIDE.findall(Path(files[0]).name)}
        sides = [CORTEX[found == {"r"}] if len(found) == 1 else ""]
    for file, name, side in zip(files, stated, sides, strict=True):
        if side and name.endswith("Right" if side == LEFT else "Left"):
            raise InputError(
                f"{file}: by its name this is the {side.removeprefix('Cortex').lower()} "
                f"hemisphere, and its header says {name}. Check that the two were not swapped."
            )
    if files[1:] and stated[0] and stated[0] == stated[1]:
        return [stated[0] + side for side in ("Left", "Right")]
    return [name or side for name, side in zip(stated, sides, strict=True)]


def stated_structure(name: str | None) -> str:
    return "" if name in (None, "Invalid", "Other", "All", "Cortex") else str(name)


@_remembered
def _header(file: str) -> tuple[str, int, int]:
    """Its structure, vertices and maps. nibabel would decode a whole run to tell."""
    if is_annotation(file):
        return "", len(freesurfer.read_annot(file)[0]), 1
    with Opener(file) as stream:
        events = ElementTree.iterparse(stream.fobj, ("start", "end"))
        _, root = next(events)
        first = next(node for event, node in events if (event, node.tag) == ("end", "DataArray"))
    if first.get("Intent") in MESH_INTENTS:
        raise InputError(f"{file}: this is a mesh, and holds no values. Name it as the `mesh`.")
    names = (md.findtext("Value") for md in root.iter("MD") if md.findtext("Name") == STRUCTURE)
    maps = int(root.attrib["NumberOfDataArrays"]) * int(first.get("Dim1", 1))
    return stated_structure(next(names, None)), int(first.attrib["Dim0"]), maps


@_remembered
def open_cifti(file: str) -> tuple[Any, Surface]:
    image: Any = nib.Cifti2Image.from_filename(file)
    axis, volume, structures = image.header.matrix.get_index_map(1), None, []
    if image.ndim != 2 or not list(axis.brain_models):
        raise InputError(f"{file}: this CIFTI file is not dense. Give one with every vertex.")
    if axis.volume is not None:
        transform = axis.volume.transformation_matrix_voxel_indices_ijk_to_xyz
        affine = np.array(transform.matrix, dtype=float)
        affine[:3] *= 10.0 ** (transform.meter_exponent + 3)
        volume = Grid(tuple(axis.volume.volume_dimensions), affine, 2)
    for model in sorted(axis.brain_models, key=lambda model: model.index_offset):
        name = stated_structure("".join(map(str.title, model.brain_structure.split("_")[2:])))
        if volume and model.model_type.endswith("VOXELS"):
            indices = tuple(np.transpose(list(model.voxel_indices_ijk)))
            voxels = np.ravel_multi_index(indices, volume.shape, order="F")
            structures.append(Structure(name, np.asarray(voxels)))
        else:
            listed = list(model.vertex_indices or range(model.index_count))
            structures.append(Structure(name, np.array(listed), model.surface_number_of_vertices))
    return image, Surface(structures, "", volume, axis)


def read_values(path: FilePath) -> Array:
    """(maps, vertices)."""
    (surface, maps), values = read_surface(path), []
    for file in hemispheres(path):
        with opening(file):
            if is_cifti(file):
                return np.ascontiguousarray(open_cifti(file)[0].dataobj)
            if is_annotation(file):
                values.append(freesurfer.read_annot(file)[0][None])
            else:
                arrays = nib.GiftiImage.from_filename(file).darrays
                values.append(np.vstack([array.data.T for array in arrays]))
    if (joined := np.hstack(values)).shape != (maps, surface.size):
        raise InputError(f"{path}: its arrays are not those that its header lists. Save it again.")
    return joined


def read_clock(path: FilePath) -> tuple[float, float]:
    """A run's step and start in seconds. GIFTI's have no agreed unit, and so count as 0."""
    if is_cifti(path):
        series = open_cifti(str(path))[0].header.matrix.get_index_map(0)
        if series.series_unit == "SECOND":
            unit = 10.0**series.series_exponent
            return series.series_step * unit, series.series_start * unit
    return 0, 0


def write_surface(
    path: FilePath, values: Array, surface: Surface, description: str, names: Sequence[str]
) -> None:
    """Write (vertices,) or (maps, vertices) in the form that the surface was read from."""
    maps = np.atleast_2d(values).astype(np.float32)
    names = names or [Path(path).name.partition(".")[0]] * len(maps)
    described = {"Description": description} if description else {}
    if surface.axis is not None:
        matrix = cifti2.Cifti2Matrix()
        matrix.extend([ScalarAxis(names).to_mapping(0), surface.axis])
        matrix.metadata = cifti2.Cifti2MetaData(described)
        image: Any = nib.Cifti2Image(maps, cifti2.Cifti2Header(matrix))
        image.nifti_header.set_intent("ConnDenseScalar", name="ConnDenseScalar")
        with replacing(path) as partial:
            partial.write_bytes(image.to_bytes())
        return
    for file, (structure, place) in zip(hemispheres(path), surface.parts, strict=True):
        arrays = [
            gifti.GiftiDataArray(row[place], meta={"Name": name})
            for row, name in zip(maps, names, strict=True)
        ]
        meta = described | ({STRUCTURE: structure.name} if structure.name else {})
        image = nib.GiftiImage(meta=gifti.GiftiMetaData(meta), darrays=arrays)
        with replacing(file) as partial:
            partial.write_bytes(image.to_bytes())
