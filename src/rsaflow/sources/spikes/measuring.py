"""The steps that give a spike source's stack: in one window with its halves, or over time.

Most distances need only each unit's mean rates. For the others, an ensemble is the units that have
the same sequence of trials, as those recorded together do.
"""

from collections.abc import Iterator
from typing import ClassVar

import numpy as np
from tqdm import tqdm

from rsaflow.arrays import Bools, Floats, Ints, repeat_numbers
from rsaflow.distances import Observations, distance_matrix
from rsaflow.distances.matrix import pooled_distances, require_distances
from rsaflow.errors import InputError, about
from rsaflow.io.results import Note, exclusion, note
from rsaflow.rdm import upper
from rsaflow.sources.spikes.population import Population, analysable, population_of, trial_counts
from rsaflow.sources.spikes.settings import Spikes
from rsaflow.stacks.estimation import Measured, Observed, estimate
from rsaflow.stacks.stack import Provenance, Stack
from rsaflow.workflow.runtime import Running
from rsaflow.workflow.source import Measure, OverTime, Windows
from rsaflow.workflow.step import NOTES, Table

# More folds would lower the variance by 5% at most, and the time grows with their number.
MOST_FOLDS = 20
TRIALS_FOR_NOISE = 3
VALUES_AT_ONCE = 2**22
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

    def population(self, job: Running, windows_ms: Windows) -> Population:
        from rsaflow.sources.spikes.readers.source import read_source  # slow to import

        trials = read_source(self.spec, self.sessions, job.conditions.ids, np.array(windows_ms))
        return population_of(trials, job.conditions.ids, self.spec)


class MeasureSpikes(OnSpikes):
    tables: ClassVar = TABLES | NOTES

    def outputs(self, folder: str) -> dict[str, str]:
        return {"trials": f"{folder}/stats/spike_trials/{self.source}.tsv"}

    def stacks(self, job: Running) -> Iterator[Stack]:
        key, spec = self.source, self.spec
        with about(f"source '{key}'"):
            population = self.population(job, [spec.window_ms])
            stack, notes = estimate(measured(population, spec), spec, key, two_sets=spec.two_sets)
        flat = without_z_score(population, spec)
        job.note([*_notes(population, len(flat)), *flat, *notes], key)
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

    def stacks(self, job: Running) -> Iterator[Stack]:
        with about(f"source '{self.source}' over time"):
            population = self.population(job, self.windows_ms)
            matrices, undefined = window_rdms(population, self.spec, np.array(self.windows_ms))
        job.note([*_notes(population), *undefined], self.source)
        known = np.full((1, len(matrices)), provenance(population, self.spec), dtype=object)
        yield Stack(population.ids, self.members, self.places, upper(matrices)[None], known)


def _notes(population: Population, left_out: int = 0) -> list[Note]:
    analysed = note("units", len(population.unit_names) - left_out, "analysed")
    return [analysed, *population.trials.notes, *population.notes]


def measured(population: Population, spec: Spikes) -> Measured:
    """The halves are each unit's odd and even trials of each condition."""
    window = np.array([spec.window_ms])

    def observed(some: Population) -> Observed:
        if spec.by_trial:
            data = list(_single_trials(some, _ensembles(some), window[0]))
        else:
            # A half keeps the whole's channels, so that the two can be set against each other.
            means = np.full((len(some.ids), population.units.sum()), np.nan)
            means[:, some.units[population.units]] = next(some.mean_rates(window))
            data = [_of_means(means, some, spec)]
        return Observed(data, provenance(some, spec))

    def half(number: int) -> Iterator[Observed]:
        trials, ids, entries = population.trials, population.all_ids, population.halves[number]
        # Units whose half is too small for a noise estimate are left out on a second try.
        for fewest in (1, TRIALS_FOR_NOISE):
            yield observed(analysable(trials, ids, fewest, spec.cross_validated, entries))

    return Measured(observed(population), half)


def provenance(population: Population, spec: Spikes) -> Provenance:
    trials, entries, ids = population.trials, population.entries, population.ids
    runs: dict[str, list[str]] = {}
    if (trials.runs >= 0).any():
        shown = np.zeros((len(population.all_ids), trials.runs.max() + 2), dtype=bool)
        shown[trials.conditions[entries], trials.runs[entries]] = True
        by_condition = map(np.flatnonzero, shown[population.conditions, :-1])
        runs = {name: list(map(str, row)) for name, row in zip(ids, by_condition, strict=True)}
    counts = dict(zip(ids, population.repeats.mean(axis=1).tolist(), strict=True))
    return Provenance(ids, (), counts, runs, {}, spec.cross_validated, pooled_units=True)


def window_rdms(
    population: Population, spec: Spikes, windows_ms: Floats
) -> tuple[Floats, list[Note]]:
    """(windows, conditions, conditions). A window with no RDM is NaN, unless none has one."""
    size, notes = len(population.ids), []
    matrices = np.full((len(windows_ms), size, size), np.nan)
    if spec.by_trial:
        ensembles = _ensembles(population)
        largest = max(MOST_FOLDS * size**2, *(entries.size for entries in ensembles))
        step = max(1, VALUES_AT_ONCE // largest)
        for start in tqdm(range(0, len(windows_ms), step), "Distances", delay=3):
            data = _single_trials(population, ensembles, windows_ms[start : start + step])
            matrices[start : start + step] = pooled_distances(data, spec.distance, spec.noise)
        require_distances(matrices)
        return matrices, []
    for index, means in enumerate(population.mean_rates(windows_ms)):
        try:
            matrices[index] = distance_matrix(_of_means(means, population, spec), spec.distance)
        except InputError as error:
            span = "{:g} to {:g} ms".format(*windows_ms[index])
            notes.append(exclusion("window", span, str(error)))
            if len(notes) == len(windows_ms):
                raise
    return matrices, notes


def without_z_score(population: Population, spec: Spikes) -> list[Note]:
    """The units that z-scoring leaves out."""
    if not spec.zscore:
        return []
    flat = _flat(next(population.mean_rates(np.array([spec.window_ms]))))
    reason = "the same rate for every condition, so it has no z score"
    return [exclusion("unit", population.unit_names[unit], reason) for unit in np.flatnonzero(flat)]


def _flat(means: Floats) -> Bools:
    return np.ptp(means, axis=0) <= 1e-12 * np.abs(means).max(axis=0)


def _of_means(means: Floats, population: Population, spec: Spikes) -> Observations:
    # Each half is z-scored by its own mean: a shared one would make their noise anticorrelated.
    if spec.zscore:
        means = (means - means.mean(axis=0)) / np.where(_flat(means), np.nan, means.std(axis=0))
    return Observations(means, population.ids, population.ids)


def _ensembles(population: Population) -> list[Ints]:
    """Each one's entries, as (trials, units)."""
    trials, entries = population.trials, population.entries
    entries = entries[np.argsort(trials.units[entries], kind="stable")]
    alike: dict[bytes, list[Ints]] = {}
    for of_unit in np.split(entries, np.flatnonzero(np.diff(trials.units[entries])) + 1):
        sequence = trials.conditions[of_unit].tobytes() + trials.runs[of_unit].tobytes()
        alike.setdefault(sequence, []).append(of_unit)
    return [np.column_stack(units) for units in alike.values()]


def _single_trials(
    population: Population, ensembles: list[Ints], windows_ms: Floats
) -> Iterator[Observations]:
    """For one window, or with a leading axis for (windows, 2)."""
    trials, names = population.trials, np.array(population.all_ids, dtype=object)
    weights = trials.weights(np.atleast_2d(windows_ms))
    for entries in ensembles:
        first = entries[:, 0]
        conditions, runs = trials.conditions[first], trials.runs[first]
        rates = (trials.spikes[entries.ravel()] @ weights).T
        unit = trials.unit_names[trials.units[first[0]]]
        yield Observations(
            rates.reshape(*windows_ms.shape[:-1], *entries.shape),
            population.ids,
            names[conditions].tolist(),
            (runs if runs[0] >= 0 else _dealt(conditions)).tolist(),
            label=f"the units recorded with '{unit}' (`min_trials` can leave some out)",
        )


def _dealt(conditions: Ints) -> Ints:
    """Folds from repeats, dealt out in turn, so that unequal numbers of trials all count."""
    typical = np.median(np.unique(conditions, return_counts=True)[1])
    return repeat_numbers(conditions) % int(np.clip(typical, 2, MOST_FOLDS))
