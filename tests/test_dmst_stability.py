import itertools
from dataclasses import replace

import dmst_problems as problems
import numpy as np
import pytest
from rsaflow.clustering.clouds import fit_cloud
from scipy.stats import sem
from sklearn.metrics import adjusted_rand_score

from rsaflow.clustering.consensus import consensus
from rsaflow.clustering.solver import Solver
from rsaflow.clustering.stability import plateau_excess, stability
from rsaflow.clustering.sweep import Surrogates, Sweep, find_plateaus, sweep, sweep_surrogates
from rsaflow.errors import InputError
from rsaflow.rdm import RDM


@pytest.fixture(scope="module")
def small():
    rdm = problems.clustered(np.random.default_rng(0), 16, 3, 3, 3)
    sweeps = [sweep(rdm, d_max, runs=4, coarseness=2) for d_max in (2, 3)]
    return rdm, sweeps, [sweep_surrogates(rdm, d_max, surrogates=19) for d_max in (2, 3)]


def mean_overlap(forests):
    sets = [{frozenset(pair) for pair in enumerate(own) if pair[1] >= 0} for own in forests]
    pairs = itertools.combinations(sets, 2)
    return np.mean([2 * len(a & b) / (len(a) + len(b)) if a or b else 1 for a, b in pairs])


def test_planted_clusters_with_twins_are_stable_and_recovered(rng):
    rdm, labels, twins = problems.planted(rng, 90, 6, separation=1.5)
    result = problems.analyse(rdm, twins, (2, 6), runs=8, coarseness=4)
    assert result.chosen.stable
    assert adjusted_rand_score(consensus(rdm, result.parents).labels, labels) == 1
    excess = [region.excess for region in result.regions]
    assert excess == sorted(excess, reverse=True)


def test_structureless_data_seldom_give_a_stable_region(rng):
    stable = [
        problems.false_alarms(*problems.structureless(kind, rng, 24), (2,), seed, runs=4)[1]
        for kind in problems.STRUCTURELESS
        for seed in range(2)
    ]
    assert sum(stable) <= 3  # a rate of 5% exceeds this 2% of the time


def test_exchangeable_plateaus_are_rejected_exactly_one_time_in_twenty(rng):
    sets = rng.exponential(size=(40, 3, 12))
    rejected = 0
    for k in range(40):
        others = np.delete(sets, k, axis=0)
        test = plateau_excess(
            [Surrogates(d, sets[k, d], others[None, :, d], 1.0, "", 0, 0) for d in range(3)]
        )
        assert np.array_equal(test.p <= 0.05, test.z > test.threshold)
        rejected += test.p.min() <= 0.05
    assert rejected == 2


def test_plateaus_end_where_the_optimum_of_highs_changes(small):
    rdm = small[0]
    plateaus = find_plateaus(Solver(rdm.matrix, 2), [0])
    for edge, count in zip(plateaus.edges[-2:], plateaus.counts[-3:-1], strict=True):
        low, high = (problems.integer_programme(rdm.matrix, edge - x, 2)[0] for x in (0.01, 0))
        assert (high - low) / 0.01 == pytest.approx(count)


def test_the_summaries_follow_their_definitions(small):
    rdm, sweeps, surrogates = small
    result = stability(sweeps, surrogates)
    overlaps = [mean_overlap(runs.tolist()) for own in sweeps for runs in own.parents]
    np.testing.assert_allclose([setting["overlap"] for setting in result.settings], overlaps)
    for region in result.regions:
        own, span = sweeps[region.d_max - 2], slice(region.first, region.last + 1)
        means = own.clusters[span].mean(axis=1)
        assert region.fit_error == pytest.approx(sem(means) / means.mean())
        assert region.overlap == pytest.approx(mean_overlap(np.vstack(own.parents[span]).tolist()))
        assert region.clusters > 1
    for own, step in zip(sweeps, (0.1, 0.1), strict=True):
        np.testing.assert_allclose(np.diff(own.lambdas), step * rdm.pairs.mean())
        assert (own.clusters[-1] == 1).all()
        assert (own.clusters[-2] > 1).any()


def test_results_survive_saving_and_any_order(small, tmp_path):
    _, sweeps, surrogates = small

    def reloaded(kind, result):
        np.savez(tmp_path / "result.npz", **vars(result))
        with np.load(tmp_path / "result.npz") as file:
            return kind(**file)

    again = stability(
        [reloaded(Sweep, own) for own in sweeps[::-1]],
        [reloaded(Surrogates, own) for own in surrogates],
    )
    assert again.regions == stability(sweeps, surrogates).regions


def test_parts_that_do_not_belong_together_are_refused(small):
    _, sweeps, (first, second) = small
    for wrong in ([], [replace(second, rdm_checksum=1)], [replace(second, draw_checksum=1)]):
        with pytest.raises(InputError):
            stability(sweeps, [first, *wrong])


def test_the_scale_of_distance_changes_nothing(small):
    rdm, sweeps, surrogates = small
    scaled = RDM(rdm.matrix * 1024, rdm.ids)
    assert np.array_equal(sweep(scaled, 3, runs=4, coarseness=2).parents, sweeps[1].parents)
    widths = sweep_surrogates(scaled, 3, surrogates=19).widths
    np.testing.assert_allclose(widths / 1024, surrogates[1].widths, atol=1e-6)


def test_surrogates_keep_the_spread_and_the_twins(rng):
    rdm, twins = problems.structureless("twin pairs, 5-D", rng, 30)
    drawn = fit_cloud(rdm.matrix, twins).draw("gaussian", rng)
    together = twins[:, None] == twins
    np.testing.assert_allclose(drawn[together], rdm.matrix[together], atol=1e-9)
    assert (drawn**2).sum() == pytest.approx((rdm.matrix**2).sum())
    assert not np.allclose(drawn, rdm.matrix)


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
    result = problems.analyse(rdm, twins, (3,), runs=4, coarseness=2)
    assert len(consensus(rdm, result.parents).labels) == size
    assert np.isfinite(result.chosen.excess)
    assert not result.chosen.stable or kind == "missing"


def test_the_consensus_takes_frequent_links_and_skips_loops():
    rdm = problems.rdm_of(np.array([[0], [1], [3], [10], [12]]))
    forests = [[-1, 0, 1, -1, 3], [1, -1, 0, -1, 3], [2, 2, -1, -1, -1], [1, -1, 1, 2, -1]]
    result = consensus(rdm, [*forests, [-1, 0, 0, -1, -1]])
    assert result.links.tolist() == [[0, 1], [1, 2], [3, 4]]
    assert result.frequencies.tolist() == [0.8, 0.6, 0.4]
    assert result.labels.tolist() == [0, 0, 0, 1, 1]
