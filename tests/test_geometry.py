import numpy as np
import pytest
from scipy.cluster.hierarchy import cophenet, linkage
from scipy.spatial.distance import pdist, squareform
from sklearn.manifold import smacof

from rsaflow.geometry.scaling import aligned, arrange, equal_areas, hull_area, stress
from rsaflow.geometry.tree import average_linkage
from rsaflow.rdm import RDM


@pytest.mark.parametrize(("size", "missing"), [(2, 0), (3, 0), (30, 0), (30, 40), (250, 0)])
def test_points_of_a_plane_are_recovered(rng, size, missing):
    distances = pdist(rng.normal(0, 50, (size, 2)))
    given = distances.copy()
    given[rng.permutation(len(given))[:missing]] = np.nan
    points = arrange(RDM(squareform(given, checks=False), range(size)))
    np.testing.assert_allclose(pdist(points), distances, atol=1e-3)


@pytest.mark.parametrize("size", [4, 4, 5, 12, 40])
def test_stress_is_no_worse_than_scikit_learns_best_of_12(size):
    rdm = RDM.from_patterns(np.random.default_rng(size).normal(size=(size, 8)), range(size))
    theirs = smacof(rdm.matrix.copy(), n_init=12, random_state=0)[0]
    assert stress(rdm, arrange(rdm)) <= stress(rdm, theirs) + 1e-9
    np.testing.assert_array_equal(arrange(rdm), arrange(rdm))


@pytest.mark.parametrize(("size", "categories"), [(92, 7), (250, 6), (250, 9)])
def test_categories_are_arranged_no_worse_than_by_scikit_learn(rng, size, categories):
    patterns = rng.normal(size=(categories, 100))[np.arange(size) % categories]
    rdm = RDM.from_patterns(patterns + rng.normal(size=patterns.shape), range(size))
    theirs = smacof(rdm.matrix.copy(), n_init=12, random_state=0)[0]
    assert stress(rdm, arrange(rdm)) <= stress(rdm, theirs)


def test_a_turned_mirrored_and_scaled_copy_is_brought_back(rng):
    points = rng.normal(size=(15, 2))
    points -= points.mean(axis=0)
    first, second = equal_areas([points, 3 * points @ [[0.6, 0.8], [0.8, -0.6]]])
    assert hull_area(first) == pytest.approx(1)
    np.testing.assert_allclose(aligned(second, second, first), first, atol=1e-12)


@pytest.mark.parametrize("shift", [0, -1])
def test_leaves_and_joins_hold_scipys_whole_tree(rng, shift):
    pairs = pdist(rng.normal(size=(25, 6)), "correlation")
    leaves, joins = average_linkage(RDM(squareform(pairs + shift), range(25)))
    expected = squareform(cophenet(linkage(pairs, "average")))[np.ix_(leaves, leaves)]
    for first, last in zip(*np.triu_indices(25, 1), strict=True):
        assert joins[first:last].max() == pytest.approx(expected[first, last] + shift)
