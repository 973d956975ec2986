"""Searchlights against the same voxels taken as an ROI, and against a planted effect."""

import nibabel as nib
import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.spatial.distance import squareform
from stacks import designed
from studies import (
    AFFINE,
    IDS,
    SHAPE,
    run,
    save_image,
    save_run,
    save_study,
    save_table,
    square,
    table,
)

from rsaflow.analyses.searchlight import spheres
from rsaflow.analyses.searchlight.layout import Layout
from rsaflow.analyses.searchlight.scanning import searchlight
from rsaflow.distances import Observations, distance_matrix
from rsaflow.engine.evaluation import evaluate
from rsaflow.engine.question import Model, Question
from rsaflow.errors import InputError
from rsaflow.inference.comparators import Scorer
from rsaflow.io.nifti import Grid
from rsaflow.io.paths import Member
from rsaflow.rdm import RDM
from rsaflow.stacks.stack import Stack
from rsaflow.workflow.checks import check_plan
from rsaflow.workflow.plan import load_plan

OBLIQUE = np.array([[-2, 0.4, 0, 9], [0.3, 2.5, 0, 0], [0, 0.5, 3, -4], [0, 0, 0, 1]])
KINDS = np.array([0, 0, 0, 1, 1, 1])


def positions(grid):
    return nib.affines.apply_affine(grid.affine, np.indices(grid.shape).reshape(3, -1, order="F").T)


@pytest.mark.parametrize(
    ("distance", "noise", "residuals", "rows"),
    [
        ("correlation", "none", False, 20),
        ("cosine", "none", False, 19),
        ("euclidean", "none", False, 20),
        ("mahalanobis", "diagonal", True, 20),
        ("mahalanobis", "shrinkage", False, 19),
        ("crossnobis", "none", False, 20),
        ("crossnobis", "diagonal", True, 20),
        ("crossnobis", "diagonal", False, 19),
        ("crossnobis", "shrinkage", True, 19),
        ("crossnobis", "shrinkage", False, 20),
        ("poisson_cv", "none", False, 19),
    ],
)
def test_each_sphere_equals_its_voxels_alone(distance, noise, residuals, rows, monkeypatch):
    monkeypatch.setattr(spheres, "TILE_SIDE", 3)
    rng, grid = np.random.default_rng(0), Grid((7, 5, 4), OBLIQUE, 1)
    mask = rng.random(140) < 0.8
    patterns = rng.gamma(3, size=(rows, mask.sum())).astype(np.float32)
    patterns[2, 7] = np.nan
    rest = (rng.normal(size=(16, mask.sum())).astype(np.float32), 14) if residuals else ()
    data = Observations(patterns, "abcde", ("abcde" * 4)[:rows], np.arange(rows) // 5, *rest)
    maps = searchlight(data, mask, Layout(grid), 5, lambda pairs: pairs, distance, noise)

    places, voxels = positions(grid)[mask], np.flatnonzero(mask)
    assert np.isnan(maps.scores[:, [voxels[7], *np.flatnonzero(~mask)]]).all()
    for centre in np.flatnonzero(data.complete):
        inside = np.linalg.norm(places - places[centre], axis=1) <= 5
        alone = distance_matrix(data.of_channels(inside), distance, noise)
        np.testing.assert_allclose(maps.scores[:, voxels[centre]], squareform(alone), atol=1e-11)
        assert maps.sizes[voxels[centre]] == inside.sum() - inside[7]


def test_a_lone_voxel_has_no_correlation_and_a_flat_region_no_score():
    mask = np.array([1, 0, 0, 1, 1, 1, 0, 0, 1, 1, 1], dtype=bool)
    patterns = np.random.default_rng(1).normal(size=(4, 7))
    patterns[:, 4:] = 3
    data, grid = Observations(patterns, "abcd", "abcd"), Grid((11, 1, 1), np.eye(4), 1)
    scores = searchlight(data, mask, Layout(grid), 2, Scorer(np.arange(6)), "correlation").scores[0]
    assert np.flatnonzero(np.isfinite(scores)).tolist() == [3, 4, 5]


def test_the_radius_is_in_millimetres_and_includes_the_surface():
    grid = Grid((40, 40, 40), np.diag(np.float32([2.4, 2.4, 2.4, 1])).astype(float), 1)
    assert len(spheres.sphere_steps(grid, 7.2)) == 123
    with pytest.raises(InputError, match="not in voxels"):
        spheres.sphere_steps(grid, 2)
    with pytest.raises(InputError, match="the limit is"):
        spheres.sphere_steps(grid, 1e9)


def test_the_group_test_equals_scipy_and_skips_what_the_design_favours():
    rng = np.random.default_rng(2)
    scores = rng.normal(0.6, 1, (7, 4, 9))
    # Centred and orthonormal, so that `design` is each subject's r of noise with each model.
    axes = np.linalg.qr(np.column_stack([np.ones(15), rng.normal(size=(15, 5))]))[0].T[1:]
    design = np.zeros((7, 4))
    design[:, 1], design[:, 2] = 0.02, np.linspace(-0.3, 0.4, 7)
    noise = np.column_stack([design, np.sqrt(1 - np.sum(design**2, axis=1))]) @ axes
    stack = Stack.of_members(
        [
            designed(rdm, rdm, Member(str(number)), [("runs",)])
            for number, rdm in enumerate(RDM(squareform(1 + pairs), IDS) for pairs in noise)
        ]
    )
    models = [Model(RDM(squareform(1 + pairs), IDS)) for pairs in axes[:4]]
    models[3] = circular = Model(models[3].rdm, stack=stack)

    def group(models):
        asked = Question(over="signs", correction="maximum", family=["models", "places"])
        return evaluate(stack, dict(zip("abcd", models, strict=True)), asked, scores).values()

    findings = group(models)
    assert [found.verdicts[0].withheld for found in findings] == [
        None,
        "design",
        None,
        "shared data",
    ]
    pfwe = np.array([found.p_corrected for found in findings])
    assert np.isnan(pfwe[[1, 3]]).all()
    biases = [[found.verdicts[0].bias] for found in findings]
    assert 0 < np.max(biases[::2]) < 0.1
    tested = (scores - biases)[:, [0, 2]].reshape(7, -1)
    t = stats.ttest_1samp(tested, 0).statistic
    highest = stats.permutation_test(
        [np.arange(1, 8)],
        lambda own: stats.ttest_1samp(np.sign(own)[:, None] * tested, 0).statistic.max(),
        permutation_type="samples",
    ).null_distribution
    expected = (highest[:, None] >= t - 1e-9).mean(axis=0)
    np.testing.assert_allclose(pfwe[[0, 2]].ravel(), expected)
    assert np.isnan([found.more["t"] for found in group([circular] * 4)]).all()


def save_subjects(folder, members, runs=2):
    """The two kinds differ in the three columns of voxels with the highest x, and only there."""
    rng = np.random.default_rng(3)
    save_table(folder / "conditions.tsv", {"id": IDS, "my kind": np.array(["a", "b"])[KINDS]})
    rows = []
    for subject, session in members:
        planted = rng.normal(0, 6, (2, *SHAPE))[KINDS] * (np.arange(SHAPE[0]) > 4)[:, None, None]
        responses = 4 + planted.reshape(len(IDS), -1)
        for number in range(runs):
            files = save_run(folder, f"{subject}_{session}_{number}", responses, rng)
            rows.append({"subject": subject, "session": session, "run": number, **files})
    save_table(folder / "runs.tsv", rows)


@pytest.mark.studies
def test_a_group_study_finds_the_planted_region_and_a_sphere_equals_the_roi(tmp_path):
    save_subjects(tmp_path, [("01", "b"), *((f"0{number}", "a") for number in range(1, 7))])
    centre = (4, 3, 1)
    offsets = np.indices(SHAPE).T - centre
    save_image(tmp_path / "ball.nii.gz", np.uint8(2 * np.linalg.norm(offsets, axis=3).T <= 3))
    save_study(
        tmp_path,
        fmri={
            "runs": "runs.tsv",
            "rois": {"ball": {"mask": "ball.nii.gz", "distance": "crossnobis"}},
        },
        searchlights={"where": {"models": "my kind", "radius_mm": 3}},
    )
    results = tmp_path / "results/s"
    run(tmp_path, "results/s/rdms/ball_sub-01_ses-a.tsv", "searchlight_where", "--cores", "1")

    def image(member, stat="score"):
        name = f"{member}_searchlight-where_model-my-kind_stat-{stat}_statmap.nii.gz"
        return nib.load(results / "maps" / name).get_fdata()

    roi = squareform(square(results / "rdms/ball_sub-01_ses-a.tsv").to_numpy())
    expected = stats.pearsonr(roi, squareform(1 * (KINDS[:, None] != KINDS))).statistic
    assert image("sub-01_ses-a")[centre] == pytest.approx(expected, abs=1e-6)
    np.testing.assert_allclose(image("sub-01"), (image("sub-01_ses-a") + image("sub-01_ses-b")) / 2)
    subjects = [image(f"sub-0{number}") for number in range(1, 7)]
    np.testing.assert_allclose(image("group"), np.mean(subjects, axis=0))
    p = image("group", "pfwe")
    assert np.isnan(p[0, 0]).all() and (p[5:] <= 0.05).all() and not (p[:4] <= 0.05).any()
    row = table(results / "stats/figure_searchlight_where.tsv").set_index("member").loc["group"]
    assert (row.subjects, row.flips, row.significant_voxels) == (6, 64, (p <= 0.05).sum())
    assert row.x_mm >= 1 and row.p_fwe == 1 / 64


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"models": "my knid"}, "Did you mean 'my kind'"),
        ({"radius_mm": 1}, "not in voxels"),
        ({"comparator": "partial"}, "go together"),
        ({"distance": "poisson_cv"}, "spike counts"),
        ({}, "sub-01_ses-a and sub-02_ses-a are on different grids.*group: false"),
    ],
)
def test_bad_settings_are_refused_before_any_job(tmp_path, keys, message):
    save_subjects(tmp_path, [("01", "a"), ("02", "a")])
    for file in pd.read_csv(tmp_path / "runs.tsv", sep="\t").bold[2:]:
        save_image(tmp_path / file, np.ones((*SHAPE, 80)), AFFINE * [1.5, 1, 1, 1], tr=2)
    light = {"models": "my kind", **keys}
    file = save_study(tmp_path, fmri={"runs": "runs.tsv"}, searchlights={"where": light})
    with pytest.raises(InputError, match=message):
        check_plan(load_plan(file))
