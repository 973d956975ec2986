"""The tables that rsaflow writes, the notes beside them, and reading them back."""

import csv
import io
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, TypedDict

from rsaflow.io.files import FilePath, read_text, replacing

if TYPE_CHECKING:
    import pandas as pd

Row = dict[str, Any]

# A spreadsheet would run such text as a formula, so it is written behind an apostrophe.
FORMULA = re.compile(r"'*([=@]|[+-](?!([\d.]*|[\d.]+e[+-]?\d+|inf)$))")
# These hold the user's own words, which stay text even when they look like numbers.
RDM_NAMES = {"a", "b", "brain", "contrast", "member", "model", "rdm", "run", "side", "source"}
RDM_NAMES |= {"parcel", "peak_region"}
CONDITION_NAMES = {"category", "first", "group", "id", "level", "mark", "second", "set"}


def write_cells(path: FilePath, rows: Iterable[Iterable[object]]) -> None:
    """Write tab-separated cells, floats at full precision and missing values as n/a."""
    with replacing(path) as partial, partial.open("w", encoding="utf-8", newline="") as stream:
        writer = csv.writer(stream, delimiter="\t", lineterminator="\n")
        writer.writerows(map(_written, row) for row in rows)


def write_table(
    path: FilePath, rows: Sequence[Mapping[str, Any]], columns: Sequence[str] = ()
) -> None:
    """Write rows under `columns`, followed by any other keys that they have."""
    header = list(dict.fromkeys([*columns, *(key for row in rows for key in row)]))
    write_cells(path, [header, *([row.get(key) for key in header] for row in rows)])


def _written(value: object) -> object:
    if isinstance(value, str):
        return f"'{value}" if FORMULA.match(value) else value
    return "n/a" if value is None or value != value else value


def unescaped(text: str) -> str:
    return text[1:] if text.startswith("'") and FORMULA.match(text) else text


def read_rows(path: FilePath) -> list[Row]:
    """The rows of a table that `write_table` wrote, as text."""
    header, *rows = csv.reader(io.StringIO(read_text(path)), delimiter="\t")
    return [dict(zip(header, map(unescaped, row), strict=True)) for row in rows]


class Note(TypedDict):
    kind: str  # condition, unit, channel, run…
    id: str
    note: str
    excluded: bool


def note(kind: str, name: object, text: str) -> Note:
    return Note(kind=kind, id=str(name), note=text, excluded=False)


def exclusion(kind: str, name: object, reason: str) -> Note:
    return Note(kind=kind, id=str(name), note=f"excluded: {reason}", excluded=True)


def absent_conditions(ids: Sequence[str], present: Collection[str]) -> list[Note]:
    kept = set(present)
    return [exclusion("condition", name, "no data") for name in ids if name not in kept]


class Caution(NamedTuple):
    """A finding of quality control that a reader should see before any result."""

    check: str
    about: str
    caution: str


def mostly_lost(about: str, lost: float, channels: str) -> list[Caution]:
    """`lost` is a share of the channels."""
    text = (
        f"{lost:.0%} of the {channels} have no data, so the RDM rests on the rest. "
        "`exclusions.tsv` says why. Check that the data cover them."
    )
    return [Caution("coverage", about, text)] if lost > 0.5 else []


def read_frame(path: FilePath) -> pd.DataFrame:
    import pandas as pd  # slow, and most jobs need none

    frame = pd.DataFrame(read_rows(path), dtype=object)
    for name in frame.columns:
        column = frame[name].where(frame[name] != "n/a")
        if name in RDM_NAMES | CONDITION_NAMES:
            frame[name] = column
        elif column.notna().any() and column.dropna().isin(["True", "False"]).all():
            frame[name] = column.map({"True": True, "False": False})
        else:
            numbers = pd.to_numeric(column, errors="coerce")
            frame[name] = numbers if numbers.count() == column.count() else column
    return frame
