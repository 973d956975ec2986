"""One test of all plateaus against the surrogates, across d_max and cluster counts."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rsaflow.arrays import Floats
from rsaflow.clustering.sweep import Surrogates

ONE_IN = 20  # the 5% level
# Added to each spread, as a share of the range of λ, lest a sliver of a plateau at a count where
# the surrogates have none outweigh everything else.
LEAST_SPREAD = 0.01


@dataclass(frozen=True, eq=False)
class Excess:
    """Each array is (d_max values, cluster counts), for the shape that is harder to beat there."""

    expected: Floats  # the surrogates' mean plateau width
    z: Floats
    threshold: Floats
    p: Floats


def plateau_excess(depths: Sequence[Surrogates]) -> Excess:
    """Each data set's plateaus are standardised by those of all the others.

    A plateau of the data must beat the greatest z that a surrogate reaches anywhere.
    """
    observed = np.array([draws.observed for draws in depths])
    least = LEAST_SPREAD * np.array([draws.typical_range or 1 for draws in depths])[:, None]
    by_shape = []
    for widths in np.stack([draws.widths for draws in depths], axis=2):
        surrogates = len(widths)
        sets = np.concatenate([observed[None], widths])
        deviations = sets - sets.mean(axis=0)
        gaps = deviations * (surrogates + 1) / surrogates
        variances = ((deviations**2).sum(axis=0) - deviations * gaps) / (surrogates - 1)
        z = np.round(gaps / (np.sqrt(np.maximum(variances, 0)) + least), 6)
        greatest = np.sort(z[1:].max(axis=(1, 2)))
        threshold = np.full_like(observed, greatest[-((surrogates + 1) // ONE_IN)])
        p = (1 + surrogates - np.searchsorted(greatest, z[0])) / (surrogates + 1)
        by_shape.append([widths.mean(axis=0), z[0], threshold, p])
    expected, z, threshold, p = np.swapaxes(by_shape, 0, 1)
    harder = np.argmin(z - threshold, axis=0)
    return Excess(
        np.choose(harder, expected), np.choose(harder, z), np.choose(harder, threshold), p.max(0)
    )
