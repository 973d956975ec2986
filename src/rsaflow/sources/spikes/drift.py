"""What the order of trials lets slow changes in the units' rates do to an RDM."""

import numpy as np

from rsaflow.arrays import Floats
from rsaflow.distances.autocorrelation import BLOCKED, Timeline, kernel_shares, separation
from rsaflow.distances.noise import distances_of
from rsaflow.sources.spikes.population import Population

MOST_ENSEMBLES = 100  # that drift is measured in
VALUES_AT_ONCE = 2**22


class Drift:
    """From the units whose trials have a known order.

    Where conditions take turns, their residuals show how the units drift. Where they come in a few
    blocks, nothing does, and the judge gets their `separation` in time instead.
    """

    def __init__(self, population: Population) -> None:
        trials, self._population = population.trials, population
        rows = np.cumsum(population.conditions) - 1
        timed = [entries for entries in population.ensembles if trials.order[entries[0, 0]] >= 0]
        timed = timed[:: -(-len(timed) // MOST_ENSEMBLES) or 1]
        self._entries = [e[np.argsort(trials.order[e[:, 0]], kind="stable")] for e in timed]
        self._conditions = [rows[trials.conditions[entries[:, 0]]] for entries in self._entries]
        self._units = np.array([entries.shape[1] for entries in timed])
        self.separation: Floats | None = None
        if timed:
            apart = sum(
                n * separation(c) for n, c in zip(self._units, self._conditions, strict=True)
            )
            mean = np.asarray(apart) / self._units.sum()
            self.separation = mean if mean.mean() > BLOCKED else None

    def covariances(self, windows_ms: Floats, standardise: bool) -> Floats | None:
        """(windows, conditions, conditions), as `measure_noise` takes them."""
        if not self._entries or self.separation is not None:
            return None
        trials, size = self._population.trials, len(self._population.ids)
        weights = trials.weights(windows_ms)
        sums: list[Floats] = []
        for entries, conditions in zip(self._entries, self._conditions, strict=True):
            design = np.eye(size)[conditions]
            timeline = Timeline(design, design.T / design.sum(axis=0)[:, None])
            spikes, step = trials.spikes[entries.ravel()], max(1, VALUES_AT_ONCE // entries.size)
            rates = (spikes @ weights[:, at : at + step] for at in range(0, len(windows_ms), step))
            products = [
                timeline.products(x.T.reshape(-1, *entries.shape), standardise) for x in rates
            ]
            white = timeline.covariances[0]
            # Drift within a run stays in one fold, where the differences between folds show it.
            runs = len(np.unique(trials.runs[entries[:, 0]]))
            lasting = timeline.scales >= (len(entries) / runs if runs > 1 else 0)
            shared = (timeline.covariances - white) * lasting[:, None, None]
            units = entries.shape[1]
            terms = [np.vstack(products), units * timeline.expected, units * shared, units * white]
            sums = [a + b for a, b in zip(sums, terms, strict=True)] if sums else terms
        shares = np.array([kernel_shares(sums[1], window) for window in sums[0]])
        return np.tensordot(shares, sums[2], 1) / (distances_of(sums[3]).mean() / 2)
