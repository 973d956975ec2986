"""All the files of a spike source, pooled; and the Neural Decoding Toolbox's rasters."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from tqdm import tqdm

from rsaflow.arrays import Array, Floats, Ints
from rsaflow.errors import InputError, Problems, about
from rsaflow.io.files import FilePath
from rsaflow.io.results import exclusion
from rsaflow.io.tables import Table
from rsaflow.io.variables import read_variables
from rsaflow.sources.spikes.readers import columns
from rsaflow.sources.spikes.readers.columns import NothingSelected
from rsaflow.sources.spikes.readers.session import count_spikes
from rsaflow.sources.spikes.readers.tables import read_counts, read_sessions
from rsaflow.sources.spikes.readers.trials import Trials, pool, raster_files
from rsaflow.sources.spikes.settings import Spikes

# A prefix that sets its units apart from the others', and its files.
Recording = tuple[str, Sequence[str]]
FEWEST_TO_TELL = 50  # trials with spikes


def read_source(
    spec: Spikes,
    recordings: Sequence[Recording],
    ids: Sequence[str],
    windows_ms: ArrayLike,
    *,
    dry: bool = False,
) -> Trials:
    """Read each file once, for all the windows. One error lists the faults of all files.

    With `dry`, the spike times of large files are not counted, and their rates are 0.
    """
    edges = np.unique(np.asarray(windows_ms, dtype=float))
    if spec.rasters:
        recordings = [
            (prefix, [file])
            for prefix, (path,) in recordings
            for file in (raster_files(path) if Path(path).is_dir() else [path])
        ]
    problems, empty, by_recording, notes = Problems(), Problems(), [], []
    seen: dict[bytes, str] = {}
    for prefix, paths in tqdm(recordings, desc="Reading spikes", unit="file", delay=3):
        with problems.noted():
            try:
                for trials in _read(spec, paths, ids, edges, prefix, dry):
                    by_recording.append(trials)
                    _require_new(trials, paths[0], seen)
            except NothingSelected as error:
                empty.append(str(error))
                notes.append(exclusion("file", paths[0], "no unit meets `select_units`"))
    problems.raise_any()
    if not by_recording:
        empty.raise_any()
    trials = pool(by_recording)
    return replace(trials, notes=[*notes, *trials.notes])


def _require_new(trials: Trials, path: str, seen: dict[bytes, str]) -> None:
    """Two recordings never have the same spikes in the same trials."""
    counts = np.asarray(trials.spikes.sum(axis=1), float)
    if np.count_nonzero(counts) >= FEWEST_TO_TELL and np.ptp(counts):
        digest = hashlib.sha256(counts.tobytes() + trials.conditions.tobytes()).digest()
        if digest in seen:
            raise InputError(f"{path}: this holds the same spikes as {seen[digest]}. Keep one.")
        seen[digest] = path


def _read(
    spec: Spikes, paths: Sequence[str], ids: Sequence[str], edges: Floats, prefix: str, dry: bool
) -> list[Trials]:
    if spec.rasters:
        return [read_raster(paths[0], spec, ids, edges, prefix)]
    if spec.nwb:
        from rsaflow.sources.spikes.readers.nwb import open_nwb, read_session  # slow to import

        with open_nwb(paths[0]) as content:
            session = read_session(content, paths[0], spec, ids, prefix)
            return [count_spikes(session, spec, edges, dry)]
    if spec.spike_times:
        return [count_spikes(s, spec, edges, dry) for s in read_sessions(paths, spec, ids, prefix)]
    return [read_counts(paths[0], spec, ids, prefix)]


def open_raster(path: FilePath) -> tuple[Array, Table, float | None]:
    """The spikes (trials, bins), the labels, and the stimulus's bin counted from 0."""
    file = read_variables(str(path))
    raster = np.atleast_2d(file.numbers(file.find("raster_data")))
    with about(path):
        if raster.ndim != 2:
            raise InputError("`raster_data` must be a full matrix of numbers, trials × bins.")
        labels = {
            name.removeprefix("raster_labels."): np.array(values, dtype=object).ravel()
            for name, values in file.values.items()
            if name.startswith("raster_labels.")
        }
        table = columns.stored_table(path, labels, len(raster))
        if not table.header:
            raise InputError(
                f"`raster_labels` has no field with a label for each of the {len(raster)} rows "
                "of `raster_data`, which must be trials × bins."
            )
    aligned = file.values.get("raster_site_info.alignment_event_time")
    return raster, table, float(aligned) - 1 if isinstance(aligned, int | float) else None


def read_raster(
    path: FilePath, spec: Spikes, ids: Sequence[str], edges_ms: Floats, prefix: str = ""
) -> Trials:
    raster, table, onset_bin = open_raster(path)
    table = columns.wanted_trials(table, spec)
    problems = Problems()
    with problems.noted(), about(path):
        edges = _edge_bins(edges_ms, spec, onset_bin, raster.shape[1])
    with problems.noted():
        conditions = columns.condition_codes(table, spec, ids)
    problems.raise_any()
    span = raster[table.lines - 1, edges[0] : edges[-1]]
    counts = np.add.reduceat(span, edges[:-1] - edges[0], axis=1, dtype=float)
    recorded = np.isfinite(counts.sum(axis=1))
    return Trials(
        [prefix + Path(path).stem],
        units := np.zeros(len(table), np.int32),
        conditions,
        columns.run_codes(table, spec),
        columns.time_order(table, units, conditions),
        recorded,
        edges_ms,
        sparse.csr_array(np.where(recorded[:, None], counts, 0)),
    )


def _edge_bins(edges_ms: Floats, spec: Spikes, onset_bin: float | None, bins: int) -> Ints:
    if spec.onset_ms is not None:
        onset_bin = spec.onset_ms / spec.bin_ms
    if onset_bin is None:
        raise InputError(
            "`raster_site_info` has no `alignment_event_time`. Set `onset_ms` on this "
            "source: the time from the start of a raster to the stimulus."
        )
    exact = onset_bin + edges_ms / spec.bin_ms
    edges = np.round(exact).astype(int)
    if np.abs(exact - edges).max() > 1e-6 or edges[0] < 0 or edges[-1] > bins:
        raise InputError(
            f"the windows ({edges_ms[0]:g} to {edges_ms[-1]:g} ms) must lie on the edges of the "
            f"raster's {spec.bin_ms:g} ms bins, which span {-onset_bin * spec.bin_ms:g} to "
            f"{(bins - onset_bin) * spec.bin_ms:g} ms."
        )
    return edges
