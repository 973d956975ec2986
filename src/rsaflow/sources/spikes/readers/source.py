"""All the files of a spike source, pooled."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike
from tqdm import tqdm

from rsaflow.arrays import Floats
from rsaflow.errors import Problems
from rsaflow.io.notes import exclusion
from rsaflow.sources.spikes.readers.columns import NothingSelected
from rsaflow.sources.spikes.readers.rasters import read_raster
from rsaflow.sources.spikes.readers.session import count_spikes
from rsaflow.sources.spikes.readers.tables import read_counts, read_sessions
from rsaflow.sources.spikes.readers.trials import Trials, pool, raster_files
from rsaflow.sources.spikes.settings import Spikes

# A prefix that sets its units apart from the others', and its files.
Recording = tuple[str, Sequence[str]]


def read_source(
    spec: Spikes,
    recordings: Sequence[Recording],
    ids: Sequence[str],
    windows_ms: ArrayLike,
    *,
    dry: bool = False,
) -> Trials:
    """Read each file once, for all the windows. One error lists the faults of all files.

    With `dry`, spike times are not counted, and all rates from them are 0.
    """
    edges = np.unique(np.asarray(windows_ms, dtype=float))
    if spec.rasters:
        recordings = [
            (prefix, [file])
            for prefix, (path,) in recordings
            for file in (raster_files(path) if Path(path).is_dir() else [path])
        ]
    problems, empty, by_recording, notes = Problems(), Problems(), [], []
    for prefix, paths in tqdm(recordings, desc="Reading spikes", unit="file", delay=3):
        with problems.noted():
            try:
                by_recording += _read(spec, paths, ids, edges, prefix, dry)
            except NothingSelected as error:
                empty.append(str(error))
                notes.append(exclusion("file", paths[0], "no unit meets `select_units`"))
    problems.raise_any()
    if not by_recording:
        empty.raise_any()
    trials = pool(by_recording)
    return replace(trials, notes=[*notes, *trials.notes])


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
