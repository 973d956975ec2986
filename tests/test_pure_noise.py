"""Noise alone, through the whole workflow."""

import numpy as np
from scipy import stats
from studies import run, save_image, save_study, save_table, table

ROIS = 4


def save_noise(folder, rng, repeats, **roi):
    """A rapid design, and an ROI in each slice."""
    ids, rows = [f"c{number}" for number in range(len(repeats))], []
    kinds = {f"kind{k}": rng.permutation(np.arange(len(ids)) % 2) for k in range(60)}
    save_table(folder / "conditions.tsv", {"id": ids, **kinds})
    for number in range(6):
        order = rng.permutation(np.repeat(ids, repeats))
        events = {"onset": 4 + 4 * np.arange(len(order)), "duration": 0.3, "trial_type": order}
        save_table(folder / f"{number}.tsv", events)
        bold = rng.normal(100, 1, (10, 10, ROIS, 2 * len(order) + 10))
        save_image(folder / f"{number}.nii", bold.astype("f4"), tr=2)
        rows.append(
            {"subject": 1, "run": number, "bold": f"{number}.nii", "events": f"{number}.tsv"}
        )
    save_table(folder / "runs.tsv", rows)
    save_image(folder / "slices.nii", np.broadcast_to(np.arange(ROIS, dtype="i2"), bold.shape[:3]))
    return {f"r{k}": {"mask": {"file": "slices.nii", "labels": k}, **roi} for k in range(ROIS)}


def test_about_five_percent_of_tests_reject(tmp_path, rng):
    """`benchmarks/calibration.py` has the exact rates."""
    rois = save_noise(tmp_path, rng, [1] * 60, sizes=[50])
    compare = [["r0_size-50", "r1_size-50"], ["r2_size-50", "r3_size-50"]]
    keys = {"compare": compare, "inference": {"permutations": 199, "bootstraps": 19}}
    save_study(tmp_path, fmri={"runs": "runs.tsv", "rois": rois}, **keys)
    run(tmp_path, *(f"results/s/stats/{name}.tsv" for name in ("relatedness", "category_effects")))
    effects = table(tmp_path / "results/s/stats/category_effects.tsv")
    assert len(effects) == 240
    assert stats.binomtest(int((effects.p <= 0.05).sum()), 240, 0.05).pvalue > 0.01
    related = table(tmp_path / "results/s/stats/relatedness.tsv").query("subset == 'all'")
    assert set(related.basis) == {"disjoint halves"}
    # From the same runs, the design alone would give them r near 0.4.
    assert related.r.abs().max() < 0.1
    assert related.p.min() > 0.01


def test_rois_whose_conditions_have_unequal_trials_get_no_p(tmp_path, rng):
    rois = dict(list(save_noise(tmp_path, rng, [2, 3] * 4, distance="euclidean").items())[:2])
    save_study(
        tmp_path, fmri={"runs": "runs.tsv", "rois": rois}, compare=[["r0", "r1"]], categories=[]
    )
    run(tmp_path, *(f"results/s/stats/{name}.tsv" for name in ("relatedness", "cautions")))
    (row,) = table(tmp_path / "results/s/stats/relatedness.tsv").itertuples()
    assert (row.basis, np.isnan(row.p)) == ("unequal trials", True)
    assert "trials" in set(table(tmp_path / "results/s/stats/cautions.tsv").check)


def test_a_category_with_more_trials_than_another_gets_no_p(tmp_path, rng):
    repeats = np.repeat([2, 4], 4)
    rois = save_noise(tmp_path, rng, repeats)
    ids = [f"c{number}" for number in range(8)]
    save_table(tmp_path / "conditions.tsv", {"id": ids, "often": repeats, "odd": [0, 1] * 4})
    shown, plain = np.repeat(ids, repeats), {"distance": "correlation"}
    counts = {"unit": np.repeat(range(9), 24), "condition": np.tile(shown, 9)}
    save_table(tmp_path / "counts.tsv", counts | {"count": rng.poisson(5, 9 * 24)})
    save_table(
        tmp_path / "net.tsv",
        {"id": shown, "trial": range(24), **dict(enumerate(rng.random((5, 24))))},
    )
    save_study(
        tmp_path,
        fmri={
            "runs": "runs.tsv",
            "rois": {"roi": rois["r0"] | plain, "cv": rois["r1"]},
        },
        spikes={
            "units": {"file": "counts.tsv"} | plain,
            "crossed": {"file": "counts.tsv"},
            "thinned": {"file": "counts.tsv", "equal_trials": True} | plain,
        },
        patterns={"net": {"file": "net.tsv"}},
        compare=[["cv", "net"]],
    )
    run(
        tmp_path,
        "category_effect_often",
        "discriminant_often",
        "results/s/stats/category_effects.tsv",
        "results/s/stats/category_differences.tsv",
    )
    effects = table(tmp_path / "results/s/stats/category_effects.tsv").set_index(
        ["category", "rdm"]
    )
    assert set(effects.index[effects.p.isna()]) == {
        ("often", name) for name in ("roi", "units", "net")
    }
    differences = table(tmp_path / "results/s/stats/category_differences.tsv")
    assert set(differences.category[differences.p.isna()]) == {"often"}
