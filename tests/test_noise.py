"""The measured noise, against what many simulated data sets show."""

from dataclasses import replace
from itertools import permutations

import numpy as np
import pytest
from null_designs import DESIGNS, IDS, SIDE, session_of
from scipy import linalg

from rsaflow.distances import Observations, distance_matrix
from rsaflow.distances.autocorrelation import Timeline, kernel_shares
from rsaflow.distances.noise import distances_of, measure_noise
from rsaflow.engine.gauge import Gauge
from rsaflow.io.paths import Member
from rsaflow.rdm import RDM, upper
from rsaflow.sources.fmri.observing import observe
from rsaflow.stacks.estimation import Measured, estimate
from rsaflow.stacks.stack import Stack
from rsaflow.study.distance import Distance

EIGHT, KINDS = IDS[:8], np.arange(8) // 4
APART = upper(1.0 * (KINDS[:, None] != KINDS))


def folded(rng, present, blocks=0.0, copies=1, channels=60):
    """Noise in the (folds, conditions) cells that are present; `blocks` is shared by a kind."""
    cells = rng.normal(size=(*present.shape, channels))
    cells += blocks * rng.normal(size=(len(present), 2, channels))[:, KINDS]
    folds, conditions = np.nonzero(present)
    patterns = np.tile(cells[present], copies)
    return Observations(patterns, EIGHT, [EIGHT[at] for at in conditions], folds.tolist())


def allowance(data, model, **how):
    stack, _ = estimate(
        replace(Measured.of_repeats(data), half=lambda _: iter(())), Distance(**how), ""
    )
    return Gauge(stack).along(model)


@pytest.mark.parametrize("copies", [1, 4])
@pytest.mark.parametrize("design", ["blocks", "a kind in half of the folds"])
def test_the_excess_is_what_a_contrast_varies_beyond_its_relabellings(rng, design, copies):
    present = np.ones((6, 8), bool)
    present[3:, 4:] = design == "blocks"
    aligned, relabelled = [], []
    for _ in range(600):
        data = folded(rng, present, 0.7 * (design == "blocks"), copies)
        aligned.append(allowance(data, APART, noise="none"))
        order = rng.permutation(KINDS)
        pairs = upper(distance_matrix(data, "crossnobis", "none"))
        relabelled.append(np.polyfit(upper(1.0 * (order[:, None] != order)), pairs, 1)[0])
    spread = np.var([one.effect for one in aligned])
    predicted = np.var(relabelled) + np.mean([one.excess for one in aligned])
    assert spread > 1.3 * np.var(relabelled)
    assert 0.85 < predicted / spread < 1.45


@pytest.mark.parametrize("distance", ["euclidean", "correlation", "mahalanobis"])
def test_the_bias_is_what_a_contrast_averages_in_noise(rng, distance):
    found = []
    for _ in range(100):
        data = folded(rng, np.ones((6, 8), bool), 0.5)
        data = replace(data, patterns=data.patterns + rng.normal(size=60))
        found.append(allowance(data, APART, distance=distance))
    effect, bias = np.mean([(one.effect, one.bias) for one in found], axis=0)
    assert effect > 0.02 and bias == pytest.approx(effect, rel=0.25)


def test_copies_of_a_channel_count_once(rng):
    (noise,) = measure_noise([folded(rng, np.ones((6, 8), bool), copies=5)], "crossnobis", "none")
    assert 40 < noise.channels < 80


@pytest.mark.parametrize("design", ["mini-blocks", "mini-blocks, one run"])
def test_a_fit_gives_the_covariance_that_its_betas_have(design):
    """The voxels' own spread shows it, where there is no signal."""
    rng, silent = np.random.default_rng(1), np.zeros((24, 100 * SIDE**2))
    session = session_of(DESIGNS[design], rng, lambda: rng, silent, 1, np.arange(24))
    (data,) = observe(session, Distance(distance="euclidean"), Member("1")).ensembles
    (noise,) = measure_noise([data], "euclidean", "none")
    true = upper(distance_matrix(data, "euclidean"))
    assert np.corrcoef(noise.expected, true)[0, 1] > 0.85
    assert noise.expected.mean() == pytest.approx(true.mean(), rel=0.15)


def test_the_autocorrelation_is_recovered_although_the_model_takes_some(rng):
    design, lags = np.eye(6)[np.repeat(rng.permutation(24) % 6, 5)], np.arange(120)
    true, estimator = linalg.toeplitz(0.6 * (lags == 0) + 0.4 * 0.9**lags), np.linalg.pinv(design)
    timeline = Timeline(design, estimator)
    series = linalg.cholesky(true, lower=True) @ rng.normal(size=(120, 3000)) + 7
    shares = kernel_shares(timeline.expected, timeline.products(series, False))
    found = distances_of(np.tensordot(shares, timeline.covariances, 1))
    np.testing.assert_allclose(found, distances_of(estimator @ true @ estimator.T), rtol=0.12)


def test_pairs_that_share_under_two_runs_use_products_of_separate_runs(rng):
    present = np.zeros((4, 8), bool)
    present[:2, :4] = present[2:, 4:7] = present[1:3, 7] = True
    data = folded(rng, present, channels=5)
    cell = dict(zip(zip(data.folds, data.conditions, strict=True), data.patterns, strict=True))
    found = RDM(distance_matrix(data, "crossnobis", "none"), EIGHT).matrix
    apart = [
        (cell[m, "c00"] - cell[n, "c04"]) @ (cell[k, "c00"] - cell[j, "c04"])
        for m, k in permutations((0, 1))
        for n, j in permutations((2, 3))
    ]
    once = (cell[1, "c00"] - cell[1, "c07"]) @ (cell[0, "c00"] - cell[2, "c07"])
    np.testing.assert_allclose(found[0, [4, 7]], np.array([np.mean(apart), once]) / 5)


def test_the_cross_validated_correlation_ignores_gain_and_noise(rng):
    true = rng.normal(size=(8, 4000)) + rng.normal(size=4000)
    gains = np.where(KINDS, 0.7, 1)[:, None]
    data = folded(rng, np.ones((4, 8), bool), channels=4000)
    data = replace(data, patterns=2 * data.patterns + np.tile(gains * true + 3 * gains, (4, 1)))
    expected = upper(1 - np.corrcoef(true))
    np.testing.assert_allclose(upper(distance_matrix(data, "correlation_cv")), expected, atol=0.08)
    assert np.all(upper(distance_matrix(data, "correlation")) > expected + 0.1)


def test_a_subjects_level_does_not_shape_the_mean_through_what_it_lacks(rng):
    geometry = RDM.from_patterns(rng.normal(size=(8, 5)), EIGHT)
    stacks = [
        Stack.of(RDM(geometry.matrix + level * (1 - np.eye(8)), EIGHT).select(ids), "", member)
        for level, ids, member in (
            (0, EIGHT, Member("a", "1")),
            (2, EIGHT[1:], Member("a", "2")),
            (4, EIGHT[:6], Member("b", "1")),
            (7, EIGHT[2:], Member("c", "1")),
        )
    ]
    mean = Stack.of_members([stack.over(EIGHT) for stack in stacks]).rdm()
    np.testing.assert_allclose(mean.pairs, geometry.pairs + 4)
