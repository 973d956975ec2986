"""Does each of two RDMs tell its own set of conditions apart better than the other does?"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from rsaflow.arrays import Floats
from rsaflow.inference.bootstrap import Bootstrap, PairSum, bootstrap
from rsaflow.inference.categories import Categories


def set_contrast(
    difference: Floats, sets: Categories, draws: int = 10_000, seed: int = 0
) -> list[Bootstrap]:
    """From a − b over the conditions of sets 0 and 1, three contrasts that should be above 0.

    They are the mean of a − b within set 0, that of b − a within set 1, and their sum, which is
    the difference of the two sets' differences.
    """
    counted = sets.apart & ~np.isnan(difference)
    kinds = [counted & np.outer(sets.labels == label, sets.labels == label) for label in (0, 1)]
    parts = [
        (np.where(kind, sign * difference, 0), 1.0 * kind)
        for sign, kind in zip((1, -1), kinds, strict=True)
    ]

    def total(*labels: int) -> Callable[[PairSum], Floats]:
        return lambda pair_sum: np.sum(
            [pair_sum(parts[i][0]) / pair_sum(parts[i][1]) for i in labels], axis=0
        )

    results = [
        bootstrap(total(*summed), sets.labels, sets.twins, draws, seed)
        for summed in ((0,), (1,), (0, 1))
    ]
    # A set's own contrast rests on its own units, however few the other set has.
    sizes = [len(np.unique(sets.groups[sets.labels == label])) for label in (0, 1)]
    return [
        replace(result, fewest=size)
        for result, size in zip(results, [*sizes, min(sizes)], strict=True)
    ]
