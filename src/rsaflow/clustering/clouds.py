"""Structureless surrogates of an RDM: one cloud of points with the data's own spread."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from rsaflow.arrays import Bools, Floats, Ints, codes
from rsaflow.distances.observations import group_means
from rsaflow.errors import InputError

# A box splits into cleaner parts than a Gaussian does, and a Gaussian has more stragglers.
SHAPES = ("gaussian", "uniform")
SPHERE_PASSES = 5
TRIAL_DRAWS = 6
NEGLIGIBLE = 1e-6  # of the largest eigenvalue; allows for single precision


@dataclass(frozen=True, eq=False)
class Cloud:
    """The data as points. Draws move whole twin groups, and keep the variance along every axis.

    `geometry` says what a dissimilarity is: a 'euclidean' distance, a 'squared' one, or a squared
    one between points on a 'sphere', as 1 − r is.
    """

    geometry: str
    groups: Ints
    offsets: Floats  # of each object from its group's centre
    middle: Floats  # of the groups' centres
    axes: Floats  # their principal axes, longest first, each as long as the spread along it
    radii: Floats  # of the objects, about the origin
    signs: Floats
    missing: Bools

    def draw(self, shape: str, stream: np.random.Generator) -> Floats:
        """A matrix of dissimilarities, missing the pairs that the data miss."""
        size = (self.groups.max() + 1, len(self.axes))
        scores = stream.normal(size=size) if shape == "gaussian" else stream.uniform(size=size)
        points = self._placed(scores)
        if self.geometry == "sphere":
            for _ in range(SPHERE_PASSES):
                centres = group_means(self._on_sphere(points), self.groups, size[0])
                points = self._placed(centres @ self.axes.T)
            points = self._on_sphere(points)
        matrix = squared_distances(points, self.signs)
        if self.geometry == "euclidean":
            matrix = np.sqrt(np.maximum(matrix, 0))
        return np.where(self.missing, np.nan, matrix)

    def _placed(self, scores: Floats) -> Floats:
        unit, triangle = np.linalg.qr(scores - scores.mean(axis=0))
        unit *= np.where(np.diag(triangle) < 0, -1, 1)
        return (self.middle + unit @ self.axes)[self.groups] + self.offsets

    def _on_sphere(self, points: Floats) -> Floats:
        stretch = self.radii / np.maximum(np.linalg.norm(points[:, self.signs > 0], axis=1), 1e-300)
        return points * np.where(self.signs > 0, stretch[:, None], 1)


def fit_cloud(matrix: Floats, groups: Ints) -> Cloud:
    """The cloud in whichever geometry gives draws most like the data."""
    full, missing = completed(matrix), np.isnan(matrix)
    points, signs = principal_coordinates(full**2)
    euclidean = _cloud("euclidean", points, signs, groups, missing)
    if full.min() >= 0 and (signs > 0).all() and len(signs) < len(np.unique(full, axis=0)) - 1:
        return euclidean  # an exact fit in fewer dimensions than it could use is no accident
    points, signs = principal_coordinates(full)
    clouds = [
        _cloud("squared", points, signs, groups, missing),
        _cloud("sphere", points - _sphere_centre(points, signs), signs, groups, missing),
        *([euclidean] if full.min() >= 0 else []),
    ]
    target = _portrait(full)

    def misfit(cloud: Cloud) -> float:
        stream = np.random.default_rng(0)
        draws = [_portrait(completed(cloud.draw(SHAPES[0], stream))) for _ in range(TRIAL_DRAWS)]
        # Rounded, so that geometries which fit alike are chosen alike on every machine.
        return round(np.abs(np.mean(draws, axis=0) - target).mean() / (np.ptp(full) or 1), 9)

    return min(clouds, key=misfit)


def _cloud(geometry: str, points: Floats, signs: Floats, groups: Ints, missing: Bools) -> Cloud:
    centres = group_means(points, groups, groups.max() + 1)
    middle = centres.mean(axis=0)
    _, spreads, directions = np.linalg.svd(centres - middle, full_matrices=False)
    axes = (spreads[:, None] * directions)[: len(centres) - 1]
    radii = np.linalg.norm(points[:, signs > 0], axis=1)
    return Cloud(geometry, groups, points - centres[groups], middle, axes, radii, signs, missing)


def _sphere_centre(points: Floats, signs: Floats) -> Floats:
    """The least-squares centre, along the axes that stand clear of the negative ones."""
    variances = (points**2).sum(axis=0)
    clear = (signs > 0) & (variances > variances[signs < 0].max(initial=0))
    squares = (points[:, signs > 0] ** 2).sum(axis=1)
    return np.where(clear, squares @ points / (2 * variances), 0)


def _portrait(matrix: Floats) -> Floats:
    """The sorted nearest and mean distances of the objects, and the quantiles of all pairs."""
    size = len(matrix)
    others = matrix[~np.eye(size, dtype=bool)].reshape(size, -1)
    quantiles = np.quantile(others, (np.arange(size) + 0.5) / size)
    return np.r_[np.sort(others.min(axis=1)), np.sort(others.mean(axis=1)), quantiles]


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


def squared_distances(points: Floats, signs: Floats) -> Floats:
    products = (points * signs) @ points.T
    halves = np.diag(products)[:, None] - products
    return halves + halves.T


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
