import dmst_problems as problems
import numpy as np
import pytest
from scipy.sparse.csgraph import minimum_spanning_tree

from rsaflow.clustering import dmst
from rsaflow.clustering.local_search import crossed, improve, neighbours, paid
from rsaflow.clustering.pruning import star_bound
from rsaflow.errors import InputError
from rsaflow.rdm import RDM


def checked_costs(rdm, lam, d_max, **options):
    forests = dmst(rdm, lam, d_max, **options)
    costs = np.array([forest.cost for forest in forests])
    true = [problems.forest_cost(rdm.matrix, lam, forest.parents, d_max) for forest in forests]
    np.testing.assert_allclose(costs, true, rtol=1e-12)
    return costs


@pytest.mark.references
def test_reaches_the_reference_optima(public_data):
    rdms = problems.authors_rdms(public_data(problems.SUPPLEMENT))
    rows = problems.reference_optima(public_data(problems.OPTIMA))
    assert len(rows) == 40
    for name, lam, d_max, optimum, proved in rows:
        costs = checked_costs(rdms[name], lam, d_max)
        assert costs.min() <= optimum + 1e-6, (name, lam, d_max)
        assert not proved or costs.min() >= optimum - 1e-5
        assert costs.mean() <= 1.001 * optimum


@pytest.mark.parametrize(("size", "d_max"), [(80, 2), (36, 3), (20, 4), (18, 5)])
def test_reaches_the_optimum_of_highs(rng, size, d_max):
    rdm = problems.clustered(rng, size, 4, 5, 2)
    lam = 0.8 * rdm.pairs.mean()
    optimum, proved = problems.integer_programme(rdm.matrix, lam, d_max)
    costs = checked_costs(rdm, lam, d_max)
    assert proved
    assert costs.min() == pytest.approx(optimum)
    assert costs.mean() <= 1.001 * optimum


@pytest.mark.parametrize("size", [2, 3, 4, 5])
@pytest.mark.parametrize("kind", ["plain", "negative", "tied", "missing", "own lambdas"])
def test_matches_brute_force(rng, size, kind):
    for d_max in (1, 2, 3, 7):
        upper = rng.integers(1, 3, (size, size)) if kind == "tied" else rng.random((size, size))
        upper = np.where(rng.random(upper.shape) < 0.4 * (kind == "missing"), np.nan, upper)
        upper = np.triu(upper - 0.5 * (kind == "negative"), 1)
        rdm = RDM(upper + upper.T, range(size))
        lam = rng.uniform(-0.2, 2, size) if kind == "own lambdas" else rng.uniform(0.3, 3)
        best = checked_costs(rdm, lam, d_max, runs=16).min()
        assert best == pytest.approx(problems.brute_force(rdm.matrix, lam, d_max))


@pytest.mark.parametrize("lam", [-0.1, 0.2, 0.6, 3])
def test_the_bound_at_depth_two_holds_and_spares_the_optimum(rng, lam):
    upper = np.triu(rng.random((25, 25)) - 0.2, 1)
    matrix = upper + upper.T
    optimum, _ = problems.integer_programme(matrix, lam, 2)
    near = neighbours(matrix + np.diag(np.full(25, np.inf)))
    bound = star_bound(near, np.full(25, float(lam)), 1e-12)
    assert bound.lower <= optimum + 1e-9
    best = min(dmst(RDM(matrix, range(25)), lam, 2, runs=16), key=lambda forest: forest.cost)
    linked = np.flatnonzero(best.parents >= 0)
    assert best.cost == pytest.approx(optimum)
    assert bound.roots[best.parents < 0].all()
    assert bound.links[linked, best.parents[linked]].all()
    assert not bound.links[matrix < lam].all()


def test_crossed_forests_are_valid_and_never_dearer(rng):
    matrix = problems.clustered(rng, 40, 8, 2, 5).matrix
    near, lam = neighbours(matrix + np.diag(np.full(40, np.inf))), np.full((60, 40), 4.0)
    both = [improve(near, lam, rng.integers(3, size=lam.shape), 3, 1e-12) for _ in range(2)]
    first, second = (paid(matrix, lam, own) for own in both)
    costs = [problems.forest_cost(matrix, 4, own, 3) for own in crossed(*both, first - second)]
    saved = np.minimum(first.sum(axis=1), second.sum(axis=1)) - costs
    assert saved.min() > -1e-9
    assert saved.max() > 0.01


@pytest.mark.parametrize("lam", [2, 8, 30])
def test_is_never_worse_than_affinity_propagation(rng, lam):
    rdm = problems.clustered(rng, 100, 5, 4, 2)
    theirs = problems.affinity_propagation_cost(rdm.matrix, lam)
    assert checked_costs(rdm, lam, 2).min() <= theirs + 1e-9


@pytest.mark.parametrize("lam", [0.3, 1, 100])
def test_unbounded_depth_gives_scipys_spanning_tree_cut_at_lambda(rng, lam):
    rdm = problems.clustered(rng, 120, 4, 2, 3)
    tree = minimum_spanning_tree(rdm.matrix).tocoo()
    expected = {frozenset(pair) for pair in np.transpose(tree.coords)[tree.data < lam].tolist()}
    for forest in dmst(rdm, lam, 1000, runs=3):
        links = {frozenset(pair) for pair in enumerate(forest.parents.tolist()) if pair[1] >= 0}
        assert links == expected
        assert forest.converged


def test_a_run_depends_only_on_the_seed_and_its_number(rng):
    rdm = problems.clustered(rng, 150, 4, 2, 2)
    few, many, other = (
        np.array([forest.parents for forest in dmst(rdm, 5, 4, runs, seed)])
        for runs, seed in [(3, 0), (18, 0), (3, 1)]
    )
    assert np.array_equal(few, many[:3])
    assert not np.array_equal(few, other)
    assert len(np.unique(many, axis=0)) > 3


def test_ties_are_broken_afresh_in_each_run():
    rdm = RDM(1 - np.eye(50), range(50))
    for d_max in (2, 4):
        assert set(checked_costs(rdm, 2, d_max, runs=8)) == {51}
        assert len({forest.parents.tobytes() for forest in dmst(rdm, 2, d_max, runs=8)}) > 4


@pytest.mark.parametrize(("scale", "shift"), [(1e-12, 0), (1e12, 0), (1, -20)])
def test_scale_and_offset_change_nothing(rng, scale, shift):
    rdm = problems.clustered(rng, 45, 3, 5, 2)
    moved = RDM(rdm.matrix * scale + shift * (1 - np.eye(45)), rdm.ids)
    best = checked_costs(moved, 5 * scale + shift, 3, runs=4).min()
    assert (best - 45 * shift) / scale == pytest.approx(checked_costs(rdm, 5, 3, runs=4).min())


def test_a_huge_lambda_gives_the_best_single_tree(rng):
    rdm = problems.clustered(rng, 60, 3, 5, 2)
    for forest in dmst(rdm, 1e30, 2, runs=4):
        assert np.flatnonzero(forest.parents < 0).tolist() == [rdm.matrix.sum(axis=0).argmin()]


def test_missing_pairs_are_never_linked(rng):
    gone = np.triu(rng.random((70, 70)) < 0.7, 1)
    gone[0, 1:] = True
    matrix = np.where(gone | gone.T, np.nan, problems.clustered(rng, 70, 3, 5, 2).matrix)
    assert np.isfinite(checked_costs(RDM(matrix, range(70)), 50, 4, runs=8)).all()


@pytest.mark.parametrize(
    "fault",
    [
        *({"lam": lam} for lam in (np.nan, np.inf, [1, 2], "high", None)),
        *({"d_max": d_max} for d_max in (0, 2.5, True)),
        {"runs": 0},
        {"seed": -1},
    ],
)
def test_bad_arguments_are_named(fault):
    with pytest.raises(InputError, match=next(iter(fault))):
        dmst(RDM(1 - np.eye(3), "abc"), **({"lam": 1, "d_max": 2} | fault))
