"""Cluster enhancement and shuffles of subjects, against MNE, nilearn, SciPy and brute force."""

from itertools import product

import numpy as np
import pytest
from brains import layout_of, sheet, smoother
from scipy import ndimage, sparse, stats
from scipy.spatial.distance import squareform
from stacks import designed

from rsaflow.analyses.searchlight.layout import Layout
from rsaflow.engine.map_contrasts import evaluate_contrast, evaluate_differences
from rsaflow.engine.question import Model, Question
from rsaflow.inference.enhancement import enhance
from rsaflow.inference.shuffling import Shuffles, _deviations, shuffle_test
from rsaflow.io.nifti import Grid
from rsaflow.io.paths import Member
from rsaflow.rdm import RDM
from rsaflow.stacks.stack import Stack

SHAPE = (9, 8, 7)
VOLUME, SURFACE = Layout(Grid(SHAPE, np.eye(4), 1)), layout_of(*sheet(22, 22))


def touching(layout):
    return layout.neighbours(np.ones(layout.grid.size, dtype=bool))


def test_enhancement_is_what_nilearns_tends_to(rng):
    from nilearn.mass_univariate._utils import calculate_tfce

    heights = 8 * ndimage.gaussian_filter(rng.normal(size=SHAPE), 1)
    exact = enhance(heights.ravel(order="F"), touching(VOLUME)).reshape(SHAPE, order="F")
    errors = []
    for steps in (10, 100, 1000):
        step = heights.max() / steps
        faces = ndimage.generate_binary_structure(3, 1)
        theirs = calculate_tfce(heights[..., None].copy(), faces, dh=step, two_sided_test=False)
        errors.append(np.abs(theirs[..., 0] * step - exact).max() / exact.max())
    assert errors[0] > 5 * errors[1] > 25 * errors[2] and errors[2] < 0.003


def test_on_a_surface_both_signs_are_what_mnes_tend_to(rng):
    from mne.stats import permutation_cluster_1samp_test

    values = (smoother(touching(SURFACE), 2) @ rng.normal(size=(484, 8))).T
    ours = shuffle_test(
        values[:, None], Shuffles.of_signs(8, 1), two_sided=True, neighbours=touching(SURFACE)
    ).enhanced[0]
    errors = []
    for step in (0.2, 0.02):
        how = {"adjacency": sparse.coo_array(touching(SURFACE)), "verbose": "error"}
        theirs = permutation_cluster_1samp_test(values, {"start": 0, "step": step}, 1, **how)[0]
        errors.append(np.abs(theirs - ours).max() / np.abs(ours).max())
    assert errors[0] > 5 * errors[1] and errors[1] < 0.01


def test_tied_heights_give_the_integral_of_each_level(rng):
    for _ in range(20):
        heights, expected = rng.integers(-1, 5, SHAPE), np.zeros(SHAPE)
        for level in range(1, 5):
            labels, _ = ndimage.label(heights >= level)
            extents = np.bincount(labels.ravel())[labels] * (labels > 0)
            expected += np.sqrt(extents) * (level**3 - (level - 1) ** 3) / 3
        ours = enhance(1.0 * heights.ravel(order="F"), touching(VOLUME))
        np.testing.assert_allclose(ours, expected.ravel(order="F"))


@pytest.mark.parametrize("two_sided", [False, True])
@pytest.mark.parametrize("kind", ["signs", "groups", "covariate"])
def test_every_shuffle_equals_brute_force(rng, monkeypatch, kind, two_sided):
    monkeypatch.setattr("rsaflow.inference.shuffling.VALUES_AT_ONCE", 500)
    chain = sparse.diags_array([1.0, 1.0], offsets=[-1, 1], shape=(30, 30)).tocsr()
    values, age = rng.normal(0.6, 1, (7, 2, 30)) * np.arange(1, 31), rng.normal(size=7)
    signs, first = (
        np.array([*product([1, -1], repeat=7)])[..., None, None],
        1.0 * (np.arange(7) < 3),
    )
    if kind != "signs":
        predictor = first if kind == "groups" else age
        deviations = np.stack([_deviations(values[:, at], predictor) for at in (0, 1)], axis=1)
    if kind == "signs":
        values[0, 1, 12] = np.nan
        shuffles, t = Shuffles.of_signs(7), stats.ttest_1samp(signs * values, 0, axis=1).statistic
    elif kind == "groups":
        flipped = np.vstack([values[None], signs[1:] * deviations])
        t = stats.ttest_ind(flipped[:, :3], flipped[:, 3:], axis=1, equal_var=False).statistic
        shuffles = Shuffles.of_groups(3, 4)
    else:
        flipped = np.vstack([values[None], signs[1:] * deviations])
        r = stats.pearsonr(flipped, age[None, :, None, None], axis=1).statistic
        shuffles, t = Shuffles.of_covariate(age), r * np.sqrt(5 / (1 - r**2))
    found = shuffle_test(values, shuffles, two_sided=two_sided, neighbours=chain, threads=2)
    size = np.abs(t) if two_sided else t
    enhanced = np.apply_along_axis(
        lambda row: enhance(row, chain) + two_sided * enhance(-row, chain), 2, t
    )
    assert shuffles.exact
    np.testing.assert_allclose(found.t, t[0])
    np.testing.assert_allclose(found.p, np.mean(size >= size[0] - 1e-9, axis=0) + 0 * t[0])
    for p, each in ((found.p_family, size), (found.p_enhanced, enhanced)):
        highest = np.nanmax(each, axis=(1, 2))[:, None, None]
        np.testing.assert_allclose(p, np.mean(highest >= each[0] - 1e-7, axis=0) + 0 * t[0])


def test_sampled_shuffles_approach_the_exact_ones(rng):
    values = rng.normal(0.5, 1, (14, 1, 5))
    for sampled, exact in (
        (Shuffles.of_signs(14), Shuffles.of_signs(14, 2**14)),
        (Shuffles.of_groups(7, 7, 3000), Shuffles.of_groups(7, 7, 2**14)),
    ):
        assert exact.exact and not sampled.exact
        p = (shuffle_test(values, one).p_family for one in (sampled, exact))
        np.testing.assert_allclose(*p, atol=0.025)


@pytest.mark.parametrize(
    "layout", [Layout(Grid((14, 14, 14), np.eye(4), 1)), layout_of(*sheet(50, 50))]
)
def test_a_blob_too_faint_for_single_voxels_is_found_and_noise_seldom(rng, layout):
    neighbours = touching(layout)
    smooth, middle = smoother(neighbours, 1), layout.grid.size // 2 + 105
    blob = sparse.csgraph.dijkstra(neighbours, indices=middle).argsort(kind="stable")[:500]

    def significant(effect, flips):
        values = (smooth @ rng.normal(size=(layout.grid.size, 20))).T
        values[:, blob] += effect
        found = shuffle_test(values[:, None], Shuffles.of_signs(20, flips), neighbours=neighbours)
        return found.p_family[0] <= 0.05, found.p_enhanced[0] <= 0.05

    assert 1 <= sum(significant(0, 39)[1].any() for _ in range(100)) <= 12
    hits = np.array([significant(0.3, 199) for _ in range(30)])[..., blob].any(axis=2)
    alone, together = hits.T
    assert (~alone).sum() >= 10 and together[~alone].mean() > 0.5


def test_a_group_or_an_age_that_is_only_more_variable_is_no_effect(rng):
    age = np.linspace(-2, 2, 20)
    for scales, shuffles in (
        (np.where(np.arange(20) < 5, 3, 1), Shuffles.of_groups(5, 15, 99)),
        (np.exp(0.4 * age), Shuffles.of_covariate(age, 99)),
    ):
        nulls = 1 + rng.normal(size=(200, 20, 1, 200)) * scales[:, None, None]
        found = (shuffle_test(values, shuffles, two_sided=True).p_family for values in nulls)
        assert 2 <= sum(p.min() <= 0.05 for p in found) <= 20


def test_noise_that_differs_between_sides_or_models_withholds_their_contrast(rng):
    ids = list("abcdef")
    axes = np.linalg.qr(np.column_stack([np.ones(15), rng.normal(size=(15, 3))]))[0].T[1:]
    models = {name: Model(RDM(squareform(1 + pairs), ids)) for name, pairs in zip("xy", axes)}  # noqa: B905
    asked = Question(over="signs", correction="maximum", family=["models", "places"])

    def side(start, against):
        """Noise that works against the model x, which is no reason to withhold x alone."""
        rdms = (RDM(squareform(1 + axes[2] - k * against * axes[0]), ids) for k in (1, 1.1, 1.2))
        subjects = (Member(str(start + number)) for number in range(3))
        return Stack.of_members([designed(r, r, next(subjects), [("runs",)]) for r in rdms])

    scores = rng.normal(size=(3, 2, 4))
    for against, withheld in ((0, None), (0.3, "design")):
        stacks = [side(0, against), side(3, 0)]
        x, y = evaluate_contrast("groups", stacks, models, asked, [scores, scores + 1])
        (both,) = evaluate_differences(stacks[0], models, [["x", "y"]], asked, scores)
        assert [one.verdicts[0].withheld for one in (x, y, both)] == [withheld, None, withheld]
        assert [np.isnan(one.p).all() for one in (x, y, both)] == [
            bool(withheld),
            False,
            bool(withheld),
        ]
        np.testing.assert_allclose(y.score, -1)
