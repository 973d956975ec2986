"""Response patterns made elsewhere, from tables, arrays and images."""

from dataclasses import replace

import numpy as np

from rsaflow.arrays import Array
from rsaflow.errors import InputError, Problems, about, listing
from rsaflow.io.tables import Table, read_numbers, read_table
from rsaflow.io.variables import Variables, holds_arrays, read_variables
from rsaflow.sources.patterns.betas import Betas, find_betas
from rsaflow.sources.patterns.columns import MEMBER_NAMES, channel_columns
from rsaflow.sources.patterns.screening import PatternRows, require_no_copies, without_gaps
from rsaflow.sources.patterns.settings import Patterns
from rsaflow.sources.supplied.labels import (
    Known,
    Labels,
    chosen_cell,
    labels_of_array,
    labels_of_table,
    run_column,
    stated_labels,
)
from rsaflow.sources.supplied.source import split_part


def read_patterns(spec: Patterns, known: Known = None) -> PatternRows:
    """Read the patterns of a source whose paths are filled in, without those that it ignores."""
    path, selector = split_part(spec.file)
    if spec.holds_images:
        return read_betas(find_betas(spec, known), spec)
    if holds_arrays(path):
        values, labels = _from_variables(read_variables(path), selector, spec, known)
    elif spec.ids:
        labels = stated_labels(spec, known)
        values = _by_row(read_numbers(path, selector), labels, spec.conditions_in, path)
    else:
        return _from_table(read_table(path, [spec.id_from or "id"], selector), spec, known)
    channels = [str(number + 1) for number in range(values.shape[1])]
    return _rows(values, labels, channels, spec, _numbered("pattern", len(values)))


def read_betas(betas: Betas, spec: Patterns) -> PatternRows:
    names = betas.files if betas.files[1:] else _numbered("volume", len(betas.labels.ids))
    return replace(_rows(betas.read(), betas.labels, None, spec, names), outside=betas.outside)


def _rows(
    values: Array, labels: Labels, channels: list[str] | None, spec: Patterns, names: list[str]
) -> PatternRows:
    if labels.runs:
        names = [f"{name} (run {run})" for name, run in zip(names, labels.runs, strict=True)]
    exact = np.result_type(values, np.float32) if channels is None else float  # a brain is large
    rows = PatternRows(np.require(values, exact, "W"), labels.ids, labels.runs, channels, names)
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
