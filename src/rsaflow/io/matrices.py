"""Labelled square matrices, as tables and for rsatoolbox."""

from collections.abc import Mapping, Sequence

import numpy as np

from rsaflow.arrays import Floats
from rsaflow.errors import InputError, about, listing
from rsaflow.io.files import FilePath, replacing
from rsaflow.io.results import write_cells
from rsaflow.io.tables import Table, read_table, require_distinct, spelling
from rsaflow.rdm import RDM

IGNORE_ADVICE = "Add it there, or list it under this source's `ignore`."


def write_square(path: FilePath, matrix: Floats, ids: Sequence[str]) -> None:
    rows = ([name, *values.tolist()] for name, values in zip(ids, matrix, strict=True))
    write_cells(path, [["id", *ids], *rows])


def id_position(table: Table) -> int:
    """A square's ids are in its first column, unless that is a condition's and `id` is later."""
    first = table.header[0]
    moved = table.has("id") and first and first in table.optional_text("id")
    return table.position("id") if moved else 0


def square_of(table: Table) -> tuple[Floats, list[str]]:
    """A matrix and its ids, with the columns put in the order of the rows."""
    ids = table.unique(labels := id_position(table))
    columns = {index: name for index, name in enumerate(table.header) if index != labels}
    require_distinct(table.path, list(columns.values()))
    # A header in other letter case is still clear, unless the ids differ only in that.
    by_spelling = {spelling(name): name for name in ids}
    if len(by_spelling) == len(ids) == len(columns):
        columns = {i: by_spelling.get(spelling(name), name) for i, name in columns.items()}
    position = {name: index for index, name in columns.items()}
    if set(ids) != set(position):
        lone = {"a column": set(ids) - set(position), "a row": set(position) - set(ids)}
        faults = (f"{listing(sorted(some))} lacks {kind}" for kind, some in lone.items() if some)
        raise InputError(
            f"{table.path}: {', and '.join(faults)}. The header must be 'id' and then the "
            "condition ids, and each row must start with its id."
        )
    # Printed tables have dashes on the diagonal. Elsewhere a dash could mean 0 or missing.
    for row, name in enumerate(ids):
        if table.cells[row, position[name]].strip() in ("-", "–", "—"):
            table.cells[row, position[name]] = ""
    return table.numbers([position[name] for name in ids], missing=True), ids


def read_rdm(path: FilePath) -> RDM:
    """Read an RDM as the workflow writes it."""
    matrix, ids = square_of(read_table(path))
    with about(path):
        return RDM(matrix, ids)


def write_rsatoolbox(
    path: FilePath,
    pairs: Floats,
    measure: str,
    descriptors: Mapping[str, str],
    rdm_descriptors: Mapping[str, Sequence[str]],
    pattern_descriptors: Mapping[str, Sequence[str]],
) -> None:
    """(RDMs, pairs) in the HDF5 layout that `rsatoolbox.rdm.load_rdm` opens."""
    import h5py  # not every job needs it

    with replacing(path) as partial, h5py.File(partial, "w") as file:
        file.attrs["dissimilarity_measure"] = measure
        file["dissimilarities"] = pairs
        file.create_group("descriptors").attrs.update(descriptors)
        lists = {"rdm_descriptors": rdm_descriptors, "pattern_descriptors": pattern_descriptors}
        for name, columns in lists.items():
            # rsatoolbox decodes data sets as ASCII, but attributes as UTF-8. Tracking their
            # order lifts HDF5's limit of 64 kB on an attribute.
            group = file.create_group(name, track_order=True)
            for key, values in columns.items():
                group.attrs[key] = np.array(values, h5py.string_dtype())
