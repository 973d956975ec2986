"""Small studies through the command, checked against computations that share no code with it."""

import nibabel as nib
import numpy as np
import pandas as pd
import pytest
from scipy.linalg import block_diag
from scipy.spatial.distance import cdist
from studies import (
    IDS,
    SHAPE,
    literal_drift,
    literal_predictors,
    run,
    save_fmri,
    save_image,
    save_rows,
    save_run,
    save_study,
    save_table,
    square,
    table,
)


def distances(rows, columns=None):
    return cdist(rows, rows if columns is None else columns, "correlation")


def literal_t(folder, rows, contrasts, ids=IDS):
    data = np.vstack([nib.load(folder / r["bold"]).get_fdata().reshape(-1, 80).T for r in rows])
    shared = [
        literal_predictors(
            pd.read_csv(folder / r["events"], sep="\t", dtype={"trial_type": str}),
            2.0 * np.arange(80),
            ids,
        )
        for r in rows
    ]
    own = [np.hstack([literal_drift(80), np.loadtxt(folder / r["motion"])]) for r in rows]
    design = np.hstack([np.vstack(shared), block_diag(*own)])
    betas, residual, rank, _ = np.linalg.lstsq(design, data)
    covariance = np.linalg.inv(design.T @ design)[: len(ids), : len(ids)]
    variance = np.outer(
        np.diag(contrasts @ covariance @ contrasts.T), residual / (len(data) - rank)
    )
    with np.errstate(invalid="ignore"):
        return contrasts @ betas[: len(ids)] / np.sqrt(variance)


def top(scores, mask, size):
    return np.sort(np.argsort(-np.where(mask, np.nan_to_num(scores, nan=-np.inf), -np.inf))[:size])


def test_runs_become_rois_t_maps_and_rdms(tmp_path, rng):
    folder = tmp_path / "my étude"
    folder.mkdir()
    rows = save_fmri(folder, rng, runs=5)
    save_table(folder / "runs.tsv", rows[::-1])
    kinds = ["faces", "objects"]
    localizer = [
        {"subject": "01", "run": 1, **save_run(folder, "l", rng.normal(0, 5, (2, 96)), rng, kinds)}
    ]
    save_table(folder / "localizer.tsv", localizer)
    lesion = np.arange(96) % 7 == 0
    save_image(folder / "lesion.nii", lesion.reshape(SHAPE).astype("u1"))
    mask = {"mask": "mask.nii.gz", "distance": "correlation"}
    rois = {
        "IT": mask | {"sizes": [20, 94], "two_sets": True},
        "FFA": mask | {"sizes": 10, "hemisphere": "balanced", "contrast": kinds},
        "rest": mask | {"sizes": 20, "hemisphere": "left", "exclude": ["FFA", "lesion.nii"]},
    }
    fmri = {"runs": "runs.tsv", "localizer": "localizer.tsv", "rois": rois}
    study = save_study(folder, fmri=fmri, compare=[["IT_size-20", "rest_size-20"]])
    run(tmp_path, "rdms", "stats", study=study)

    results, left = tmp_path / "results/s", np.arange(96) < 48
    responsive = literal_t(folder, rows[::3], np.ones((1, 6)))[0]
    faces = literal_t(folder, localizer, np.array([[1, -1]]), kinds)[0]
    ffa = np.concatenate([top(faces, left, 5), top(faces, ~left, 5)])
    voxels = {
        "IT_size-20": top(responsive, True, 20),
        "IT_size-94": np.arange(2, 96),
        "FFA_size-10": ffa,
        "rest_size-20": top(responsive, left & ~lesion & ~np.isin(np.arange(96), ffa), 20),
    }
    t, first, second = (
        literal_t(folder, [rows[i] for i in own], np.eye(6)) for own in ([1, 2, 4], [1, 4], [2])
    )
    maps = nib.load(results / "maps/sub-01_desc-analysed_stat-t_statmap.nii.gz").get_fdata()
    np.testing.assert_allclose(maps.reshape(-1, 6).T, t, atol=1e-3)
    for name, own in voxels.items():
        roi = nib.load(results / f"rois/sub-01_roi-{name}_mask.nii.gz").get_fdata()
        np.testing.assert_array_equal(np.flatnonzero(roi), own)
        rdm = square(results / f"rdms/{name}.tsv")
        assert list(rdm.index) == list(rdm.columns) == IDS
        # The localizer chose its voxels, which leaves every run for its patterns.
        patterns = literal_t(folder, rows, np.eye(6)) if name.startswith("FFA") else t
        np.testing.assert_allclose(rdm, distances(patterns[:, own]), atol=1e-5)
    it, rest = voxels["IT_size-20"], voxels["rest_size-20"]
    two_sets = square(results / "rdms/two_sets/IT_size-20.tsv")
    np.testing.assert_allclose(two_sets, distances(first[:, it], second[:, it]), atol=1e-5)
    upper = np.triu_indices(6, 1)
    across = [
        np.corrcoef(distances(a[:, it])[upper], distances(b[:, rest])[upper])[0, 1]
        for a, b in ((first, second), (second, first))
    ]
    (row,) = table(results / "stats/relatedness.tsv").itertuples()
    assert (row.basis, row.r) == ("disjoint halves", pytest.approx(np.mean(across), abs=1e-4))


def test_patterns_rdms_and_spikes_are_joined_by_id(tmp_path, rng):
    save_table(tmp_path / "conditions.tsv", {"id": IDS})
    sessions = {"A_1": 0, "A_2": 1, "B_1": 2}
    patterns = rng.normal(size=(3, 6, 12))
    patterns[0, 3, 0] = np.nan
    for name, index in sessions.items():
        order = rng.permutation(6)
        save_rows(tmp_path / f"p/{name}.tsv", patterns[index, order], np.array(IDS)[order])
    judged = distances(rng.normal(size=(5, 9)))
    save_rows(tmp_path / "judged.tsv", judged[::-1, ::-1], IDS[4::-1], IDS[4::-1])
    counts = rng.poisson(9, (2, 10, 6))
    for animal, own in zip("XY", counts, strict=True):
        rows = {"unit": np.repeat(range(10), 6), "condition": IDS * 10, "count": own.ravel()}
        save_table(tmp_path / f"{animal}.tsv", rows)
    save_study(
        tmp_path,
        patterns={"net": {"file": "p/{subject}_{session}.tsv"}},
        rdms={"judged": {"file": "judged.tsv"}},
        spikes={"units": {"file": ["X.tsv", "Y.tsv"]}},
        compare=[["net", "judged"]],
    )
    run(tmp_path, "rdms", "stats", "results/s/figures/triptych_net.png")

    results = tmp_path / "results/s"
    subject = (distances(patterns[0, :, 1:]) + distances(patterns[1])) / 2
    group = (subject + distances(patterns[2])) / 2
    expected = {
        "net_sub-A": subject,
        "net": group,
        "judged": judged,
        "units": distances(counts.reshape(20, 6).T),
    }
    for name, matrix in expected.items():
        np.testing.assert_allclose(square(results / f"rdms/{name}.tsv"), matrix, atol=1e-12)
    (row,) = table(results / "stats/relatedness.tsv").itertuples()
    upper = np.triu_indices(5, 1)
    assert (row.subset, row.conditions, row.exact) == ("all", 5, True)
    assert row.r == pytest.approx(np.corrcoef(group[upper], judged[upper])[0, 1])
    left_out = table(results / "stats/exclusions.tsv")[["source", "kind", "id"]].to_numpy().tolist()
    assert left_out == [["net", "channel", "0"], ["judged", "condition", "é"]]
    assert "data" not in table(results / "stats/triptych_net.tsv")


def test_an_effect_far_beyond_the_noise_is_tested_under_one_order_of_trials(tmp_path, rng):
    save_fmri(tmp_path, rng, runs=3)
    (tmp_path / "01_3.tsv").write_bytes((tmp_path / "01_2.tsv").read_bytes())
    rois = {
        side: {"mask": "mask.nii.gz", "sizes": 20, "hemisphere": side} for side in ("left", "right")
    }
    save_study(
        tmp_path,
        fmri={"runs": "runs.tsv", "rois": rois},
        compare=[["left_size-20", "right_size-20"]],
    )
    run(tmp_path, "results/s/stats/relatedness.tsv")
    (row,) = table(tmp_path / "results/s/stats/relatedness.tsv").itertuples()
    assert (row.basis, np.isnan(row.p)) == ("disjoint halves", False)


def test_a_bad_study_runs_nothing(tmp_path):
    save_study(tmp_path, rdms={"a": {"fil": "a.tsv"}})
    assert "Did you mean 'file'?" in run(tmp_path, fails=True)
    assert not (tmp_path / "results").exists()


def test_a_fault_found_by_a_job_is_the_last_thing_printed(tmp_path):
    save_table(tmp_path / "conditions.tsv", {"id": list("abc")})
    save_rows(tmp_path / "sub-7.tsv", [[1, 2, 3], [2, 2, 2], [3, 1, 2]], list("abc"))
    save_study(tmp_path, patterns={"net": {"file": "sub-{subject}.tsv"}})
    ending = run(tmp_path, fails=True)[-700:]
    assert "source 'net' sub-7: sub-7.tsv: the pattern of condition 'b' is the same" in ending


def test_a_condition_of_the_selection_runs_alone_is_an_error(tmp_path, rng):
    save_fmri(tmp_path, rng, runs=2)
    save_run(tmp_path, "01_2", rng.normal(size=(5, 96)), rng, IDS[1:])
    save_study(
        tmp_path, fmri={"runs": "runs.tsv", "rois": {"IT": {"mask": "mask.nii.gz", "sizes": 9}}}
    )
    assert "'s1' occurs only in the runs that select" in run(tmp_path, "rdms", fails=True)
