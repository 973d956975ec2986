"""Distances from single trials, for units that need not have the same trials.

An ensemble is the units that have the same sequence of trials, as those recorded together do.
Noise covaries inside an ensemble only. Each of these distances is a mean over units, so the
population's is the mean of its ensembles', weighted by their sizes.
"""

from collections.abc import Iterator

import numpy as np
from tqdm import tqdm

from rsaflow.arrays import Floats, Ints, repeat_numbers
from rsaflow.distances import Observations
from rsaflow.distances.matrix import fold_factors, mean_factors
from rsaflow.distances.products import difference_products, products_across_folds
from rsaflow.errors import InputError, about
from rsaflow.sources.spikes.population import Population
from rsaflow.study.distance import Distance

# More folds would lower the variance by 5% at most, and the time grows with their number.
MOST_FOLDS = 20
VALUES_AT_ONCE = 2**20


def ensembles(population: Population) -> list[Ints]:
    """Each one's entries, as (trials, units)."""
    trials, entries = population.trials, population.entries
    entries = entries[np.argsort(trials.units[entries], kind="stable")]
    alike: dict[bytes, list[Ints]] = {}
    for own in np.split(entries, np.flatnonzero(np.diff(trials.units[entries])) + 1):
        sequence = trials.conditions[own].tobytes() + trials.runs[own].tobytes()
        alike.setdefault(sequence, []).append(own)
    return [np.column_stack(units) for units in alike.values()]


def ensemble_distances(population: Population, windows_ms: Floats, spec: Distance) -> Floats:
    """(windows, conditions, conditions)."""
    trials, size = population.trials, len(population.ids)
    total = np.zeros((len(windows_ms), size, size))
    names = np.array(population.all_ids, dtype=object)
    for entries in tqdm(ensembles(population), desc="Distances", unit="ensemble", delay=3):
        first = entries[:, 0]
        conditions, runs = trials.conditions[first], trials.runs[first]
        folds = runs if runs[0] >= 0 else _dealt(conditions)
        labels = Observations(entries, population.ids, names[conditions].tolist(), folds.tolist())
        spikes = trials.spikes[entries.ravel()]
        unit = trials.unit_names[trials.units[first[0]]]
        with about(f"the units recorded with '{unit}' (`min_trials` can leave some out)"):
            for batch in _batches(len(windows_ms), max(entries.size, MOST_FOLDS * size**2)):
                rates = (spikes @ trials.weights(windows_ms[batch])).T.reshape(-1, *entries.shape)
                total[batch] += entries.shape[1] * _distances(labels, rates, spec)
    total[:, np.arange(size), np.arange(size)] = 0
    if np.isnan(total).sum() == total.size - len(total) * size:
        raise InputError(
            "no two conditions share two runs in all units, so nothing can be cross-validated. "
            "Set `run_column` to a column whose every value holds several conditions."
        )
    if not np.nan_to_num(total).any():
        raise InputError(
            "every distance is 0: the units are silent, or their repeats identical, which leaves "
            "no noise to divide by. Check the window, or use `distance: euclidean`."
        )
    return total / len(population.unit_names)


def _dealt(conditions: Ints) -> Ints:
    """Folds from repeats, dealt out in turn, so that unequal numbers of trials all count."""
    typical = np.median(np.unique(conditions, return_counts=True)[1])
    return repeat_numbers(conditions) % int(np.clip(typical, 2, MOST_FOLDS))


def _batches(count: int, values_each: int) -> Iterator[slice]:
    step = max(1, VALUES_AT_ONCE // values_each)
    return (slice(start, start + step) for start in range(0, count, step))


def _distances(labels: Observations, rates: Floats, spec: Distance) -> Floats:
    def of(values: Floats) -> Floats:
        if spec.cross_validated:
            factors = fold_factors(labels, values, None, spec.distance, spec.noise)
            return products_across_folds(*factors, labels.present)
        return np.maximum(difference_products(*mean_factors(labels, values, None, spec.noise)), 0)

    try:
        return of(rates)
    except InputError:
        # A set with no noise at all is refused, but one silent ensemble is no fault. Beside a
        # window that does vary it just gets no weight, and any other fault is raised again.
        varying = np.arange(rates[0].size, dtype=float).reshape(1, *rates.shape[1:])
        return of(np.concatenate([rates, varying]))[:-1]
