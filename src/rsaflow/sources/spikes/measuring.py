"""The steps that give a spike source's stack: in one window with its halves, or over time."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import ClassVar

import numpy as np

from rsaflow.errors import InputError, about
from rsaflow.io.paths import Member
from rsaflow.io.results import Note, note
from rsaflow.sources.spikes.observing import measured, window_stack, without_z_score
from rsaflow.sources.spikes.population import Population, population_of, require_folds, trial_counts
from rsaflow.sources.spikes.settings import Spikes
from rsaflow.sources.supplied.source import without_files
from rsaflow.stacks.estimation import by_first_choice, estimate
from rsaflow.stacks.stack import Stack
from rsaflow.study.timing import Windows
from rsaflow.workflow.runtime import Running
from rsaflow.workflow.source import Measure, OverTime
from rsaflow.workflow.step import NOTES, Table

UNIT = "unit "  # keeps a unit's name apart from the table's other columns
TABLES = {
    "spike_conditions": Table("Trials of each condition that the units have"),
    "spike_units": Table("Trials and mean rate of each unit"),
}


class OnSpikes(Measure):
    source: str
    spec: Spikes
    # For each recording, a prefix that sets its units apart from the others', and its files.
    sessions: list[tuple[str, list[str]]]
    owners: Sequence[Member] = ()  # of each recording
    lacking: Sequence[Member] = ()  # who have a folder and no file

    def by_choice[T](
        self, job: Running, windows_ms: Windows, work: Callable[[Population, Spikes], T]
    ) -> tuple[Population, Spikes, T]:
        """The work on the recordings, under the first choice of distance that they can give."""
        from rsaflow.sources.spikes.readers.source import read_source  # slow to import

        ids, needed = job.conditions.ids, self.spec.choices[-1].cross_validated
        trials = read_source(self.spec, self.sessions, ids, np.array(windows_ms))

        def under(spec: Spikes) -> tuple[Population, Spikes, T]:
            if spec.cross_validated and not needed:
                require_folds(trials, ids, spec)
            return (population := population_of(trials, ids, spec)), spec, work(population, spec)

        return by_first_choice(self.spec, under)


class MeasureSpikes(OnSpikes):
    tables: ClassVar = TABLES | NOTES

    def outputs(self, folder: str) -> dict[str, str]:
        return {"trials": f"{folder}/stats/spike_trials/{self.source}.tsv"}

    def stacks(self, job: Running) -> Iterator[Stack]:
        key = self.source

        def work(population: Population, spec: Spikes) -> tuple[Stack, list[Note]]:
            return estimate(measured(population, spec), spec, key, two_sets=spec.two_sets)

        with about(f"source '{key}'"):
            population, spec, (stack, notes) = self.by_choice(job, [self.spec.window_ms], work)
        flat = without_z_score(population, spec)
        job.note([*_notes(population, len(flat)), *flat, *notes], key)
        job.note(without_files(self.lacking), key)
        self._write_counts(job, population, {unit["id"] for unit in flat})
        yield stack

    def _write_counts(self, job: Running, population: Population, flat: set[str]) -> None:
        """Recorded trials, of excluded conditions and units too."""
        trials, ids = population.trials, population.all_ids
        counts = trial_counts(trials, len(ids), np.flatnonzero(trials.recorded))
        header = ["id", *(UNIT + name for name in trials.unit_names)]
        cells = ([name, *row] for name, row in zip(ids, counts.tolist(), strict=True))
        job.write_table(job.output.trials, (dict(zip(header, row, strict=True)) for row in cells))
        conditions = (
            {
                "source": self.source,
                "id": name,
                "units": np.count_nonzero(row),
                "fewest_trials": row.min(),
                "median_trials": np.median(row),
                "most_trials": row.max(),
                "analysed": kept,
            }
            for name, row, kept in zip(ids, counts, population.conditions, strict=True)
        )
        job.write_rows("spike_conditions", conditions)
        recorded, weights = counts.sum(axis=0), trials.weights(np.array([self.spec.window_ms]))
        rates = trials.spikes @ weights[:, 0] * trials.recorded
        means = np.bincount(trials.units, rates) / np.where(recorded > 0, recorded, np.nan)
        missing = np.bincount(trials.units) - recorded
        units = (
            {
                "source": self.source,
                "id": name,
                "trials": recorded[unit],
                "missing_trials": missing[unit],
                "fewest_trials": counts[:, unit].min(),
                "most_trials": counts[:, unit].max(),
                "rate_hz": means[unit],
                "analysed": population.units[unit] and name not in flat,
            }
            for unit, name in enumerate(trials.unit_names)
        )
        job.write_rows("spike_units", units)


class MeasureWindows(OverTime, OnSpikes):
    """All windows rest on the same units and trials."""

    windows_ms: Windows

    def windows(self, job: Running) -> Windows:
        return self.windows_ms

    def stacks(self, job: Running) -> Iterator[Stack]:
        work = partial(window_stack, windows_ms=np.array(self.windows_ms))
        choices = []
        for member in self.members:
            own = [
                s for s, who in zip(self.sessions, self.owners, strict=True) if member.holds(who)
            ]
            with about(f"source '{self.source}' {member.label}".strip() + " over time"):
                alone = self.model_copy(update={"sessions": own})
                population, spec, (stack, undefined) = alone.by_choice(job, self.windows_ms, work)
                choices.append((spec.distance, spec.noise))
                if len(set(choices)) > 1:
                    distance, noise = max(
                        choices, key=lambda c: (c[0] == "correlation", c[1] == "none")
                    )
                    raise InputError(
                        "the subjects' trials allow different distances. Give all the same, with "
                        f"`distance: {distance}` and `noise: {noise}`."
                    )
            job.note([*_notes(population), *undefined], self.source, member.label)
            yield replace(stack, members=[member], places=self.places)


def _notes(population: Population, left_out: int = 0) -> list[Note]:
    analysed = note("units", len(population.unit_names) - left_out, "analysed")
    notes = [analysed, *population.trials.notes, *population.notes]
    if (population.trials.order[population.entries] < 0).any():
        text = "grouped by condition, so taken as sorted. If shown so, number them in `trial`"
        notes.append(note("trials", "order", text))
    return notes
