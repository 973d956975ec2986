"""Response patterns made elsewhere: their keys, and their tables, arrays and NIfTI images."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal, Self

import numpy as np
from pydantic import Field, model_validator
from tqdm import tqdm

from rsaflow.arrays import Array, Bools, Floats
from rsaflow.errors import InputError, Problems, about, listing, refuse
from rsaflow.io.files import VOLUME_SUFFIXES, require_content
from rsaflow.io.masks import read_mask, share_outside
from rsaflow.io.nifti import Grid, count_volumes, read_grid, read_volumes
from rsaflow.io.paths import resolve
from rsaflow.io.tables import Table, read_numbers, read_table
from rsaflow.io.variables import Variables, holds_arrays, read_variables
from rsaflow.sources.patterns import glmsingle
from rsaflow.sources.patterns.columns import MEMBER_NAMES, channel_columns
from rsaflow.sources.patterns.screening import PatternRows, require_no_copies, without_gaps
from rsaflow.sources.supplied.labels import (
    Known,
    Labels,
    chosen_cell,
    labels_of_array,
    labels_of_table,
    run_column,
    stated_labels,
)
from rsaflow.sources.supplied.source import ReadySource, split_part
from rsaflow.study.base import Key, Mask, StudyKeys, Text, Texts
from rsaflow.study.distance import Distance

# Patterns times voxels of the mask: 1.6 GB.
MOST_VALUES = 200_000_000


class Patterns(ReadySource, Distance):
    run_from: Text | None = None
    """The column, variable or descriptor that holds the runs, if it is not `run`."""
    conditions_in: Literal["rows", "columns"] | None = None
    """For an array: where its conditions are. Needed if in columns, or if it is square."""
    mask: Mask | None = None
    """For NIfTI images: the voxels to use."""
    reference: Text | None = None
    """For GLMsingle's volumes, which hold no position: an image on their grid, such as a run."""
    drop_columns: Texts = Field(default_factory=list)
    """Columns of a table that are no channels, such as reaction times."""
    keep_columns: Texts = Field(default_factory=list)
    """Columns that are channels, though their names suggest otherwise."""
    zeros: Literal["missing", "values"] | None = None
    """What a pattern of zeros is, or a channel's run of them. By default missing, for images and
    for estimates that are otherwise hardly ever 0."""
    two_sets: bool = False
    """Also compare patterns across odd and even runs or trials."""

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.two_sets and self.distance != "correlation":
            raise ValueError("`two_sets` needs `distance: correlation`.")
        if bool(self.reference) != bool(self.mask and glmsingle.is_glmsingle(self.file)):
            raise ValueError(
                "GLMsingle's files hold no position, so a `mask` for them needs a `reference`: an "
                "image on the grid of the data that it was given. No other source takes one."
            )
        return self

    @property
    def files(self) -> list[str]:
        images = filter(None, [self.mask.file if self.mask else "", self.reference])
        return [*super().files, *images, *glmsingle.design_files(self.file)]

    @property
    def run_variable(self) -> str:
        return self.run_from or ""


class Keys(StudyKeys):
    patterns: dict[Key, Patterns] = Field(default_factory=dict)


def read_patterns(spec: Patterns, known: Known = None) -> PatternRows:
    """Read the patterns of a source whose paths are filled in, without those that it ignores."""
    path, selector = split_part(spec.file)
    if holds_images(spec):
        betas = find_betas(spec, known)
        names = betas.files if betas.files[1:] else _numbered("volume", len(betas.labels.ids))
        rows = _rows(betas.read(), betas.labels, None, spec, names)
        return replace(rows, outside=betas.outside)
    if holds_arrays(path):
        values, labels = _from_variables(read_variables(path), selector, spec, known)
    elif spec.ids:
        labels = stated_labels(spec, known)
        values = _by_row(read_numbers(path, selector), labels, spec.conditions_in, path)
    else:
        return _from_table(read_table(path, [spec.id_from or "id"], selector), spec, known)
    channels = [str(number + 1) for number in range(values.shape[1])]
    return _rows(values, labels, channels, spec, _numbered("pattern", len(values)))


def _rows(
    values: Array, labels: Labels, channels: list[str] | None, spec: Patterns, names: list[str]
) -> PatternRows:
    if labels.runs:
        names = [f"{name} (run {run})" for name, run in zip(names, labels.runs, strict=True)]
    rows = PatternRows(np.require(values, float, "W"), labels.ids, labels.runs, channels, names)
    with about(spec.file):
        rows = without_gaps(rows.where(~np.isin(labels.ids, spec.ignore)), spec.zeros)
        if not spec.allow_copies:
            require_no_copies(rows)
    return rows


def _numbered(noun: str, count: int) -> list[str]:
    return [f"{noun} {number + 1}" for number in range(count)]


def _from_table(table: Table, spec: Patterns, known: Known) -> PatternRows:
    """`id`, then a column for each channel. Ids may repeat if there is a run or trial column."""
    id_column, problems = spec.id_from or "id", Problems()
    if spec.conditions_in == "columns":
        raise InputError(
            f"{table.path}: a labelled table has a row for each pattern. Transpose it."
        )
    table = table.where(np.array([name not in spec.ignore for name in table.text(id_column)]))
    repeats = [name for name in (run_column(table, spec), "trial") if name and table.has(name)]
    channels = channel_columns(table, [id_column, *repeats], spec.keep_columns, spec.drop_columns)
    names = [table.header[index] for index in channels]
    with problems.noted():
        labels = labels_of_table(table, spec, known)
    if not repeats:
        with problems.noted():
            table.unique(id_column, "To average repeats, add a 'run' or 'trial' column.")
    with problems.noted():
        values = table.numbers(channels, missing=True)
    problems.raise_any()
    return _rows(values, labels, names, spec, [f"line {line}" for line in table.lines])


def _from_variables(
    file: Variables, selector: str, spec: Patterns, known: Known
) -> tuple[Array, Labels]:
    file, selector = chosen_cell(file, selector)
    cells = [name for name in file.cell_arrays if np.ndim(file.values[name][0]) == 2]
    if selector in cells or (cells and not selector):
        raise InputError(
            f"{file.path}: `{selector or cells[0]}` has a matrix in each cell. End this source's "
            f"`file` in #{selector or cells[0]},number={{subject}}, and list the cells' numbers as "
            "its `subjects`."
        )
    toolbox = "measurements" in file.values and "rsatoolbox_version" in file.values
    within = "obs_descriptors." if toolbox else ""
    labels = labels_of_array(file, spec, known, within)
    for name in file.named(MEMBER_NAMES, within):
        members = file.texts(name) if name not in labels.variables else []
        if len(members) == len(labels.ids) and len(set(members)) > 1:
            raise InputError(
                f"{file.path}: its rows differ in `{name}`: {listing(dict.fromkeys(members))}. "
                "Save a file for each, with {subject} or {session} in this source's `file`; or, if "
                "these are one subject's runs, name it in `run_from`."
            )
    if toolbox:
        return _by_row(file.numbers("measurements"), labels, "rows", file.path), labels
    name = file.find(selector) if selector else file.choose(_is_matrix, labels.variables)
    where = f"{file.path}, `{name}`"
    return _by_row(file.numbers(name), labels, spec.conditions_in, where), labels


def _is_matrix(array: Array) -> bool:
    return np.squeeze(array).ndim == 2


def _by_row(values: Array, labels: Labels, stated: str | None, where: str) -> Array:
    count = len(labels.ids)
    values = values if values.ndim == 2 else np.squeeze(values)
    if values.ndim != 2:
        raise InputError(
            f"{where}: patterns are a matrix, and this has shape {values.shape}. Give it a row "
            "for each pattern and a column for each channel."
        )
    if stated is None and values.shape[1] == count:
        doubt = "rows or its columns" if len(values) == count else "columns"
        raise InputError(
            f"{where}: in shape {values.shape}, the {count} ids could label its {doubt}. Say "
            "which on this source: `conditions_in: rows` or `conditions_in: columns`."
        )
    values = values.T if stated == "columns" else values
    if len(values) != count:
        raise InputError(
            f"{where}: there are {len(values)} {stated or 'rows'} for the {count} ids of "
            f"{labels.origin}. Each pattern needs its id, repeats included."
        )
    return values


@dataclass(frozen=True)
class Betas:
    files: list[str]  # whose volumes, one after the other, are the patterns
    labels: Labels
    inside: Bools | None = None  # None for GLMsingle's vertices, which all count
    outside: float = 0  # the share of the mask that the images do not reach
    shape: tuple[int, ...] | None = None

    def read(self) -> Floats:
        """(patterns, voxels of the mask). One volume is in memory at a time."""
        if self.inside is None or glmsingle.is_glmsingle(self.files[0]):
            return glmsingle.read_betas(
                self.files[0], len(self.labels.ids), self.shape, self.inside
            )
        values = np.empty((len(self.labels.ids), self.inside.sum()))
        volumes = (volume for file in self.files for volume in read_volumes(file))
        for row, volume in enumerate(tqdm(volumes, "Reading betas", len(values), delay=3)):
            values[row] = volume.ravel(order="F")[self.inside]
        return values


def holds_images(spec: Patterns) -> bool:
    return spec.mask is not None or _is_one_file(spec)


def _is_one_file(spec: Patterns) -> bool:
    return spec.file.lower().endswith(VOLUME_SUFFIXES) or glmsingle.is_glmsingle(spec.file)


def listed_images(spec: Patterns) -> list[str]:
    """The images that the source's table names, if it is such a table."""
    listed = spec.mask is not None and not _is_one_file(spec)
    return _files(_image_table(spec)) if listed else []


def find_betas(spec: Patterns, known: Known) -> Betas:
    """Check the table, the images' headers and the mask, without reading the images."""
    if glmsingle.is_glmsingle(spec.file):
        files, labels = [spec.file], glmsingle.trial_labels(spec.file, stated_labels(spec, known))
        if not (spec.mask and spec.reference):
            return Betas(files, labels)
        grid = read_grid(spec.reference)
    elif spec.mask is None:
        raise InputError(f"{spec.file}: images need a `mask` on their source, to say which voxels.")
    elif spec.file.lower().endswith(VOLUME_SUFFIXES):
        files, labels, grid = [spec.file], stated_labels(spec, known), read_grid(spec.file)
        if (count := count_volumes(spec.file)) != len(labels.ids):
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
    inside = read_mask(grid=grid, **spec.mask.model_dump())
    outside = share_outside(spec.mask.file, grid, spec.mask.threshold, spec.mask.labels)
    if len(labels.ids) * int(inside.sum()) > MOST_VALUES:
        raise InputError(
            f"{spec.file}: {len(labels.ids):,} patterns of {inside.sum():,} voxels are more than "
            f"{MOST_VALUES:,} values. Use a smaller mask, or a file for each session."
        )
    return Betas(files, labels, inside, outside, grid.shape)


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
            require_content(file)
            if not Path(file).is_file():
                raise InputError(f"there is no file {file}. Paths start from this table's folder.")
            grids[file] = read_grid(file)
            first = next(iter(grids))
            if not grids[file].matches(grids[first]):
                raise InputError(f"the voxels of {file} are not where those of {first} are.")
            if (count := count_volumes(file)) > 1:
                raise InputError(f"{file} has {count} volumes, and a row stands for one.")
        except InputError as error:
            faults.append(table.error(row, str(error)))
    refuse(faults, str)
    return grids[files[0]]
