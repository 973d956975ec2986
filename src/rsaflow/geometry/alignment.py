"""Arrangements that are shown together."""

from collections.abc import Sequence

import numpy as np
from scipy.linalg import orthogonal_procrustes
from scipy.spatial import ConvexHull

from rsaflow.arrays import Floats

THINNEST = 0.05  # a hull with a smaller share of its length squared is nearly a line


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
