"""A population as observations: in one window with its halves, or in each of many windows.

Most distances need only each unit's mean rates. For the others, an ensemble is the units that have
the same sequence of trials, as those recorded together do.
"""

from collections.abc import Iterator

import numpy as np
from tqdm import tqdm

from rsaflow.arrays import Bools, Floats, Ints, repeat_numbers
from rsaflow.distances import Observations, distance_matrix
from rsaflow.distances.matrix import pooled_distances, require_distances
from rsaflow.errors import InputError
from rsaflow.io.results import Note, exclusion
from rsaflow.sources.spikes.population import Population, analysable
from rsaflow.sources.spikes.settings import Spikes
from rsaflow.stacks.estimation import Measured, Observed
from rsaflow.stacks.stack import Provenance

# More folds would lower the variance by 5% at most, and the time grows with their number.
MOST_FOLDS = 20
TRIALS_FOR_NOISE = 3
VALUES_AT_ONCE = 2**22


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
            notes.append(
                exclusion("window", "{:g} to {:g} ms".format(*windows_ms[index]), str(error))
            )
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
