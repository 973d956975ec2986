"""Distances against rsatoolbox on balanced data, and against literal loops on unbalanced data."""

import itertools
import tracemalloc

import numpy as np
import pytest
from pydantic import ValidationError
from rsatoolbox.data import Dataset
from rsatoolbox.data.noise import prec_from_residuals, prec_from_unbalanced
from rsatoolbox.rdm import calc_rdm, calc_rdm_unbalanced
from scipy.cluster.hierarchy import linkage
from scipy.spatial.distance import pdist, squareform

from rsaflow.distances import Observations, distance_matrix
from rsaflow.distances import observations as noise_module
from rsaflow.errors import InputError
from rsaflow.geometry.scaling import arrange, stress
from rsaflow.geometry.tree import average_linkage
from rsaflow.rdm import RDM
from rsaflow.study.distance import Distance

PEER_NOISE = {"diagonal": "diag", "shrinkage": "shrinkage_diag"}


def observed(patterns, conditions, folds=None, residuals=None, dof=None):
    labels = [f"c{number:02}" for number in conditions]
    return Observations(patterns, sorted(set(labels)), labels, folds, residuals, dof)


def peer_data(data):
    labels = {"id": np.array(data.conditions), "run": np.array(data.folds)}
    return Dataset(data.patterns.astype(float), obs_descriptors=labels)


def balanced(seed, conditions=6, folds=4, channels=9, volumes=0):
    """Shuffled rows with a signal, and noise that is correlated and unequal between channels."""
    rng = np.random.default_rng(seed)
    mixing = np.diag(rng.uniform(0.5, 2, channels)) + 0.3 * rng.normal(size=(channels, channels))
    fold, condition = np.divmod(rng.permutation(folds * conditions), conditions)
    signal = rng.normal(size=(conditions, channels))
    patterns = 5 + signal[condition] + rng.normal(size=(len(fold), channels)) @ mixing
    if not volumes:
        return observed(patterns, condition, fold)
    residuals = rng.normal(size=(volumes, channels)) @ mixing
    return observed(patterns, condition, fold, residuals - residuals.mean(axis=0), volumes - 4)


def assert_pairs(matrix, expected):
    np.testing.assert_array_equal(matrix, matrix.T)
    np.testing.assert_allclose(
        squareform(matrix, checks=False), np.ravel(expected), rtol=1e-9, atol=1e-10
    )


@pytest.mark.parametrize("distance", ["correlation", "euclidean", "crossnobis"])
def test_without_noise_equal_rsatoolbox(distance):
    data = balanced(0)
    peer = calc_rdm(peer_data(data), distance, "id", cv_descriptor="run")
    assert_pairs(distance_matrix(data, distance, "none"), peer.dissimilarities)


def test_cosine_equals_scipy():
    data = balanced(1)
    means = [data.patterns[np.array(data.conditions) == name].mean(axis=0) for name in data.ids]
    assert_pairs(distance_matrix(data, "cosine"), pdist(means, "cosine"))


@pytest.mark.parametrize("distance", ["mahalanobis", "crossnobis"])
@pytest.mark.parametrize("noise", PEER_NOISE)
@pytest.mark.parametrize("channels", [9, 70])
def test_with_residuals_equal_rsatoolbox(distance, noise, channels):
    data = balanced(2, channels=channels, volumes=40)
    precision = prec_from_residuals(data.residuals, data.dof, PEER_NOISE[noise])
    peer = calc_rdm(peer_data(data), distance, "id", noise=precision, cv_descriptor="run")
    assert_pairs(distance_matrix(data, distance, noise), peer.dissimilarities)


@pytest.mark.parametrize("noise", PEER_NOISE)
def test_mahalanobis_from_repeats_equals_rsatoolbox(noise):
    data = balanced(3)
    precision = prec_from_unbalanced(peer_data(data), "id", method=PEER_NOISE[noise])
    peer = calc_rdm(peer_data(data), "mahalanobis", "id", noise=precision)
    assert_pairs(distance_matrix(data, "mahalanobis", noise), peer.dissimilarities)


def test_poisson_equals_rsatoolbox_and_small_integers_do_not_overflow():
    rng = np.random.default_rng(4)
    fold, condition = np.divmod(np.arange(20), 5)
    counts = rng.poisson(rng.choice([0.5, 8, 190], (5, 12))[condition]).astype(np.uint8)
    data = observed(counts, condition, fold)
    peer = calc_rdm_unbalanced(peer_data(data), "poisson_cv", "id", cv_descriptor="run")
    assert_pairs(distance_matrix(data, "poisson_cv"), peer.dissimilarities)


def literal(data, distance, noise):
    conditions, folds = np.array(data.conditions), np.array(data.folds)
    cell = {
        (name, run): data.patterns[(conditions == name) & (folds == run)].mean(axis=0)
        for name, run in set(zip(conditions, folds, strict=True))
    }
    if distance == "crossnobis":
        baseline = np.mean(list(cell.values()), axis=0)
        cell = {key: mean - baseline for key, mean in cell.items()}
    left, right = dict(cell), cell
    if distance == "poisson_cv":
        left = {key: (mean + 0.1) / 1.1 for key, mean in cell.items()}
        right = {key: np.log(rate) for key, rate in left.items()}
    elif noise == "diagonal":
        for name, run in cell:
            groups = [data.patterns[(conditions == own) & (folds != run)] for own in data.ids]
            squares = sum(((group - group.mean(axis=0)) ** 2).sum(axis=0) for group in groups)
            left[name, run] = cell[name, run] * sum(len(group) - 1 for group in groups) / squares
    runs = {name: set(folds[conditions == name]) for name in data.ids}

    for a, b in itertools.combinations(data.ids, 2):
        products = [
            (left[a, m] - left[b, m]) * (right[a, n] - right[b, n])
            for m, n in itertools.permutations(runs[a] & runs[b], 2)
        ]
        if not products:  # each difference is across runs, and no run is on both sides
            across = list(itertools.product(runs[a], runs[b]))
            products = [
                (left[a, m] - left[b, n]) * (right[a, k] - right[b, j])
                for (m, n), (k, j) in itertools.product(across, across)
                if not {m, n} & {k, j} and (m == n or not runs[a] & runs[b])
            ]
        yield np.mean(products)


@pytest.mark.parametrize(
    ("distance", "noise"),
    [("crossnobis", "none"), ("crossnobis", "diagonal"), ("poisson_cv", "none")],
)
@pytest.mark.parametrize("seed", range(4))
def test_unbalanced_equal_literal_loops(distance, noise, seed):
    rng = np.random.default_rng(seed)
    cells = [
        (condition, fold)
        for condition in range(7)
        for fold in rng.permutation(5)[: rng.integers(2, 6)]
        for _ in range(rng.integers(1, 3))
    ]
    condition, fold = np.array(cells).T
    data = observed(rng.gamma(3, size=(len(cells), 6)), condition, fold)
    assert_pairs(distance_matrix(data, distance, noise), list(literal(data, distance, noise)))


def test_a_missing_cell_uses_the_runs_with_both_conditions_so_offsets_cancel():
    fold, condition = np.divmod(np.arange(8), 3)
    truth = np.array([[0.0, 0], [2, 0], [0, 4]])
    patterns = truth[condition] + np.array([100, -30, 7])[fold, None]
    assert_pairs(
        distance_matrix(observed(patterns, condition, fold), "crossnobis", "none"), [2, 8, 10]
    )


def test_a_condition_in_one_run_is_named():
    data = observed(np.eye(8), [0, 1, 2, 2, 0, 1, 0, 1], [0, 0, 0, 0, 1, 1, 2, 2])
    with pytest.raises(InputError, match="'c02' occurs in only one run"):
        distance_matrix(data, "crossnobis")


@pytest.mark.parametrize("noise", ["none", "diagonal", "shrinkage"])
def test_crossnobis_averages_zero_on_noise(noise):
    rng = np.random.default_rng(5)
    fold, condition = np.divmod(np.arange(31), 8)
    means = []
    for _ in range(300):
        patterns = (
            rng.normal(size=(31, 40)) + rng.normal(size=(31, 3)) @ np.eye(3).repeat(14, 1)[:, :40]
        )
        means.append(
            squareform(
                distance_matrix(observed(patterns, condition, fold), "crossnobis", noise)
            ).mean()
        )
    assert abs(np.mean(means)) < 3 * np.std(means) / np.sqrt(len(means))


@pytest.mark.parametrize("distance", ["cosine", "euclidean", "mahalanobis", "crossnobis"])
def test_a_channel_with_a_nan_is_dropped_for_all(distance):
    data = balanced(6, volumes=30)
    data.patterns[3, 0] = data.residuals[7, 1] = np.nan
    expected = distance_matrix(data.of_channels(np.arange(2, 9)), distance)
    np.testing.assert_allclose(distance_matrix(data, distance), expected)


@pytest.mark.parametrize("noise", PEER_NOISE)
def test_a_constant_channel_adds_nothing(noise):
    data = balanced(7)
    data.patterns[:, 0] = 0.1
    expected = distance_matrix(data.of_channels(np.arange(1, 9)), "crossnobis", noise) * 8 / 9
    np.testing.assert_allclose(distance_matrix(data, "crossnobis", noise), expected)


@pytest.mark.parametrize("noise", PEER_NOISE)
def test_many_channels_need_no_square_of_them(noise):
    rng = np.random.default_rng(8)
    data = observed(rng.normal(size=(24, 10_000)), np.arange(24) % 6, np.arange(24) // 6)
    tracemalloc.start()
    distance_matrix(data, "crossnobis", noise)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20 * data.patterns.nbytes


def test_what_cannot_be_estimated_is_refused(monkeypatch):
    with pytest.raises(InputError, match="noise: none"):
        distance_matrix(balanced(9, folds=2), "crossnobis")
    with pytest.raises(InputError, match="there are 0"):
        distance_matrix(balanced(9, folds=1), "mahalanobis")
    with pytest.raises(InputError, match="identical"):
        distance_matrix(observed(np.tile(np.eye(6) / 3, (3, 1)), np.arange(18) % 6), "mahalanobis")
    with pytest.raises(InputError, match="is for counts"):
        distance_matrix(observed(-np.eye(4), [0, 1, 0, 1], [0, 0, 1, 1]), "poisson_cv")
    with pytest.raises(InputError, match="run of each pattern"):
        distance_matrix(observed(np.eye(4), [0, 1, 0, 1]), "crossnobis")
    with pytest.raises(InputError, match="'c01' is 0 in every channel"):
        distance_matrix(observed(np.array([[1.0, 1], [0, 0]]), [0, 1]), "cosine")
    monkeypatch.setattr(noise_module, "LARGEST_SHRINKAGE", 8)
    with pytest.raises(InputError, match="Use `noise: diagonal`"):
        distance_matrix(balanced(9), "mahalanobis")


def test_the_study_keys_have_defaults_and_refuse_the_impossible():
    def choices(**keys):
        return [(choice.distance, choice.noise) for choice in Distance(**keys).choices]

    fallbacks = [("crossnobis", "none"), ("correlation", "none")]
    assert choices() == [("crossnobis", "diagonal"), *fallbacks]
    assert choices(noise="none") == fallbacks
    assert choices(noise="shrinkage") == [("crossnobis", "shrinkage")]
    assert choices(distance="crossnobis") == [("crossnobis", "diagonal")]
    assert Distance(distance="mahalanobis").noise == "shrinkage"
    crossnobis = Distance(distance="crossnobis")
    assert crossnobis.noise == "diagonal" and crossnobis.cross_validated
    for distance, noise in [("mahalanobis", "none"), ("poisson_cv", "diagonal")]:
        with pytest.raises(ValidationError, match="goes with"):
            Distance(distance=distance, noise=noise)


def test_negative_distances_give_an_arrangement_and_a_tree():
    kinds = np.arange(8) // 4
    rng = np.random.default_rng(10)
    pairs = squareform(1.0 * (kinds[:, None] != kinds)) - rng.uniform(0.01, 0.02, 28)
    rdm = RDM(squareform(pairs), range(8))
    points = arrange(rdm)
    np.testing.assert_allclose(pdist(points), np.maximum(pairs, 0), atol=0.02)
    assert stress(rdm, points) < 0.005
    leaves, heights = average_linkage(rdm)
    assert len(set(kinds[leaves[:4]])) == 1
    np.testing.assert_allclose(np.sort(heights), linkage(pairs + 1, "average")[:, 2] - 1)


def test_channels_recorded_apart_need_one_order_of_ids():
    patterns = np.arange(6.0).reshape(3, 2) ** 2
    apart = [Observations(patterns, ids, "abc") for ids in ("abc", "cba")]
    with pytest.raises(InputError, match="one order"):
        distance_matrix(apart, "euclidean")
