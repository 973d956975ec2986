"""What differs between subjects: the participants table, and their own labels of conditions."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rsaflow.errors import InputError, about
from rsaflow.io.conditions import Conditions, check_categories
from rsaflow.io.paths import Member, find_members
from rsaflow.io.tables import MISSING, Table, read_table

SUBJECT_COLUMNS = ("participant_id", "subject")


@dataclass(frozen=True)
class Participants:
    table: Table
    subjects: list[Member]

    def groups(self, column: str) -> dict[Member, str]:
        """For those who have a value."""
        values = _cells(self.table, column)
        _require_one_spelling(self.table, column, values)
        return {who: value for who, value in zip(self.subjects, values, strict=True) if value}

    def numbers(self, column: str) -> dict[Member, float]:
        self.table.position(column)
        try:
            values = self.table.numbers([column], missing=True)[:, 0].tolist()
        except InputError as error:
            first = str(error).splitlines()[0]
            raise InputError(f"{first} To compare two groups, name them in `groups`.") from None
        return {who: x for who, x in zip(self.subjects, values, strict=True) if not np.isnan(x)}


def read_participants(path: str) -> Participants:
    table, subjects = _with_subjects(path, [])
    table.refuse(
        (row for row, who in enumerate(subjects) if subjects.index(who) < row),
        lambda row: f"{subjects[row].label} is listed twice. Keep one row.",
    )
    return Participants(table, subjects)


@dataclass(frozen=True)
class OwnLabels:
    path: str
    columns: dict[str, dict[Member, dict[str, str]]]  # column → subject → id → label, if any

    def levels(self, column: str) -> list[str]:
        return list(dict.fromkeys(x for own in self.columns[column].values() for x in own.values()))


def label_files(template: str) -> dict[Member, str]:
    if "{session}" in template:
        raise InputError(f"{template}: a subject has one set of labels. Take {{session}} out.")
    members = find_members(template) if "{subject}" in template else [Member()]
    return {member: member.fill(template) for member in members}


def read_own_labels(template: str, known: Sequence[str] | None) -> OwnLabels:
    columns: dict[str, dict[Member, dict[str, str]]] = {}
    for owner, path in label_files(template).items():
        if owner.subject:
            subjects = [owner] * len(table := read_table(path, ["id"]))
        else:
            table, subjects = _with_subjects(path, ["id"])
        if known is not None:
            table.require_known(table.text("id"), known, "Use the ids of the conditions table.")
        names = [n for n in table.header if n and n.casefold() not in ("id", *SUBJECT_COLUMNS)]
        for who in dict.fromkeys(subjects):
            rows = table.where(np.array([other == who for other in subjects]))
            ids = rows.unique("id")
            for name in names:
                column = next((key for key in columns if key.casefold() == name.casefold()), name)
                cells = zip(ids, _cells(rows, name), strict=True)
                columns.setdefault(column, {})[who] = {id_: label for id_, label in cells if label}
    labels = OwnLabels(template, columns)
    for column in columns:
        _require_one_spelling(labels, column, labels.levels(column))
    return labels


def _with_subjects(path: str, required: Sequence[str]) -> tuple[Table, list[Member]]:
    errors = []
    for column in SUBJECT_COLUMNS:
        try:
            table = read_table(path, [column, *required])
        except InputError as error:
            errors.append(error)
            continue
        names = table.text(column)
        with about(path):
            return table, [Member(name) for name in names]
    raise errors[0]


def _cells(table: Table, column: str) -> list[str]:
    table.position(column)  # an absent column is an error, where an empty cell is not
    return ["" if value.lower() in MISSING else value for value in table.optional_text(column)]


def _require_one_spelling(source: Table | OwnLabels, column: str, values: Sequence[str]) -> None:
    rows = {str(row): value for row, value in enumerate(values)}
    check_categories(Conditions(source.path, list(rows), {column: rows}), column)
