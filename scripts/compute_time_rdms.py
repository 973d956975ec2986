"""A spike source's RDM in each of many windows, from the same units and trials."""

import numpy as np

from rsaflow.errors import about
from rsaflow.io.files import save_arrays
from rsaflow.io.notes import note
from rsaflow.sources.spikes.population import population_of
from rsaflow.sources.spikes.rdms import window_rdms
from rsaflow.sources.spikes.readers.source import read_source
from rsaflow.sources.spikes.settings import Spikes
from rsaflow.workflow.runtime import running

with running(snakemake) as job, about(f"time course '{job['name']}'"):
    spec, ids = Spikes.model_validate(job["spec"]), job.conditions.ids
    windows = np.array(job["windows_ms"], dtype=float)
    trials = read_source(spec, job["recordings"], ids, windows)
    population = population_of(trials, ids, spec)
    rdms, undefined = window_rdms(population, spec, windows)
    arrays = {"rdms": rdms, "ids": population.ids, "windows_ms": windows}
    save_arrays(job.output.rdms, arrays | {"simulated": job["simulated"]})
    analysed = note("units", len(population.unit_names), "analysed")
    notes = [analysed, *trials.notes, *population.notes, *undefined]
    job.write_notes(notes, source=job["source"], member=job["name"])
