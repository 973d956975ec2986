"""From BIDS and fMRIPrep folders, through `init` and `check`, to RDMs."""

import re
import shutil

import nibabel as nib
import numpy as np
import pandas as pd
import pytest
import yaml
from PIL import Image
from rsatoolbox.data import Dataset
from rsatoolbox.rdm import calc_rdm
from scipy.linalg import block_diag
from studies import (
    CHECKOUT,
    IDS,
    SHAPE,
    cli,
    drafted,
    literal_drift,
    literal_predictors,
    put,
    run,
    save_fmri,
    save_image,
    save_study,
    save_table,
    square,
    table,
)

from rsaflow.sources.fmri.readers.confounds import MOTION_COLUMNS
from rsaflow.sources.fmri.settings import Fmri

GUIDE = dict(
    re.findall(r"```(\w+)\n(.*?)```", (CHECKOUT / "docs/fmri.md").read_text("utf-8"), re.S)
)
SPACE = "space-T1w_desc"


@pytest.fixture
def haxby_bids(public_data, tmp_path):
    root, data = tmp_path / "mes données/bids", public_data("haxby2001")
    made = root / "derivatives/fmriprep"
    put(root / "dataset_description.json", {"Name": "x", "BIDSVersion": "1.8.0"})
    put(made / "dataset_description.json", {"Name": "x", "DatasetType": "derivative"})
    for number in range(1, 13):
        own = data / f"run-{number:02d}"
        events = put(root / f"sub-1/func/sub-1_task-objectviewing_run-{number:02d}_events.tsv")
        shutil.copyfile(f"{own}_events.tsv", events)
        stem = made / f"sub-1/func/sub-1_task-objectviewing_run-{number}"
        put(stem.with_name(f"{stem.name}_{SPACE}-preproc_bold.json"), {"RepetitionTime": 2.5})
        shutil.copyfile(f"{own}_bold.nii.gz", f"{stem}_{SPACE}-preproc_bold.nii.gz")
        shutil.copyfile(data / "mask.nii.gz", f"{stem}_{SPACE}-brain_mask.nii.gz")
        motion = pd.DataFrame(
            np.roll(np.loadtxt(f"{own}_motion.txt"), 3, 1), columns=MOTION_COLUMNS
        )
        confounds = motion.assign(trans_x_derivative1=motion.trans_x.diff())
        save_table(f"{stem}_desc-confounds_timeseries.tsv", confounds)
    return root


def test_haxby_as_fmriprep_output_gives_the_shipped_rdms(haxby_bids, here, capsys):
    before = sorted(haxby_bids.rglob("*"))
    init, check, analyse = (line.split()[1:] for line in GUIDE["sh"].splitlines())
    status, said = cli(capsys, *init)
    assert (status, "12 preprocessed runs of task 'objectviewing'" in said) == (0, True)
    draft = (here / "study.yaml").read_text()
    (here / "study.yaml").write_text(
        draft.replace("sizes: [100]", "sizes: [100], distance: correlation")
    )
    assert cli(capsys, *check)[0] == 0
    run(here, study=analyse[1])
    run(here, "results/haxby2001/rdms/posterior_size-100.tsv", study="haxby2001")
    shipped = square(here / "results/haxby2001/rdms/posterior_size-100.tsv")
    ours = square(here / "results/mon_étude/rdms/brain_size-100.tsv")
    np.testing.assert_allclose(ours.loc[shipped.index, shipped.columns], shipped, atol=1e-5)
    assert "Quality control" in (here / "results/mon_étude/report.html").read_text()
    assert sorted(haxby_bids.rglob("*")) == before
    run(here, "--report", "snakemake.html")
    assert "measure_session" in (here / "snakemake.html").read_text()


@pytest.mark.references
def test_a_real_fmriprep_layout(public_data, here, capsys):
    for name in public_data("formats/fmriprep_tree.txt").read_text().split():
        put(here / "fmriprep" / name, {"Name": "x"})
    status, said = cli(capsys, "init")
    assert (status, "found no events.tsv" in said) == (1, True)
    for number in range(1, 13):
        events = {"onset": range(4), "duration": 1, "trial_type": ["a", "b", "c", "rest"]}
        save_table(f"raw/sub-1/func/sub-1_task-objectviewing_run-{number:02d}_events.tsv", events)
    assert "Did you mean 'T1w'" in cli(capsys, "init", "--space", "t1")[1]
    assert cli(capsys, "init")[0] == 0
    runs, stem = table("runs.tsv"), "sub-1/func/sub-1_task-objectviewing_run-"
    assert runs.run.tolist() == list(range(1, 13))
    assert runs.iloc[1, 2:].tolist() == [
        f"fmriprep/{stem}2_space-T1w_desc-preproc_bold.nii.gz",
        f"raw/{stem}02_events.tsv",
        f"fmriprep/{stem}2_desc-confounds_timeseries.tsv",
    ]
    assert drafted()["fmri"]["ignored_events"] == ["rest"]
    assert drafted()["fmri"]["rois"]["brain"]["mask"].startswith("fmriprep/sub-{subject}/func/")
    assert "never overwritten" in cli(capsys, "init")[1]


@pytest.mark.references
def test_raw_runs_whose_conditions_are_pictures_shown_once(public_data, here, capsys):
    for events in public_data("formats/things").glob("*.tsv"):
        copy = put(here / "sub-01/ses-things01/func" / events.name, events.read_text())
        put(copy.with_name(events.name.replace("events.tsv", "bold.nii.gz")))
    (here / "stimuli/dog").mkdir(parents=True)
    Image.new("RGB", (8, 8)).save(here / "stimuli/dog/dog_12s.jpg")
    assert cli(capsys, "init")[0] == 0
    fmri, conditions = drafted()["fmri"], table("conditions.tsv").set_index("id")
    assert (fmri["condition_column"], fmri["realign"]) == ("file_path", True)
    assert (fmri["nuisance_events"], fmri["rois"]) == ({"trial_type": ["catch"]}, {"brain": {}})
    assert not conditions.index.str.startswith("catch").any()
    assert conditions.image["dog/dog_12s.jpg"] == "stimuli/dog/dog_12s.jpg"


def test_the_guides_keys_are_valid():
    assert Fmri(**yaml.safe_load(GUIDE["yaml"])["fmri"]).rois["V1"].distance == "correlation"


def test_an_empty_folder_gets_a_template(here, capsys):
    assert "Found no data" in cli(capsys, "init")[1]
    assert "there is no source" in cli(capsys, "check", "study.yaml")[1]


def test_check_lists_every_problem_at_once_and_run_stops_there(here, rng, capsys):
    save_fmri(here, rng, subjects=("01", "02"), runs=3)
    rois = {"a": {"mask": "mask.nii.gz", "sizes": [97]}, "b": {"mask": "absent.nii", "sizes": [5]}}
    save_study(here, fmri={"runs": "runs.tsv", "rois": rois}, compare=[["a_size-97", "c"]])
    events = table("01_2.tsv")
    save_table("01_2.tsv", events.assign(onset=events.onset * 1000))
    save_table("01_3.tsv", events.assign(trial_type=["s1", "s11", *events.trial_type[2:]]))
    np.savetxt("01_3.par", np.zeros((79, 6)))
    for number in (2, 3):
        twice = pd.concat(
            [
                events[events.trial_type != "s2"],
                events[events.trial_type == "s1"].assign(trial_type="s2"),
            ]
        )
        save_table(f"02_{number}.tsv", twice)
    status, said = cli(capsys, "check", "study.yaml")
    expected = [
        "absent.nii: there is no such file",
        "there is no RDM 'c'",
        "01_2.tsv, line 2: the onset 3100",
        "01_3.tsv, line 3: 's11' is not in the conditions table",
        "01_3.par: there are 79 rows for the run's 80",
        "sub-02: run '2', '3': the responses to 's1', 's2' cannot be told apart",
        "97 voxels are needed from the whole mask, but it has only 96",
    ]
    output = run(here, fails=True)
    assert status == 1
    assert [text for text in expected if text not in said or text not in output] == []
    assert said.count("absent.nii") == 1
    assert not (here / "results").exists()


def test_whole_masks_betas_and_crossnobis_through_the_workflow(here, rng):
    rows = save_fmri(here, rng, runs=3)
    save_image("atlas.nii", np.broadcast_to(np.arange(8)[:, None, None], SHAPE).astype("i2"))
    mask = {"file": "atlas.nii", "labels": [3, 4]}
    rois = {
        "plain": {"mask": mask, "distance": "correlation"},
        "cv": {"mask": mask, "distance": "crossnobis", "noise": "none"},
    }
    save_study(here, fmri={"runs": "runs.tsv", "patterns": "beta", "rois": rois})
    run(here, "maps", "rdms")
    shared, own, series = [], [], []
    for row in rows:
        events = pd.read_csv(row["events"], sep="\t", dtype={"trial_type": str})
        shared.append(literal_predictors(events, 2.0 * np.arange(80), IDS))
        own.append(np.hstack([literal_drift(80), np.loadtxt(row["motion"])]))
        series.append(nib.load(row["bold"]).get_fdata()[3:5].reshape(-1, 80).T)
    betas = np.linalg.lstsq(np.hstack([np.vstack(shared), block_diag(*own)]), np.vstack(series))[0]
    np.testing.assert_allclose(
        square("results/s/rdms/plain.tsv"), 1 - np.corrcoef(betas[:6]), atol=1e-4
    )
    assert nib.load("results/s/maps/sub-01_desc-all_stat-effect_statmap.nii.gz").shape[3] == 6
    fits = [
        np.linalg.lstsq(np.hstack(x), y)[0][:6] for *x, y in zip(shared, own, series, strict=True)
    ]
    labels = {"id": np.tile(np.arange(6), 3), "run": np.repeat(np.arange(3), 6)}
    expected = calc_rdm(
        Dataset(np.vstack(fits), obs_descriptors=labels), "crossnobis", "id", cv_descriptor="run"
    )
    np.testing.assert_allclose(
        square("results/s/rdms/cv.tsv"), expected.get_matrices()[0], rtol=1e-4
    )


def test_check_refuses_what_would_be_silently_wrong(here, rng, capsys):
    rows = save_fmri(here, rng, runs=2)
    for row in rows:
        row["bold"] = shutil.move(
            row["bold"], f"sub-01_task-a_run-{row['run']}_space-T1w_bold.nii.gz"
        )
    save_table("runs.tsv", rows)
    smoothed = shutil.copy(rows[1]["bold"], "sub-01_task-a_run-2_desc-smooth_bold.nii.gz")
    save_table(
        "localizer.tsv",
        [{"subject": "01", "run": 1, "bold": smoothed, "events": shutil.copy("01_2.tsv", "e.tsv")}],
    )
    rois = {"IT": {"mask": shutil.copy("mask.nii.gz", "space-MNI_mask.nii.gz")}}
    fmri = {"runs": "runs.tsv", "localizer": "localizer.tsv", "rois": rois}
    save_study(here, fmri=fmri | {"nuisance_events": {"trial_type": ["S1"]}})
    said = cli(capsys, "check", "study.yaml")[1]
    assert "Choosing voxels on analysed data would be circular" in said
    assert "this is in MNI space, and the data are in T1w space" in said
    assert "no event has 'S1' as its 'trial_type'. Did you mean 's1'?" in said
