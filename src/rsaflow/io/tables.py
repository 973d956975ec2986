"""The one reader of users' tables, as text or in workbooks."""

import csv
import io
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Any, Self

import numpy as np

from rsaflow.arrays import Array, Bools, Floats, Ints
from rsaflow.errors import InputError, listing, refuse, suggestion
from rsaflow.io.files import FilePath, read_text
from rsaflow.io.results import unescaped
from rsaflow.io.workbooks import WORKBOOKS, read_sheets

Line = tuple[int, list[str]]  # its number, from 1, and its cells

NO_LABEL = "n/a"
MISSING = frozenset({"", "n/a", "na", "nan", "#n/a"})
SEPARATORS = "\t;,|"
TITLE_LINES = 30
NUMERIC = re.compile(r"[-+−]?[.,]?\d[-+−\d.,eE]*")
THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")

OTHER_FORMATS = {
    **dict.fromkeys(
        [".safetensors", ".pt", ".pth", ".head", ".brik", ".zarr"],
        "Save its array with NumPy, as .npy or .npz, and give the source its `ids`.",
    ),
    **dict.fromkeys(
        [".parquet", ".feather", ".arrow", ".rds", ".rdata", ".sav", ".dta", ".json"],
        "Export the table from the program that wrote it, as CSV.",
    ),
    **dict.fromkeys([".fif", ".set"], "Epochs go under `meeg`."),
    **dict.fromkeys([".gz", ".zip", ".bz2", ".xz"], "Unpack it."),
}
_strip: Callable[..., Any] = np.frompyfunc(str.strip, 1, 1)


@dataclass(frozen=True)
class Table:
    """Cells as text. Column names are matched in any letter case."""

    path: FilePath
    header: list[str]
    cells: Array  # (rows, columns)
    lines: Ints  # each row's line in the file
    separator: str
    line_name: str = "line"  # a binary file has rows where a text file has lines

    def __len__(self) -> int:
        return len(self.cells)

    def has(self, column: str) -> bool:
        return _key(column) in map(_key, self.header)

    def position(self, column: str) -> int:
        matches = [index for index, name in enumerate(self.header) if _key(name) == _key(column)]
        if not matches:
            hint = suggestion(column, self.header)
            raise InputError(f"{self.path}: there is no column '{column}'. {hint}")
        if len(matches) > 1:
            raise InputError(f"{self.path}: two columns are named '{column}'. Rename one.")
        return matches[0]

    def error(self, row: int, message: str) -> InputError:
        return InputError(f"{self.path}, {self.line_name} {self.lines[row]}: {message}")

    def refuse(self, rows: Iterable[int], message: Callable[[int], str]) -> None:
        """Raise one error with a line for each of these rows, if there are any."""
        refuse(list(rows), lambda row: self.error(row, message(row)))

    def where(self, keep: Bools) -> Self:
        return replace(self, cells=self.cells[keep], lines=self.lines[keep])

    def text(self, column: str | int) -> list[str]:
        """A column that has no empty cell."""
        index = self.position(column) if isinstance(column, str) else column
        values: list[str] = _strip(self.cells[:, index]).tolist()
        if "" in values:
            message = f"'{self.header[index] or 'id'}' is empty. Fill it in or drop the row."
            self.refuse((row for row, value in enumerate(values) if not value), lambda _: message)
        return [unescaped(value) if value[0] == "'" else value for value in values]

    def optional_text(self, column: str) -> list[str]:
        """A column in which empty and n/a cells, or all cells if it is absent, are ''."""
        if not self.has(column):
            return [""] * len(self)
        values = _strip(self.cells[:, self.position(column)])
        return ["" if value.lower() in ("", "n/a") else unescaped(value) for value in values]

    def labels(self, column: str) -> list[str]:
        """A column in which empty and n/a cells are NO_LABEL."""
        self.position(column)  # an absent column is an error, where an empty cell is not
        return [value or NO_LABEL for value in self.optional_text(column)]

    def unique(self, column: str | int, advice: str = "Keep one.") -> list[str]:
        values = self.text(column)
        first: dict[str, int] = {}
        self.refuse(
            (row for row, value in enumerate(values) if first.setdefault(value, row) != row),
            lambda row: (
                f"'{values[row]}' is on line {self.lines[first[values[row]]]} too. {advice}"
            ),
        )
        return values

    def require_known(self, values: Sequence[str], known: Collection[str], advice: str) -> None:
        """Each unknown id is named once, with its lines, so that a frequent one hides no other."""
        if unknown := set(values).difference(known):
            rows: dict[str, list[int]] = {}
            for row, value in enumerate(values):
                if value in unknown:
                    rows.setdefault(value, []).append(row)

            def message(row: int) -> str:
                later_lines = listing(self.lines[rows[values[row]][1:]]).replace("'", "")
                again = later_lines and f" It comes again at {later_lines}."
                return unknown_id(values[row], known, advice) + again

            self.refuse((occurrences[0] for occurrences in rows.values()), message)

    def numbers(self, columns: Sequence[str | int], *, missing: bool = False) -> Floats:
        """(rows, columns) floats. With `missing`, empty and n/a cells are NaN."""
        indices = [self.position(name) if isinstance(name, str) else name for name in columns]
        cells = self.cells[:, indices]
        if self.separator == ";":
            self._refuse_thousands_points(cells)
        try:
            values = cells.astype(float)
        except ValueError:
            values = self._typed_numbers(cells, indices)
        unusable = np.isinf(values) if missing else ~np.isfinite(values)

        def message(row: int) -> str:
            first, *others = (indices[column] for column in np.flatnonzero(unusable[row]))
            name, cell = self.header[first], self.cells[row, first].strip()
            more = f" Nor is {listing(self.header[index] for index in others)}." if others else ""
            return f"'{name}' must be a number, but is '{cell}'.{more}"

        self.refuse(np.flatnonzero(unusable.any(axis=1)), message)
        return values

    def _refuse_thousands_points(self, cells: Array) -> None:
        """Where semicolons separate cells, 1.250 is often 1250."""
        dotted = {index: text.strip() for index, text in enumerate(cells.flat) if "." in text}
        if dotted and all(THOUSANDS.fullmatch(text.replace(".", ",")) for text in dotted.values()):
            index, text = next(iter(dotted.items()))
            raise self.error(
                index // cells.shape[1],
                f"the point in '{text}' could mark decimals or thousands. Save the numbers with "
                "no thousands separator; if they have none, with tabs between the cells.",
            )

    def _typed_numbers(self, cells: Array, indices: list[int]) -> Floats:
        """The slower path, for missing values, decimal commas and typeset minus signs.

        What is no number becomes infinite, which the caller refuses.
        """
        texts: list[str] = _strip(cells).ravel().tolist()
        commas = [index for index, text in enumerate(texts) if "," in text]
        commas = [index for index in commas if NUMERIC.fullmatch(texts[index])]
        if commas and (
            any("." in text and NUMERIC.fullmatch(text) for text in texts)
            or (self.separator != ";" and all(THOUSANDS.fullmatch(texts[i]) for i in commas))
        ):
            raise self.error(
                commas[0] // len(indices),
                f"the comma in '{texts[commas[0]]}' could mark decimals or thousands. "
                "Save the numbers with decimal points and no thousands separator.",
            )
        values = np.full(len(texts), np.nan)
        for index, text in enumerate(texts):
            if text.lower() not in MISSING:
                try:
                    values[index] = float(text.replace(",", ".").replace("−", "-"))
                except ValueError:
                    values[index] = np.inf
        return values.reshape(cells.shape)


def spelling(text: str) -> str:
    """The same for texts that differ only in letter case, or in how their letters are encoded."""
    return unicodedata.normalize("NFKC", text).casefold()


def _visible(text: str) -> str:
    return " ".join("".join(c for c in text if c.isprintable() or c.isspace()).split())


def unknown_id(name: str, known: Collection[str], advice: str) -> str:
    hint = suggestion(name, sorted(known))
    if any(unicodedata.normalize(form, name) in known for form in ("NFC", "NFD")):
        hint = "It is there with its accents encoded in another way: copy it from there."
    elif twin := next((other for other in known if _visible(other) == _visible(name)), ""):
        odd = dict.fromkeys(c for c in name + twin if not c.isprintable())
        named = " or ".join(
            f"{unicodedata.name(c, 'control').lower()} (U+{ord(c):04X})" for c in odd
        )
        hint = f"It is there, but for an invisible {named or 'space'}: type both again."
    return f"'{name}' is not in the conditions table. {hint} {advice}"


def read_table(path: FilePath, required: Sequence[str] = (), sheet: str = "") -> Table:
    """Read text or a workbook, whose header is the first line that has the required columns.

    That line also gives the separator. Lines above it and empty rows are passed over. Without
    required columns, the table is a labelled square, which may have any corner cell or none.
    """
    if _is_workbook(path):
        rows, separator = _sheet(path, required, sheet), "\t"
        _, (start, header) = _find_header(path, _top(rows), required)
        lines: Iterable[Line] = rows[start:]
    else:
        text = _text(path)
        separator, (start, header) = _find_header(path, _splits(text), required)
        lines = _split(path, text, separator, start)
    header = _trimmed(header)
    if not required:
        header, lines = _squared(header, list(_filled(lines)))
    return _table(path, header, lines, separator)


def read_numbers(path: FilePath, sheet: str = "") -> Floats:
    """Read a table of bare numbers, with neither header nor labels. Spaces may separate them."""
    if _is_workbook(path):
        lines, separator = _sheet(path, (), sheet), "\t"
    else:
        text = _text(path)
        separator = next((mark for mark in SEPARATORS if mark in text), " ")
        if separator == " ":
            text = "\n".join(" ".join(line.split()) for line in text.splitlines())
        lines = list(_split(path, text, separator, 0))
    if not (body := list(_filled(lines))):
        raise InputError(f"{path}: the file is empty.")
    header = [f"column {number + 1}" for number in range(len(body[0][1]))]
    return _table(path, header, body, separator).numbers(range(len(header)), missing=True)


def _filled(lines: Iterable[Line]) -> Iterator[Line]:
    return (line for line in lines if "".join(line[1]).strip())


def _text(path: FilePath) -> str:
    if (suffix := Path(path).suffix.lower()) in OTHER_FORMATS:
        raise InputError(f"{path}: {suffix} files are not read here. {OTHER_FORMATS[suffix]}")
    return read_text(path)


def _is_workbook(path: FilePath) -> bool:
    return Path(path).suffix.lower() in WORKBOOKS


def _sheet(path: FilePath, required: Sequence[str], name: str) -> list[Line]:
    """The named sheet, or else the only one that has the required columns."""
    sheets = {title: list(enumerate(rows, 1)) for title, rows in read_sheets(path, name).items()}
    fitting = [
        title
        for title, rows in sheets.items()
        if any(
            not _lacking(required, names) and sum(map(bool, names)) >= (1 if required else 3)
            for _, (_, names) in _top(rows)
        )
    ]
    if len(fitting) > 1:
        raise InputError(
            f"{path}: the table could be on sheet {listing(fitting)}. Hide or remove all but one; "
            f"for patterns and RDMs, `file: {Path(path).name}#{fitting[0]}` also chooses."
        )
    return sheets[fitting[0]] if fitting else next(iter(sheets.values()), [])


def _top(rows: list[Line]) -> list[tuple[str, Line]]:
    return [("\t", (number, _names(cells))) for number, cells in rows[:TITLE_LINES]]


def _splits(text: str) -> list[tuple[str, Line]]:
    """Each of the first lines, split at each separator."""
    return [
        (separator, (number, _names(cells)))
        for number, line in enumerate(islice(io.StringIO(text), TITLE_LINES), 1)
        for separator in SEPARATORS
        if max(map(len, line.split(separator))) < csv.field_size_limit()
        for cells in csv.reader([line], delimiter=separator, skipinitialspace=True)
    ]


def _split(path: FilePath, text: str, separator: str, start: int) -> Iterator[Line]:
    lines = islice(io.StringIO(text), start, None)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    number = start + 1
    try:
        for cells in reader:
            yield number, cells
            number = start + reader.line_num + 1
    except csv.Error:
        raise InputError(
            f"{path}, line {number}: a quotation mark is not closed at the end of its cell. "
            'Write a cell that starts with one as """text""".'
        ) from None


def _find_header(
    path: FilePath, splits: list[tuple[str, Line]], required: Sequence[str]
) -> tuple[str, Line]:
    filled = [sum(map(bool, names)) for _, (_, names) in splits]
    if not any(filled):
        raise InputError(f"{path}: the file is empty.")
    # A square's header lacks at most its corner.
    fewest = 1 if required else max(2, max(filled) - 1)
    for split, count in zip(splits, filled, strict=True):
        if count >= fewest and not _lacking(required, split[1][1]):
            return split
    number, names = min(
        (line for _, line in splits),
        key=lambda line: (len(_lacking(required, line[1])), -len(line[1])),
    )
    raise InputError(
        f"{path}: found no header with the column {listing(_lacking(required, names) or ['id'])}; "
        f"line {number} has {listing(name[:60] for name in names)}. Name the columns in the first "
        "line, separated by tabs, commas or semicolons."
    )


def _lacking(required: Sequence[str], names: list[str]) -> list[str]:
    present = set(map(_key, names))
    return [name for name in required if _key(name) not in present]


def _names(cells: list[str]) -> list[str]:
    return [unescaped(cell.strip()) for cell in cells]


def _trimmed(cells: list[str]) -> list[str]:
    return cells[: max((index + 1 for index, cell in enumerate(cells) if cell.strip()), default=0)]


def _squared(header: list[str], body: list[Line]) -> tuple[list[str], list[Line]]:
    """Supply the corner that R leaves out, and the cells to the right of a lower triangle."""
    row_names = _names([cells[0] for _, cells in body])
    if sorted(header) == sorted(row_names):
        header = ["", *header]
    if {len(cells) - row for row, (_, cells) in enumerate(body)} in ({1}, {2}):
        body = [(number, cells + [""] * (len(header) - len(cells))) for number, cells in body]
    return header, body


def _table(path: FilePath, header: list[str], lines: Iterable[Line], separator: str) -> Table:
    width = len(header)
    # One flat list, since a million lists of cells would keep the garbage collector busy.
    cells: list[str] = []
    numbers, uneven = [], []
    for number, row in _filled(lines):
        if len(row) != width and (len(row) < width or "".join(row[width:]).strip()):
            uneven.append((number, row))
        numbers.append(number)
        cells += row[:width]
    if not numbers:
        raise InputError(f"{path}: there are no rows below the header.")
    refuse(
        uneven,
        lambda line: (
            f"{path}, line {line[0]}: this row has {len(line[1])} cells and the table has {width} "
            "columns. Give each column a name and each row a cell for it."
        ),
    )
    grid = np.array(cells, dtype=object).reshape(-1, width)
    # Spreadsheets have margins and spacers.
    used = [index for index, name in enumerate(header) if name or "".join(grid[:, index]).strip()]
    if len(used) < width:
        header, grid = [header[index] for index in used], grid[:, used]
    return Table(path, header, grid, np.array(numbers), separator)


def require_distinct(path: FilePath, names: Sequence[str]) -> None:
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise InputError(f"{path}: more than one column is named {listing(repeated)}. Rename one.")


def _key(name: str) -> str:
    return name.casefold().replace(" ", "_")
