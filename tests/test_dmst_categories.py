import itertools

import dmst_problems as problems
import numpy as np
import pytest
from scipy.sparse import coo_array
from scipy.sparse.csgraph import shortest_path
from sklearn.metrics import adjusted_rand_score

from rsaflow.clustering.categories import category_tests, low_level_categories, shape_categories
from rsaflow.clustering.partitions import average_linkage_labels, kmeans_labels
from rsaflow.errors import InputError


def score_by_paths(links, members):
    size = len(members)
    graph = coo_array((np.ones(len(links)), np.transpose(links)), (size, size))
    steps = shortest_path(graph, directed=False)
    scores = []
    for first in np.flatnonzero(members):
        inside = np.flatnonzero(members & np.isfinite(steps[first]))
        joined = (steps[first] + steps[inside] == steps[first, inside][:, None]).any(axis=0)
        scores.append(len(inside) / (members | joined).sum())
    return max(scores)


def random_forest(rng, size):
    return np.array([(i, rng.integers(i)) for i in range(1, size) if rng.random() < 0.9])


@pytest.mark.parametrize("size", [30, 255, 300])
def test_scores_match_the_union_of_scipys_paths(rng, size):
    links = rng.permutation(size)[random_forest(rng, size)]
    sets = {str(count): rng.permutation(size) < count for count in (1, 2, 5, 20, size - 1, size)}
    for result in category_tests(links, sets, draws=10):
        assert result.score == pytest.approx(score_by_paths(links, sets[result.name]), rel=1e-12)


def test_p_matches_a_listing_of_all_sets_with_the_same_twin_pattern(rng):
    twins, links = np.array([0, 1, 2, 0, 1, 2, 3, 3, 3, 4]), random_forest(rng, 10)
    listed = {"whole": [0, 3], "split": [0, 1, 4], "mixed": [2, 6, 7, 9], "one": [5]}
    sets = {name: np.isin(np.arange(10), own) for name, own in listed.items()}

    def pattern(members):
        return sorted(zip(np.bincount(twins), np.bincount(twins, members), strict=True))

    everything = np.array(list(itertools.product([False, True], repeat=10)))
    for result in category_tests(links, sets, twins, draws=40_500):
        alike = [own for own in everything if pattern(own) == pattern(sets[result.name])]
        scores = np.array([score_by_paths(links, own) for own in alike])
        assert result.p == pytest.approx(np.mean(scores >= result.score - 1e-12), abs=0.01)
        assert result.chance == pytest.approx(scores.mean(), abs=0.01)


def test_only_a_test_that_ignores_twins_finds_twin_built_categories(rng):
    twins = np.arange(120) // 3
    links = [(i, i - 1 if i % 3 else 3 * rng.integers(i // 3)) for i in range(1, 120)]
    sets = {str(k): problems.twin_built(rng, twins, rng.integers(6, 20)) for k in range(400)}
    aware, blind = (
        np.mean([result.p <= 0.05 for result in category_tests(links, sets, codes, draws=999)])
        for codes in (twins, None)
    )
    assert 0.01 < aware < 0.08
    assert blind > 0.5


def test_a_forest_without_links():
    (result,) = category_tests([], {"a": np.array([True, True, False])}, draws=9)
    assert (result.score, result.p) == (0.5, 1)


@pytest.mark.parametrize(
    ("links", "members", "twins"),
    [
        ([(0, 1), (1, 2), (2, 0)], [True, False, True], None),
        ([(0, 3)], [True, False, True], None),
        ([(0, 1)], [0, 1, 2], None),
        ([(0, 1)], [False] * 3, None),
        ([(0, 1)], [True, False, True], [0, 1]),
    ],
)
def test_bad_input_is_refused(links, members, twins):
    with pytest.raises(InputError):
        category_tests(links, {"a": members}, twins)


def test_low_level_categories_leave_out_ties_and_gaps():
    area = [np.nan, 1, 2, 3, 4, 5, 5, 9]
    found = low_level_categories({"area": area, "flat": np.ones(8)})
    members = {name: np.flatnonzero(own).tolist() for name, own in found.items()}
    assert members == {"high area": [7], "low area": [1, 2]}
    assert low_level_categories({"area": np.arange(92)})["high area"].sum() == 15


def test_shape_categories_partition_the_objects(rng):
    found = shape_categories(rng.normal(size=(92, 200)))
    assert len(found) == 15
    assert (np.sum(list(found.values()), axis=0) == 1).all()
    assert len(shape_categories(rng.normal(size=(8, 3)))) == 2


def test_the_usual_clusterings_recover_planted_clusters(rng):
    rdm, labels, _ = problems.planted(rng, 60, 4, separation=2)
    assert adjusted_rand_score(average_linkage_labels(rdm, 4), labels) == 1
    assert adjusted_rand_score(kmeans_labels(rdm, 4), labels) == 1
