"""Response patterns made elsewhere: tables, arrays and images."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rsaflow.arrays import Array, Floats
from rsaflow.errors import InputError, Problems, listing
from rsaflow.io.tables import Table, read_numbers, read_table
from rsaflow.io.variables import Variables, holds_arrays, read_variables
from rsaflow.sources.patterns.betas import find_betas, holds_images
from rsaflow.sources.patterns.settings import Patterns
from rsaflow.sources.supplied.labels import (
    Known,
    Labels,
    labels_of_array,
    labels_of_table,
    run_column,
    stated_labels,
)
from rsaflow.sources.supplied.source import split_part

# Numbers under these names would pass for a channel's responses.
MEMBER_NAMES = ("subject", "subjects", "subj", "sub", "participant", "session")
BOOKKEEPING = (
    *("run", "runs", "fold", "block", "chunk", "chunks", "repeat", "repetition", "sessions"),
    *("index", "unnamed: 0", "label", "labels", "category", "condition", "onset", "id"),
)


@dataclass(frozen=True)
class PatternRows:
    """Patterns, of which several may belong to one condition."""

    values: Floats  # (rows, channels)
    conditions: list[str]
    runs: list[str] | None
    channels: Sequence[str] | None  # None for voxels, which are too many to name


def read_patterns(spec: Patterns, known: Known = None) -> PatternRows:
    """Read the patterns of a source whose paths are filled in, without those that it ignores."""
    path, selector = split_part(spec.file)
    if holds_images(spec):
        betas = find_betas(spec, known)
        return _rows(betas.read(), betas.labels, None, spec)
    if holds_arrays(path):
        values, labels = _from_variables(read_variables(path), selector, spec, known)
    elif spec.ids:
        labels = stated_labels(spec, known)
        values = _by_row(read_numbers(path, selector), labels, spec.conditions_in, path)
    else:
        return _from_table(read_table(path, [spec.id_from or "id"], selector), spec, known)
    return _rows(values, labels, [str(number + 1) for number in range(values.shape[1])], spec)


def _rows(values: Array, labels: Labels, channels: list[str] | None, spec: Patterns) -> PatternRows:
    kept = [row for row, name in enumerate(labels.ids) if name not in spec.ignore]
    return PatternRows(
        np.asarray(values if len(kept) == len(values) else values[kept], float),
        [labels.ids[row] for row in kept],
        labels.runs and [labels.runs[row] for row in kept],
        channels,
    )


def _from_table(table: Table, spec: Patterns, known: Known) -> PatternRows:
    """`id`, then a column for each channel. Ids may repeat if there is a run or trial column."""
    id_column, problems = spec.id_from or "id", Problems()
    if spec.conditions_in == "columns":
        raise InputError(
            f"{table.path}: a labelled table has a row for each pattern. Transpose it."
        )
    table = table.where(np.array([name not in spec.ignore for name in table.text(id_column)]))
    repeats = [name for name in (run_column(table, spec), "trial") if name and table.has(name)]
    label_columns = {table.position(name) for name in (id_column, *repeats)}
    channels = [index for index in range(len(table.header)) if index not in label_columns]
    names = [table.header[index] for index in channels]
    _require_channels(table, names)
    with problems.noted():
        labels = labels_of_table(table, spec, known)
    if not repeats:
        with problems.noted():
            table.unique(id_column, "To average repeats, add a 'run' or 'trial' column.")
    with problems.noted():
        values = table.numbers(channels, missing=True)
    problems.raise_any()
    return _rows(values, labels, names, spec)


def _require_channels(table: Table, names: list[str]) -> None:
    for name in names:
        if not name:
            raise InputError(
                f"{table.path}: column {table.header.index('') + 1} has no name. "
                "Name it if it is a channel; remove it if it numbers the rows."
            )
        if name.casefold() in MEMBER_NAMES:
            raise InputError(
                f"{table.path}: column '{name}' is not a channel. Save a file for each subject "
                "or session, and put {subject} or {session} in this source's `file`."
            )
        if name.casefold() in BOOKKEEPING:
            raise InputError(
                f"{table.path}: column '{name}' would be read as a channel. Remove it, or name it "
                "in `run_from` if it holds the runs, or rename it if it is a channel."
            )


def _from_variables(
    file: Variables, selector: str, spec: Patterns, known: Known
) -> tuple[Array, Labels]:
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
