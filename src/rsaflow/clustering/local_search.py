"""Cheaper forests: a local search over all links, and the crossing of two attempts.

The search works on levels: each object takes its nearest object of a lower level as parent, or is
a root if that is cheaper. Any levels below d_max thus give a valid forest.
"""

from typing import NamedTuple

import numba
import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from rsaflow.arrays import Floats, Ints


class Neighbours(NamedTuple):
    """Costs, infinite where there is no link, and each object's others from the nearest on."""

    costs: Floats
    order: Ints
    lengths: Floats


def neighbours(costs: Floats) -> Neighbours:
    order = np.argsort(costs, axis=1, kind="stable")
    return Neighbours(costs, order.astype(np.uint32), np.take_along_axis(costs, order, axis=1))


def paid(costs: Floats, lam: Floats, parents: Ints) -> Floats:
    """What each object pays, in each of the (..., objects) forests."""
    return np.where(parents < 0, lam, costs[np.arange(len(costs)), parents])


def improve(near: Neighbours, lam: Floats, depths: Ints, d_max: int, tolerance: float) -> Ints:
    """(runs, objects) parents that no move of one level, nor swap of two, makes cheaper."""
    costs, order, lengths = near
    size = len(costs)
    parents = np.full(depths.shape, -1)
    close, (below, losses) = np.empty(size, np.intp), np.empty((2, size, d_max))
    scratch = close, below, losses, np.empty(size), np.zeros(size), np.empty(d_max)
    for run, levels in enumerate(depths.copy()):
        _search(costs, order, lengths, lam[run], levels, parents[run], *scratch, tolerance)
    return parents


@numba.njit(cache=True)
def descendants(parents: Ints) -> Ints:
    """Counts for (runs, objects) parents."""
    counts = parents.copy()
    counts[:] = 0
    for run in range(len(parents)):
        for ancestor in parents[run]:
            while ancestor >= 0:
                counts[run, ancestor] += 1
                ancestor = parents[run, ancestor]
    return counts


@numba.njit(cache=True)
def _search(
    costs: Floats,
    order: Ints,
    lengths: Floats,
    lam: Floats,
    levels: Ints,
    parents: Ints,
    close: Ints,
    below: Floats,
    losses: Floats,
    fallback: Floats,
    relief: Floats,
    gains: Floats,
    tolerance: float,
) -> None:
    """`below[i, l]` is what i would pay at level l, and `fallback[i]` without its parent.

    `losses[i, l]` is what i's children would lose if it sank to level l.
    """
    size, d_max = below.shape
    idle_rounds = 0
    for round_number in range(100):
        for i in range(size):
            _attach(i, order, lengths, lam, levels, parents, below, fallback)
        _tally(levels, parents, below, fallback, losses)
        idle_rounds += 1
        v, untried = 0, size
        while untried:
            v, untried = (v + 1) % size, untried - 1
            v_level, count = levels[v], 0
            for i in range(size):
                close[count] = i
                count += costs[v, i] < fallback[i]
            # gains[l]: the change for the others if v rose to level l.
            for level in range(d_max):
                gains[level] = 0
            # `close` becomes the rivals: those whose children v would take, and its own parent.
            rivals = 0
            for index in range(count):
                i = close[index]
                if parents[i] >= 0 and levels[i] <= v_level:
                    price = below[i, levels[i]]
                    gains[levels[i] - 1] += min(costs[v, i] - price, 0)
                    close[rivals] = parents[i]
                    rivals += relief[parents[i]] == 0
                    relief[parents[i]] += fallback[i] - max(costs[v, i], price)
                elif 0 < levels[i] <= v_level:
                    gains[levels[i] - 1] += costs[v, i] - lam[i]
            if parents[v] >= 0:
                close[rivals] = parents[v]
                rivals += 1
                relief[parents[v]] += fallback[v] - below[v, v_level]
            for level in range(v_level - 1, 0, -1):
                gains[level - 1] += gains[level]

            best, new, partner = -tolerance, v_level, v
            for level in range(d_max):
                gains[level] += below[v, level] - below[v, v_level] + losses[v, level]
                if gains[level] < best:
                    best, new = gains[level], level
            for index in range(rivals):
                u = close[index]
                change = min(below[u, v_level], costs[v, u]) - below[u, levels[u]]
                change += gains[levels[u]] + losses[u, v_level] - relief[u]
                relief[u] = 0
                if change < best:
                    best, new, partner = change, levels[u], u
            if new == v_level:
                continue

            levels[partner] = v_level
            levels[v] = new
            for i in range(size):
                reach = max(below[i, min(v_level, new) + 1], fallback[i])
                if i in (v, partner) or min(costs[v, i], costs[partner, i]) <= reach:
                    _attach(i, order, lengths, lam, levels, parents, below, fallback)
            _tally(levels, parents, below, fallback, losses)
            idle_rounds, untried = 0, size
        if idle_rounds == 2 or d_max == 2:
            break
        _relevel(levels, parents, close, d_max, round_number % 2 == 0)


@numba.njit(cache=True)
def _attach(
    i: int,
    order: Ints,
    lengths: Floats,
    lam: Floats,
    levels: Ints,
    parents: Ints,
    below: Floats,
    fallback: Floats,
) -> None:
    d_max, i_level, rank = below.shape[1], levels[i], 0
    for level in range(d_max):
        below[i, level] = lam[i]
    parents[i], fallback[i] = -1, lam[i]
    unserved, wanted = d_max - 1, 2 if i_level else 0  # the deepest level, and how many parents
    while (unserved or wanted) and lengths[i, rank] < lam[i]:
        level = levels[order[i, rank]]
        while unserved > level:
            below[i, unserved] = lengths[i, rank]
            unserved -= 1
        if wanted and level < i_level:
            wanted -= 1
            if wanted:
                parents[i] = order[i, rank]
            else:
                fallback[i] = lengths[i, rank]
        rank += 1


@numba.njit(cache=True)
def _tally(levels: Ints, parents: Ints, below: Floats, fallback: Floats, losses: Floats) -> None:
    size, d_max = below.shape
    for i in range(size):
        for level in range(d_max):
            losses[i, level] = 0
    for i in range(size):
        if parents[i] >= 0:
            for level in range(levels[i], d_max):
                losses[parents[i], level] += fallback[i] - below[i, levels[i]]


@numba.njit(cache=True)
def _relevel(levels: Ints, parents: Ints, spare: Ints, d_max: int, deepest: bool) -> None:
    """The deepest or the shallowest levels that the forest allows: each opens other moves."""
    for i in range(len(levels)):
        spare[i] = d_max - 1
    for i in range(len(levels)):
        ancestor, steps = parents[i], 0
        while ancestor >= 0:
            steps += 1
            spare[ancestor] = min(spare[ancestor], d_max - 1 - steps)
            ancestor = parents[ancestor]
        levels[i] = steps
    if deepest:
        for i in range(len(levels)):
            levels[i] = spare[i]


def crossed(first: Ints, second: Ints, savings: Floats) -> Ints:
    """Parents from two (runs, objects) arrays, never dearer nor deeper than both.

    A run's attempts err in different places. `savings` is what each object pays less in the
    second. An object must follow the same forest as either parent whose depth differs between the
    two, and is otherwise free to choose.
    """
    forests = np.stack([first, second])
    depths = depths_of(forests)
    shifted = (depths[0] != depths[1]).ravel()
    _, runs, children = np.nonzero(forests >= 0)
    offsets = runs * first.shape[1]
    children, parents = offsets + children, offsets + forests[forests >= 0]
    tied = shifted[parents]
    ties = coo_array((np.ones(tied.sum()), (children[tied], parents[tied])), (first.size,) * 2)
    parts = connected_components(ties, directed=False)[1]
    cheaper = np.bincount(parts, savings.ravel()) > 0
    return np.where(cheaper[parts].reshape(first.shape), second, first)


def depths_of(parents: Ints) -> Ints:
    """The links from each object to its root, in (..., objects) parents."""
    depths, ancestors = np.zeros_like(parents), parents
    while (linked := ancestors >= 0).any():
        depths += linked
        ancestors = np.where(linked, np.take_along_axis(parents, ancestors, axis=-1), -1)
    return depths
