"""The jobs that give a spike source's stack, in its window or over time."""

import numpy as np

from rsaflow.errors import about
from rsaflow.io.notes import Note, note
from rsaflow.io.paths import Member
from rsaflow.rdm import upper
from rsaflow.sources.spikes.observing import measured, provenance, window_rdms, without_z_score
from rsaflow.sources.spikes.population import Population, population_of
from rsaflow.sources.spikes.quality import TrialCounts
from rsaflow.sources.spikes.readers.source import read_source
from rsaflow.sources.spikes.settings import Counting
from rsaflow.stacks.estimation import estimate
from rsaflow.stacks.stack import Stack
from rsaflow.workflow.exports import save_stack
from rsaflow.workflow.runtime import Running


def measure_spikes(job: Running, settings: Counting) -> None:
    key, spec, ids = settings.source, settings.spec, job.conditions.ids
    with about(f"source '{key}'"):
        trials = read_source(spec, settings.recordings, ids, [spec.window_ms])
        population = population_of(trials, ids, spec)
        stack, notes = estimate(measured(population, spec), spec, key, two_sets=spec.two_sets)
    flat, counts = without_z_score(population, spec), TrialCounts(key, population)
    job.note([*_notes(population, len(flat)), *flat, *notes], key)
    job.write_table(job.output.trials, counts.matrix_rows())
    job.write_rows("spike_conditions", counts.condition_rows())
    job.write_rows("spike_units", counts.unit_rows(spec.window_ms, {unit["id"] for unit in flat}))
    save_stack(job, [stack])


def measure_windows(job: Running, settings: Counting) -> None:
    """All windows rest on the same units and trials."""
    spec, ids, windows = settings.spec, job.conditions.ids, np.array(settings.windows_ms)
    assert job.orders.piece
    with about(f"source '{settings.source}' over time"):
        population = population_of(read_source(spec, settings.recordings, ids, windows), ids, spec)
        matrices, undefined = window_rdms(population, spec, windows)
    job.note([*_notes(population), *undefined], settings.source)
    known = np.full((1, len(windows)), provenance(population, spec), dtype=object)
    stack = Stack(population.ids, [Member()], job.orders.piece.places, upper(matrices)[None], known)
    save_stack(job, [stack], "time")


def _notes(population: Population, left_out: int = 0) -> list[Note]:
    analysed = note("units", len(population.unit_names) - left_out, "analysed")
    return [analysed, *population.trials.notes, *population.notes]
