"""Bootstraps, against RDMs that are rebuilt draw by draw."""

from itertools import product

import numpy as np
import pytest

from rsaflow.inference import bootstrap_relatedness
from rsaflow.inference.bootstrap import bootstrap, bootstrap_subset
from rsaflow.inference.contrasts import (
    SCALINGS,
    bootstrap_category_effect,
    on_one_scale,
    set_contrast,
)
from rsaflow.inference.relabelling import Categories
from rsaflow.rdm import RDM


def random_matrix(rng, size):
    return RDM.from_patterns(rng.normal(size=(size, 6)), range(size)).matrix.copy()


def draws_of(strata, groups, count, seed):
    """Each draw as (condition, which copy of it) items, read back through the public interface."""
    size, seen = len(strata), []

    def spy(pair_sum):
        seen.append(np.array([pair_sum(np.diag(own)) for own in np.eye(size)]).T)
        return seen[-1][:, 0]

    bootstrap(spy, strata, groups, count, seed)
    return [[(i, copy) for i in range(size) for copy in range(round(own[i]))] for own in seen[0]]


def pairs_of(draw, groups):
    """Two copies of one group form no pair; the members of one copy do."""
    kept = [
        (i, j)
        for (i, x), (j, y) in product(draw, draw)
        if i < j and (groups[i] != groups[j] or x == y)
    ]
    return tuple(np.array(kept).T)


@pytest.mark.parametrize("twins", [False, True])
def test_draws_keep_the_size_of_each_stratum_and_whole_groups(twins):
    strata, groups = np.repeat([0, 1], [4, 8]), np.arange(12) // 2
    counts = np.array(
        [
            np.bincount([i for i, _ in draw], minlength=12)
            for draw in draws_of(strata, groups if twins else None, 400, 0)
        ]
    )
    assert (counts[:, :4].sum(axis=1) == 4).all()
    assert (counts[:, 4:].sum(axis=1) == 8).all()
    assert (counts[:, ::2] == counts[:, 1::2]).all() == twins
    np.testing.assert_allclose(counts.mean(axis=0), 1, atol=0.15)


@pytest.mark.parametrize("twins", [False, True])
def test_the_correlation_of_each_draw(rng, twins):
    a, b = random_matrix(rng, 16), random_matrix(rng, 16)
    a[0, 5] = a[5, 0] = np.nan
    groups = np.arange(16) // (1 + twins)
    expected = []
    for draw in draws_of(np.zeros(16, int), groups, 30, 4):
        x, y = a[pairs_of(draw, groups)], b[pairs_of(draw, groups)]
        expected.append(np.corrcoef(x[~np.isnan(x)], y[~np.isnan(x)])[0, 1])
    np.testing.assert_allclose(bootstrap_subset([(a, b)], None, 30, 4, groups).values, expected)


def test_the_category_effect_and_the_set_contrast_of_each_draw(rng):
    matrix, labels, groups = random_matrix(rng, 24), np.arange(24) // 12, np.arange(24) // 2
    effects, contrasts = [], []
    for draw in draws_of(labels, groups, 30, 1):
        i, j = pairs_of(draw, groups)
        i, j = i[groups[i] != groups[j]], j[groups[i] != groups[j]]
        values, kind = matrix[i, j], labels[i] + labels[j]
        effects.append(values[kind == 1].mean() - values[kind != 1].mean())
        contrasts.append(values[kind == 0].mean() - values[kind == 2].mean())
    categories = Categories(labels, groups)
    np.testing.assert_allclose(bootstrap_category_effect(matrix, categories, 30, 1).values, effects)
    np.testing.assert_allclose(set_contrast(matrix, categories, 30, 1)[2].values, contrasts)


def test_the_standard_error_is_the_spread_over_new_conditions(rng):
    def sample():
        shared = rng.normal(size=(60, 5))
        return [RDM.from_patterns(shared + 0.5 * rng.normal(size=(60, 5)), range(60)) for _ in "ab"]

    results = [bootstrap_relatedness(*sample(), 200, seed) for seed in range(200)]
    spread = np.std([result.estimate for result in results])
    assert np.mean([result.se for result in results]) == pytest.approx(spread, rel=0.15)


def test_five_conditions_give_a_p_and_count_their_unusable_draws(rng):
    a, b = (RDM(random_matrix(rng, 5), range(5)) for _ in "ab")
    result = bootstrap_relatedness(a, b)
    assert 0 < result.student.p < 1
    assert 0 < result.p_percentile <= 1
    # A draw with 1 or 2 distinct conditions has no correlation: 305 of the 5⁵.
    assert result.unusable == pytest.approx(10_000 * 305 / 5**5, rel=0.1)
    assert len(result.values) + result.unusable == 10_000


@pytest.mark.parametrize(
    ("scaling", "change"),
    [("percentiles", np.expm1), ("z", lambda x: 3 * x + 1), ("mean", lambda x: 3 * x)],
)
def test_each_scaling_removes_what_it_should(rng, scaling, change):
    matrix = random_matrix(rng, 9)
    assert np.nanmax(np.abs(np.subtract(*on_one_scale(matrix, change(matrix), scaling)))) < 1e-12
    assert np.nanmax(np.abs(np.subtract(*on_one_scale(matrix, change(matrix), "raw")))) > 1
    assert SCALINGS["percentiles"](np.array([5, 1, 5, 9.0])).tolist() == [50, 12.5, 50, 87.5]
