import numpy as np
import pytest
from scipy.spatial.distance import cdist, pdist

from rsaflow.errors import InputError
from rsaflow.io.paths import Member
from rsaflow.rdm import RDM, in_common, pattern_dissimilarities
from rsaflow.stacks.stack import Stack


@pytest.mark.parametrize("seed", range(10))
def test_distances_equal_scipys_whatever_the_offset_and_gain(seed):
    rng = np.random.default_rng(seed)
    patterns = rng.normal(size=rng.integers(3, 40, 2))
    moved = 1e4 + patterns * rng.uniform(0.1, 10, (len(patterns), 1))
    rdm = RDM.from_patterns(moved, range(len(patterns)))
    np.testing.assert_allclose(rdm.pairs, pdist(patterns, "correlation"), atol=1e-9)


def test_small_integers_do_not_overflow(rng):
    counts = rng.integers(150, 256, (5, 50)).astype(np.uint8)
    expected = pdist(counts.astype(float), "correlation")
    np.testing.assert_allclose(RDM.from_patterns(counts, "abcde").pairs, expected)


def test_a_channel_with_a_nan_is_dropped_for_all(rng):
    patterns = rng.normal(size=(4, 9))
    patterns[2, 0] = np.nan
    before = patterns.copy()
    rdm = RDM.from_patterns(patterns, "abcd")
    np.testing.assert_allclose(rdm.pairs, pdist(patterns[:, 1:], "correlation"))
    np.testing.assert_array_equal(patterns, before)


def test_a_constant_pattern_is_named(rng):
    patterns = rng.normal(size=(3, 7))
    patterns[1] = 0.1
    with pytest.raises(InputError, match="'b' is the same in every channel"):
        RDM.from_patterns(patterns, "abc")


@pytest.mark.parametrize(
    ("matrix", "ids", "message"),
    [
        ([[0, 1], [2, 0]], "ab", "not symmetric"),
        ([[1, 0.2], [0.2, 1]], "ab", "similarities"),
        ([[0, 1], [1, 0]], "aa", "more than once"),
        ([[0, 1], [1, 0]], "abc", "square matrix"),
        ([[0, np.inf], [np.inf, 0]], "ab", "infinite"),
    ],
)
def test_what_is_no_rdm_is_refused(matrix, ids, message):
    with pytest.raises(InputError, match=message):
        RDM(matrix, ids)


def test_rdms_are_joined_by_id(rng):
    patterns = rng.normal(size=(6, 9))
    order = [5, 3, 1, 2]
    a, b = in_common(
        RDM.from_patterns(patterns, range(6)), RDM.from_patterns(patterns[order], order)
    )
    assert a.ids == b.ids == ("1", "2", "3", "5")
    np.testing.assert_allclose(a.matrix, b.matrix)


def test_two_sets_give_rows_and_columns(rng):
    rows, columns = rng.normal(size=(2, 5, 20))
    found = pattern_dissimilarities([rows, columns], "abcde")
    np.testing.assert_allclose(found, cdist(rows, columns, "correlation"))


def test_a_mean_counts_each_pair_where_it_was_measured():
    first = Stack.of(RDM([[0, 1, 2], [1, 0, np.nan], [2, np.nan, 0]], "abc"), "", Member("1"))
    second = Stack.of(RDM([[0, 4.0], [4, 0]], "ca"), "", Member("2"))
    mean = Stack.of_members([stack.over("cxba") for stack in (first, second)]).rdm()
    assert mean.ids == ("c", "b", "a")
    # The first subject is 1 below their common level, which the pair that both have shows.
    np.testing.assert_allclose(mean.matrix, [[0, np.nan, 3], [np.nan, 0, 2], [3, 2, 0]])
