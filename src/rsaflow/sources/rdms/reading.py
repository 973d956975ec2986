"""Supplied RDMs: their keys and their files."""

from typing import Literal, Self

import numpy as np
from pydantic import Field, model_validator

from rsaflow.arrays import Array, Floats
from rsaflow.errors import InputError, Problems, about, listing
from rsaflow.io.matrices import IGNORE_ADVICE, id_position, square_of
from rsaflow.io.tables import NUMERIC, read_numbers, read_table
from rsaflow.io.variables import Variables, holds_arrays, read_variables
from rsaflow.rdm import RDM, ROUNDING, require_ordinary, square
from rsaflow.sources.supplied.clocks import read_times, stated_times
from rsaflow.sources.supplied.labels import (
    Known,
    Labels,
    chosen_cell,
    labels_of_array,
    stated_labels,
)
from rsaflow.sources.supplied.source import (
    ReadySource,
    split_part,
)
from rsaflow.study.base import Key, StudyKeys
from rsaflow.study.timing import Clocked

TOOLBOX = "dissimilarities"
BY_POSITION = "number"


class ReadyRdm(Clocked, ReadySource):
    similarities: bool = False
    """The values are similarities, to be subtracted from the highest."""
    asymmetric: bool = False
    """The two triangles are separate estimates, to be averaged."""
    triangle: Literal["upper", "lower"] = "upper"
    """For a vector: the triangle that it lists row by row. `pdist` gives the upper."""

    @property
    def is_timed(self) -> bool:
        return bool(self.times or self.rate_hz)

    @model_validator(mode="after")
    def _with_times(self) -> Self:
        stated = [key for key in Clocked.model_fields if getattr(self, key) is not None]
        if stated and not self.is_timed:
            raise ValueError(f"`{stated[0]}` is for RDMs over time. Add `times` or `rate_hz`.")
        return self


class Keys(StudyKeys):
    rdms: dict[Key, ReadyRdm] = Field(default_factory=dict)


def read_ready_rdm(spec: ReadyRdm, known: Known = None) -> RDM:
    """Read the RDM of a source whose paths are filled in, in the order of `known`."""
    if spec.is_timed:
        times_ms, ids, pairs = read_rdms_over_time(spec, known)
        with about(spec.file):
            return RDM(square(pairs[spec.window(times_ms)].mean(axis=0)), ids)
    return _in_order(*read_matrix(spec, known), spec, known)


def read_rdms_over_time(spec: ReadyRdm, known: Known) -> tuple[Floats, list[str], Floats]:
    """The times in ms, the ids, and (times, pairs). A time with no value at all is NaN."""
    path, selector = split_part(spec.file)
    if not holds_arrays(path):
        raise InputError(
            f"{path}: RDMs over time are one array, in a .npy, .npz, .mat or .h5 file."
        )
    file, selector = chosen_cell(read_variables(path), selector)
    labels, (times_ms, used) = labels_of_array(file, spec, known), read_times(file, spec)
    side, others = len(labels.ids), [*labels.variables, *used]
    name = (
        file.find(selector) if selector else file.choose(lambda a: bool(_layouts(a, side)), others)
    )
    values = _stack(file.numbers(name), labels, where := f"{path}, `{name}`")
    times_ms = stated_times(spec, len(values)) if times_ms is None else times_ms
    if len(values) != len(times_ms):
        raise InputError(f"{where}: there are {len(values)} RDMs for {len(times_ms)} times.")
    rdms = {
        at: _in_order(_square(one, side, spec), labels.ids, spec, known)
        for at, one in enumerate(values)
        if not np.isnan(one).all()
    }
    if not rdms:
        raise InputError(f"{where}: no pair of conditions has a value.")
    first = next(iter(rdms.values()))
    pairs = [rdms[at].pairs if at in rdms else first.pairs * np.nan for at in range(len(values))]
    return times_ms, list(first.ids), np.array(pairs)


def _in_order(matrix: Floats, ids: list[str], spec: ReadyRdm, known: Known) -> RDM:
    kept = [row for row, name in enumerate(ids) if name not in spec.ignore]
    with about(spec.file):
        rdm = _as_rdm(matrix[np.ix_(kept, kept)], [ids[row] for row in kept], spec)
        present = set(rdm.ids)
        return rdm.select(name for name in known or ids if name in present)


def read_matrix(spec: ReadyRdm, known: Known) -> tuple[Floats, list[str]]:
    """The square as it is stored, and its ids."""
    path, selector = split_part(spec.file)
    if holds_arrays(path):
        return _from_variables(read_variables(path), selector, spec, known)
    if spec.ids:
        labels = stated_labels(spec, known)
        stack = _stack(read_numbers(path, selector), labels, path)
        if len(stack) > 1:
            raise InputError(f"{path}: this holds {len(stack)} RDMs. Save a file for each.")
        return _square(stack[0], len(labels.ids), spec), labels.ids
    table, problems = read_table(path, sheet=selector), Problems()
    if NUMERIC.fullmatch(corner := table.header[0]) and not table.has("id"):
        raise InputError(
            f"{path}: this starts with the number {corner}, so it seems to have no labels. Add a "
            "header and a first column of ids, or give the ids in order as this source's `ids`."
        )
    with problems.noted():
        square = square_of(table)
    if known is not None:
        with problems.noted():
            ids = table.text(id_position(table))
            # A table that is no square at all has been named as such.
            if not problems or set(ids) & set(table.header):
                table.require_known(ids, [*known, *spec.ignore], IGNORE_ADVICE)
    problems.raise_any()
    return square


def _from_variables(
    file: Variables, selector: str, spec: ReadyRdm, known: Known
) -> tuple[Floats, list[str]]:
    file, selector = chosen_cell(file, selector)
    terms = [term.strip() for term in selector.split(",") if term.strip()]
    named = [term for term in terms if "=" not in term]
    toolbox = TOOLBOX in file.values and "dissimilarity_measure" in file.values
    labels = labels_of_array(file, spec, known, "pattern_descriptors." if toolbox else "")
    side = len(labels.ids)
    if toolbox:
        name, spec = TOOLBOX, spec.model_copy(update={"triangle": "upper"})
    elif named:
        name = file.find(named[0])
    else:
        name = file.choose(lambda array: bool(_layouts(array, side)), labels.variables)
    values = file.numbers(name)
    if toolbox and values.shape[1:] == (side * (side - 1) // 2,):
        labels.require_distinct()
        stack = values
    else:
        stack = _stack(values, labels, f"{file.path}, `{name}`")
    # In a MATLAB struct array, as in rsatoolbox's descriptors, other fields describe each RDM.
    within = "rdm_descriptors." if toolbox else name[: name.rfind(".") + 1]
    number = _selected(file, within, [term for term in terms if "=" in term], len(stack))
    return _square(stack[number], side, spec), labels.ids


def _layouts(values: Array, side: int) -> list[Array]:
    """Each way to see the array as a stack of squares or vectors, along its first axis."""
    values, pairs = np.atleast_1d(np.squeeze(values)), side * (side - 1) // 2
    if values.shape in ((side, side), (pairs,)):
        return [values[None]]
    views = (values, np.moveaxis(values, -1, 0))
    return [view for view in views if view.shape[1:] in ((side, side), (pairs,))]


def _stack(values: Array, labels: Labels, where: str) -> Array:
    labels.require_distinct()
    side = len(labels.ids)
    layouts = _layouts(values, side)
    if not layouts:
        raise InputError(
            f"{where}: the {side} ids of {labels.origin} need a square of that side, or a vector "
            f"of {side * (side - 1) // 2} pairs without the diagonal, not shape {values.shape}."
        )
    if len(layouts) > 1:
        raise InputError(
            f"{where}: in shape {values.shape}, the first or the last axis could list the RDMs. "
            "Save each RDM as a variable or file of its own."
        )
    return layouts[0]


def _selected(file: Variables, within: str, terms: list[str], count: int) -> int:
    """Which RDM of a stack the terms `field=value` choose."""
    chosen = np.ones(count, bool)
    for key, _, wanted in (term.partition("=") for term in terms):
        key, wanted = key.strip(), wanted.strip()
        if key == BY_POSITION and within + key not in file.values:
            values = [str(number + 1) for number in range(count)]
        else:
            values = file.texts(file.find(key, within))
        if len(values) != count:
            raise InputError(f"{file.path}: `{key}` has {len(values)} values for {count} RDMs.")
        chosen &= np.array(values) == (wanted.lstrip("0") if key == BY_POSITION else wanted)
        if not chosen.any():
            raise InputError(
                f"{file.path}: no RDM has {', '.join(terms)}. Its `{key}` has the values "
                f"{listing(dict.fromkeys(values))}."
            )
    if chosen.sum() > 1:
        fields = [n.removeprefix(within) for n in file.values if within and n.startswith(within)]
        raise InputError(
            f"{file.path}: this could be any of {chosen.sum()} RDMs. End this source's `file` in "
            "#FIELD=VALUE or #VARIABLE,FIELD=VALUE, with a field among "
            f"{listing([BY_POSITION, *fields])}. VALUE may be {{subject}}, with `subjects` listed. "
            "If they are RDMs over time, give their `times`."
        )
    return int(chosen.argmax())


def _square(values: Array, side: int, spec: ReadyRdm) -> Floats:
    if values.ndim == 2:
        return values.astype(float)
    matrix = np.full((side, side), np.nan)
    cells = np.triu_indices(side, 1) if spec.triangle == "upper" else np.tril_indices(side, -1)
    matrix[cells] = values
    return matrix


def completed(matrix: Floats) -> Floats:
    """Fill each empty cell from its mirror image. A triangle of zeros, as from `triu`, is empty."""
    matrix, below = matrix.copy(), np.tri(len(matrix), k=-1, dtype=bool)
    for triangle in (below, below.T):
        if not matrix[triangle].any() and np.nan_to_num(matrix[triangle.T]).any():
            matrix[triangle] = np.nan
    return np.where(np.isnan(matrix), matrix.T, matrix)


def _as_rdm(matrix: Floats, ids: list[str], spec: ReadyRdm) -> RDM:
    if np.isinf(matrix).any():
        raise InputError("the matrix holds an infinite value. Use NaN for a missing pair.")
    require_ordinary(np.nanmax(np.abs(matrix), initial=0))
    if np.isnan(matrix[~np.eye(len(ids), dtype=bool)]).all():
        raise InputError("no pair of conditions has a value.")
    matrix, advice = completed(matrix), []
    if spec.asymmetric:
        matrix = (matrix + matrix.T) / 2
    elif not is_symmetric(matrix):
        advice.append("If its triangles are two estimates, set `asymmetric: true` to average them.")
    if spec.similarities:
        matrix = np.nanmax(matrix) - matrix
    elif holds_similarities(matrix):
        advice.append("Set `similarities: true` on this source, as its diagonal is high.")
    elif not spec.asymmetric and not advice:
        advice.append("If the diagonal is only noise, set `asymmetric: true` to pass over it.")
    if spec.similarities or (spec.asymmetric and not holds_similarities(matrix)):
        np.fill_diagonal(matrix, 0)
    try:
        return RDM(matrix, ids)
    except InputError as error:
        raise InputError(" ".join([str(error), *advice])) from None


def is_symmetric(matrix: Floats) -> bool:
    tolerance = ROUNDING * np.nanmax(np.abs(matrix))
    return np.allclose(matrix, matrix.T, rtol=0, atol=tolerance, equal_nan=True)


def holds_similarities(matrix: Floats) -> bool:
    """Whether conditions score higher with themselves than with others, as in a table of hits."""
    diagonal, others = np.diag(matrix), matrix[~np.eye(len(matrix), dtype=bool)]
    stated = np.abs(np.nan_to_num(diagonal)).max() > ROUNDING * np.nanmax(np.abs(matrix))
    return bool(stated and np.nanmean(diagonal) > np.nanmean(others))
