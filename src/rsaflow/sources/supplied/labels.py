"""Which condition, and which run, each row of a supplied file is."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from rsaflow.errors import InputError, listing, refuse
from rsaflow.io.matrices import IGNORE_ADVICE
from rsaflow.io.tables import Table, read_table, unknown_id
from rsaflow.io.variables import Variables
from rsaflow.sources.supplied.source import ReadySource

ID_NAMES = ("id", "ids", "condition", "conditions", "conds", "labels")
RUN_NAMES = ("run", "runs")

Known = Sequence[str] | None  # the conditions table's ids; None accepts any


@dataclass(frozen=True)
class Labels:
    ids: list[str]
    runs: list[str] | None
    origin: str  # for messages
    variables: Sequence[str] = ()  # those of the file that they came from

    def require_distinct(self) -> None:
        if repeated := [name for name, count in Counter(self.ids).items() if count > 1]:
            raise InputError(f"{self.origin}: {listing(repeated)} occurs more than once.")


def labels_of_table(table: Table, spec: ReadySource, known: Known) -> Labels:
    ids = table.text(spec.id_from or "id")
    if known is not None:
        table.require_known(ids, [*known, *spec.ignore], IGNORE_ADVICE)
    run = run_column(table, spec)
    return Labels(ids, table.text(run) if run else None, str(table.path))


def run_column(table: Table, spec: ReadySource) -> str:
    if spec.run_variable is None:
        return ""
    return spec.run_variable or next(filter(table.has, RUN_NAMES), "")


def stated_labels(spec: ReadySource, known: Known) -> Labels:
    """The labels that the source's `ids` gives."""
    if not spec.ids:
        raise InputError(
            f"{spec.file}: nothing says which condition is which. Give this source `ids`: a list "
            "in the file's order, or a table with an `id` column."
        )
    if isinstance(spec.ids, str):
        return labels_of_table(read_table(spec.ids, [spec.id_from or "id"]), spec, known)
    return _known(Labels(spec.ids, None, f"`ids` of {spec.file}"), spec, known)


def labels_of_array(file: Variables, spec: ReadySource, known: Known, within: str = "") -> Labels:
    """The stated labels, or else those among the file's variables whose names start `within`."""
    usual = file.named(ID_NAMES, within)
    if spec.ids:
        labels = stated_labels(spec, known)
        for name in usual:
            stored_ids = file.texts(name) if file.values[name] is not None else []
            if stored_ids != labels.ids and set(stored_ids) == set(labels.ids):
                raise InputError(f"{file.path}: its `{name}` is in another order than `ids`.")
    else:
        name = file.find(spec.id_from, within) if spec.id_from else _id_name(file, usual, within)
        labels = Labels(file.texts(name), None, f"{file.path}, `{name}`", [name])
        _known(labels, spec, known)
    runs, names = labels.runs, [*usual, *labels.variables]
    if (named := spec.run_variable) is not None and runs is None:
        matches = [file.find(named, within)] if named else file.named(RUN_NAMES, within)
        # One number, such as how many runs there were, labels no row.
        matches = [name for name in matches if named or len(file.texts(name)) > 1]
        if len(matches) > 1:
            raise InputError(f"{file.path}: the runs could be {listing(matches)}. Set `run_from`.")
        runs, names = file.texts(matches[0]) if matches else None, names + matches
    if runs is not None and len(runs) != len(labels.ids):
        raise InputError(f"{file.path}: there are {len(runs)} runs for {len(labels.ids)} ids.")
    return Labels(labels.ids, runs, labels.origin, names)


def chosen_cell(file: Variables, selector: str) -> tuple[Variables, str]:
    """`number=2` takes the second cell of MATLAB's cell arrays, of data and of labels alike."""
    terms = [term.strip() for term in selector.split(",")]
    numbers = [term for term in terms if re.match(r"number\s*=", term)]
    rest = [term for term in terms if term not in numbers]
    in_cells = file.cell_arrays and set(rest) <= set(file.cell_arrays)
    if not (numbers and in_cells and file.path.lower().endswith(".mat")) or file.named(["number"]):
        return file, selector
    return file.cell(numbers[0].partition("=")[2].strip()), ",".join(rest)


def _id_name(file: Variables, usual: list[str], within: str) -> str:
    names = [name for name in file.values if name.startswith(within)]
    if within and not usual:  # rsatoolbox's descriptors, among which `index` is only a position
        usual = [name for name in names if not name.endswith((".index", ".run", ".runs"))]
    if len(usual) > 1:
        raise InputError(f"{file.path}: the ids could be {listing(usual)}. Name one in `id_from`.")
    if not usual:
        raise InputError(
            f"{file.path}: nothing says which condition is which; it holds {listing(names)}. Give "
            "this source `ids`, a list in the file's order or a table with an `id` column; or "
            "name the variable that holds them in `id_from`."
        )
    return usual[0]


def _known(labels: Labels, spec: ReadySource, known: Known) -> Labels:
    if known is not None:
        allowed = {*known, *spec.ignore}
        refuse(
            [name for name in dict.fromkeys(labels.ids) if name not in allowed],
            lambda name: (
                f"{labels.origin}, entry {labels.ids.index(name) + 1}: "
                + unknown_id(name, known, IGNORE_ADVICE)
            ),
        )
    return labels
