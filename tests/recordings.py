"""One small recording in each of the forms that labs save, written without rsaflow's code."""

from dataclasses import dataclass
from datetime import UTC, datetime

import numpy as np
import pandas as pd
from hdmf.common import VectorData
from pynwb import NWBHDF5IO, NWBFile
from pynwb.epoch import TimeIntervals
from scipy.io import savemat
from scipy.spatial.distance import pdist, squareform
from stacks import matrix_of
from studies import save_table

from rsaflow.sources.spikes.observing import measured
from rsaflow.sources.spikes.population import population_of
from rsaflow.sources.spikes.readers.source import read_source
from rsaflow.sources.spikes.settings import Spikes
from rsaflow.stacks.estimation import estimate

IDS = ["1", "2", "10", "face 1", "é"]


@dataclass
class Recording:
    onsets: np.ndarray
    labels: np.ndarray
    trains: list  # seconds, in the middle of a millisecond

    def counts(self, start=71, end=211):
        """(units, trials), spike by spike."""
        delays = (1000 * (train[:, None] - self.onsets) for train in self.trains)
        return np.array([((own >= start) & (own < end)).sum(axis=0) for own in delays])

    def rates(self, start=71, end=211):
        counts = self.counts(start, end) * 1000 / (end - start)
        return np.array([counts[:, self.labels == name].mean(axis=1) for name in IDS])

    def rdm(self, start=71, end=211):
        return squareform(pdist(self.rates(start, end), "correlation"))

    def trials(self):
        return pd.DataFrame({"onset": self.onsets, "condition": self.labels})

    def spikes(self):
        units = np.repeat(np.arange(len(self.trains)), list(map(len, self.trains)))
        return pd.DataFrame({"unit": units, "time": np.concatenate(self.trains)})

    def count_table(self):
        rows = (zip(self.labels, own, strict=True) for own in self.counts())
        cells = [(unit, *row) for unit, own in enumerate(rows) for row in own]
        return pd.DataFrame(cells, columns=["unit", "condition", "count"])


def record(rng, units=12, repeats=4, gap=1.0):
    labels = rng.permutation(np.repeat(IDS, repeats))
    onsets = 2 + gap * np.arange(len(labels))
    ticks = np.arange(int(1000 * (onsets[-1] + 2)))
    trains = [(ticks[rng.random(len(ticks)) < 0.03] + 0.5) / 1000 for _ in range(units)]
    return Recording(onsets, labels, trains)


def save_nwb(path, trials, trains, table="trials", invalid=(), **unit_columns):
    """`trials` has `start_time`, and any other columns."""
    content = NWBFile("a test", "test", datetime(2020, 1, 1, tzinfo=UTC))
    trials = pd.DataFrame(trials)
    columns = {"start_time": None, "stop_time": (trials.start_time + 0.5).tolist()}
    columns |= trials.drop(columns="tags", errors="ignore").to_dict("list")
    vectors = [VectorData(name=name, description=name, data=own) for name, own in columns.items()]
    intervals = TimeIntervals(name=table, description="shown", columns=vectors)
    if "tags" in trials:
        intervals.add_column("tags", "tags", trials.tags.tolist(), index=True)
    content.add_time_intervals(intervals)
    for name in unit_columns.keys() - {"obs_intervals", "id", "electrodes"}:
        content.add_unit_column(name, name)
    if "electrodes" in unit_columns:
        group = content.create_electrode_group("g", "g", "brain", content.create_device("probe"))
        for place in ("V4", "IT"):
            content.add_electrode(group=group, location=place)
    for unit, train in enumerate(trains):
        content.add_unit(spike_times=train, **{key: own[unit] for key, own in unit_columns.items()})
    for start, stop in invalid:
        content.add_invalid_time_interval(start, stop)
    with NWBHDF5IO(path, "w") as stream:
        stream.write(content)
    return path


def save_rasters(folder, recording, label="image"):
    folder.mkdir()
    for unit, train in enumerate(recording.trains):
        edges = np.arange(-200, 501) / 1000
        raster = [np.histogram(train - onset, edges)[0] for onset in recording.onsets]
        content = {
            "raster_data": np.array(raster, dtype=np.uint8),
            "raster_labels": {label: recording.labels.astype(object)},
            "raster_site_info": {"alignment_event_time": 201},
        }
        savemat(folder / f"unit{unit}.mat", content)
    return folder


def save_times(folder, spikes, trials, observed=None):
    """The keys of a source with these tables."""
    tables = {"spike_times": spikes, "trials": trials, "observed": observed}
    return {
        key: str(save_table(folder / f"{key}.tsv", table))
        for key, table in tables.items()
        if table is not None
    }


def load(ids=IDS, windows=None, **keys):
    """A source of one recording: its settings and its population."""
    spec = Spikes(**{"distance": "correlation"} | keys)
    paths = [*getattr(spec, spec.kind), *spec.trials, *spec.observed]
    trials = read_source(spec, [("", paths)], ids, [spec.window_ms] if windows is None else windows)
    return spec, population_of(trials, ids, spec)


def estimated(population, spec):
    """The stack, and the notes on its halves."""
    return estimate(measured(population, spec), spec, "units")


def whole_rdm(population, spec):
    return matrix_of(estimated(population, spec)[0])


def rates(**keys):
    spec, population = load(**keys)
    return next(population.mean_rates(np.array([spec.window_ms])))
