"""Comparators in bootstrap draws of the conditions.

A draw says how often each unit, a condition or a twin group, was drawn. Two copies of one unit form
no pairs with each other.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from tqdm import tqdm

from rsaflow.arrays import Bools, Floats, Ints, repeat_numbers
from rsaflow.inference.bootstrap import DRAWS_AT_ONCE
from rsaflow.inference.comparators import FEWEST_PAIRS, Sorted, Space, pair_ends, untied_squares
from rsaflow.inference.permutation import NO_VARIANCE
from rsaflow.study.comparators import Comparator

PAIRS_AT_ONCE = 256

# Gives (draws, couples) scores for (draws, units) counts.
Scoring = Callable[[Floats], Floats]


@dataclass(frozen=True)
class Design:
    """How RDMs are compared, and on which pairs."""

    comparator: Comparator
    given: Floats  # (RDMs, pairs), for `partial`
    kept: Bools  # (pairs,): those that count; the rest are never read
    units: Ints  # (conditions,): the unit, from 0, with which each is drawn

    @cached_property
    def unit_count(self) -> int:
        return int(self.units.max()) + 1

    @cached_property
    def pair_units(self) -> tuple[Ints, Ints]:
        """The units at the two ends of each kept pair."""
        first, second = pair_ends(len(self.kept))
        return self.units[first[self.kept]], self.units[second[self.kept]]

    def space(self, comparator: Comparator) -> Space:
        return Space(comparator, self.given, self.kept)

    def all_pairs(self, values: Floats) -> Floats:
        """(rows, kept pairs) as (rows, pairs)."""
        rows = np.zeros((len(values), len(self.kept)))
        rows[:, self.kept] = values
        return rows

    def scores(self, rows: Floats, left: Ints, right: Ints, counts: Floats | None = None) -> Floats:
        """(draws, couples): each row in `left` against its partner in `right`; NaN if undefined.

        Without (draws, units) `counts`, there is one draw, of every unit once.
        """
        counts = np.ones((1, self.unit_count)) if counts is None else counts
        score = METHODS.get(self.comparator, _by_copying)(self, rows, left, right)
        starts = tqdm(range(0, len(counts), DRAWS_AT_ONCE), "Bootstrap", delay=3, leave=False)
        with np.errstate(invalid="ignore", divide="ignore"):
            return np.concatenate([score(counts[at : at + DRAWS_AT_ONCE]) for at in starts])

    def pair_counts(self, counts: Floats, block: slice = slice(None)) -> Floats:
        """How often each kept pair occurs, for (units, …) counts."""
        first, second = (ends[block] for ends in self.pair_units)
        weights = counts[first] * counts[second]
        inner = np.flatnonzero(first == second)
        weights[inner] = counts[first[inner]]
        return weights


def _by_sums(design: Design, rows: Floats, left: Ints, right: Ints) -> Scoring:
    """Pearson's r and the cosine need only weighted sums: one matrix product for all draws."""
    values = np.nan_to_num(design.space(design.comparator).vectors(rows))
    values *= np.sqrt(values.shape[1])

    def score(counts: Floats) -> Floats:
        by_unit = np.ascontiguousarray(counts.T)
        sums = np.zeros((1 + 2 * len(values) + len(left), len(counts)))
        for start in range(0, values.shape[1], PAIRS_AT_ONCE):
            block = slice(start, start + PAIRS_AT_ONCE)
            chunk = values[:, block]
            terms = np.vstack(
                [np.ones(chunk.shape[1]), chunk, chunk**2, chunk[left] * chunk[right]]
            )
            sums += terms @ design.pair_counts(by_unit, block)
        means, squares, products = np.split(sums[1:] / sums[0], [len(values), 2 * len(values)])
        if design.comparator == "pearson":
            squares, products = squares - means**2, products - means[left] * means[right]
        lengths = np.sqrt(np.where(squares > NO_VARIANCE, squares, np.nan))
        return (products / (lengths[left] * lengths[right])).T

    return score


def _by_ranks(design: Design, rows: Floats, left: Ints, right: Ints) -> Scoring:
    ordered = Sorted.of(rows[:, design.kept])

    def score(counts: Floats) -> Floats:
        weights = design.pair_counts(counts)
        used = np.flatnonzero(weights)
        vectors = ordered.ranks(weights).take(used, axis=1) * np.sqrt(weights[used])
        if design.comparator == "spearman":
            return _cosines(vectors, left, right)
        return (vectors[: left.max() + 1] @ vectors.T)[left, right] / untied_squares(
            float(weights.sum())
        )

    return _one_by_one(score)


def _by_concordance(design: Design, rows: Floats, left: Ints, right: Ints) -> Scoring:
    values = rows[:, design.kept]
    levels = Sorted.of(values).levels()
    groups = [
        (left == row, Sorted.of(values[[row]]), levels[right[left == row]])
        for row in np.unique(left)
    ]

    def score(counts: Floats) -> Floats:
        weights, scores = design.pair_counts(counts), np.full(len(left), np.nan)
        for couples, ordered, others in groups if weights.any() else ():
            scores[couples] = ordered.tau_a(others, weights)[0]
        return scores

    return _one_by_one(score)


def _by_copying(design: Design, rows: Floats, left: Ints, right: Ints) -> Scoring:
    """Write each draw out as an RDM of its own."""
    size = len(design.units)
    ends = pair_ends(len(design.kept))
    places = np.full((size, size), -1)
    places[ends] = places[ends[::-1]] = np.where(design.kept, np.arange(len(design.kept)), -1)

    def score(counts: Floats) -> Floats:
        drawn = np.repeat(np.arange(size), counts[design.units].astype(np.intp))
        units, copies = design.units[drawn], repeat_numbers(drawn)
        first, second = np.triu_indices(len(drawn), 1)
        pairs = places[drawn[first], drawn[second]]
        kept = (pairs >= 0) & ((units[first] != units[second]) | (copies[first] == copies[second]))
        if kept.sum() < FEWEST_PAIRS:
            return np.full(len(left), np.nan)
        space = Space(design.comparator, design.given.take(pairs, axis=1), kept)
        return _cosines(space.raw_vectors(rows.take(pairs, axis=1)), left, right)

    return _one_by_one(score)


def _cosines(vectors: Floats, left: Ints, right: Ints) -> Floats:
    lengths = np.sqrt(np.vecdot(vectors, vectors))
    return (vectors[: left.max() + 1] @ vectors.T)[left, right] / (lengths[left] * lengths[right])


def _one_by_one(score: Callable[[Floats], Floats]) -> Scoring:
    return lambda counts: np.array([score(draw) for draw in counts])


METHODS = {
    "pearson": _by_sums,
    "cosine": _by_sums,
    "spearman": _by_ranks,
    "rho_a": _by_ranks,
    "tau_a": _by_concordance,
}
