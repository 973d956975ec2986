"""Patterns that are images of the brain: their files, their labels and the voxels to read."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from tqdm import tqdm

from rsaflow.arrays import Array, Bools, Floats
from rsaflow.errors import InputError, Problems, refuse
from rsaflow.io.atlases import Parcellation, read_atlas
from rsaflow.io.brains import (
    AnyGrid,
    count_volumes,
    is_surface,
    read_grid,
    read_volumes,
    require_same_grid,
)
from rsaflow.io.files import require_content
from rsaflow.io.masks import read_mask, share_outside
from rsaflow.io.nifti import Grid
from rsaflow.io.paths import hemispheres, resolve
from rsaflow.io.tables import Table, read_table
from rsaflow.io.variables import holds_arrays
from rsaflow.sources.patterns import glmsingle
from rsaflow.sources.patterns.settings import Patterns
from rsaflow.sources.supplied.labels import Known, Labels, labels_of_table, stated_labels
from rsaflow.sources.supplied.source import split_part

# Patterns times voxels: 1.6 GB in double precision.
MOST_VALUES = 200_000_000


@dataclass(frozen=True)
class Betas:
    files: list[str]  # whose volumes, one after the other, are the patterns
    labels: Labels
    grid: AnyGrid | None = None  # None for GLMsingle's vertices, which all count
    inside: Bools | None = None
    outside: float = 0  # the share of the mask that the images do not reach
    atlas: Parcellation | None = None

    def __post_init__(self) -> None:
        if self.inside is not None:
            require_size(self.files[0], len(self.labels.ids), self.inside)

    def read(self) -> Floats:
        """(patterns, voxels inside). One volume is in memory at a time."""
        count = len(self.labels.ids)
        if self.inside is None or glmsingle.is_glmsingle(self.files[0]):
            return self._from_glmsingle(self.inside)
        values = np.zeros((count, self.inside.sum()), np.float32)
        for row, volume in enumerate(tqdm(self._volumes(), "Reading betas", count, delay=3)):
            values = values.astype(np.result_type(values, volume), copy=False)
            values[row] = volume[self.inside]
        return values

    def with_signal(self) -> Bools:
        """Of all voxels: those that some pattern has a value other than 0 at."""
        assert self.grid
        signal = np.zeros(self.grid.size, dtype=bool)
        from_glmsingle = glmsingle.is_glmsingle(self.files[0])
        for volume in self._from_glmsingle(~signal) if from_glmsingle else self._volumes():
            signal |= np.abs(volume) > 0
        return signal

    def _volumes(self) -> Iterator[Array]:
        return (volume for file in self.files for volume in read_volumes(file))

    def _from_glmsingle(self, inside: Bools | None) -> Array:
        grid = self.grid
        shape = grid.shape if isinstance(grid, Grid) else (grid.size,) if grid else None
        return glmsingle.read_betas(self.files[0], len(self.labels.ids), shape, inside)


def require_size(file: str, patterns: int, inside: Bools) -> None:
    if patterns * int(inside.sum()) > MOST_VALUES:
        raise InputError(
            f"{file}: {patterns:,} patterns of {inside.sum():,} voxels are more than "
            f"{MOST_VALUES:,} values. Use a smaller mask, or a file for each session."
        )


def listed_images(spec: Patterns) -> list[str]:
    """The images that the source's table names, if it is such a table."""
    return _files(_image_table(spec)) if spec.holds_images and not spec.is_one_image else []


def beta_labels(spec: Patterns, known: Known) -> Labels:
    if glmsingle.is_glmsingle(spec.file):
        return glmsingle.trial_labels(spec.file, stated_labels(spec, known))
    if spec.is_one_image:
        return stated_labels(spec, known)
    return labels_of_table(_image_table(spec), spec, known)


def find_betas(spec: Patterns, known: Known) -> Betas:
    """Check the table, the images' headers, the mask and the atlas, without reading the images."""
    if spec.is_one_image and not glmsingle.is_glmsingle(spec.file):
        _require_voxels(spec, spec.file)
    problems, files = Problems(), listed_images(spec) or [spec.file]
    with problems.noted():
        labels = beta_labels(spec, known)
    if not spec.is_one_image:
        with problems.noted():
            (table := _image_table(spec)).unique("file")
        with problems.noted():
            _require_one_grid(table, files)
    problems.raise_any()
    if glmsingle.is_glmsingle(spec.file) and not spec.reference:
        return Betas(files, labels)
    grid = read_grid(spec.reference or files[0])
    _require_voxels(spec, spec.reference or files[0])
    is_series = spec.is_one_image and not spec.reference
    if is_series and (count := count_volumes(spec.file)) != len(labels.ids):
        raise InputError(
            f"{spec.file}: there are {count} volumes for the {len(labels.ids)} ids of "
            f"{labels.origin}. Each volume needs its id: for single trials, a row a trial."
        )
    inside, outside = np.ones(grid.size, dtype=bool), 0.0
    if spec.mask:
        inside = read_mask(grid=grid, **spec.mask.model_dump())
        outside = share_outside(spec.mask.file, grid, spec.mask.threshold, spec.mask.labels)
    if not (atlas_file := spec.atlas_file()):
        return Betas(files, labels, grid, inside, outside)
    atlas = read_atlas(atlas_file, grid).within(inside)
    return Betas(files, labels, grid, atlas.numbers > 0, 0, atlas)


def _require_voxels(spec: Patterns, image: str) -> None:
    if not (spec.mask or spec.atlas or is_surface(image)):
        raise InputError(
            f"{spec.file}: images need a `mask` or an `atlas` on their source, to say which voxels."
        )


def _image_table(spec: Patterns) -> Table:
    path, sheet = split_part(spec.file)
    if holds_arrays(path) or spec.ids:
        raise InputError(
            f"{path}: with `mask`, `atlas` or `mesh`, `file` is an image of many volumes that has "
            "`ids`, or else a table with the columns `id` and `file` that has none."
        )
    return read_table(path, [spec.id_from or "id", "file"], sheet)


def _files(table: Table) -> list[str]:
    return [resolve(file, table.path, "") for file in table.text("file")]


def _require_one_grid(table: Table, files: list[str]) -> None:
    first, faults = "", list[InputError]()
    for row, file in enumerate(files):
        try:
            for one in hemispheres(file):
                require_content(one)
                if not Path(one).is_file():
                    raise InputError(
                        f"there is no file {one}. Paths start from this table's folder."
                    )
            count = count_volumes(file)
            require_same_grid(file, first := first or file, "Give images on one grid.")
            if count > 1:
                raise InputError(f"{file} has {count} volumes, and a row stands for one.")
        except InputError as error:
            faults.append(table.error(row, str(error)))
    refuse(faults, str)
