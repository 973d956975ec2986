import itertools

import dmst_problems as problems
import numpy as np
import pytest
from scipy.stats import sem
from sklearn.metrics import adjusted_rand_score

from rsaflow.clustering.consensus import consensus
from rsaflow.clustering.gaps import Cloud, gap_test
from rsaflow.clustering.screen import screen
from rsaflow.clustering.solver import Solver
from rsaflow.clustering.sweep import Sweep, cheapest_between, partition, shortest_forests, sweep
from rsaflow.rdm import RDM


@pytest.fixture(scope="module")
def small():
    rdm = problems.clustered(np.random.default_rng(0), 16, 3, 3, 3)
    return rdm, [sweep(rdm, d_max, runs=4, coarseness=2) for d_max in (2, 3)]


def mean_overlap(forests):
    sets = [{frozenset(pair) for pair in enumerate(own) if pair[1] >= 0} for own in forests]
    pairs = itertools.combinations(sets, 2)
    return np.mean([2 * len(a & b) / (len(a) + len(b)) if a or b else 1 for a, b in pairs])


@pytest.mark.parametrize("clusters", [2, 3, 5])
def test_planted_clusters_with_twins_are_stable_and_shown_by_the_deeper_trees(rng, clusters):
    rdm, labels, twins = problems.planted(rng, 72, clusters, separation=1.5)
    chosen, *others = problems.analyse(rdm, twins, (2, 4), 39, runs=4, coarseness=3)
    assert chosen.stable
    assert adjusted_rand_score(chosen.forest.labels, labels) == 1
    assert chosen.region.d_max == 4
    assert any(own.region.d_max == 2 and own.agrees_with(chosen) for own in others)


def test_structureless_data_meet_the_criteria_but_seldom_have_gaps(rng):
    chosen = [
        problems.analyse(*problems.structureless(kind, rng, 30, twinned), (2,), 19, runs=4)[0]
        for kind, twinned in itertools.product(problems.STRUCTURELESS, (False, True))
    ]
    assert sum(own.region.passes_screen for own in chosen) > 10
    assert sum(own.stable for own in chosen) <= 3  # a rate of 5% exceeds this 2% of the time


def gaps_p(points, labels, twins=None):
    cloud, count = Cloud.of(problems.rdm_of(points), twins), labels.max() + 1
    return gap_test(cloud.evidence(labels), cloud.chance([count], 39, 0)[count])[1]


def test_only_a_partition_that_follows_the_gap_has_it(rng):
    side = np.arange(60) % 2
    points = rng.normal(size=(60, 5)) + 8 * np.eye(5)[0] * side[:, None]
    assert gaps_p(points, side) == 1 / 40
    assert gaps_p(points, (points[:, 1] > 0).astype(int)) > 0.5


def test_an_outlier_and_the_space_between_twin_groups_are_no_gaps(rng):
    points = np.vstack([rng.normal(size=(59, 5)), np.full(5, 30)])
    assert gaps_p(points, np.arange(60) // 59) > 0.5
    twins = np.arange(60) % 6
    points = rng.normal(size=(6, 5))[twins] + 0.01 * rng.normal(size=(60, 5))
    assert gaps_p(points, twins) <= 0.05
    assert Cloud.of(problems.rdm_of(points), twins).evidence(twins) == -np.inf


def test_a_count_is_cheapest_until_the_optimum_of_highs_changes(small):
    rdm = small[0]
    for count in (2, 3):
        lengths, _ = shortest_forests(Solver(rdm.matrix, 2), count, [0])
        edge = cheapest_between(lengths, count)[1]
        costs = [problems.integer_programme(rdm.matrix, edge + x, 2)[0] for x in (-0.01, 0, 0.01)]
        below, above = np.diff(costs) / 0.01
        assert below == pytest.approx(count)
        assert above < count - 0.99


def test_a_partition_has_the_number_of_clusters_asked_for(rng):
    rdm, labels, _ = problems.planted(rng, 40, 4, separation=2)
    assert adjusted_rand_score(partition(rdm, 3, 4), labels) == 1
    assert [partition(rdm, 3, count).max() + 1 for count in (1, 2, 9, 40)] == [1, 2, 9, 40]


def test_the_summaries_follow_their_definitions(small):
    rdm, sweeps = small
    for own, found in zip(sweeps, map(screen, sweeps), strict=True):
        overlaps = [mean_overlap(runs.tolist()) for runs in own.parents]
        np.testing.assert_allclose([setting["overlap"] for setting in found.settings], overlaps)
        for region in (region for region in found.regions if region.last > region.first):
            span = slice(region.first, region.last + 1)
            means, forests = own.clusters[span].mean(axis=1), np.vstack(own.parents[span]).tolist()
            assert region.fit_error == pytest.approx(sem(means) / means.mean())
            assert region.overlap == pytest.approx(mean_overlap(forests))
        assert any(region.passes_screen for region in found.regions)
        np.testing.assert_allclose(np.diff(own.lambdas), 0.1 * rdm.pairs.mean())
        assert own.clusters[-1].min() == 1 < own.clusters[-2].max()


def test_a_sweep_survives_saving_and_any_scale_of_distance(small, tmp_path):
    rdm, (_, swept) = small
    np.savez(tmp_path / "sweep.npz", **vars(swept))
    with np.load(tmp_path / "sweep.npz") as file:
        assert repr(screen(Sweep(**file)).regions) == repr(screen(swept).regions)
    scaled = RDM(rdm.matrix * 1024, rdm.ids)
    assert np.array_equal(sweep(scaled, 3, runs=4, coarseness=2).parents, swept.parents)
    first, second = (problems.analyse(own, None, (2,), 19, runs=4)[0] for own in (rdm, scaled))
    assert (first.evidence, first.p) == pytest.approx((second.evidence, second.p))


@pytest.mark.parametrize("kind", [2, 3, 4, 8, "equal", "zero", "negative", "missing", "one group"])
def test_there_is_always_something_to_carry_on_with(rng, kind):
    size = kind if isinstance(kind, int) else 8
    matrix, off = problems.rdm_of(rng.normal(size=(size, 6))).matrix, 1 - np.eye(size)
    odd = np.arange(size) % 2
    matrix = {
        "equal": off,
        "zero": 0 * off,
        "negative": matrix - 4 * off,
        "missing": np.where(odd[:, None] != odd, np.nan, matrix),
    }.get(kind, matrix)
    rdm, twins = RDM(matrix, range(size)), np.zeros(size) if kind == "one group" else None
    chosen, *_ = problems.analyse(rdm, twins, (3,), 19, runs=4, coarseness=2)
    assert len(chosen.forest.labels) == size
    assert 0 < chosen.p <= 1
    assert not chosen.stable or kind == "missing"


def test_the_consensus_takes_frequent_links_and_skips_loops():
    rdm = problems.rdm_of(np.array([[0], [1], [3], [10], [12]]))
    forests = [[-1, 0, 1, -1, 3], [1, -1, 0, -1, 3], [2, 2, -1, -1, -1], [1, -1, 1, 2, -1]]
    result = consensus(rdm, [*forests, [-1, 0, 0, -1, -1]])
    assert result.links.tolist() == [[0, 1], [1, 2], [3, 4]]
    assert result.frequencies.tolist() == [0.8, 0.6, 0.4]
    assert result.labels.tolist() == [0, 0, 0, 1, 1]
