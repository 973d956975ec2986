"""Threshold-free cluster enhancement (Smith and Nichols 2009), integrated exactly.

A place's value is the integral of √extent × height², from 0 to its own height, where the extent is
the number of places in its cluster at that height. Extents change only at the places' own heights,
so the integral is a sum along the tree in which clusters merge.
"""

from typing import Any

import numpy as np
from numba import njit

from rsaflow.arrays import Floats, Ints

Neighbours = Any  # a symmetric sparse (places, places) array in CSR form: which touch


def enhance(heights: Floats, neighbours: Neighbours) -> Floats:
    """For a map of (places,). It is 0 wherever the height is not above 0."""
    above = np.flatnonzero(heights > 0)
    order = above[np.argsort(-heights[above])]
    enhanced = np.zeros(len(heights))
    enhanced[order] = _integrals(order, heights[order], neighbours.indptr, neighbours.indices)
    return enhanced


@njit(cache=True, nogil=True)
def _integrals(order: Ints, heights: Floats, starts: Ints, touching: Ints) -> Floats:
    """Places are added from the highest down, and numbered so."""
    count = len(order)
    number = np.full(len(starts) - 1, -1, np.int32)
    root, latest = np.arange(count, dtype=np.int32), np.arange(count, dtype=np.int32)
    size, extent = np.ones(count, np.int32), np.empty(count, np.int32)
    grown_by = np.full(count, count, np.int32)  # the next place that joins its cluster
    for new in range(count):
        place, own = order[new], new
        for link in range(starts[place], starts[place + 1]):
            other = number[touching[link]]
            if other < 0:
                continue
            while root[other] != other:
                root[other] = root[root[other]]
                other = root[other]
            if other != own:
                grown_by[latest[other]] = new
                small, own = (own, other) if size[own] < size[other] else (other, own)
                root[small], latest[own] = own, new
                size[own] += size[small]
        number[place], extent[new] = new, size[own]
    cubes, integrals = np.zeros(count + 1), np.zeros(count + 1)
    for place in range(count - 1, -1, -1):
        cubes[place], below = heights[place] ** 3 / 3, grown_by[place]
        integrals[place] = integrals[below] + extent[place] ** 0.5 * (cubes[place] - cubes[below])
    return integrals[:count]
