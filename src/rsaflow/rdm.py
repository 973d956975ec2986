"""Representational dissimilarity matrices, labelled by condition id."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from rsaflow.arrays import Array, Bools, Floats, Ints
from rsaflow.errors import InputError, listing

# Relative to the largest entry. Allows for matrices computed in single precision.
ROUNDING = 1e-6
# Variances of squared distances are fourth powers, which must fit in double precision.
LARGEST = 1e30


@dataclass(frozen=True, init=False, eq=False)
class RDM:
    """A symmetric matrix with a zero diagonal. NaN marks a pair that was not measured."""

    matrix: Floats
    ids: tuple[str, ...]

    def __init__(self, matrix: ArrayLike, ids: Iterable[object]) -> None:
        names = _unique_ids(ids)
        checked = _checked(np.array(matrix, dtype=float), names)
        checked.flags.writeable = False
        object.__setattr__(self, "matrix", checked)
        object.__setattr__(self, "ids", names)

    @classmethod
    def from_patterns(cls, patterns: ArrayLike, ids: Iterable[object]) -> Self:
        """1 − Pearson r between the rows of a (conditions, channels) array.

        A channel with a NaN is dropped for all conditions.
        """
        names = _unique_ids(ids)
        return cls(pattern_dissimilarities([patterns], names), names)

    def __len__(self) -> int:
        return len(self.ids)

    @property
    def pairs(self) -> Floats:
        """The upper triangle, row by row, as `scipy.spatial.distance.pdist` orders it."""
        return upper(self.matrix)

    def select(self, ids: Iterable[object]) -> RDM:
        """The RDM of these conditions, in this order."""
        names = tuple(map(str, ids))
        if names == self.ids:
            return self
        known = set(self.ids)
        if absent := [name for name in names if name not in known]:
            raise InputError(f"the RDM has no condition {listing(absent)}.")
        return RDM(reordered(self.matrix, self.ids, names), names)

    def pairs_over(self, ids: Sequence[str]) -> Floats:
        """The pairs of these conditions, with NaN for those that the RDM lacks."""
        return upper(reordered(self.matrix, self.ids, ids))


def in_common(*rdms: RDM) -> list[RDM]:
    """The RDMs cut to the conditions that all have, in the first one's order."""
    ids = shared_ids(*(rdm.ids for rdm in rdms))
    return [rdm.select(ids) for rdm in rdms]


def shared_ids(first: Sequence[str], *others: Sequence[str]) -> list[str]:
    shared = set(first).intersection(*others)
    ids = [name for name in first if name in shared]
    if len(ids) < 3:
        raise InputError(
            f"the RDMs share {len(ids)} conditions, and a comparison needs 3. "
            "Check that they use the same ids."
        )
    return ids


def pattern_dissimilarities(
    sets: Sequence[ArrayLike], ids: Iterable[object], centre: bool = True
) -> Floats:
    """1 − r within one (conditions, channels) set of patterns, or between two independent ones.

    With two, the first gives the rows and the second the columns. The result is then not
    symmetric, and its diagonal shows the noise between replications. Without `centre`, it is
    1 − cosine.
    """
    units = _unit_rows(sets, _unique_ids(ids), centre)
    distances = from_cosines(units[0] @ units[-1].T)
    if len(units) == 1:
        np.fill_diagonal(distances, 0)
    return distances


def complete_channels(values: Floats) -> Bools:
    """Of (rows, channels): those without a NaN. Extreme values are refused."""
    # A sum is finite only if all its terms are, and takes no copy of a whole brain.
    with np.errstate(invalid="ignore", over="ignore"):
        sums = np.abs(values.sum(axis=0))
    finite = np.isfinite(sums)
    if any(np.isinf(row[~finite]).any() for row in (() if finite.all() else values)):
        raise InputError("a pattern holds an infinite value. Use NaN for a missing one.")
    sizes = np.fmax(sums, np.abs(values[:1]).max(axis=0, initial=0))  # centred values sum to 0
    require_ordinary(float(np.max(sizes, where=~np.isnan(sums), initial=0)), LARGEST)
    return finite


def from_cosines(cosines: Floats) -> Floats:
    """1 − each, in place and within its bounds despite rounding."""
    return np.subtract(1, cosines, out=cosines).clip(0, 2, out=cosines)


def scale_to_unit(patterns: Floats, centre: bool) -> Bools:
    """Give each row of (..., channels) length 1, in place. Rows with no direction become NaN.

    Returns which rows those are.
    """
    level: Floats | float = 0.0
    if centre:
        level = patterns.mean(axis=-1, keepdims=True)
        patterns -= level
    length = np.sqrt(np.einsum("...j,...j->...", patterns, patterns))[..., None]
    flat = length <= 1e-14 * np.sqrt(patterns.shape[-1]) * np.abs(level)
    patterns *= 1 / np.where(flat, np.nan, length)
    return flat[..., 0]


def upper(matrices: Array) -> Array:
    """(..., conditions, conditions) as (..., pairs), ordered as `RDM.pairs`."""
    size = matrices.shape[-1]
    if matrices.ndim == 2 or not matrices.flags.c_contiguous:
        return matrices[..., _above_diagonal(size)]
    return matrices.reshape(*matrices.shape[:-2], size * size).take(_cells_above(size), axis=-1)


@lru_cache(2)
def _cells_above(size: int) -> Ints:
    return np.flatnonzero(_above_diagonal(size))


@lru_cache(2)
def _above_diagonal(size: int) -> Bools:
    return ~np.tri(size, dtype=bool)


def square(pairs: Floats) -> Floats:
    """(..., pairs) as symmetric (..., conditions, conditions) with a zero diagonal."""
    size = (1 + math.isqrt(1 + 8 * pairs.shape[-1])) // 2
    matrices = np.zeros((*pairs.shape[:-1], size, size))
    matrices[..., _above_diagonal(size)] = pairs
    return matrices + matrices.mT


def reordered(matrices: Floats, ids: Sequence[str], wanted: Sequence[str]) -> Floats:
    """Square matrices of `ids` over the `wanted` ones, with NaN for those that they lack."""
    if tuple(ids) == tuple(wanted):
        return matrices
    position = {name: index for index, name in enumerate(ids)}
    order = np.array([position.get(name, -1) for name in wanted], dtype=np.intp)
    lacking = (order[:, None] < 0) | (order < 0)
    return np.where(lacking, np.nan, matrices[..., order[:, None], order])


def require_ordinary(largest: float, limit: float = LARGEST**2) -> None:
    """For the largest magnitude among some values."""
    if largest > limit or 0 < largest < 1 / limit:
        raise InputError(
            f"values of about {largest:.0e} are too {'large' if largest > 1 else 'small'} to "
            "compute with. If they stand for missing ones, use NaN; if not, rescale them all."
        )


def _unique_ids(ids: Iterable[object]) -> tuple[str, ...]:
    names = tuple(map(str, ids))
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise InputError(f"id {listing(repeated)} occurs more than once.")
    if len(names) < 2:
        raise InputError(f"an RDM needs at least 2 conditions, and this has {len(names)}.")
    return names


def _checked(matrix: Floats, ids: tuple[str, ...]) -> Floats:
    if matrix.shape != (len(ids), len(ids)):
        raise InputError(f"{len(ids)} ids need a square matrix of that side, not {matrix.shape}.")
    if np.isinf(matrix).any():
        raise InputError("the matrix holds an infinite value. Use NaN for a missing pair.")
    require_ordinary(largest := np.abs(np.nan_to_num(matrix)).max(), 1e10 * LARGEST**2)
    tolerance = ROUNDING * largest
    uneven = (np.abs(matrix - matrix.T) > tolerance) | (np.isnan(matrix) != np.isnan(matrix.T))
    if uneven.any():
        row, column = np.argwhere(uneven)[0]
        raise InputError(
            f"the matrix is not symmetric: '{ids[row]}' to '{ids[column]}' is "
            f"{matrix[row, column]:.8g}, but the reverse is {matrix[column, row]:.8g}."
        )
    if (off_zero := np.flatnonzero(np.abs(np.diag(matrix)) > tolerance)).size:
        first = off_zero[0]
        raise InputError(
            f"the diagonal must be 0, but is {matrix[first, first]:g} at '{ids[first]}'."
            + " These seem to be similarities."
            * bool(np.trace(matrix) > np.nansum(matrix) / len(ids))
        )
    symmetric = (matrix + matrix.T) / 2
    np.fill_diagonal(symmetric, 0)
    return symmetric


def _unit_rows(
    pattern_sets: Sequence[ArrayLike], ids: tuple[str, ...], centre: bool
) -> list[Floats]:
    """Each pattern scaled to length 1, on the channels that every set has."""
    sets = [np.array(patterns, dtype=float) for patterns in pattern_sets]
    for patterns in sets:
        if patterns.ndim != 2 or patterns.shape != (len(ids), sets[0].shape[-1]):
            raise InputError(
                f"{len(ids)} ids need patterns of shape ({len(ids)}, channels), "
                f"not {patterns.shape}."
            )
    complete = np.logical_and.reduce([complete_channels(patterns) for patterns in sets])
    if complete.sum() < 2:
        raise InputError(
            f"{complete.sum()} of {complete.size} channels have a value for every condition, "
            "and a correlation needs at least 2."
        )
    if not complete.all():
        sets = [patterns[:, complete] for patterns in sets]
    for patterns in sets:
        if (flat := np.flatnonzero(scale_to_unit(patterns, centre))).size:
            raise InputError(
                f"the pattern of condition {listing(ids[row] for row in flat)} is "
                f"{'the same' if centre else '0'} in every channel, so it has no "
                f"{'correlation' if centre else 'angle'}. Check its data, or leave it out."
            )
    return sets
