"""Responses, drift, noise models and confounds, against nilearn, FSL and fMRIPrep."""

import json

import numpy as np
import pandas as pd
import pytest
from nilearn.glm import compute_contrast
from nilearn.glm.first_level import compute_regressor, make_first_level_design_matrix, run_glm
from scipy.linalg import block_diag
from scipy.signal import lfilter
from studies import IDS, SHAPE, save_fmri, save_image, save_table, table
from test_glm import IDS as LETTERS
from test_glm import make_runs

from rsaflow.errors import InputError
from rsaflow.io.brains import read_grid, read_maps
from rsaflow.io.masks import read_mask
from rsaflow.io.paths import Member
from rsaflow.sources.fmri.design import boxcar_response, cosine_predictors
from rsaflow.sources.fmri.glm import AutoregressiveFit, SessionModel
from rsaflow.sources.fmri.observing import fold_notes, observe
from rsaflow.sources.fmri.readers.confounds import MOTION_COLUMNS, read_confounds
from rsaflow.sources.fmri.readers.events import read_events
from rsaflow.sources.fmri.readers.runs import find_sidecars, read_runs, read_timing
from rsaflow.sources.fmri.rois import split_runs
from rsaflow.sources.fmri.session import load_session
from rsaflow.sources.fmri.settings import Glm
from rsaflow.study.distance import Distance

CONFOUNDS = ["test-v21_desc-confounds_timeseries.tsv", "test_desc-confounds_regressors.tsv"]


@pytest.mark.parametrize("response", ["spm", "glover"])
@pytest.mark.parametrize("duration", [0.3, 20])
def test_the_responses_are_nilearns(response, duration):
    times = 1.97 * np.arange(40)
    event = np.array([[3.1], [duration], [1]])
    expected = compute_regressor(event, response, times, oversampling=1000)[0][:, 0]
    ours = boxcar_response(times - 3.1, np.array(duration), response)
    np.testing.assert_allclose(ours, expected, atol=0.01 * expected.max())


@pytest.mark.parametrize(("volumes", "tr"), [(121, 2.5), (300, 1.97), (20, 2)])
def test_cosine_drift_spans_nilearns(volumes, tr):
    theirs = make_first_level_design_matrix(tr * np.arange(volumes), high_pass=1 / 128).to_numpy()
    ours = cosine_predictors(volumes, tr, 128)
    assert ours.shape == theirs.shape
    np.testing.assert_allclose(ours @ np.linalg.lstsq(ours, theirs)[0], theirs, atol=1e-9)


def autocorrelated(rng, full, voxels=300):
    noise = [
        lfilter([1], [1, -a], rng.normal(size=len(full))) for a in rng.uniform(-0.2, 0.8, voxels)
    ]
    return 10_000 + 30 * (np.transpose(noise) + full @ rng.normal(0, 3, (full.shape[1], voxels)))


def nilearn_maps(data, full, noise, kind="stat"):
    labels, fits = run_glm(data, full, noise_model=noise)
    contrasts = (compute_contrast(labels, fits, row) for row in np.eye(8, full.shape[1]))
    return np.array([getattr(contrast, kind)() for contrast in contrasts])


def ar1_fit(designs, data, starts):
    return AutoregressiveFit(
        designs, LETTERS, lambda: ((run, 1.0) for run in np.split(data, starts))
    )


def test_ar1_t_maps_and_betas_agree_with_nilearn(rng):
    designs, full, starts = make_runs(rng, [200])
    data = autocorrelated(rng, full)
    fit = ar1_fit(designs, data, starts)
    np.testing.assert_allclose(fit.t_maps(), nilearn_maps(data, full, "ar1"), atol=1e-3)
    np.testing.assert_allclose(
        fit.betas(), nilearn_maps(data, full, "ar1", "effect_size"), atol=0.01
    )
    assert np.abs(fit.t_maps() - nilearn_maps(data, full, "ols")).max() > 1


def test_ar1_whitens_each_run_apart(rng):
    designs, full, starts = make_runs(rng)
    data = autocorrelated(rng, full, 20)
    data[5, 0] = np.nan
    maps = ar1_fit(designs, data, starts).t_maps()
    assert np.isnan(maps[:, 0]).all()
    lag = block_diag(*(np.eye(len(design.conditions), k=-1) for design in designs))
    for voxel in range(1, 20):
        y = data[:, voxel]
        left = y - full @ np.linalg.lstsq(full, y)[0]
        a = np.trunc(100 * (left @ lag @ left / lag.sum()) / np.mean(left**2)) / 100
        expected = nilearn_maps((y - a * lag @ y)[:, None], full - a * lag @ full, "ols")
        np.testing.assert_allclose(maps[:, voxel], expected[:, 0], atol=1e-3)


def test_betas_and_residuals_are_those_of_least_squares(rng):
    designs, full, starts = make_runs(rng)
    data = autocorrelated(rng, full, 20)
    runs = [(run / 4, 4.0) for run in np.split(data, starts)]
    fit = SessionModel(designs, LETTERS).fit(runs)
    betas = np.linalg.lstsq(full, data)[0]
    np.testing.assert_allclose(fit.betas(), betas[:8], atol=0.01)
    residuals = np.vstack([fit.residuals(number, *run) for number, run in enumerate(runs)])
    np.testing.assert_allclose(residuals, data - full @ betas, atol=0.01)


@pytest.mark.parametrize("noise", ["diagonal", "shrinkage"])
def test_cross_validated_patterns_are_each_runs_own_fit(tmp_path, rng, noise):
    save_fmri(tmp_path, rng, runs=3)
    events = table(tmp_path / "01_2.tsv").astype({"trial_type": str})
    save_table(tmp_path / "01_2.tsv", events[events.trial_type != "s10"])
    (runs,) = read_runs(tmp_path / "runs.tsv").values()
    session, voxels = load_session(runs, IDS, Glm()), np.arange(96) % 8 == 3
    how = Distance(distance="crossnobis", noise=noise)
    (data,) = observe(session.at(voxels), how, Member("01")).ensembles
    betas, squares, dof = [], 0, 0
    for run in runs:
        (design,) = load_session([run], IDS, Glm()).designs
        full = np.hstack([design.conditions, design.nuisance])
        fitted, own, rank, _ = np.linalg.lstsq(
            full, read_maps(run["bold"])[:, voxels].astype(float)
        )
        betas.append(fitted[: design.conditions.shape[1]])
        squares, dof = squares + own, dof + len(full) - rank
    assert np.bincount(data.folds).tolist() == [6, 5, 6]
    np.testing.assert_allclose(data.patterns, np.vstack(betas), atol=1e-3)
    np.testing.assert_allclose(np.sum(data.residuals**2, axis=0), squares, rtol=1e-3)
    assert data.dof == dof


@pytest.mark.parametrize("count", range(2, 14))
def test_no_first_half_shares_a_run_with_a_second(count):
    parts = split_runs(range(count))
    assert not {*parts["half1"], *parts["allhalf1"]} & {*parts["half2"], *parts["allhalf2"]}
    assert sorted(parts["allhalf1"] + parts["allhalf2"]) == parts["all"]
    assert abs(len(parts["allhalf1"]) - len(parts["allhalf2"])) <= 1


@pytest.mark.references
@pytest.mark.parametrize("name", CONFOUNDS)
def test_fmriprep_confounds(public_data, tmp_path, name):
    path = public_data(f"formats/motion/{name}")
    expected = table(path)
    read = read_confounds(path, 30, ["trans_*", "csf", "framewise_displacement"])
    assert len(read.names) == 14
    np.testing.assert_allclose(read.values, expected[read.names].fillna(0), rtol=1e-12)
    assert read.unsteady.sum() == expected.filter(like="non_steady").shape[1]
    with pytest.raises(InputError, match=r"no column 'white_mater'.*Did you mean 'white_matter'"):
        read_confounds(path, 30, ["white_mater"])
    expected.loc[7, "trans_x_derivative1"] = np.nan
    with pytest.raises(InputError, match="line 9: 'trans_x_derivative1' must be a number"):
        read_confounds(save_table(tmp_path / "c.tsv", expected), 30, ["trans_*"])


@pytest.mark.references
def test_displacement_is_fmripreps_and_fsls(public_data):
    path = public_data(f"formats/motion/{CONFOUNDS[0]}")
    expected = table(path).framewise_displacement
    np.testing.assert_allclose(read_confounds(path, 30).displacement[1:], expected[1:], atol=1e-5)
    path = public_data("formats/motion/fsl_mcflirt_movpar.txt")
    expected = np.loadtxt(public_data("formats/motion/fsl_motion_outliers_fd.txt"))
    ours = read_confounds(path, 365, motion_format="fsl").displacement
    np.testing.assert_allclose(ours[1:], expected, atol=1e-5)
    assert np.isnan(read_confounds(path, 365).displacement).all()


def test_volumes_left_out_have_no_say(tmp_path, rng):
    rows = save_fmri(tmp_path, rng, runs=1)
    motion = pd.DataFrame(rng.normal(0, 1e-4, (80, 6)), columns=MOTION_COLUMNS)
    motion.loc[40:, "trans_z"] += 2
    save_table(tmp_path / "c.tsv", motion.assign(non_steady_state_outlier00=np.eye(80)[0]))
    (runs,) = read_runs(save_table(tmp_path / "runs.tsv", [rows[0] | {"motion": "c.tsv"}])).values()
    session = load_session(runs, IDS, Glm(max_displacement_mm=0.9))
    before, bold = session.fit().t_maps(), read_maps(runs[0]["bold"]).copy()
    bold[[0, 40]] *= 1.5
    save_image(runs[0]["bold"], bold.T.reshape(*SHAPE, 80, order="F"), tr=2)
    np.testing.assert_allclose(session.fit().t_maps(), before, atol=5e-3)
    assert [note["note"] for note in session.notes] == [
        "excluded: 1 of 80 are not in a steady state",
        "excluded: 1 of 80 are moving",
    ]
    assert np.nanmax(np.abs(load_session(runs, IDS, Glm()).fit().t_maps() - before)) > 1


@pytest.mark.references
def test_another_column_names_the_conditions_and_catch_trials_are_nuisance(public_data):
    path = public_data("formats/things/sub-01_ses-things01_task-things_run-01_events.tsv")
    rows = table(path)
    shown = rows[rows.trial_type != "catch"]
    events, others = read_events(
        path, 430, "file_path", set(shown.file_path), {"trial_type": ["catch"]}
    )
    assert (events.names, events.onsets.tolist()) == (list(shown.file_path), list(shown.onset))
    assert others.names == ["catch"] * (len(rows) - len(shown))
    with pytest.raises(InputError, match=r"catch008\.jpg' is not in the conditions table"):
        read_events(path, 430, "file_path", set(shown.file_path))


def test_sidecars_are_inherited_as_pybids_has_it(tmp_path):
    from bids import BIDSLayout

    files = {
        "dataset_description.json": {"Name": "x", "BIDSVersion": "1.8.0"},
        "task-a_bold.json": {"RepetitionTime": 2, "StartTime": 1},
        "task-b_bold.json": {"RepetitionTime": 3},
        "sub-1/sub-1_task-a_run-2_bold.json": {"RepetitionTime": 2.5},
        "sub-1/func/sub-1_task-a_run-3_bold.json": {"StartTime": 0.5},
    }
    (tmp_path / "sub-1/func").mkdir(parents=True)
    for name, fields in files.items():
        (tmp_path / name).write_text(json.dumps(fields))
    bolds = [tmp_path / f"sub-1/func/sub-1_task-a_run-{run}_bold.nii.gz" for run in (1, 2, 3)]
    for bold in bolds:
        save_image(bold, np.zeros((2, 2, 2, 3), "i2"), tr=1)
    layout = BIDSLayout(tmp_path)
    for bold in bolds:
        timing, expected = read_timing(bold, find_sidecars(str(bold))), layout.get_metadata(bold)
        assert (timing.tr, timing.start) == (expected["RepetitionTime"], expected["StartTime"])


def test_corrected_slices_need_their_reference_time(tmp_path):
    bold = save_image(tmp_path / "b.nii", np.zeros((2, 2, 2, 3), "i2"), tr=2)
    (sidecar := tmp_path / "b.json").write_text('{"SliceTimingCorrected": true}')
    with pytest.raises(InputError, match="slice_time_reference"):
        read_timing(bold, [sidecar])
    assert read_timing(bold, [sidecar], None, 0.5).times.tolist() == [1, 3, 5]


def test_masks_from_probabilities_and_atlases(tmp_path, rng):
    values = rng.integers(0, 11, SHAPE)
    atlas = save_image(tmp_path / "atlas.nii", (values * 1000).astype("i4"))
    soft, grid = save_image(tmp_path / "soft.nii", (values / 10).astype("f4")), read_grid(atlas)
    flat = values.ravel(order="F")
    np.testing.assert_array_equal(read_mask(soft, grid, threshold=0.7), flat >= 7)
    np.testing.assert_array_equal(
        read_mask(atlas, grid, labels=[1000, 7000]), np.isin(flat, [1, 7])
    )
    with pytest.raises(InputError, match="no voxel has the label '7'"):
        read_mask(atlas, grid, labels=[1000, 7])
    with pytest.raises(InputError, match="from 0 to 1, so `threshold: 50`"):
        read_mask(soft, grid, threshold=50)


@pytest.mark.parametrize("response", ["spm", "boynton"])
def test_a_trial_cut_off_by_the_end_of_a_run_is_no_fold(tmp_path, rng, response):
    save_fmri(tmp_path, rng, runs=3)
    events = pd.read_csv(tmp_path / "01_2.tsv", sep="\t", dtype={"trial_type": str})
    late = pd.DataFrame({"onset": [157], "duration": 1, "trial_type": "s10"})
    save_table(tmp_path / "01_2.tsv", pd.concat([events[events.trial_type != "s10"], late]))
    (runs,) = read_runs(tmp_path / "runs.tsv").values()
    session = load_session(runs, IDS, Glm(response=response))
    how = Distance(distance="crossnobis", noise="none")
    (data,) = observe(session.at(np.arange(96) % 8 == 3), how, Member("01")).ensembles
    assert [
        own for own, name in zip(data.folds, data.conditions, strict=True) if name == "s10"
    ] == [0, 2]
    assert [note["id"] for note in fold_notes(session)] == ["s10 in run 2"]
    with pytest.raises(InputError, match="'s10' can be estimated in fewer than 2"):
        fold_notes(session.of(session.runs[:2]))


def test_a_nuisance_event_is_modelled_though_its_name_is_ignored(tmp_path):
    rows = {
        "onset": [0, 4, 8],
        "duration": 1,
        "kind": ["shown", "catch", "rest"],
        "image": ["a", None, None],
    }
    path = save_table(tmp_path / "e.tsv", rows)
    events, others = read_events(path, 20, "image", ["a"], {"kind": ["catch"]}, {"image": ["n/a"]})
    assert (events.names, others.names, others.onsets.tolist()) == (["a"], ["catch"], [4])
