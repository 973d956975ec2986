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
    heights, bits = np.ascontiguousarray(heights, dtype=float), len(heights).bit_length()
    keys = _keys(heights, bits)
    keys.sort()
    links = (own.view(f"u{own.itemsize}") for own in (neighbours.indptr, neighbours.indices))
    return _integrals((keys[::-1] & (2**bits - 1)).astype(np.uint32), heights, *links)


@njit(cache=True, nogil=True)
def _keys(heights: Floats, bits: int) -> Ints:
    """The heights above 0 with their places as their last bits: thrice as fast as `argsort`."""
    keys, count = np.empty(len(heights), np.int64), 0
    for place, key in enumerate(heights.view(np.int64)):
        keys[count] = key >> bits << bits | place
        count += heights[place] > 0
    return keys[:count]


@njit(cache=True, nogil=True)
def _integrals(order: Ints, heights: Floats, starts: Ints, touching: Ints) -> Floats:
    """Places are added from the highest down. Each peak starts a cluster, numbered from 1."""
    count, peaks, one = len(order), 0, np.uint32(1)
    peak_of = np.zeros(len(heights), np.uint32)
    cluster_of, ring, size, latest = np.zeros((4, count + 1), np.uint32)
    extent = np.empty(count, np.uint32)
    grown_by = np.full(count + 1, count, np.uint32)  # the next place that joins its cluster
    for new, place in enumerate(order):
        links = range(starts[place], starts[place + one])
        # Most places touch one cluster, which this finds without a branch. 0 less 1 wraps around.
        own, lowest = np.uint32(0), np.uint32(-1)
        for link in links:
            other = cluster_of[peak_of[touching[link]]]
            own, lowest = max(own, other), min(lowest, np.uint32(other - one))
        if not own:
            peaks += 1
            cluster_of[peaks] = ring[peaks] = own = np.uint32(peaks)
            latest[own] = count
        elif lowest + one != own:
            for link in links:
                other = cluster_of[peak_of[touching[link]]]
                if other and other != own:
                    small, own = (own, other) if size[own] < size[other] else (other, own)
                    grown_by[latest[small]] = new
                    size[own] += size[small]
                    _merge(cluster_of, ring, small, own)
        grown_by[latest[own]], latest[own], peak_of[place] = new, new, own
        size[own] += one
        extent[new] = size[own]
    cubes, integrals, enhanced = np.zeros(count + 1), np.zeros(count + 1), np.zeros(len(heights))
    for new in range(count - 1, -1, -1):
        cubes[new], below = heights[order[new]] ** 3 / 3, grown_by[new]
        integrals[new] = integrals[below] + np.sqrt(extent[new]) * (cubes[new] - cubes[below])
        enhanced[order[new]] = integrals[new]
    return enhanced


@njit(cache=True, nogil=True)
def _merge(cluster_of: Ints, ring: Ints, small: Any, large: Any) -> None:
    """Each cluster's peaks point to each other in a ring."""
    peak = small
    while cluster_of[peak] != large:
        cluster_of[peak], peak = large, ring[peak]
    ring[small], ring[large] = ring[large], ring[small]
