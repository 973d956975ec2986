"""The steps that give a spike source's stack, in its window or over time."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from rsaflow.errors import about
from rsaflow.io.results import Note, note
from rsaflow.rdm import upper
from rsaflow.sources.spikes.settings import Spikes
from rsaflow.stacks.estimation import estimate
from rsaflow.stacks.stack import Stack
from rsaflow.workflow.runtime import Running
from rsaflow.workflow.source import Measure, OverTime, Windows
from rsaflow.workflow.step import NOTES, Table

# The steps import what they use as they run: SciPy's sparse arrays would slow every plan.
if TYPE_CHECKING:
    from rsaflow.sources.spikes.population import Population

TABLES = {
    "spike_conditions": Table("Trials of each condition that the units have"),
    "spike_units": Table("Trials and mean rate of each unit"),
}


class OnSpikes(Measure):
    source: str
    spec: Spikes
    # For each recording, a prefix that sets its units apart from the others', and its files.
    sessions: list[tuple[str, list[str]]]

    def population(self, job: Running, windows_ms: Windows) -> "Population":
        from rsaflow.sources.spikes.population import population_of
        from rsaflow.sources.spikes.readers.source import read_source

        trials = read_source(self.spec, self.sessions, job.conditions.ids, np.array(windows_ms))
        return population_of(trials, job.conditions.ids, self.spec)


class MeasureSpikes(OnSpikes):
    tables: ClassVar = TABLES | NOTES

    def outputs(self, folder: str) -> dict[str, str]:
        return {"trials": f"{folder}/stats/spike_trials/{self.source}.tsv"}

    def stacks(self, job: Running) -> Iterator[Stack]:
        from rsaflow.sources.spikes.observing import measured, without_z_score
        from rsaflow.sources.spikes.quality import TrialCounts

        key, spec = self.source, self.spec
        with about(f"source '{key}'"):
            population = self.population(job, [spec.window_ms])
            stack, notes = estimate(measured(population, spec), spec, key, two_sets=spec.two_sets)
        flat, counts = without_z_score(population, spec), TrialCounts(key, population)
        job.note([*_notes(population, len(flat)), *flat, *notes], key)
        job.write_table(job.output.trials, counts.matrix_rows())
        job.write_rows("spike_conditions", counts.condition_rows())
        job.write_rows(
            "spike_units", counts.unit_rows(spec.window_ms, {unit["id"] for unit in flat})
        )
        yield stack


class MeasureWindows(OverTime, OnSpikes):
    """All windows rest on the same units and trials."""

    def stacks(self, job: Running) -> Iterator[Stack]:
        from rsaflow.sources.spikes.observing import provenance, window_rdms

        with about(f"source '{self.source}' over time"):
            population = self.population(job, self.windows_ms)
            matrices, undefined = window_rdms(population, self.spec, np.array(self.windows_ms))
        job.note([*_notes(population), *undefined], self.source)
        known = np.full((1, len(matrices)), provenance(population, self.spec), dtype=object)
        yield Stack(population.ids, self.members, self.places, upper(matrices)[None], known)


def _notes(population: "Population", left_out: int = 0) -> list[Note]:
    analysed = note("units", len(population.unit_names) - left_out, "analysed")
    return [analysed, *population.trials.notes, *population.notes]
