"""Excel workbooks, as the text of their cells."""

import re
import warnings
from pathlib import Path
from typing import Any

from rsaflow.errors import InputError, suggestion
from rsaflow.io.files import FilePath

READABLE = (".xlsx", ".xlsm")
WORKBOOKS = (*READABLE, ".xls", ".xlsb", ".ods", ".numbers")
# A cell takes about 400 bytes of memory.
LARGEST_BYTES, MOST_CELLS = 30_000_000, 4_000_000


def read_sheets(path: FilePath, only: str = "") -> dict[str, list[list[str]]]:
    """The rows of one sheet, or of each visible sheet that holds anything."""
    book = _load(path, values=True)
    if only and only not in book.sheetnames:
        raise InputError(f"{path}: there is no sheet '{only}'. {suggestion(only, book.sheetnames)}")
    sheets = [
        sheet
        for sheet in book.worksheets
        if (sheet.title == only if only else sheet.sheet_state == "visible")
    ]
    if sum(sheet.max_row * sheet.max_column for sheet in sheets) > MOST_CELLS:
        raise InputError(f"{path}: this has over {MOST_CELLS:,} cells. Save it as 'CSV UTF-8'.")
    _require_computed(path, sheets)
    texts = {sheet.title: _rows(sheet) for sheet in sheets}
    return {title: rows for title, rows in texts.items() if any(map(any, rows))}


def _load(path: FilePath, values: bool) -> Any:
    from openpyxl import load_workbook  # slow to import, and text does not need it

    if Path(path).suffix.lower() not in READABLE:
        raise InputError(f"{path}: this format is not read. Save it as .xlsx or 'CSV UTF-8'.")
    try:
        if Path(path).stat().st_size > LARGEST_BYTES:
            raise InputError(
                f"{path}: this is over {LARGEST_BYTES / 1e6:g} MB. Save it as 'CSV UTF-8'."
            )
        with warnings.catch_warnings(action="ignore"):  # about styles and drop-down lists
            return load_workbook(path, data_only=values)
    except InputError:
        raise
    except OSError as error:
        raise InputError(f"{path}: {error.strerror or error}. Check the path.") from None
    except Exception as error:  # a damaged file raises almost anything
        raise InputError(
            f"{path}: this cannot be read as a workbook ({error}). Save it again as .xlsx, "
            "without a password."
        ) from None


def _require_computed(path: FilePath, sheets: list[Any]) -> None:
    """A formula that no spreadsheet program has computed would pass for an empty cell."""
    empty = [
        cell
        for sheet in sheets
        for row in sheet.iter_rows()
        for cell in row
        if cell.value is None and cell.data_type == "n"
    ]
    typed = _load(path, values=False) if empty else {}
    for cell in empty:
        if typed[cell.parent.title].cell(cell.row, cell.column).value is not None:
            raise InputError(
                f"{path}, cell {cell.coordinate}: this formula has no saved value. "
                "Open the workbook in a spreadsheet program, and save it."
            )


def _rows(sheet: Any) -> list[list[str]]:
    rows = [[_text(cell) for cell in row] for row in sheet.iter_rows()]
    # A cell that is merged down a column holds for each of its rows.
    for area in sheet.merged_cells.ranges:
        if area.min_col == area.max_col:
            for row in rows[area.min_row : area.max_row]:
                row[area.min_col - 1] = rows[area.min_row - 1][area.min_col - 1]
    return rows


def _text(cell: Any) -> str:
    value = cell.value
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int | float) and float(value).is_integer():
        # Subject 01 is often the number 1, shown with two digits.
        digits = len(cell.number_format) if re.fullmatch("0+", cell.number_format) else 1
        return str(int(value)).zfill(digits)
    return "" if value is None else str(value).removesuffix(" 00:00:00")
