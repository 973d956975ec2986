"""Comparators against rsatoolbox and literal formulas; sign flips and corrections against SciPy."""

from itertools import product

import numpy as np
import pytest
from rsatoolbox.rdm import RDMs, compare
from scipy import stats

from rsaflow.errors import InputError
from rsaflow.inference.comparators import Scorer
from rsaflow.inference.corrections import benjamini_hochberg

PEER_NAMES = {
    "pearson": "corr",
    "spearman": "spearman",
    "tau_a": "tau-a",
    "rho_a": "rho-a",
    "cosine": "cosine",
    "whitened_cosine": "cosine_cov",
    "whitened_pearson": "corr_cov",
}


def rows(seed, size=12):
    """RDMs with negative and tied values, and models with many ties, some and none."""
    rng = np.random.default_rng(seed)
    pairs = size * (size - 1) // 2
    data, models = rng.normal(0.5, 1, (4, pairs)), rng.random((3, pairs))
    data[0], models[0], models[1] = data[0].round(), models[0].round(), models[1].round(1)
    return data, models


@pytest.mark.parametrize("comparator", PEER_NAMES)
def test_scores_equal_rsatoolbox(comparator):
    data, models = rows(0, 30)
    expected = compare(RDMs(data), RDMs(models), PEER_NAMES[comparator])
    np.testing.assert_allclose(Scorer(models, comparator)(data), expected, atol=1e-12)


@pytest.mark.parametrize("comparator", PEER_NAMES)
def test_each_score_uses_the_pairs_that_both_have(comparator):
    data, models = rows(1)
    data[1, :9] = data[3, :9] = data[2, 30:33] = models[1, 5:20] = np.nan
    scorer = Scorer(models, comparator)
    scorer(data[2])
    for (i, x), (j, y) in product(enumerate(data), enumerate(models)):
        both = (RDMs((own + 0 * x * y)[None]) for own in (x, y))
        assert scorer(data)[i, j] == pytest.approx(compare(*both, PEER_NAMES[comparator])[0, 0])


def test_partial_correlation_equals_the_precision_matrix():
    data, models = rows(2)
    models[2, :4] = np.nan
    precision = np.linalg.inv(np.cov(np.vstack([data[1], models])[:, 4:]))
    expected = -precision[0, 1] / np.sqrt(precision[0, 0] * precision[1, 1])
    given = [models[1], models[2], 3 * models[1] + 1]
    scores = Scorer(models[:2], "partial", given)(data)
    assert scores[1, 0] == pytest.approx(expected)
    assert np.isnan(scores[:, 1]).all()


@pytest.mark.parametrize("comparator", ["pearson", "spearman", "tau_a", "rho_a"])
def test_flat_or_empty_rdms_have_no_score(comparator):
    data, models = rows(3)
    data[0], data[1, 2:], models[0] = 0.1, np.nan, 0.7
    expected = np.array([1, 1, 0, 0])[:, None] | np.array([1, 0, 0])
    np.testing.assert_array_equal(np.isnan(Scorer(models, comparator)(data)), expected)


def test_wrong_arguments_are_named():
    data, models = rows(4)
    with pytest.raises(InputError, match="Did you mean 'tau_a'"):
        Scorer(models, "tau-a")
    with pytest.raises(InputError, match="needs `given`"):
        Scorer(models, "partial")
    with pytest.raises(InputError, match="66 pairs"):
        Scorer(models)(data[:, 1:])


def test_false_discovery_rate_equals_scipy():
    p = np.random.default_rng(0).random(40) ** 3
    adjusted = benjamini_hochberg([np.nan, *p])
    np.testing.assert_allclose(adjusted, [np.nan, *stats.false_discovery_control(p)])
