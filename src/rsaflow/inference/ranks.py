"""Ranks and concordance of values that are sorted once and may then be weighted many times.

A weight says how many times a value occurs.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numba import njit

from rsaflow.arrays import Floats, Ints

BITS = 5  # a node of the tree has 32 branches, which vector instructions update at once
BRANCHES = 2**BITS


@dataclass(frozen=True)
class Sorted:
    """Each row of a (rows, values) array without NaN."""

    order: Ints  # the places of its values, from the lowest
    values: Floats  # in that order

    @classmethod
    def of(cls, rows: Floats) -> Self:
        order = np.argsort(rows, axis=1)
        return cls(order, _gather(np.ascontiguousarray(rows, dtype=float), order))

    def levels(self) -> Ints:
        """For each value in its own place, how many distinct ones are lower."""
        steps = np.diff(self.values, axis=1, prepend=self.values[:, :1]) > 0
        levels = np.empty(self.order.shape, dtype=np.int32)
        np.put_along_axis(levels, self.order, np.cumsum(steps, axis=1), axis=1)
        return levels

    def ranks(self, weights: Floats | None = None) -> Floats:
        """Ranks less their mean. Ties share the mean of their ranks."""
        return _ranks(self.order, self.values, self._weights(weights))

    def tau_a(self, levels: Ints, weights: Floats | None = None) -> Floats:
        """(rows, others): Kendall's τa with other rows, given by their `levels`."""
        weights = self._weights(weights)
        total = weights.sum()
        return _concordance(self.order, self.values, levels, weights) / (total * (total - 1) / 2)

    def _weights(self, weights: Floats | None) -> Floats:
        return np.ones(self.order.shape[1]) if weights is None else weights


@njit(cache=True)
def _gather(rows: Floats, order: Ints) -> Floats:
    values = np.empty(rows.shape)
    for row in range(len(rows)):
        for place in range(rows.shape[1]):
            values[row, place] = rows[row, order[row, place]]
    return values


@njit(cache=True)
def _ranks(order: Ints, values: Floats, weights: Floats) -> Floats:
    ranks = np.empty(order.shape)
    size, middle = order.shape[1], weights.sum() / 2
    for row in range(len(order)):
        start, below, tied = 0, -middle, 0.0
        for end in range(size):
            tied += weights[order[row, end]]
            if end + 1 == size or values[row, end + 1] != values[row, end]:
                for place in range(start, end + 1):
                    ranks[row, order[row, place]] = below + tied / 2
                start, below, tied = end + 1, below + tied, 0.0
    return ranks


@njit(cache=True)
def _concordance(order: Ints, values: Floats, levels: Ints, weights: Floats) -> Floats:
    """Concordant less discordant couples, in O(n log n).

    A row is walked upwards, while a tree over the other's levels keeps the balance of the values
    passed: their weight below each level less their weight above it.
    """
    result = np.zeros((len(order), len(levels)))
    depths = [int(np.ceil(np.log2(other.max() + 1) / BITS)) for other in levels]
    for row in range(len(order)):
        used = np.flatnonzero(weights[order[row]])
        places, rising = order[row][used], values[row][used]
        counts = weights[places].astype(np.int32)
        for other, depth in enumerate(depths):
            leaves = levels[other][places]
            tree = np.zeros((depth, leaves.max() + BRANCHES), dtype=np.int32)
            start, total = 0, 0
            for end in range(len(places)):
                balance = 0
                for tier in range(depth):
                    balance += tree[tier, np.uint64(leaves[end] >> BITS * tier)]
                total += balance * counts[end]
                if end + 1 == len(places) or rising[end + 1] != rising[end]:
                    for place in range(start, end + 1):
                        count = counts[place]
                        for tier in range(depth):
                            node = leaves[place] >> BITS * tier
                            first, twig = np.uint64(node & -BRANCHES), node & BRANCHES - 1
                            for branch in range(BRANCHES):
                                sign = (branch > twig) - (branch < twig)
                                tree[tier, first + np.uint64(branch)] += count * sign
                    start = end + 1
            result[row, other] = total
    return result
