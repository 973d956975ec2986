"""Processor time and peak memory from a large simulated NWB file to its RDMs.

Usage: bench_spikes.py [UNITS]
"""

import resource
import sys
import tempfile
import time
from contextlib import contextmanager
from datetime import UTC, datetime

import numpy as np
from hdmf.common import VectorData, VectorIndex
from pynwb import NWBHDF5IO, NWBFile
from pynwb.misc import Units
from threadpoolctl import threadpool_limits

from rsaflow.sources.spikes.observing import window_stack
from rsaflow.sources.spikes.population import analysable
from rsaflow.sources.spikes.readers.source import read_source
from rsaflow.sources.spikes.settings import Spikes
from rsaflow.study.timing import Timing

IDS, REPEATS, GAP_S, RATE_HZ = [str(index) for index in range(92)], 20, 0.5, 5


def write_session(path, count):
    rng, content = np.random.default_rng(0), NWBFile("simulated", "0", datetime.now(UTC))
    content.add_trial_column("condition", "the stimulus")
    for trial, name in enumerate(rng.permutation(IDS * REPEATS), 1):
        content.add_trial(GAP_S * trial, GAP_S * (trial + 1), condition=str(name))
    seconds = GAP_S * (len(content.trials) + 2)
    trains = rng.uniform(0, seconds, (count, int(RATE_HZ * seconds)))
    trains.sort()
    times = VectorData(name="spike_times", description="seconds", data=trains.ravel())
    ends = trains.shape[1] * np.arange(1, count + 1)
    index = VectorIndex(name="spike_times_index", data=ends, target=times)
    content.units = Units(name="units", id=np.arange(count), columns=[times, index])
    with NWBHDF5IO(path, "w") as stream:
        stream.write(content)
    print(f"{count:,} units, {len(content.trials):,} trials, {trains.size:,} spikes")


@contextmanager
def timed(task):
    start = time.process_time()
    yield
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    print(f"{task}: {time.process_time() - start:.1f} s, peak so far {peak:.2f} GB", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, threadpool_limits(1):
        write_session(file := f"{folder}/session.nwb", int(sys.argv[1]) if sys.argv[1:] else 5000)
        one, many = np.array([[71, 211]]), np.array(Timing().sliding())
        with timed("check"):
            analysable(read_source(Spikes(nwb=file), [("", [file])], IDS, one, dry=True), IDS)
        for windows, distances in (
            (one, ["correlation", "poisson_cv", "crossnobis"]),
            (many, ["correlation"]),
        ):
            with timed(f"reading and counting for {len(windows)} windows"):
                trials = read_source(Spikes(nwb=file), [("", [file])], IDS, windows)
                population = analysable(trials, IDS)
            for distance in distances:
                with timed(f"  {distance}"):
                    window_stack(population, Spikes(nwb=file, distance=distance), windows)
            del trials, population
