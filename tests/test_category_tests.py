"""Tests of categories and of single conditions, against literal versions."""

from itertools import combinations, permutations, product

import numpy as np
import pytest
from scipy import stats
from scipy.spatial.distance import pdist, squareform
from stacks import designed

from rsaflow.engine.judge import judge
from rsaflow.engine.question import Model, Question
from rsaflow.inference.contrasts import discriminant
from rsaflow.inference.permutation import permute
from rsaflow.inference.relabelling import Categories
from rsaflow.inference.single_conditions import row_correlations, row_spread, row_test
from rsaflow.rdm import RDM


def squared(patterns):
    return squareform(pdist(patterns, "sqeuclidean"))


def category_effect(matrix, categories, *how):
    model = 1.0 * (categories.labels[:, None] != categories.labels)
    return permute([(matrix[None], model)], "category_effect", *how, categories=categories)


def literal_effect(matrix, labels, groups):
    pairs = [(i, j) for i, j in combinations(range(len(labels)), 2) if groups[i] != groups[j]]
    between, within = (
        [matrix[i, j] for i, j in pairs if (labels[i] == labels[j]) == same]
        for same in (False, True)
    )
    return np.nanmean(between) - np.nanmean(within)


def literal_projections(patterns, labels, groups):
    projections = []
    for pattern, group in zip(patterns, groups, strict=True):
        first, second = (
            patterns[(labels == own) & (groups != group)].mean(axis=0) for own in (0, 1)
        )
        line = first - second
        projections.append((pattern - (first + second) / 2) @ line / (line @ line))
    return np.array(projections)


def designs():
    """Labels, twin groups, and every relabelling that the null allows."""
    labels = np.array([0, 0, 0, 1, 1, 1, 1])
    yield labels, np.arange(7), set(permutations(labels))
    groups = np.array([0, 0, 1, 2, 2, 2, 3, 4, 4, 5, 6, 6])
    yield labels[groups], groups, {tuple(np.array(own)[groups]) for own in permutations(labels)}
    yield (
        np.arange(10) % 2,
        np.arange(10) // 2,
        {sum(own, ()) for own in product([(0, 1), (1, 0)], repeat=5)},
    )


@pytest.mark.parametrize(("labels", "groups", "null"), list(designs()))
def test_the_category_effect_and_its_exact_p(rng, labels, groups, null):
    matrix = squared(rng.normal(size=(len(labels), 4)))
    matrix[0, -1] = matrix[-1, 0] = np.nan
    result = category_effect(matrix, Categories(labels, groups))
    assert result.scores[0] == pytest.approx(literal_effect(matrix, labels, groups))
    assert (result.exact, len(result.values)) == (True, len(null))
    assert result.p[0] == np.mean(
        [literal_effect(matrix, own, groups) >= result.scores[0] - 1e-9 for own in null]
    )


@pytest.mark.parametrize(("labels", "groups", "null"), list(designs()))
def test_the_discriminant_and_its_exact_p(rng, labels, groups, null):
    patterns = rng.normal(size=(len(labels), 4))

    def t(own):
        projections = literal_projections(patterns, own, groups)
        return stats.ttest_ind(projections[own == 0], projections[own == 1]).statistic

    result = discriminant(squared(patterns), Categories(labels, groups))
    np.testing.assert_allclose(result.projections, literal_projections(patterns, labels, groups))
    assert result.t == pytest.approx(t(labels))
    assert result.p == np.mean([t(np.array(own)) >= result.t - 1e-9 for own in null])


def test_twin_built_categories_are_significant_only_if_twins_are_ignored(rng):
    twins, rejected = np.arange(40) // 2, np.zeros(2, int)
    for seed in range(400):
        matrix = squared(rng.normal(size=(20, 30))[twins] + 0.2 * rng.normal(size=(40, 30)))
        labels = rng.permutation(20)[twins] % 2
        rejected += [
            category_effect(matrix, Categories(labels, own), 199, seed).p[0] <= 0.05
            for own in (twins, None)
        ]
    assert stats.binomtest(rejected[0], 400, 0.05).pvalue > 0.002
    assert rejected[1] > 250


def test_twin_groups_can_themselves_be_tested(rng):
    twins = np.arange(20) // 2
    matrix = squared(rng.normal(size=(10, 30))[twins] + 0.2 * rng.normal(size=(20, 30)))
    assert category_effect(matrix, Categories(twins, twins)).p[0] == 1 / 10_001


def test_a_category_effect_needs_pairs_of_both_kinds(rng):
    result = category_effect(squared(rng.normal(size=(4, 3))), Categories("abcd"))
    assert np.isnan([result.scores, result.p]).all()


def test_between_category_pairs_are_permuted_inside_their_categories(rng):
    a, b = (squared(rng.normal(size=(7, 4))) for _ in "ab")
    orders = [np.array(x + y) for x in permutations(range(3)) for y in permutations(range(3, 7))]
    null = np.array(
        [np.corrcoef(a[:3, 3:].ravel(), b[np.ix_(o, o)][:3, 3:].ravel())[0, 1] for o in orders]
    )
    result = permute([(a[None], b)], between=np.repeat([0, 1], [3, 4]))
    assert (result.scores[0], result.p[0], result.pairs) == (
        pytest.approx(null[0]),
        np.mean(null >= null[0]),
        12,
    )


def test_single_conditions_and_their_exact_family_wise_p(rng):
    shared = rng.normal(size=(6, 4))
    a, b = squared(shared), squared(shared + 0.2 * rng.normal(size=(6, 4)))

    def rows(other):
        return np.array(
            [np.corrcoef(np.delete(a[i], i), np.delete(other[i], i))[0, 1] for i in range(6)]
        )

    maxima = np.array([rows(b[np.ix_(o, o)]).max() for o in permutations(range(6))])
    result = row_test(a, b)
    np.testing.assert_allclose(result.r, rows(b))
    np.testing.assert_allclose(row_correlations(a, b), rows(b))
    np.testing.assert_allclose(result.p, [np.mean(maxima >= r - 1e-12) for r in rows(b)])
    assert ((result.r > result.threshold + 1e-12) == (result.p <= 0.05)).all()
    assert stats.beta(1.5, 1.5, -1, 2).sf(result.bonferroni) == pytest.approx(0.05 / 6)


def test_a_condition_that_breaks_the_relation_lies_below_the_spread(rng):
    shared = rng.normal(size=(40, 10))
    other = shared + 0.1 * rng.normal(size=shared.shape)
    other[7] = -shared[7]
    a, b = (squareform(pdist(own, "cosine")) for own in (shared, other))
    spread = row_spread(a, b, 200)
    assert np.flatnonzero(row_correlations(a, b) < spread.low).tolist() == [7]
    assert spread.null.mean() == pytest.approx(
        np.corrcoef(squareform(a), squareform(b))[0, 1], abs=0.02
    )


def test_designs_with_one_order_of_trials_are_told_from_others(rng):
    def imprint(order):
        return squareform(1 - 0.3 * np.exp(-pdist(order[:, None])))

    def basis(*imprints):
        a, b = (designed(rdm := RDM(matrix, range(30)), rdm) for matrix in imprints)
        return judge(a, Model.of_stack(b), Question()).basis

    order = rng.permutation(30)
    assert basis(imprint(order), imprint(order) + imprint(rng.permutation(30))) == "shared design"
    assert basis(imprint(order), imprint(rng.permutation(30))) == "independent"


def test_the_discriminant_keeps_its_level_and_its_power_on_negative_distances(rng):
    labels = np.arange(20) % 2

    def p(effect):
        first, second = effect * labels[:, None] + rng.normal(size=(2, 20, 30))
        crossed = np.einsum("ijk,ijk->ij", first[:, None] - first, second[:, None] - second)
        return discriminant(crossed, Categories(labels, None), 199).p

    assert stats.binomtest(sum(p(0) <= 0.05 for _ in range(300)), 300, 0.05).pvalue > 0.01
    assert np.mean([p(0.7) <= 0.05 for _ in range(20)]) > 0.9
