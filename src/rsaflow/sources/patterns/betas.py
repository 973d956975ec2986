"""Responses that another program estimated, as NIfTI images."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import nibabel as nib
import numpy as np
from isal import igzip
from tqdm import tqdm

from rsaflow.arrays import Array, Bools, Floats
from rsaflow.errors import InputError, Problems
from rsaflow.io.nifti import UNREADABLE, Grid, read_grid, read_mask
from rsaflow.io.paths import resolve
from rsaflow.io.problems import refuse
from rsaflow.io.tables import Table, read_table
from rsaflow.io.variables import holds_arrays
from rsaflow.sources.patterns.settings import Patterns
from rsaflow.sources.supplied.labels import Known, Labels, labels_of_table, stated_labels
from rsaflow.sources.supplied.source import split_part

NIFTI = (".nii", ".nii.gz")
# Patterns times voxels of the mask: 1.6 GB.
MOST_VALUES = 200_000_000


@dataclass(frozen=True)
class Betas:
    files: list[str]  # whose volumes, one after the other, are the patterns
    labels: Labels
    inside: Bools

    def read(self) -> Floats:
        """(patterns, voxels of the mask). One volume is in memory at a time."""
        values = np.empty((len(self.labels.ids), self.inside.sum()))
        volumes = (volume for file in self.files for volume in _volumes(file))
        for row, volume in enumerate(tqdm(volumes, "Reading betas", len(values), delay=3)):
            values[row] = volume.ravel(order="F")[self.inside]
        # Outside its own mask, SPM writes NaN and other programs write 0.
        values[:, ~values.any(axis=0)] = np.nan
        return values


def holds_images(spec: Patterns) -> bool:
    return spec.mask is not None or spec.file.lower().endswith(NIFTI)


def listed_images(spec: Patterns) -> list[str]:
    """The images that the source's table names, if it is such a table."""
    listed = spec.mask is not None and not spec.file.lower().endswith(NIFTI)
    return _files(_image_table(spec)) if listed else []


def find_betas(spec: Patterns, known: Known) -> Betas:
    """Check the table, the images' headers and the mask, without reading the images."""
    if spec.mask is None:
        raise InputError(f"{spec.file}: images need a `mask` on their source, to say which voxels.")
    if spec.file.lower().endswith(NIFTI):
        files, labels, grid = [spec.file], stated_labels(spec, known), read_grid(spec.file)
        if (count := _count(spec.file)) != len(labels.ids):
            raise InputError(
                f"{spec.file}: there are {count} volumes for the {len(labels.ids)} ids of "
                f"{labels.origin}. Each volume needs its id: for single trials, a row a trial."
            )
    else:
        table, problems = _image_table(spec), Problems()
        with problems.noted():
            labels = labels_of_table(table, spec, known)
        with problems.noted():
            table.unique("file")
        with problems.noted():
            grid = _common_grid(table, files := _files(table))
        problems.raise_any()
    inside = read_mask(spec.mask.file, grid, spec.mask.threshold, spec.mask.labels)
    if len(labels.ids) * int(inside.sum()) > MOST_VALUES:
        raise InputError(
            f"{spec.file}: {len(labels.ids):,} patterns of {inside.sum():,} voxels are more than "
            f"{MOST_VALUES:,} values. Use a smaller mask, or a file for each session."
        )
    return Betas(files, labels, inside)


def _image_table(spec: Patterns) -> Table:
    path, sheet = split_part(spec.file)
    if holds_arrays(path) or spec.ids:
        raise InputError(
            f"{path}: with `mask`, `file` is a 4-D NIfTI image that has `ids`, or else a table "
            "with the columns `id` and `file` that has none."
        )
    return read_table(path, [spec.id_from or "id", "file"], sheet)


def _files(table: Table) -> list[str]:
    return [resolve(file, table.path, "") for file in table.text("file")]


def _common_grid(table: Table, files: list[str]) -> Grid:
    grids: dict[str, Grid] = {}
    faults: list[InputError] = []
    for row, file in enumerate(files):
        try:
            if not Path(file).is_file():
                raise InputError(f"there is no file {file}. Paths start from this table's folder.")
            grids[file] = read_grid(file)
            first = next(iter(grids))
            if not grids[file].matches(grids[first]):
                raise InputError(f"the voxels of {file} are not where those of {first} are.")
            if _count(file) > 1:
                raise InputError(f"{file} has {_count(file)} volumes, and a row stands for one.")
        except InputError as error:
            faults.append(table.error(row, str(error)))
    refuse(faults, str)
    return grids[files[0]]


def _count(file: str) -> int:
    image: Any = nib.load(file)
    return int(np.prod(image.shape[3:]))


def _volumes(file: str) -> Iterator[Array]:
    try:
        with (igzip.open if file.lower().endswith(".gz") else open)(file, "rb") as stream:
            kind: Any = type(nib.load(file))
            image = kind.from_stream(stream)
            for number in range(_count(file)):
                yield image.dataobj[..., number] if image.ndim == 4 else image.dataobj[...]
            stream.read()  # gzip checks its checksum only at the end
    except (*UNREADABLE, ValueError) as error:
        raise InputError(
            f"{file}: this is cut short or damaged ({str(error).splitlines()[0]}). Copy it again."
        ) from None
