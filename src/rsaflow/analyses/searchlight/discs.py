"""Which vertices of a mesh lie around each, along the surface, and which touch."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import scipy

from rsaflow.analyses.searchlight.spheres import LARGEST_SPHERE, Tile, grouped
from rsaflow.arrays import Floats, Ints
from rsaflow.errors import InputError
from rsaflow.io.meshes import Mesh

TILE_EDGES = 12  # a tile's side, in typical edges of the mesh


def discs(vertices: Ints, mesh: Mesh, radius_mm: float) -> Iterator[Tile]:
    """Around each of these vertices, by paths that pass through no other."""
    paths, points = _paths(vertices, mesh), mesh.points[vertices]
    radius = radius_mm * (1 + 1e-6)
    cubes = ((points - points.min(axis=0)) // (TILE_EDGES * _typical_edge(mesh))).astype(np.intp)
    for centres in grouped(np.unique(cubes, axis=0, return_inverse=True)[1]):
        # No path is shorter than the straight line.
        low, high = points[centres].min(axis=0) - radius, points[centres].max(axis=0) + radius
        near = np.flatnonzero(((low <= points) & (points <= high)).all(axis=1))
        distances = scipy.sparse.csgraph.dijkstra(
            paths[near][:, near], False, np.searchsorted(near, centres), limit=radius
        )
        yield Tile.of(centres, np.isfinite(distances), near)


def require_radius(mesh: Mesh, radius_mm: float) -> None:
    edge = _typical_edge(mesh)
    size = min(round(np.pi * (radius_mm / edge) ** 2 / 0.75**0.5), len(mesh.points))
    if radius_mm < edge * (1 - 1e-6):
        raise InputError(
            f"a disc of `radius_mm: {radius_mm:g}` hardly reaches the next vertex, which is "
            f"{edge:.3g} mm away. The radius is in millimetres, not in vertices."
        )
    if size > LARGEST_SPHERE:
        raise InputError(
            f"a disc of `radius_mm: {radius_mm:g}` holds some {size:,} vertices, and the limit is "
            f"{LARGEST_SPHERE:,}. Use a smaller radius, and check that the mesh is in millimetres."
        )


def touching_vertices(vertices: Ints, mesh: Mesh) -> Ints:
    """(2, links): the positions among these of every two that share an edge."""
    ends = _positions(vertices, mesh)[_sides(mesh.triangles)[:2]]
    return ends[:, (ends >= 0).all(axis=0)]


def _positions(vertices: Ints, mesh: Mesh) -> Ints:
    positions = np.full(len(mesh.points), -1)
    positions[vertices] = np.arange(len(vertices))
    return positions


def _sides(triangles: Ints) -> Ints:
    """(3, sides of all triangles): the lower end, the higher end, and the corner opposite."""
    turned = np.hstack([np.roll(triangles, turn, axis=1).T for turn in range(3)])
    return np.vstack([np.sort(turned[:2], axis=0), turned[2]])


def _typical_edge(mesh: Mesh) -> float:
    ends = mesh.points[_sides(mesh.triangles)[:2]]
    return float(np.median(np.linalg.norm(ends[0] - ends[1], axis=1)))


def _paths(vertices: Ints, mesh: Mesh) -> Any:
    """Along each edge, and straight across each two triangles that share one.

    Edges alone zigzag, and overstate distances by up to 15%.
    """
    points, size = mesh.points[vertices], len(vertices)
    edges = touching_vertices(vertices, mesh)
    corners = _positions(vertices, mesh)[mesh.triangles]
    sides = _sides(corners[(corners >= 0).all(axis=1)])
    sides = sides[:, np.lexsort(sides[:2])]
    shared = np.flatnonzero((sides[:2, 1:] == sides[:2, :-1]).all(axis=0))
    quads = np.vstack([sides[:, shared], sides[2, shared + 1]])
    lengths = np.linalg.norm(points[edges[0]] - points[edges[1]], axis=1)
    lengths = np.concatenate([lengths, _across(*points[quads])])
    ends = np.sort(np.hstack([edges, quads[2:]]), axis=0)
    order = np.argsort(lengths)[: np.isfinite(lengths).sum()]
    shortest = order[np.unique((ends[0] * size + ends[1])[order], return_index=True)[1]]
    # A sparse array would take a length of 0 for no link.
    return scipy.sparse.csr_array((lengths[shortest] + 1e-12, ends[:, shortest]), (size, size))


@np.errstate(invalid="ignore", divide="ignore")
def _across(start: Floats, end: Floats, first: Floats, second: Floats) -> Floats:
    """Between the corners opposite an edge, once unfolded; NaN if that line misses the edge."""
    length = np.linalg.norm(end - start, axis=1)
    direction, corners = (end - start) / length[:, None], np.array([first, second]) - start
    along, aside = (
        np.vecdot(corners, direction),
        np.linalg.norm(np.cross(corners, direction), axis=2),
    )
    crossing = np.sum(along * aside[::-1], axis=0) / aside.sum(axis=0)
    straight = np.hypot(along[0] - along[1], aside.sum(axis=0))
    return np.where((crossing >= 0) & (crossing <= length), straight, np.nan)
