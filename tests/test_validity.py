"""A quick version of `benchmarks/calibrate_designs.py`, and some of its cells as whole studies."""

from collections import Counter

import numpy as np
import pytest
from every_test import CELLS, CONTROL, null_ps, planted_ps
from null_designs import IDS, KIND, PLANTED, in_blocks
from scipy import stats
from scipy.spatial.distance import pdist, squareform
from studies import run, save_image, save_rows, save_study, save_table, table
from threadpoolctl import threadpool_limits

from rsaflow.sources.fmri.source import FmriSource
from rsaflow.workflow.plan import load_plan

QUICK = {"permutations": 199, "bootstraps": 100, "single_condition_permutations": 99}


def test_no_test_and_no_design_rejects_too_often():
    """Too few data sets for single cells, so each test and each design is pooled over the other."""
    rejected, tried = Counter(), Counter()
    with threadpool_limits(1):
        for spikes, design, subjects in CELLS:
            for _, p in null_ps(spikes, design, subjects, 1000, 2 if subjects > 1 else 4):
                for key in (key for test in p for key in {test, design * (test != CONTROL)}):
                    tried[key] += 1
                for test in (test for test in p if p[test] <= 0.05):
                    rejected.update({test, design * (test != CONTROL)})
    assert rejected[CONTROL] > 0.3 * tried[CONTROL]
    for key in set(tried) - {CONTROL, ""}:
        assert stats.binomtest(rejected[key], tried[key], 0.05, "greater").pvalue > 0.01, key


def test_a_planted_effect_is_tested_and_found():
    found = []
    for cell in (cell for cell in PLANTED if "balanced" not in cell[1]):
        with threadpool_limits(1):
            rows = [row for _, row in planted_ps(*cell, 1000, 4)]
        p = np.array([[row["category"], row["model test"]] for row in rows])
        assert np.isfinite(p).all() and (p <= 0.05).any(), cell
        found.append(np.mean(p <= 0.05))
    assert np.mean(found) >= 0.75


def save_runs(folder, rng, orders, subject="1"):
    rows = []
    for number, order in enumerate(orders):
        stem, onsets = f"{subject}_{number}", 4 + 4 * np.arange(len(order))
        events = {"onset": onsets, "duration": 1, "trial_type": np.array(IDS)[order]}
        save_table(folder / f"{stem}.tsv", events)
        noise = rng.normal(size=(6, 6, 4, 2 * len(order) + 10))
        save_image(
            folder / f"{stem}.nii", np.float32(100 + noise + 0.3 * noise.cumsum(axis=3)), tr=2
        )
        rows.append(
            {"subject": subject, "run": number, "bold": f"{stem}.nii", "events": f"{stem}.tsv"}
        )
    return rows


def save_counts(path, rng, order, effect=0.0):
    logs = np.cumsum(rng.normal(0, 0.04, (len(order), 30)), axis=0)
    counts = rng.poisson(6 * np.exp(logs + effect * rng.normal(size=(2, 30))[KIND[order]]))
    rows = {
        "unit": np.repeat(range(30), len(order)),
        "condition": np.tile(np.array(IDS)[order], 30),
    }
    save_table(path, rows | {"count": counts.T.ravel()})


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder, rng = tmp_path_factory.mktemp("validity"), np.random.default_rng(0)
    save_table(folder / "conditions.tsv", {"id": IDS, "kind": np.array(["A", "B"])[KIND]})
    save_table(folder / "runs.tsv", save_runs(folder, rng, [in_blocks(rng, 12) for _ in range(4)]))
    halves = [rng.permutation(np.repeat(np.flatnonzero(kind == KIND), 8)) for kind in (0, 1)]
    save_counts(folder / "blocked.tsv", rng, np.concatenate(halves))
    save_counts(folder / "mixed.tsv", rng, rng.permutation(np.concatenate(halves)), effect=0.3)
    save_counts(folder / "once.tsv", rng, rng.permutation(24))
    save_counts(folder / "twice.tsv", rng, rng.permutation(48) % 24)
    runs = np.repeat(range(4), 12)
    np.savez(folder / "apart.npz", x=rng.normal(size=(48, 30)), ids=IDS * 2, run=runs)
    weak = np.where(KIND, 0.7, 1)[:, None] * rng.normal(3, 1, (24, 300))
    patterns = np.tile(weak, (4, 1)) + rng.normal(size=(96, 300))
    np.savez(folder / "weak.npz", x=patterns, ids=IDS * 4, run=np.repeat(range(4), 24))
    for subject in range(8):
        own = rng.normal(size=(24, 5))
        for name in ("brain", "judged"):
            matrix = squareform(pdist(own + 0.3 * rng.normal(size=own.shape)))
            save_rows(folder / f"{name}_{subject}.tsv", matrix, IDS, IDS)
    check = {"label": "p", "table": "category_effects", "column": "p", "below": 0.05}
    save_study(
        folder,
        inference=QUICK,
        fmri={"runs": "runs.tsv", "rois": {"roi": {}, "plain": {"distance": "correlation"}}},
        spikes={name: {"file": f"{name}.tsv"} for name in ("blocked", "mixed", "once", "twice")},
        patterns={
            "apart": {"file": "apart.npz"},
            "weak": {"file": "weak.npz"},
            "control": {"file": "weak.npz", "distance": "correlation_cv"},
        },
        rdms={name: {"file": f"{name}_{{subject}}.tsv"} for name in ("brain", "judged")},
        compare=[["brain", "judged"]],
        model_comparisons={"own": {"rdm": "brain", "models": ["judged"], "generalise": "subjects"}},
        claims=[
            {"claim": "c", "published": "p", "checks": [check | {"where": {"rdm": "blocked"}}]}
        ],
        figures={
            "triptychs": "none",
            "draw": {
                "effects": {
                    "kind": "category_effect",
                    "category": "kind",
                    "rdms": ["roi", "plain", "blocked"],
                }
            },
        },
    )
    run(folder)
    return folder / "results/s"


def test_each_source_says_which_distance_its_data_allowed(study):
    found = table(study / "stats/distances.tsv").set_index("rdm")
    assert set(found.index[found.distance == "correlation"]) == {"plain", "once"}
    assert set(found.index[found.distance == "crossnobis"]) == set(found.index) - {
        "plain",
        "once",
        "control",
    }
    assert table(study / "stats/reliability.tsv").set_index("rdm").split_half_r["weak"] > 0.8
    assert list(found.noise[["mixed", "twice"]]) == ["diagonal", "none"]
    assert (
        "crossnobis distance for roi and blocked; 1 − r for plain"
        in (study / "figures/effects.txt").read_text()
    )
    report = " ".join((study / "report.html").read_text().split())
    assert "In roi, the conditions' run-wise betas were compared by the crossnobis" in report


def test_a_withheld_test_has_one_reason_and_a_cure_everywhere(study):
    effects = table(study / "stats/category_effects.tsv").set_index("rdm")
    withheld = {"plain": "design", "blocked": "drift", "apart": "separate runs"}
    assert effects.withheld.dropna().to_dict() == withheld
    assert set(effects.index[effects.p.isna()]) == set(withheld)
    assert [name for name in withheld if "crossnobis" in effects.cure[name]] == ["plain"]
    # Those cures, followed.
    assert effects.p["roi"] > 0.01 and effects.p["mixed"] == 0.005
    assert effects.cure["blocked"] in (study / "figures/effects.txt").read_text()
    (claim,) = table(study / "claims.tsv").itertuples()
    assert claim.verdict == "not testable" and effects.cure["blocked"] in claim.reason


def test_a_weaker_response_is_pointed_out_and_the_control_does_not_see_it(study):
    cautions = table(study / "stats/cautions.tsv").query("check == 'amplitude'")
    assert "weak" in set(cautions.about) and "control" not in set(cautions.about)
    p = table(study / "stats/category_effects.tsv").set_index("rdm").p
    assert p["weak"] == 0.005 and p["control"] > 0.01


def test_no_subject_is_scored_against_its_own_data(study):
    brains, judged = (
        np.array(
            [
                squareform(
                    table(study / f"rdms/{name}_sub-{n}.tsv").to_numpy()[:, 1:].astype(float)
                )
                for n in range(8)
            ]
        )
        for name in ("brain", "judged")
    )
    scores = stats.pearsonr(brains, judged.sum(axis=0) - judged, axis=1)[0]
    np.testing.assert_allclose(table(study / "stats/model_subject_scores.tsv").score, scores)
    whole = table(study / "stats/relatedness.tsv").iloc[0]
    assert whole.p_fixed == 0.005 and whole.p == whole.p_subjects > 0.01
    t = stats.ttest_1samp(scores, 0).statistic
    assert table(study / "stats/model_scores.tsv").p[0] == pytest.approx(stats.t.sf(t / 2**0.5, 7))


@pytest.mark.parametrize(
    ("runs", "roi", "compared", "distance"),
    [
        ((2, 2), {}, False, "crossnobis"),
        ((2, 1), {}, False, "correlation"),
        ((2, 2), {"sizes": 9}, False, "correlation"),
        ((2, 2), {"two_sets": True}, False, "correlation"),
        ((4, 3), {}, True, "correlation"),
        ((4, 4), {}, True, "crossnobis"),
    ],
)
def test_an_roi_is_cross_validated_if_all_its_sessions_can_be(
    tmp_path, rng, runs, roi, compared, distance
):
    save_table(tmp_path / "conditions.tsv", {"id": IDS})
    sessions = (
        save_runs(tmp_path, rng, [rng.permutation(24)] * count, str(at))
        for at, count in enumerate(runs)
    )
    save_table(tmp_path / "runs.tsv", [row for rows in sessions for row in rows])
    fmri = {"runs": "runs.tsv", "rois": {"a": roi, "b": {}}}
    plan = load_plan(save_study(tmp_path, fmri=fmri, compare=[["a", "b"]] * compared))
    assert plan.part(FmriSource).rois["a"].distance == distance
