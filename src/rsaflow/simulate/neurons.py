"""Poisson spike counts of tuned units."""

from collections.abc import Collection, Iterator, Sequence

import numpy as np

from rsaflow.arrays import Floats

WINDOW_S = 0.14
TRIALS, FEW_TRIALS = 8, 2


def spike_counts(
    features: Floats,
    ids: Sequence[str],
    units: int,
    short: Collection[str],
    rng: np.random.Generator,
) -> Iterator[tuple[int, str, int]]:
    """Unit, condition and count for each trial. A third of the units seldom saw `short`."""
    tuning = features @ rng.normal(size=(features.shape[1], units))
    rates = rng.gamma(12, 1.5, units) * np.exp(0.5 * tuning)
    counts = rng.poisson(WINDOW_S * rates.T[:, :, None], (units, len(ids), TRIALS)).tolist()
    for unit, by_condition in enumerate(counts):
        for name, trials in zip(ids, by_condition, strict=True):
            shown = FEW_TRIALS if name in short and unit % 3 == 0 else TRIALS
            yield from ((unit + 1, name, count) for count in trials[:shown])
