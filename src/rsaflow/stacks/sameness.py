"""Whether two RDMs come from the same data, whatever the files' names, formats and orders."""

from collections.abc import Sequence

import numpy as np

from rsaflow.arrays import Bools, Floats, Ints
from rsaflow.rdm import upper

CONDITIONS, FEWEST_PAIRS = 10, 6
TOLERANCE = 1e-3  # standard deviations: what text with four decimals can differ by
Mark = Sequence[float]  # empty for data that could be alike by chance


def marked(conditions: int) -> Ints:
    """The conditions that a mark is taken from."""
    return np.linspace(0, conditions - 1, min(conditions, CONDITIONS)).astype(int)


def mark_of(matrix: Floats) -> Mark:
    """From a square of the `marked` conditions."""
    pairs = upper(matrix)
    known = pairs[~np.isnan(pairs)]
    if len(known) < FEWEST_PAIRS or not is_telling(known):
        return ()
    return tuple(np.nan_to_num((pairs - known.mean()) / known.std()).round(6).tolist())


def mark_of_patterns(ensembles: Sequence[Floats]) -> Mark:
    """From (marked conditions, channels) means, by their squared distances."""
    centred = np.hstack([means - means.mean(axis=0) for means in ensembles])
    products = centred @ centred.T
    return mark_of(np.add.outer(*[np.diag(products)] * 2) - 2 * products)


def is_telling(values: Floats) -> bool:
    """Two people can sort things alike, or give them the same few ratings or ranks."""
    levels = np.unique(np.round(values / (np.abs(values).max() or 1), 6)).size
    fine = not np.allclose(values, values.round(2), rtol=1e-9, atol=0)
    return levels >= 8 or (levels >= 5 and (fine or values.size >= 40))


def alike(first: Sequence[Mark], second: Sequence[Mark]) -> Bools:
    """(first, second)."""
    same = np.zeros((len(first), len(second)), bool)
    for size in {len(mark) for mark in first} & {len(mark) for mark in second} - {0}:
        a, b = (
            np.array([mark if len(mark) == size else [np.nan] * size for mark in marks])
            for marks in (first, second)
        )
        for row, column in np.argwhere(np.abs(a[:, :1] - b[:, 0]) < TOLERANCE):
            same[row, column] = np.abs(a[row] - b[column]).max() < TOLERANCE
    return same
