"""Units and trials of an NWB file."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any

import numpy as np
from hdmf.common import DynamicTableRegion, VectorIndex
from pynwb import NWBHDF5IO, NWBFile
from pynwb.base import TimeSeriesReferenceVectorData

from rsaflow.arrays import Array, Bools, Floats, Ints
from rsaflow.errors import InputError, Problems, listing
from rsaflow.io.files import FilePath
from rsaflow.io.results import note
from rsaflow.io.tables import Table
from rsaflow.sources.spikes.readers import columns
from rsaflow.sources.spikes.readers.session import Session, presentations, ticks
from rsaflow.sources.spikes.settings import Spikes

INVALID = "invalid_times"


@contextmanager
def open_nwb(path: FilePath) -> Iterator[NWBFile]:
    with ExitStack() as stack:
        try:
            # pynwb's warnings are about schema versions and metadata, which are not read here.
            with warnings.catch_warnings(action="ignore"):
                content = stack.enter_context(NWBHDF5IO(str(path), "r")).read()
        except Exception as error:  # a damaged file raises almost anything
            reason = " ".join(str(error).split())[-200:]
            raise InputError(f"{path}: this cannot be read as an NWB 2 file ({reason}).") from None
        yield content


def interval_names(content: NWBFile) -> list[str]:
    return [name for name, table in content.intervals.items() if name != INVALID and len(table)]


def trial_table(content: NWBFile, path: FilePath, name: str) -> Table:
    if name not in (names := interval_names(content)):
        if content.units is not None:
            names.append("units")
        raise InputError(
            f"{path}: there is no '{name}' table; the file's tables are {listing(names) or 'none'}"
            ". Set `intervals` to one that has a row for each stimulus shown, or add the trials."
        )
    table = content.intervals[name]
    return columns.stored_table(f"{path}, table '{name}'", _plain_columns(table), len(table))


def unit_table(content: NWBFile, path: FilePath) -> Table:
    units = content.units
    if units is None or not len(units) or "spike_times" not in units.colnames:
        raise InputError(f"{path}: there is no 'units' table with spike times. Sort spikes first.")
    plain = _plain_columns(units)
    if "location" not in plain and "electrodes" in units.colnames:
        stored = units["electrodes"]
        indexed = isinstance(stored, VectorIndex)
        region = stored.target if indexed else stored
        places = np.asarray(region.table["location"].data[:], dtype=object)[region.data[:]]
        by_unit = np.split(places, _ends(stored)[:-1]) if indexed else places[:, None]
        plain["location"] = np.array([(*sites, "")[0] for sites in by_unit], object)
    elif "location" not in plain and "peak_channel_id" in plain and content.electrodes is not None:
        sites = dict(zip(content.electrodes.id[:], content.electrodes["location"][:], strict=True))
        plain["location"] = np.array([sites.get(n, "") for n in plain["peak_channel_id"]], object)
    elif "location" not in plain and "electrode_group" in units.colnames:
        groups = units["electrode_group"][:]
        plain["location"] = np.array([group.location for group in groups], object)
    return columns.stored_table(f"{path}, table 'units'", plain, len(units))


def read_session(
    content: NWBFile, path: FilePath, spec: Spikes, ids: Sequence[str], prefix: str = ""
) -> Session:
    """Its trains can be read while the file is open."""
    problems = Problems()
    with problems.noted():
        units = unit_table(content, path)
        for column in spec.select_units:
            units.position(column)
    if not problems:
        keep = columns.selected(units, spec.select_units)
    with problems.noted():
        trials = trial_table(content, path, spec.intervals)
        shown = presentations(trials, spec, ids, spec.onset_column or "start_time")
    problems.raise_any()
    scale, stored = ticks(spec.spike_times_in), content.units["spike_times"]
    times, ends = stored.target.data, _ends(stored)
    starts = np.append(0, ends[:-1])
    if not (firing := ends > starts)[keep].any():
        raise InputError(f"{units.path}: none of the units in use has a spike. Leave the file out.")
    # All units, selected or not, show when the recording ran.
    outer = np.asarray(times[np.unique([starts[firing], ends[firing] - 1])], dtype=float) / scale
    rows = np.flatnonzero(keep)
    text = f"{len(rows)} of {len(units)} units meet `select_units`"
    return Session(
        str(path),
        shown,
        _unit_names(units, keep, prefix),
        lambda unit: np.asarray(times[starts[rows[unit]] : ends[rows[unit]]], dtype=float) / scale,
        int(np.sum((ends - starts)[rows])),
        (np.nanmin(outer), np.nanmax(outer)),
        _observed(content, units, rows, scale),
        _invalid(content) / ticks(spec.onsets_in),
        [note("units", path, text)] if spec.select_units else [],
    )


def _plain_columns(table: Any) -> dict[str, Array]:
    """Those with a value a row, and lists such as `tags` where no row has more than one."""
    plain = {"id": np.asarray(table.id.data[:])}
    for name in table.colnames:
        column = table[name]
        data = column.target if isinstance(column, VectorIndex) else column
        if isinstance(data, DynamicTableRegion | VectorIndex | TimeSeriesReferenceVectorData):
            continue
        if name == "spike_times" or len(data) > len(table) or len(data.data.shape) != 1:
            continue
        if data is column:
            plain[name] = np.asarray(column[:])
        elif (sizes := np.diff(_ends(column), prepend=0)).max() <= 1:
            plain[name] = np.full(len(table), "", dtype=object)
            plain[name][sizes == 1] = list(data[:])
    return plain


def _ends(index: Any) -> Ints:
    """Where each row of a ragged column ends. Files store this in as few bits as will do."""
    return np.asarray(index.data[:], dtype=np.int64)


def _unit_names(units: Table, keep: Bools, prefix: str) -> list[str]:
    """Ids should be unique, but those of several probes often are not."""
    names = units.text("id")
    if len(set(names)) < len(names):
        names = [f"{name} (row {row})" for name, row in zip(names, units.lines, strict=True)]
    return [prefix + name for name, kept in zip(names, keep, strict=True) if kept]


def _observed(content: NWBFile, units: Table, rows: Ints, scale: float) -> list[Floats] | None:
    if "obs_intervals" not in content.units.colnames:
        return None
    stored = content.units["obs_intervals"]
    intervals = np.asarray(stored.target.data[:], dtype=float).reshape(-1, 2) / scale
    by_unit = np.split(intervals, _ends(stored)[:-1])
    for row in rows:
        if not (by_unit[row][:, 0] <= by_unit[row][:, 1]).all():
            raise units.error(row, "each of `obs_intervals` must be a start and then a stop.")
    return [by_unit[row] for row in rows]


def _invalid(content: NWBFile) -> Floats:
    if (table := content.invalid_times) is None:
        return np.empty((0, 2))
    return np.column_stack([table["start_time"][:], table["stop_time"][:]])
