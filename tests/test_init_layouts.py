"""`init` drafts a sensible study from BIDS folders as they are found, or names the cause."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from studies import cli, drafted, put, save_image, save_table, table

pytestmark = pytest.mark.usefixtures("here")
KINDS = list("abcd")


def save_events(stem, kinds=KINDS):
    frame = {"onset": 5 * np.arange(12), "duration": 1, "trial_type": np.resize(kinds, 12)}
    save_table(f"{stem}_events.tsv", frame)


def save_bold(path):
    save_image(put(path), np.zeros((8, 8, 8, 60), "i2"), tr=2)


def stems(root, task="main", runs=(1, 2, 3)):
    return [f"{root}/sub-01/func/sub-01_task-{task}_run-{run}" for run in runs]


def save_raw(root="bids", task="main", runs=(1, 2, 3), kinds=KINDS):
    put(f"{root}/dataset_description.json", {"Name": "x", "BIDSVersion": "1.8.0"})
    for stem in stems(root, task, runs):
        save_events(stem, kinds)
        save_bold(f"{stem}_bold.nii.gz")


def save_preprocessed(*spaces, root="bids/derivatives/fmriprep"):
    for stem in stems(root):
        for space in spaces:
            save_bold(f"{stem}_space-{space}_desc-preproc_bold.nii.gz")


def init(capsys, *options):
    """What it said, and the runs' names. The draft must pass `check`."""
    status, said = cli(capsys, "init", *options)
    assert status == 0, said
    status, problems = cli(capsys, "check", "study.yaml")
    assert status == 0, problems
    return said, [Path(path).name for path in table("runs.tsv").bold]


def test_the_space_is_the_one_that_the_masks_are_in(capsys):
    save_raw()
    save_preprocessed("T1w", "MNI152NLin2009cAsym")
    mask = put("bids/derivatives/masks/tpl-MNI152NLin2009cAsym_label-FFA_mask.nii.gz")
    save_image(mask, np.ones((9, 9, 9)))
    assert all("space-MNI" in name for name in init(capsys)[1])
    assert list(drafted()["fmri"]["rois"]) == ["FFA"]
    for file in ("study.yaml", "runs.tsv", "conditions.tsv"):
        Path(file).unlink()
    assert all("space-T1w" in name for name in init(capsys, "--space", "T1w")[1])
    assert list(drafted()["fmri"]["rois"]) == ["brain"]


def test_one_reconstruction_of_each_run_is_taken(capsys):
    save_raw()
    save_bold("bids/sub-01/func/sub-01_task-main_rec-NORDIC_run-1_bold.nii.gz")
    said, runs = init(capsys)
    assert runs == [f"sub-01_task-main_run-{run}_bold.nii.gz" for run in (1, 2, 3)]
    assert "another reconstruction of a run: 'sub-01_task-main_rec-NORDIC_run-1" in said


def test_the_names_of_an_old_fmriprep_are_read_and_its_timing_is_stated(capsys, rng):
    save_raw()
    put("bids/task-main_bold.json", {"RepetitionTime": 2, "SliceTiming": [0, 1]})
    for stem in stems("bids/derivatives/fmriprep"):
        save_bold(f"{stem}_bold_space-T1w_preproc.nii.gz")
        save_bold(f"{stem}_bold_space-T1w_variant-smoothAROMAnonaggr_preproc.nii.gz")
        columns = ["X", "Y", "Z", "RotX", "RotY", "RotZ"]
        save_table(f"{stem}_bold_confounds.tsv", pd.DataFrame(rng.random((60, 6)), columns=columns))
    assert [name.split("_bold_")[1] for name in init(capsys)[1]] == ["space-T1w_preproc.nii.gz"] * 3
    assert drafted()["fmri"]["slice_time_reference"] == 0.5
    assert table("runs.tsv").motion.str.endswith("_bold_confounds.tsv").all()


def test_a_rest_scan_with_several_echoes_does_not_hide_the_task(capsys):
    save_raw()
    for stem in stems("bids", "rest", (1, 2)):
        for echo in (1, 2, 3):
            save_bold(f"{stem}_echo-{echo}_bold.nii.gz")
    assert "combine a run's echoes first" in cli(capsys, "init", "--task", "rest")[1]
    assert all("task-main" in name for name in init(capsys)[1])


def test_events_are_found_in_a_derivatives_sourcedata(capsys):
    save_raw("fmriprep/sourcedata/raw")
    save_preprocessed("T1w", root="fmriprep")
    assert all("desc-preproc" in name for name in init(capsys, "fmriprep")[1])
    assert table("runs.tsv").events.str.startswith("fmriprep/sourcedata/raw/").all()


def test_two_cohorts_are_two_spaces(capsys):
    save_raw()
    save_preprocessed("MNIInfant_cohort-1", "MNIInfant_cohort-2")
    runs = init(capsys, "--space", "MNIInfant_cohort-2")[1]
    assert ["cohort-2" in name for name in runs] == [True] * 3


def test_a_task_with_one_condition_is_passed_over_and_junk_is_no_condition(capsys):
    save_raw(task="a", runs=range(1, 6), kinds=["tap"])
    save_raw(kinds=[*KINDS, "junk"])
    Path("bids/sub-03").mkdir()
    assert "task 'a' has 1 condition" in cli(capsys, "init", "--task", "a")[1]
    said, runs = init(capsys)
    assert all("task-main" in name for name in runs)
    assert table("conditions.tsv").id.tolist() == KINDS
    assert drafted()["fmri"]["nuisance_events"] == ["junk"]
    assert "Subjects with a folder but no such run: '03'" in said


def test_the_raw_folder_is_asked_for_and_then_used(capsys):
    save_raw("../raw")
    save_preprocessed("T1w", root="fmriprep")
    assert "name its folder too" in cli(capsys, "init", "fmriprep")[1]
    assert len(init(capsys, "../raw", "fmriprep")[1]) == 3
