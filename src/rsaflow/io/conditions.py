"""The conditions table: the one list of ids, in the order of every output."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from rsaflow.errors import InputError, suggestion
from rsaflow.io.files import FilePath
from rsaflow.io.tables import MISSING, NO_LABEL, read_table, require_distinct, spelling

RESERVED = ("id", "image", "twin", "label")
MOST_CONDITIONS = 10_000
MOST_DEFAULT_LEVELS = 10


@dataclass(frozen=True)
class Conditions:
    path: FilePath
    ids: list[str]
    columns: dict[str, dict[str, str]]  # column → id → value, '' where there is none

    def values(self, column: str, ids: Iterable[str] | None = None) -> list[str]:
        """The column's value for each id; a reserved column that is absent is all ''."""
        names = self.ids if ids is None else ids
        for name, by_id in self.columns.items():
            if name.casefold() == column.casefold():
                return [by_id[name] for name in names]
        if column in RESERVED:
            return ["" for _ in names]
        hint = suggestion(column, self.columns)
        raise InputError(f"{self.path}: there is no column '{column}'. {hint}")

    def cells(self, column: str, ids: Iterable[str] | None = None) -> dict[str, str]:
        """The same by id, for those that have a value."""
        names = self.ids if ids is None else list(ids)
        cells = zip(names, self.values(column, names), strict=True)
        return {name: value for name, value in cells if value}

    def levels(self, column: str) -> list[str]:
        """The column's categories, in order of appearance."""
        return [level for level in dict.fromkeys(self.values(column)) if level]

    def labels(self, ids: Iterable[str]) -> list[str]:
        """What figures call each condition: its `label`, or else its id."""
        names = list(ids)
        labels = self.cells("label", names)
        return [labels.get(name, name) for name in names]

    @property
    def images(self) -> dict[str, Path]:
        folder = Path(self.path).parent
        return {name: folder / file for name, file in self.cells("image").items()}

    @property
    def category_columns(self) -> list[str]:
        """The columns that sort the conditions into a few categories, the coarsest first."""
        counts = {
            name: len(self.levels(name)) for name in self.columns if name.casefold() not in RESERVED
        }
        few = [
            name
            for name, count in counts.items()
            if 2 <= count <= MOST_DEFAULT_LEVELS and count < sum(map(bool, self.values(name)))
        ]
        return sorted(few, key=counts.__getitem__)


def read_conditions(path: FilePath) -> Conditions:
    table = read_table(path, ["id"])
    if not 2 <= len(table) <= MOST_CONDITIONS:
        raise InputError(
            f"{path}: there are {len(table)} conditions; a study has 2 to {MOST_CONDITIONS:,}."
        )
    names = [name for name in table.header if name]
    require_distinct(path, names)
    ids = table.unique("id")
    table.refuse(
        (row for row, name in enumerate(ids) if name.casefold() == "id"),
        lambda _: "this is a second header. Keep one, and no line above it with a cell 'id'.",
    )
    table.refuse(
        (row for row, name in enumerate(ids) if name.lower() == NO_LABEL),
        lambda _: "'n/a' means a missing value in every table. Give this condition another id.",
    )
    columns = {}
    for name in names:
        values = table.optional_text(name)
        # R's NA would otherwise make twins of all the conditions that have none.
        if name.casefold() in ("image", "twin"):
            values = ["" if value.lower() in MISSING else value for value in values]
        columns[name] = dict(zip(ids, values, strict=True))
    return Conditions(path, ids, columns)


def check_categories(conditions: Conditions, column: str) -> None:
    """Refuse 'Face' beside 'face', which would silently split one category in two."""
    seen: dict[str, str] = {}
    for level in conditions.levels(column):
        if level in ("NA", "NaN", "nan", "#N/A"):
            raise InputError(
                f"{conditions.path}: in column '{column}', '{level}' could be a category or a "
                "missing value. Leave missing cells empty, or give the category another name."
            )
        first = seen.setdefault(spelling(level).rstrip("."), level)
        if first != level and len(level) > 1:
            raise InputError(
                f"{conditions.path}: column '{column}' has both '{first}' "
                f"and '{level}'. Spell them alike, or give them clearly different names."
            )
