"""Contrasts, subjects' own pairs and reinstatement, against nulls and brute force."""

import numpy as np
import pytest
from group_designs import NULLS, PLANTED, ps
from scipy import stats
from scipy.spatial.distance import pdist, squareform

from rsaflow.inference.comparators import Scorer
from rsaflow.inference.group_contrasts import relative_contrast
from rsaflow.inference.model_comparison import compare_models
from rsaflow.inference.reinstatement import same_item_weights
from rsaflow.rdm import RDM
from rsaflow.study.comparators import COMPARATOR_LABELS


def rdms(rows):
    squares = (squareform(row, checks=False) for row in rows)
    return {str(at): RDM(matrix, range(len(matrix))) for at, matrix in enumerate(squares)}


def test_no_null_of_the_calibration_is_rejected_often():
    rejected = {
        (key, test): p <= 0.05
        for first, (key, (case, untrue)) in enumerate(NULLS.items())
        for test, p in ps(case, 4, 4 * first).items()
        if test not in untrue
    }
    assert max(map(sum, rejected.values())) < 3
    assert np.mean(list(rejected.values())) < 0.08


@pytest.mark.parametrize("key", PLANTED, ids=" / ".join)
def test_planted_effects_are_found(key):
    found = ps(PLANTED[key], 3)
    for test in {"p", "relative_p", "remembered"} & set(found):
        assert np.median(found[test]) <= 0.05


@pytest.mark.parametrize("comparator", COMPARATOR_LABELS)
def test_each_subject_is_scored_on_their_own_pairs(rng, comparator):
    model, other = (pdist(points) for points in rng.normal(size=(2, 12, 3)))
    data, own = model + rng.normal(size=(2, 6, 66))
    for row in data:
        row[squareform(np.add.outer(*[rng.permutation(12) < 2] * 2), checks=False)] = np.nan
    given = [other] if comparator == "partial" else []
    models = {"shared": rdms([model])["0"], "own": rdms(own)}
    result = compare_models(
        rdms(data), models, comparator, given=list(rdms(given).values()), draws=100
    )
    expected = Scorer([model, *own], comparator, given or None)(data)
    np.testing.assert_allclose(result.subject_scores("shared"), expected[:, 0])
    np.testing.assert_allclose(result.subject_scores("own"), np.diag(expected[:, 1:]))
    assert result.over("subjects").score("own").se == pytest.approx(
        stats.sem(np.diag(expected[:, 1:]))
    )
    assert 0 < result.lower.value < result.upper.value <= 1


def test_the_ceiling_pools_each_pair_over_those_who_have_it(rng):
    data = pdist(rng.normal(size=(12, 3))) + rng.normal(size=(6, 66))
    data[np.arange(6)[:, None], rng.permutation(66)[:60].reshape(6, 10)] = np.nan
    z = stats.zscore(data, axis=1, nan_policy="omit")
    pools = [np.nanmean(np.delete(z, one, axis=0), axis=0) for one in range(6)]
    result = compare_models(rdms(data), rdms(pools[:1]), generalise="subjects")
    assert result.lower.value == pytest.approx(np.diag(Scorer(pools)(data)).mean())


def test_subjects_with_no_pair_in_common_have_scores_but_no_ceiling(rng):
    data = np.tile(model := pdist(rng.normal(size=(12, 3))), (2, 1))
    data[0, :33] = data[1, 33:] = np.nan
    result = compare_models(rdms(data), rdms([model]), generalise="subjects")
    assert result.score("0").value == pytest.approx(1)
    assert np.isnan(result.lower.value)


def test_relative_scores_recover_the_correlation_with_the_true_rdm(rng):
    model, other = rng.normal(size=(2, 20_000))
    sides = [
        share * model
        + np.sqrt(1 - share**2) * other
        + rng.uniform(*noise, (12, 1)) * rng.normal(size=(12, 20_000))
        for share, noise in ((0.8, (2, 4)), (0.5, (0.5, 1)))
    ]
    scores = [np.corrcoef(side, model)[:-1, -1:] for side in sides]
    agreements = [np.where(np.eye(12), np.nan, np.corrcoef(side)) for side in sides]
    assert scores[0].mean() < scores[1].mean()
    for kind in ("paired", "groups"):
        assert relative_contrast(kind, scores, agreements).estimate == pytest.approx(
            [0.3], abs=0.02
        )


def test_same_item_weights_equal_least_squares(rng):
    first, second = np.indices((12, 12)).reshape(2, -1)[:, rng.random(144) > 0.2]
    factors, values = [first, second, first // 4 * 3 + second // 4], rng.normal(size=len(first))
    design = np.column_stack([first == second, *(np.eye(12)[factor] for factor in factors)])
    expected = -np.linalg.lstsq(design, values)[0][0]
    assert same_item_weights(first == second, factors) @ values == pytest.approx(expected)
    assert same_item_weights(first == second, [np.arange(len(first))]) is None
