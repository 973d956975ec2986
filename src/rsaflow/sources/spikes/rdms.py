"""A population's RDM: from all trials, from half of them, and in each of many windows."""

import numpy as np

from rsaflow.arrays import Bools, Floats
from rsaflow.distances import Observations, distance_matrix
from rsaflow.errors import InputError
from rsaflow.io.notes import Note, exclusion, note
from rsaflow.rdm import pattern_dissimilarities
from rsaflow.sources.spikes.ensembles import ensemble_distances
from rsaflow.sources.spikes.population import Population, analysable
from rsaflow.sources.spikes.settings import Spikes

TRIALS_FOR_NOISE = 3


def window_rdms(
    population: Population, spec: Spikes, windows_ms: Floats
) -> tuple[Floats, list[Note]]:
    """(windows, conditions, conditions). A window with no RDM is NaN, unless none has one."""
    if spec.by_trial:
        return ensemble_distances(population, windows_ms, spec), []
    ids, notes = population.ids, []
    matrices = np.full((len(windows_ms), len(ids), len(ids)), np.nan)
    for index, means in enumerate(population.mean_rates(windows_ms)):
        try:
            matrices[index] = distance_matrix(
                Observations(_patterns(means, spec), ids, ids), spec.distance
            )
        except InputError as error:
            notes.append(
                exclusion("window", "{:g} to {:g} ms".format(*windows_ms[index]), str(error))
            )
            if len(notes) == len(windows_ms):
                raise
    return matrices, notes


def whole_rdm(population: Population, spec: Spikes) -> Floats:
    return window_rdms(population, spec, np.array([spec.window_ms]))[0][0]


def half_rdm(population: Population, spec: Spikes, half: int) -> tuple[Floats, list[Note]]:
    """The RDM of the odd (0) or even (1) trials, NaN where they are too few."""
    matrix = np.full((len(population.ids),) * 2, np.nan)
    np.fill_diagonal(matrix, 0)
    trials, entries, reasons = population.trials, population.halves[half], []
    # Units whose half is too small for a noise estimate are left out on a second try.
    for fewest in (1, TRIALS_FOR_NOISE):
        try:
            own = analysable(trials, population.all_ids, fewest, spec.cross_validated, entries)
            kept = own.conditions[population.conditions]
            matrix[np.ix_(kept, kept)] = whole_rdm(own, spec)
            return matrix, []
        except InputError as error:
            reasons.append(error)
    return matrix, [note("half", half + 1, f"no RDM from half of the trials: {reasons[0]}")]


def two_sets_matrix(population: Population, spec: Spikes) -> Floats:
    """Odd trials in the rows, against even ones in the columns."""
    window = np.array([spec.window_ms])
    # Each half is z-scored by its own mean: a shared one would make their noise anticorrelated.
    sets = [_patterns(next(population.mean_rates(window, half)), spec) for half in (0, 1)]
    return pattern_dissimilarities(sets, population.ids, centre=spec.distance == "correlation")


def without_z_score(population: Population, spec: Spikes) -> list[Note]:
    """The units that z-scoring leaves out."""
    if not spec.zscore:
        return []
    flat = _flat(next(population.mean_rates(np.array([spec.window_ms]))))
    reason = "the same rate for every condition, so it has no z score"
    return [exclusion("unit", population.unit_names[unit], reason) for unit in np.flatnonzero(flat)]


def _flat(means: Floats) -> Bools:
    return np.ptp(means, axis=0) <= 1e-12 * np.abs(means).max(axis=0)


def _patterns(means: Floats, spec: Spikes) -> Floats:
    if not spec.zscore:
        return means
    return (means - means.mean(axis=0)) / np.where(_flat(means), np.nan, means.std(axis=0))
