"""What the columns of a table of trials or of units say, whichever file it came from."""

from collections.abc import Mapping, Sequence

import numpy as np

from rsaflow.arrays import Array, Bools, Ints, ranks
from rsaflow.errors import InputError, listing
from rsaflow.io.files import FilePath
from rsaflow.io.matrices import IGNORE_ADVICE
from rsaflow.io.tables import NO_LABEL, Table
from rsaflow.io.variables import as_id
from rsaflow.sources.spikes.settings import Range, Spikes
from rsaflow.study.distance import AROUND_ZERO

SESSION_COLUMNS = ("subject", "animal", "session")
MOST_RUNS = 200


class NothingSelected(InputError):
    """No fault in one session of several, whose units may all be in another area."""


def stored_table(where: FilePath, columns: Mapping[str, Array], rows: int) -> Table:
    """The columns that hold one number or text a row."""
    texts = {
        name: [NO_LABEL if value != value else as_id(value) for value in values]
        for name, values in columns.items()
        if values.shape == (rows,)
        and all(
            isinstance(value, str | bytes | int | float | np.number | np.bool_) for value in values
        )
    }
    cells = np.array(list(texts.values()), dtype=object).reshape(len(texts), rows).T
    return Table(where, list(texts), cells, np.arange(1, rows + 1), "\t", "row")


def selected(table: Table, selection: Mapping[str, list[str] | Range]) -> Bools:
    """The rows that meet every criterion."""
    keep = np.ones(len(table), dtype=bool)
    for column, wanted in selection.items():
        if isinstance(wanted, Range):
            numbers = table.numbers([column], missing=True)[:, 0]
            keep &= numbers >= (-np.inf if wanted.min is None else wanted.min)
            keep &= numbers <= (np.inf if wanted.max is None else wanted.max)
        else:
            values, keys = table.labels(column), set(map(_meaning, wanted))
            matches = {value: _meaning(value) in keys for value in dict.fromkeys(values)}
            if not any(matches.values()):
                raise NothingSelected(
                    f"{table.path}: no row has '{column}' of {listing(wanted)}. "
                    f"Select among {listing(matches)}."
                )
            keep &= np.array([matches[value] for value in values])
    if not keep.any():
        raise NothingSelected(f"{table.path}: no row meets the selection by {listing(selection)}.")
    return keep


def _meaning(text: str) -> str | float:
    """The same for 1, 1.0 and TRUE, and for Good and good."""
    try:
        return float({"true": "1", "false": "0"}.get(text.casefold(), text))
    except ValueError:
        return text.casefold()


def labels(table: Table, spec: Spikes) -> list[str]:
    try:
        columns = [table.labels(column) for column in spec.label]
    except InputError as error:
        raise InputError(f"{error} Set `label` to the one that names the condition.") from None
    return columns[0] if len(columns) == 1 else list(map("_".join, zip(*columns, strict=True)))


def wanted_trials(table: Table, spec: Spikes) -> Table:
    """The rows that the study selects and does not ignore."""
    try:
        table = table.where(selected(table, spec.select_trials))
    except NothingSelected as error:  # unlike a lack of units, this is always a fault
        raise InputError(str(error)) from None
    if spec.ignore:
        table = table.where(np.array([name not in spec.ignore for name in labels(table, spec)]))
    if not len(table):
        raise InputError(f"{table.path}: every trial's condition is under `ignore`.")
    return table


def condition_codes(table: Table, spec: Spikes, ids: Sequence[str]) -> Ints:
    """Each row's place in the conditions table."""
    names, position = labels(table, spec), {name: index for index, name in enumerate(ids)}
    table.require_known(names, ids, IGNORE_ADVICE)
    return np.array([position[name] for name in names], dtype=np.int32)


def run_codes(table: Table, spec: Spikes) -> Ints:
    """-1 throughout where the folds are to be repeats."""
    column, none = spec.run_column or "run", np.full(len(table), -1, dtype=np.int32)
    if not (spec.distance in AROUND_ZERO and (spec.run_column or table.has(column))):
        return none
    runs = ranks(table.text(column)).astype(np.int32)
    if runs.max() >= MOST_RUNS:
        raise InputError(
            f"{table.path}: '{column}' has {runs.max() + 1:,} values, and there may be "
            f"{MOST_RUNS} folds. Set `run_column` to a column that groups trials into runs."
        )
    return runs if spec.run_column or runs.any() else none


def time_order(table: Table, units: Ints, conditions: Ints) -> Ints:
    """Each row's place in time, from a `trial` that numbers a unit's trials, or else from the rows.

    It is -1 where a unit's rows are grouped by condition, since they may just have been sorted.
    """
    if table.has("trial") and all(map(str.isdecimal, texts := table.optional_text("trial"))):
        trials = np.unique(np.array(texts, dtype=float), return_inverse=True)[1]
        if len(np.unique(units * np.int64(len(table)) + trials)) == len(table):
            return trials.astype(np.int32)
    cells = (units * np.int64(conditions.max() + 1) + conditions)[
        rows := np.argsort(units, kind="stable")
    ]
    stretches = np.bincount(units[rows], np.diff(cells, prepend=-1) != 0)
    grouped = stretches == np.bincount(np.unique(cells) // (conditions.max() + 1))
    return np.where(grouped[units], -1, np.arange(len(table), dtype=np.int32))


def unit_columns(table: Table, spec: Spikes, read: Sequence[str]) -> list[str]:
    """The columns that together name a unit. Those in `read` have another use."""
    if spec.unit_columns:
        return spec.unit_columns
    known = (*SESSION_COLUMNS, "unit", *read, *spec.select_units)
    used = {table.position(name) for name in known if table.has(name)}
    # An unread column that names the animal would merge unit 1 of each into one.
    if unread := [name for index, name in enumerate(table.header) if name and index not in used]:
        raise InputError(
            f"{table.path}: it is unclear whether column {listing(unread)} tells units apart. "
            "Name the columns that do in this source's `unit_columns`, such as [unit]."
        )
    return [*filter(table.has, SESSION_COLUMNS), "unit"]


def row_keys(table: Table, columns: Sequence[str]) -> list[tuple[str, ...]]:
    texts = list(map(table.text, columns))
    for column, values in zip(columns, texts, strict=True):
        if absent := [name for name in dict.fromkeys(values) if name.lower() in ("n/a", "nan")]:
            message = f"'{column}' is {absent[0]}. Fill it in or drop the row."
            raise table.error(values.index(absent[0]), message)
    return list(zip(*texts, strict=True)) if columns else [()] * len(table)
