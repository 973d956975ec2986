"""An RDM as points in space, and the twin groups that they come in."""

import numpy as np
from numpy.typing import ArrayLike

from rsaflow.arrays import Floats, Ints, codes
from rsaflow.errors import InputError

NEGLIGIBLE = 1e-6  # of the largest eigenvalue; allows for single precision
MOST_NEGATIVE = 0.02  # of the variance, for dissimilarities that count as Euclidean distances


def twin_groups(twins: ArrayLike | None, size: int) -> Ints:
    """Each object's group, numbered from 0. Without codes, each object is its own."""
    if twins is not None and np.shape(twins) != (size,):
        raise InputError(f"{size} objects need as many twin codes, not {np.shape(twins)}.")
    return np.arange(size) if twins is None else codes(np.asarray(twins).tolist())


def principal_coordinates(squares: Floats) -> tuple[Floats, Floats]:
    """Centred (objects, axes) points with these squared distances, and each axis's sign.

    Distances that no points can have need axes of sign −1, which subtract from a squared distance.
    """
    centred = squares - squares.mean(axis=0) - squares.mean(axis=1, keepdims=True) + squares.mean()
    sizes, vectors = np.linalg.eigh(-centred / 2)
    keep = np.abs(sizes) > NEGLIGIBLE * np.abs(sizes).max()
    return vectors[:, keep] * np.sqrt(np.abs(sizes[keep])), np.sign(sizes[keep])


def as_points(matrix: Floats) -> Floats:
    """Dissimilarities are read as distances if points can have them, and else as squared ones."""
    full = completed(matrix)
    if full.min() >= 0:
        points, signs = principal_coordinates(full**2)
        if (points[:, signs < 0] ** 2).sum() <= MOST_NEGATIVE * (points**2).sum():
            return points[:, signs > 0]
    points, signs = principal_coordinates(full)
    return points[:, signs > 0]


def completed(matrix: Floats) -> Floats:
    """The matrix with each missing pair taken from the nearest neighbours of its two objects."""
    missing = np.isnan(matrix)
    if not missing.any():
        return matrix
    apart = np.where(missing | np.eye(len(matrix), dtype=bool), np.inf, matrix)
    typical = matrix[np.isfinite(apart)].mean() if np.isfinite(apart).any() else 0.0
    filled = matrix.copy()
    for i in np.flatnonzero(missing.any(axis=1)):
        neighbours = np.argsort(apart[i], kind="stable")[: np.isfinite(apart[i]).sum()]
        theirs = np.vstack([matrix[neighbours], np.full(len(matrix), typical)])[:, missing[i]]
        filled[i, missing[i]] = theirs[np.isnan(theirs).argmin(axis=0), np.arange(theirs.shape[1])]
    return (filled + filled.T) / 2
