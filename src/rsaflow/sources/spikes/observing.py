"""A population's rates as observations, in one window with its halves or over time.

Most distances need only each unit's mean rates. The others take the single trials of each ensemble.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from tqdm import tqdm

from rsaflow.arrays import Bools, Floats, Ints, repeat_numbers
from rsaflow.distances import Observations, distance_matrix
from rsaflow.distances.matrix import pooled_distances, require_distances
from rsaflow.distances.noise import MOST_DEALT, deviations_of
from rsaflow.errors import InputError
from rsaflow.io.results import Note, exclusion
from rsaflow.rdm import upper
from rsaflow.sources.spikes.drift import Drift
from rsaflow.sources.spikes.population import Population, analysable
from rsaflow.sources.spikes.settings import Spikes
from rsaflow.stacks.estimation import Measured, Observed
from rsaflow.stacks.stack import EVERYONE, Provenance, Stack

# More folds would lower the variance by 5% at most, and the time grows with their number.
MOST_FOLDS = 20
TRIALS_FOR_NOISE = 3
VALUES_AT_ONCE = 2**22


def measured(population: Population, spec: Spikes) -> Measured:
    """The halves are each unit's odd and even trials of each condition."""
    window = np.array([spec.window_ms])

    def observed(some: Population) -> Observed:
        if spec.by_trial:
            data = list(_single_trials(some, window[0]))
        else:
            # A half keeps the whole's channels, so that the two can be set against each other.
            data = list(_of_means(some, spec, window, some.units[population.units]))
        drifts = (drift := Drift(some)).covariances(window, _weighs_units(spec))
        return Observed(data, _provenance(some, drift), None if drifts is None else drifts[0])

    def half(number: int) -> Iterator[Observed]:
        trials, ids, entries = population.trials, population.all_ids, population.halves[number]
        # Units whose half is too small for a noise estimate are left out on a second try.
        for fewest in (1, TRIALS_FOR_NOISE):
            yield observed(analysable(trials, ids, fewest, spec.cross_validated, entries))

    return Measured(observed(population), half)


def window_stack(
    population: Population, spec: Spikes, windows_ms: Floats
) -> tuple[Stack, list[Note]]:
    """A window with no RDM is NaN, unless none has one."""
    size, notes, known = len(population.ids), [], list[Provenance]()
    matrices = np.full((len(windows_ms), size, size), np.nan)
    drifts = (drift := Drift(population)).covariances(windows_ms, _weighs_units(spec))
    provenance = _provenance(population, drift)

    def described(data: list[Observations], windows: slice | int) -> list[Provenance]:
        return Observed(data, provenance, None if drifts is None else drifts[windows]).under(spec)

    if spec.by_trial:
        step = max(1, VALUES_AT_ONCE // max(MOST_FOLDS * size**2, len(population.entries)))
        for start in tqdm(range(0, len(windows_ms), step), "Distances", delay=3):
            data = list(_single_trials(population, windows_ms[some := slice(start, start + step)]))
            matrices[some] = pooled_distances(data, spec.distance, spec.noise)
            known += described(data, some)
        require_distances(matrices)
    for index, means in enumerate(() if spec.by_trial else _of_means(population, spec, windows_ms)):
        try:
            matrices[index] = distance_matrix(means, spec.distance)
            known += described([means], index)
        except InputError as error:
            known.append(replace(provenance, distance=spec.distance))
            notes.append(
                exclusion("window", "{:g} to {:g} ms".format(*windows_ms[index]), str(error))
            )
            if len(notes) == len(windows_ms):
                raise
    places = list(map(str, range(len(known))))
    pairs = upper(matrices)[None]
    return Stack(population.ids, [EVERYONE], places, pairs, np.array([known]), axis="time"), notes


def _weighs_units(spec: Spikes) -> bool:
    return spec.zscore or spec.noise != "none" or spec.distance == "poisson_cv"


def _provenance(population: Population, drift: Drift) -> Provenance:
    trials, entries, ids = population.trials, population.entries, population.ids
    runs: dict[str, list[str]] = {}
    if (trials.runs >= 0).any():
        shown = np.zeros((len(population.all_ids), trials.runs.max() + 2), dtype=bool)
        shown[trials.conditions[entries], trials.runs[entries]] = True
        by_condition = map(np.flatnonzero, shown[population.conditions, :-1])
        runs = {name: list(map(str, row)) for name, row in zip(ids, by_condition, strict=True)}
    counts = dict(zip(ids, population.repeats.mean(axis=1).tolist(), strict=True))
    has_folds = bool(np.median(population.repeats, axis=1).min() > 1)
    return Provenance(ids, (), counts, runs, has_folds=has_folds, separation=drift.separation)


def without_z_score(population: Population, spec: Spikes) -> list[Note]:
    """The units that z-scoring leaves out."""
    if not spec.zscore:
        return []
    flat = _flat(next(population.mean_rates(np.array([spec.window_ms]))))
    reason = "the same rate for every condition, so it has no z score"
    return [exclusion("unit", population.unit_names[unit], reason) for unit in np.flatnonzero(flat)]


def _flat(means: Floats) -> Bools:
    return np.ptp(means, axis=0) <= 1e-12 * np.abs(means).max(axis=0)


def _of_means(
    population: Population, spec: Spikes, windows_ms: Floats, channels: Bools | None = None
) -> Iterator[Observations]:
    """For each window. `channels` marks these units among more, which get NaN."""
    ids, crossed = population.ids, spec.cross_validated
    channels = np.ones(len(population.unit_names), bool) if channels is None else channels

    def placed(values: Floats) -> Floats:
        wide = np.full((*values.shape[:-1], len(channels)), np.nan)
        wide[..., channels] = values
        return wide

    windows, counts = population.fold_rates(windows_ms, 2 if crossed else MOST_DEALT)
    for rates in windows:
        means, deviations = (
            (rates * counts).sum(axis=0) / counts.sum(axis=0),
            deviations_of(rates, counts),
        )
        # Each half is z-scored by its own mean: a shared one would make their noise anticorrelated.
        if spec.zscore:
            centre, spread = means.mean(axis=0), np.where(_flat(means), np.nan, means.std(axis=0))
            rates, means = (rates - centre) / spread, (means - centre) / spread
            deviations = (deviations - deviations.mean(axis=1, keepdims=True)) / spread
        if crossed:
            folds = [0] * len(ids) + [1] * len(ids)
            yield Observations(placed(np.vstack(list(rates))), ids, ids * 2, folds)
        else:
            yield Observations(placed(means), ids, ids, deviations=placed(deviations))


def _single_trials(population: Population, windows_ms: Floats) -> Iterator[Observations]:
    """For one window, or with a leading axis for (windows, 2)."""
    trials, names = population.trials, np.array(population.all_ids, dtype=object)
    weights = trials.weights(np.atleast_2d(windows_ms))
    for entries in population.ensembles:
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
