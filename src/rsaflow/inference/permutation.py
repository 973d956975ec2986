"""A model's scores against some RDMs, under permutations of its condition labels."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from tqdm import trange

from rsaflow.arrays import Bools, Floats, Ints
from rsaflow.errors import InputError
from rsaflow.inference import relabelling
from rsaflow.inference.corrections import maximum_test
from rsaflow.inference.relabelling import TIE, Categories, Relabellings, pair_products, relabellings
from rsaflow.rdm import RDM, in_common, upper
from rsaflow.study.comparators import Comparator

# The category effect is the mean dissimilarity between a model's categories minus that within.
Statistic = Comparator | Literal["category_effect"]
# Each is (places, conditions, conditions) RDMs, and a square model for them.
Couples = Sequence[tuple[Floats, Floats]]

VALUES_AT_ONCE = 2**20
# For standardised values: a smaller variance is rounding error.
NO_VARIANCE = 1e-10


@dataclass(frozen=True)
class Null:
    values: Floats  # (relabellings, places), the observed labels included
    observed: int
    exact: bool  # every possible relabelling is there once
    permuted: str  # what moved
    pairs: int  # that count, at the place that has most
    tie: Floats | float = TIE  # scores that differ by less are equal

    @property
    def scores(self) -> Floats:
        return self.values[self.observed]

    @property
    def p(self) -> Floats:
        """One-sided. A relabelling with no score counts as a higher one."""
        share = np.mean(~(self.values < self.scores - self.tie), axis=0)
        return np.where(np.isnan(self.scores), np.nan, share)

    def discounted(self, discounts: Sequence[Callable[[float], float]]) -> Null:
        """With each place's score moved towards chance, by a function of its standard score."""
        values = self.values.copy()
        for column, discount in zip(values.T, discounts, strict=True):
            if np.isfinite(column[self.observed]) and (
                spread := (known := column[np.isfinite(column)]).std()
            ):
                z = (column[self.observed] - known.mean()) / spread
                column[self.observed] -= max(z - discount(z), 0) * spread
        return replace(self, values=values)

    def corrected(self, alpha: float = 0.05, tested: Bools | bool = True) -> Floats:
        """(3, places): chance, the score above which a place is significant, and its corrected p.

        Each place tested is on the scale of its own null, so that none dominates.
        """
        undefined = np.where(np.isnan(self.scores), np.nan, 0)
        values = np.ma.masked_invalid(self.values)
        chance = values.mean(axis=0).filled(np.nan) + undefined
        spread = values.std(axis=0).filled(0)
        spread = np.where(spread > self.tie, spread, 1)
        untested = np.where(tested, undefined, np.nan)
        z = np.where(np.isnan(self.values), np.inf, (self.values - chance) / spread) + untested
        test = maximum_test([z], self.observed, alpha)
        return np.array([chance, chance + test.critical * spread + untested, test.p_corrected])


def side_by_side(nulls: Sequence[Null], places: slice = slice(None)) -> Null:
    """These places of several nulls that have the same relabellings."""
    values = np.hstack([null.values[:, places] for null in nulls])
    ties = np.hstack([np.resize(null.tie, null.values.shape[1])[places] for null in nulls])
    return replace(nulls[0], values=values, tie=ties)


def permute(
    couples: Couples,
    statistic: Statistic = "pearson",
    permutations: int = 10_000,
    seed: int = 0,
    *,
    given: Floats | None = None,
    categories: Categories | None = None,
    twins: Ints | None = None,
    between: Ints | None = None,
) -> Null:
    """The mean score of the couples. One relabelling serves all, which keeps their dependence.

    `given` holds square matrices for `partial`. `categories` are those that the model stands for,
    with their twin groups. Any other model takes `twins`, a group for each condition: groups move
    whole, and the pairs inside them do not count. With codes in `between`, only pairs across them
    count, and labels move inside each.
    """
    size = len(couples[0][1])
    groups = categories.groups if categories else np.arange(size) if twins is None else twins
    strata = np.zeros(size, dtype=np.intp) if between is None else between
    pairs = counted_pairs(size, groups, between)
    grouped = len(np.unique(groups)) < size
    if categories and statistic == "category_effect":
        moves = categories.relabellings(permutations, seed)
    elif categories and categories.crossed:
        moves = relabellings(groups, permutations, seed)
    elif grouped:
        moves = relabelling.group_relabellings(strata, groups, permutations, seed)
    else:
        moves = relabellings(strata, permutations, seed)

    def scores(rdms: Floats, model: Floats) -> Floats:
        if statistic == "category_effect":
            assert categories
            return np.column_stack([_effects(rdm, categories, moves) for rdm in rdms])
        if statistic == "pearson":
            return np.column_stack([_correlations(rdm, model, pairs, moves) for rdm in rdms])
        return _by_scorer(rdms, np.where(pairs, model, np.nan), statistic, given, moves)

    values = np.mean([scores(*couple) for couple in couples], axis=0)
    shared = min(
        max(np.count_nonzero(pairs & ~np.isnan(rdm + model)) // 2 for rdm in rdms)
        for rdms, model in couples
    )
    tie: Floats | float = TIE
    if statistic == "category_effect":  # the only one in the RDMs' units
        tie = TIE * np.abs(np.nan_to_num(couples[0][0] * pairs)).max(axis=(1, 2))
    elif shared < 3:
        values = values * np.nan
    moved = categories.permuted if categories else "twin groups" if grouped else "conditions"
    return Null(values, moves.observed, moves.exact, moved, int(shared), tie)


def counted_pairs(size: int, *groupings: Ints | None) -> Bools:
    """The pairs of conditions that are apart in each of these groupings."""
    pairs = ~np.eye(size, dtype=bool)
    for groups in groupings:
        if groups is not None:
            pairs &= groups[:, None] != groups
    return pairs


def _correlations(a: Floats, b: Floats, pairs: Bools, moves: Relabellings) -> Floats:
    a, b = standardised(a, pairs), standardised(b, pairs)
    if np.isnan((a + b)[pairs]).any():
        return correlation(moments(a, b, lambda x, y: pair_products(x, y, pairs, moves)))
    if not (a[pairs].any() and b[pairs].any()):
        return np.full(moves.count, np.nan)
    # With no pair missing, relabelling changes neither mean nor variance.
    return np.clip(pair_products(a, b, pairs, moves) / (pairs.sum() / 2), -1, 1)


@np.errstate(invalid="ignore", divide="ignore")
def _effects(matrix: Floats, categories: Categories, moves: Relabellings) -> Floats:
    counted = categories.apart & ~np.isnan(matrix)
    members = np.eye(categories.units.max() + 1)[categories.units]
    sums = members.T @ np.where(counted, matrix, 0) @ members
    counts = members.T @ counted @ members
    labels = categories.unit_labels
    same, pairs = 1.0 * (labels[:, None] == labels), ~np.eye(len(labels), dtype=bool)
    total, count = (pair_products(by_unit, same, pairs, moves) for by_unit in (sums, counts))
    rest = counts.sum() / 2 - count
    return np.where(rest > 0, (sums.sum() / 2 - total) / rest, np.nan) - total / count


def _by_scorer(
    rdms: Floats, model: Floats, comparator: Comparator, given: Floats | None, moves: Relabellings
) -> Floats:
    from rsaflow.inference.comparators import Scorer  # imports numba, which is slow

    if given is not None:
        model = _unexplained(model, given)
    rows, columns = np.triu_indices(len(model), 1)
    data, others = upper(rdms), None if given is None else upper(given)
    null = np.empty((moves.count, len(rdms)))
    step = max(1, VALUES_AT_ONCE // len(rows))
    for start in trange(0, moves.count, step, desc="Relabelling", delay=3):
        left, right = np.divmod(np.arange(start, min(start + step, moves.count)), len(moves.right))
        # The model's order in these cells of the grid, when the RDMs keep theirs.
        orders = np.take_along_axis(moves.right[right], np.argsort(moves.left[left]), axis=1)
        relabelled = model.take(orders[:, rows] * len(model) + orders[:, columns])
        null[start : start + step] = Scorer(relabelled, comparator, others)(data).T
    return null


def _unexplained(model: Floats, given: Floats) -> Floats:
    """Only this part is relabelled: the rest is tied to the given RDMs, which stay in place."""
    usable = ~np.isnan(model + given.sum(axis=0)) & ~np.eye(len(model), dtype=bool)
    design = np.column_stack([np.ones(usable.sum()), *given[:, usable]])
    values = model[usable]
    residuals = values - design @ np.linalg.lstsq(design, values)[0]
    rest = np.full(model.shape, np.nan)
    rest[usable] = residuals * (np.linalg.norm(residuals) > 1e-10 * np.linalg.norm(values))
    return rest


@dataclass(frozen=True)
class Relatedness:
    r: float
    p: float  # one-sided
    conditions: int
    pairs: int
    relabellings: int  # the observed one included
    exact: bool


def relatedness_test(a: RDM, b: RDM, permutations: int = 10_000, seed: int = 0) -> Relatedness:
    """Correlate two RDMs on the conditions and pairs that both have, joined by id."""
    a, b = in_common(a, b)
    null = permute([(a.matrix[None], b.matrix)], "pearson", permutations, seed)
    (r,), (p,) = null.scores.tolist(), null.p.tolist()
    require_defined(r, null.pairs)
    return Relatedness(r, p, len(a), null.pairs, len(null.values), null.exact)


def require_defined(r: float, pairs: int) -> None:
    if np.isnan(r):
        raise InputError(
            f"the correlation is undefined: over the {pairs} pairs that both RDMs have, "
            "one of them does not vary, or there are fewer than 3."
        )


def standardised(matrix: Floats, pairs: Bools) -> Floats:
    """The matrix with mean 0 and variance 1 over the pairs; all 0 there if they do not vary."""
    values = matrix[pairs & ~np.isnan(matrix)]
    if not values.size or np.ptp(values) <= 1e-13 * np.abs(values).max():
        return matrix * 0.0
    return (matrix - values.mean()) / values.std()


def moments(a: Floats, b: Floats, product_sum: Callable[[Floats, Floats], Floats]) -> Floats:
    """n, Σa, Σb, Σa², Σb² and Σab of standardised values where neither is NaN, on axis 0."""
    has_a, has_b = (1.0 - np.isnan(values) for values in (a, b))
    x, y = np.nan_to_num(a), np.nan_to_num(b)
    terms = [(has_a, has_b), (x, has_b), (has_a, y), (x * x, has_b), (has_a, y * y), (x, y)]
    return np.array([product_sum(*term) for term in terms])


def correlation(sums: Floats) -> Floats:
    """r from `moments`, which serve missing and weighted pairs too; NaN if a side does not vary."""
    with np.errstate(invalid="ignore", divide="ignore"):
        mean_a, mean_b, square_a, square_b, product = sums[1:] / sums[0]
        spread_a, spread_b = square_a - mean_a**2, square_b - mean_b**2
        r = (product - mean_a * mean_b) / np.sqrt(spread_a * spread_b)
    return np.where((spread_a > NO_VARIANCE) & (spread_b > NO_VARIANCE), np.clip(r, -1, 1), np.nan)
