"""Null distributions from permuted condition labels.

A statistic of two matrices depends only on how their orders differ. So k random orders of the
first and k of the second give k² relabellings from 2k rearrangements and one matrix product.
Each relabelling is uniform and any two are independent, so p has the same Monte Carlo variance
as with k² separate draws. The true order takes a random cell of the grid, which makes every cell
equally likely to rank anywhere under the null, and p exactly valid.
"""

import math
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations, product

import numpy as np

from rsaflow.arrays import Array, Bools, Floats, Ints, codes
from rsaflow.errors import InputError

TIE = 1e-10  # for statistics of about unit size
PAIRS_AT_ONCE = 512


@dataclass(frozen=True)
class Relabellings:
    """A grid that pairs each order in `left` with each in `right`."""

    left: Ints  # (rows, conditions)
    right: Ints  # (columns, conditions)
    count: int  # the cells in use, row by row, the observed one included
    observed: int
    exact: bool  # every possible relabelling is there once

    def cells(self, grid: Array) -> Array:
        """(rows, columns, …) values as (count, …)."""
        return grid.reshape(-1, *grid.shape[2:])[: self.count]


def relabellings(
    strata: Ints,
    permutations: int,
    seed: int,
    *,
    classes: Ints | None = None,
    one_row: bool = False,
) -> Relabellings:
    """Orders that keep each item in its stratum: all of them if few, else a random sample.

    Items of one class are interchangeable on the right, which leaves fewer orders to list.
    """
    if permutations < 1:
        raise InputError(f"a test needs at least 1 permutation, not {permutations}.")
    identity = np.arange(len(strata))
    groups = [np.flatnonzero(strata == stratum) for stratum in np.unique(strata)]
    kinds = identity if classes is None else classes
    if math.prod(_count_orders(kinds[group]) for group in groups) <= permutations + 1:
        choices = product(*(_list_orders(group, kinds[group]) for group in groups))
        orders = np.array([np.concatenate(choice) for choice in choices])
        orders = orders[:, np.argsort(np.concatenate(groups))]
        observed = int(np.flatnonzero((kinds[orders] == kinds).all(axis=1))[0])
        return Relabellings(identity[None], orders, len(orders), observed, exact=True)
    rng = np.random.default_rng(seed)
    count = permutations + 1
    rows = 1 if one_row else math.isqrt(count)
    columns = math.ceil(count / rows)
    orders = np.empty((rows + columns, len(strata)), dtype=np.intp)
    for group in groups:
        orders[:, group] = rng.permuted(np.tile(group, (len(orders), 1)), axis=1)
    observed = int(rng.integers(count))
    orders[[observed // columns, rows + observed % columns]] = identity
    return Relabellings(orders[:rows], orders[rows:], count, observed, exact=False)


def group_relabellings(strata: Ints, groups: Ints, permutations: int, seed: int) -> Relabellings:
    """Orders that move whole groups, among those that hold the same numbers of each stratum."""
    by_group = np.lexsort((strata, groups))
    members = np.split(by_group, np.flatnonzero(np.diff(groups[by_group])) + 1)
    moves = relabellings(codes(tuple(strata[held]) for held in members), permutations, seed)
    sizes = np.array([len(held) for held in members])
    starts = np.cumsum(sizes) - sizes
    places = np.argsort(by_group)
    group = np.repeat(np.arange(len(members)), sizes)[places]
    offset = places - starts[group]
    left, right = (by_group[starts[side[:, group]] + offset] for side in (moves.left, moves.right))
    return replace(moves, left=left, right=right)


def rearranged_pairs(matrix: Floats, orders: Ints, pairs: Bools) -> Iterator[Floats]:
    """Blocks of (pairs, orders): the matrix's values at these pairs after each reordering."""
    rows, columns = np.nonzero(np.triu(pairs, 1))
    targets = np.ascontiguousarray(orders.T)
    row_starts, flat = targets * len(matrix), matrix.ravel()
    for start in range(0, len(rows), PAIRS_AT_ONCE):
        block = slice(start, start + PAIRS_AT_ONCE)
        yield flat.take(row_starts[rows[block]] + targets[columns[block]])


def pair_products(a: Floats, b: Floats, pairs: Bools, moves: Relabellings) -> Floats:
    """(count,) sums over the pairs of a × b, in each relabelling."""
    total = np.zeros((len(moves.left), len(moves.right)))
    blocks = rearranged_pairs(a, moves.left, pairs), rearranged_pairs(b, moves.right, pairs)
    for x, y in zip(*blocks, strict=True):
        total += x.T @ y
    return moves.cells(total)


def _count_orders(kinds: Ints) -> int:
    repeats = np.unique(kinds, return_counts=True)[1]
    return math.factorial(len(kinds)) // math.prod(map(math.factorial, repeats.tolist()))


def _list_orders(items: Ints, kinds: Ints) -> list[Ints]:
    """One order of the items for each distinct sequence of their kinds."""
    orders = [np.full(len(items), -1)]
    for kind in np.unique(kinds):
        alike = items[kinds == kind]
        extended = []
        for order in orders:
            for places in combinations(np.flatnonzero(order < 0), len(alike)):
                extended.append(order.copy())
                extended[-1][list(places)] = alike
        orders = extended
    return orders


@dataclass(frozen=True, init=False)
class Categories:
    """Each condition's category and twin group, as codes.

    Twins are near-identical exemplars, so they are one piece of evidence, not two: groups are
    permuted and drawn whole, and a pair of twins counts neither as within nor as between. Where
    the groups are themselves the categories, they are what is tested, and are not set apart.
    """

    labels: Ints
    groups: Ints

    def __init__(self, labels: Iterable[Hashable], twins: Iterable[Hashable] | None = None) -> None:
        numbered = codes(labels)
        groups = np.arange(len(numbered)) if twins is None else codes(twins)
        if np.array_equal(groups, numbered):
            groups = np.arange(len(numbered))
        object.__setattr__(self, "labels", numbered)
        object.__setattr__(self, "groups", groups)

    @cached_property
    def crossed(self) -> bool:
        """Whether a group spans categories, as an object does the places where it is shown."""
        return len(set(zip(self.groups, self.labels, strict=True))) > self.groups.max() + 1

    @property
    def twins(self) -> Ints | None:
        return self.groups if self.groups.max() + 1 < len(self.groups) else None

    @property
    def units(self) -> Ints:
        """The unit, for each condition, that carries a label in a permutation."""
        return np.arange(len(self.labels)) if self.crossed else self.groups

    @property
    def unit_labels(self) -> Ints:
        return self.labels[np.unique(self.units, return_index=True)[1]]

    @property
    def permuted(self) -> str:
        if self.twins is None:
            return "conditions"
        return "conditions inside twin groups" if self.crossed else "twin groups"

    @property
    def apart(self) -> Bools:
        """The pairs that count."""
        return self.groups[:, None] != self.groups

    def relabellings(self, permutations: int, seed: int, *, one_row: bool = False) -> Relabellings:
        """Orders of the units; those on the right are for `unit_labels`."""
        labels = self.unit_labels
        # Labels of a group that lies in one category have nowhere to go, and stay.
        strata = self.groups if self.crossed else np.zeros_like(labels)
        return relabellings(strata, permutations, seed, classes=labels, one_row=one_row)
