"""The rows of the tables on how many trials each condition and unit has."""

from collections.abc import Collection, Sequence

import numpy as np

from rsaflow.io.results import Row
from rsaflow.sources.spikes.population import Population, trial_counts

UNIT = "unit "  # keeps a unit's name apart from the table's other columns


class TrialCounts:
    """Recorded trials, of excluded conditions and units too."""

    def __init__(self, source: str, population: Population) -> None:
        self.source, self.population, self.trials = source, population, population.trials
        self.ids = population.all_ids
        self.counts = trial_counts(self.trials, len(self.ids), np.flatnonzero(self.trials.recorded))

    def matrix_rows(self) -> list[Row]:
        names = [UNIT + name for name in self.trials.unit_names]
        return [
            {"id": name, **dict(zip(names, row, strict=True))}
            for name, row in zip(self.ids, self.counts.tolist(), strict=True)
        ]

    def condition_rows(self) -> list[Row]:
        return [
            {
                "source": self.source,
                "id": name,
                "units": np.count_nonzero(row),
                "fewest_trials": row.min(),
                "median_trials": np.median(row),
                "most_trials": row.max(),
                "analysed": kept,
            }
            for name, row, kept in zip(
                self.ids, self.counts, self.population.conditions, strict=True
            )
        ]

    def unit_rows(self, window_ms: Sequence[float], left_out: Collection[str]) -> list[Row]:
        trials, recorded = self.trials, self.counts.sum(axis=0)
        rates = trials.spikes @ trials.weights(np.array([window_ms]))[:, 0] * trials.recorded
        means = np.bincount(trials.units, rates) / np.where(recorded > 0, recorded, np.nan)
        missing = np.bincount(trials.units) - recorded
        return [
            {
                "source": self.source,
                "id": name,
                "trials": recorded[unit],
                "missing_trials": missing[unit],
                "fewest_trials": self.counts[:, unit].min(),
                "most_trials": self.counts[:, unit].max(),
                "rate_hz": means[unit],
                "analysed": self.population.units[unit] and name not in left_out,
            }
            for unit, name in enumerate(trials.unit_names)
        ]
