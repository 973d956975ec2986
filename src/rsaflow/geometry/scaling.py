"""Arrangements in the plane by metric multidimensional scaling, alone or shown together."""

from collections.abc import Sequence
from operator import itemgetter

import numba
import numpy as np
from scipy.linalg import eigh, orthogonal_procrustes
from scipy.spatial import ConvexHull

from rsaflow.arrays import Array, Floats
from rsaflow.rdm import RDM

ROUGH, POLISHED, FINE = 1e-4, 1e-6, 1e-11  # the relative gains in stress at which a descent stops
ROUNDING = 1e-13  # a pair's squared error in single precision
LANES = 32
RANDOM_STARTS, FINALISTS, SHAKES = 39, 4, 8
FEW, SHAKES_OF_FEW = 64, 24  # with few conditions, shakes are cheap and local minima differ most
MOST_STEPS = 3000
MOST_SITES = 100
THINNEST = 0.05  # a hull with a smaller share of its length squared is nearly a line


def arrange(rdm: RDM, seed: int = 0) -> Floats:
    """(conditions, 2) points whose distances fit the dissimilarities in least squares.

    Descents start from classical scaling and from random points. The best are improved by moving
    single points, which a descent cannot carry past their neighbours, and by shaking them all.
    Missing pairs carry no weight, and negative dissimilarities count as 0.
    """
    known = 1.0 - np.isnan(rdm.matrix)
    target = np.maximum(np.nan_to_num(rdm.matrix), 0)
    scale = target.sum() / max(known.sum() - len(rdm), 1)
    if scale == 0:
        return np.zeros((len(rdm), 2))
    target /= scale
    best = _search(target, known, np.random.default_rng(seed))
    _descend(best, target, known, FINE, 1e-24)
    return _upright(best.T * scale)


def stress(rdm: RDM, points: Floats) -> float:
    """The root of the squared errors of the distances over the squared dissimilarities.

    As in the fit, negative dissimilarities count as 0. If none is positive, there is no stress.
    """
    distances, target = np.linalg.norm(points[:, None] - points, axis=2), np.maximum(rdm.matrix, 0)
    return float(np.sqrt(np.nansum((distances - target) ** 2) / (np.nansum(target**2) or 1)))


def _search(target: Floats, known: Floats, rng: np.random.Generator) -> Floats:
    """The best (2, conditions) points found. Single precision is enough to choose among them."""
    size = len(target)
    first = _classical(np.where(known, target, 1))
    starts = [_packed(xy) for xy in (first, *rng.normal(size=(RANDOM_STARTS, 2, size)))]
    target, known = _packed(target), _packed(known)
    starts.sort(key=lambda xy: _descend(xy, target, known, ROUGH, ROUNDING * size**2))
    fits = [(_polish(xy, target, known, rng), xy) for xy in starts[:FINALISTS]]
    for _ in range(SHAKES_OF_FEW if size <= FEW else SHAKES):
        best = min(fits, key=itemgetter(0))[1][:, :size]
        shaken = _packed(best + rng.normal(0, rng.uniform(0.1, 0.6), best.shape))
        fits.append((_polish(shaken, target, known, rng), shaken))
    return min(fits, key=itemgetter(0))[1][:, :size].astype(float)


def _packed(rows: Floats) -> Array:
    """In single precision, and filled up with zeros to a length that vector instructions take."""
    packed = np.zeros((len(rows), -(-rows.shape[1] // LANES) * LANES), np.float32)
    packed[:, : rows.shape[1]] = rows
    return packed


def _polish(xy: Array, target: Array, known: Array, rng: np.random.Generator) -> float:
    negligible = ROUNDING * len(target) ** 2
    best = _descend(xy, target, known, POLISHED, negligible)
    for _ in range(20):
        sites = xy[:, rng.permutation(len(target))[:MOST_SITES]]
        sites = np.ascontiguousarray(sites + rng.normal(0, 0.05, sites.shape), np.float32)
        if not _relocate(xy, target, known, sites):
            break
        best = _descend(xy, target, known, POLISHED, negligible)
    return best


def _classical(target: Floats) -> Floats:
    squares = target**2
    centred = squares - squares.mean(axis=0) - squares.mean(axis=1, keepdims=True) + squares.mean()
    sizes, vectors = eigh(-centred / 2, subset_by_index=(len(target) - 2, len(target) - 1))
    return (vectors * np.sqrt(np.maximum(sizes, 0))).T


def _upright(points: Floats) -> Floats:
    """Centred, the long axis level, and the conditions listed first towards the upper left."""
    centred = points - points.mean(axis=0)
    turned = centred @ np.linalg.svd(centred, full_matrices=False)[2].T
    return turned * np.where(np.arange(len(points)) @ turned * (1, -1) < 0, -1, 1)


@numba.njit(cache=True, fastmath=True, error_model="numpy")
def _descend(xy: Array, target: Array, known: Array, tolerance: float, negligible: float) -> float:
    """Stress majorisation, a point at a time and over-relaxed, in place. Returns the stress."""
    x, y, real = xy[0], xy[1], xy.dtype.type
    steps = 1.7 / np.maximum(known.sum(axis=1) - 1, 1)
    previous = -1.0
    for _ in range(MOST_STEPS):
        total = 0.0
        for i in range(len(target)):
            pull_x, pull_y, squares = real(0), real(0), real(0)
            for j in range(len(x)):
                dx, dy = x[i] - x[j], y[i] - y[j]
                distance = np.sqrt(dx * dx + dy * dy + real(1e-30))
                error = known[i, j] * (target[i, j] - distance)
                pull_x += error / distance * dx
                pull_y += error / distance * dy
                squares += error * error
            x[i] += steps[i] * pull_x
            y[i] += steps[i] * pull_y
            total += squares
        if abs(previous - total) <= tolerance * total + negligible:
            break
        previous = total
    return total


@numba.njit(cache=True, fastmath=True, error_model="numpy")
def _relocate(xy: Array, target: Array, known: Array, sites: Array) -> bool:
    """Move each point to whichever site lowers the stress most. Says whether any moved."""
    x, y = xy[0], xy[1]
    reach = np.sqrt((xy[:1] - sites[:1].T) ** 2 + (xy[1:] - sites[1:].T) ** 2)  # (sites, points)
    moved = False
    for i in range(len(target)):
        lowest = np.float32(0)
        for j in range(len(x)):
            error = target[i, j] - np.sqrt((x[i] - x[j]) ** 2 + (y[i] - y[j]) ** 2)
            lowest += known[i, j] * error * error
        reach[:, i] = 0  # its pair with itself
        for site in range(len(reach)):
            cost = np.float32(0)
            for j in range(len(x)):
                error = target[i, j] - reach[site, j]
                cost += known[i, j] * error * error
            if cost < lowest * (1 - POLISHED):
                lowest, x[i], y[i], moved = cost, sites[0, site], sites[1, site], True
        for site in range(len(reach)):
            reach[site, i] = np.sqrt((x[i] - sites[0, site]) ** 2 + (y[i] - sites[1, site]) ** 2)
    return moved


def hull_area(points: Floats) -> float:
    if len(points) < 3 or np.linalg.matrix_rank(points - points[0], rtol=1e-9) < 2:
        return 0.0
    return float(ConvexHull(points).volume)


def equal_areas(arrangements: Sequence[Floats]) -> list[Floats]:
    """Scale each to a convex hull of area 1; if one is nearly a line, all to the same spread."""
    areas = [hull_area(points) for points in arrangements]
    lengths = [np.ptp(points, axis=0).max() for points in arrangements]
    if any(area <= THINNEST * length**2 for area, length in zip(areas, lengths, strict=True)):
        return equal_spreads(arrangements)
    return [points / np.sqrt(area) for points, area in zip(arrangements, areas, strict=True)]


def equal_spreads(arrangements: Sequence[Floats]) -> list[Floats]:
    """Scale each to a root mean square distance of 1 from its centre."""
    return [points / (np.sqrt(points.var(axis=0).sum()) or 1) for points in arrangements]


def aligned(points: Floats, shared: Floats, reference: Floats) -> Floats:
    """Turn or mirror `points` so that `shared`, some of them, lie closest to `reference`."""
    if len(shared) < 2:
        return points
    turn, _ = orthogonal_procrustes(
        shared - shared.mean(axis=0), reference - reference.mean(axis=0)
    )
    return points @ turn
