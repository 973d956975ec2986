"""Events, repetition times and confounds are on the right clock and in the right unit."""

import numpy as np
import pandas as pd
import pytest
from studies import put, save_image, save_table, table

from rsaflow.errors import InputError
from rsaflow.sources.fmri.readers.confounds import MOTION_COLUMNS, read_confounds
from rsaflow.sources.fmri.readers.events import read_events
from rsaflow.sources.fmri.readers.runs import read_timing

pytestmark = pytest.mark.usefixtures("here")
EVENTS = pd.DataFrame(
    {"onset": 4.0 * np.arange(40), "duration": 0.3, "trial_type": ["a", "b"] * 20}
)
RESPONSES = {"trial_type": ["response"]}


def events(frame, seconds=400, **keys):
    return read_events(save_table("e.tsv", frame), seconds, "trial_type", ["a", "b"], **keys)


def save_bold(path, tr=2):
    return save_image(put(path), np.zeros((2, 2, 2, 3), "i2"), tr=tr)


@pytest.mark.parametrize("milliseconds", [17, 300, 1500])
def test_durations_in_milliseconds_are_named(milliseconds):
    frame = EVENTS.assign(duration=milliseconds)
    with pytest.raises(InputError, match=r"set `fmri\.durations_in: ms`"):
        events(frame)
    assert set(events(frame, durations_in="ms")[0].durations) == {milliseconds / 1000}


def test_long_events_pass_in_blocks_or_where_the_study_says_that_they_overlap():
    blocks = EVENTS.assign(onset=30 * np.arange(40), duration=30)
    assert set(events(blocks, 1300)[0].durations) == {30}
    assert set(events(EVENTS.assign(duration=20), durations_in="s")[0].durations) == {20}


def test_other_events_may_lack_times_or_come_late_and_unused_columns_may_be_alike():
    responses = {"onset": [np.nan, 5, 161.2], "duration": [0, np.nan, 0], "trial_type": "response"}
    frame = pd.concat([EVENTS, pd.DataFrame(responses)]).assign(feedback=1, Feedback="yes")
    with pytest.raises(InputError, match="list it under `nuisance_events` or `ignored_events`"):
        events(frame, 160)
    trials, others = events(frame, 160, nuisance=RESPONSES)
    assert trials.onsets.tolist() == EVENTS.onset.tolist()
    assert (others.onsets.tolist(), others.durations.tolist()) == ([5], [0])


@pytest.mark.references
def test_real_events_pass(public_data):
    for folder, column in (("things", "file_path"), ("late_events", "trial_type")):
        for file in public_data(f"formats/{folder}").glob("*.tsv"):
            found = read_events(file, 450, column, None)[0]
            np.testing.assert_array_equal(found.durations, table(file).duration)


@pytest.mark.parametrize(
    ("header", "sidecar", "advice", "keys", "times"),
    [
        (1, {}, "exactly 1.* `fmri.tr_s`", {"stated_tr": 2}, [0, 2, 4]),
        (2, {"VolumeTiming": [0, 3, 6]}, "`fmri.tr_s`", {"stated_tr": 3}, [0, 3, 6]),
        (2, {"SliceTimingCorrected": True}, "slice_time_reference", {"reference": 0.5}, [1, 3, 5]),
    ],
)
def test_advice_on_timing_gives_the_volumes_times(header, sidecar, advice, keys, times):
    files = save_bold("b.nii", header), [put("b.json", sidecar)]
    with pytest.raises(InputError, match=advice):
        read_timing(*files)
    assert read_timing(*files, keys.get("stated_tr"), keys.get("reference")).times.tolist() == times


@pytest.mark.parametrize(
    ("name", "described", "silent"),
    [
        ("desc-preproc_bold", {"GeneratedBy": [{"Name": "fMRIPrep", "Version": "20.2.3"}]}, True),
        (
            "desc-preproc_bold",
            {"PipelineDescription": {"Name": "fMRIPrep", "Version": "1.5.8"}},
            True,
        ),
        ("bold_space-T1w_preproc", {}, True),
        ("desc-preproc_bold", {"GeneratedBy": [{"Name": "fMRIPrep", "Version": "23.2.0"}]}, False),
        ("desc-preproc_bold", {"GeneratedBy": [{"Name": "other", "Version": "1.0"}]}, False),
    ],
)
def test_an_fmriprep_that_does_not_say_when_its_volumes_are_is_named(name, described, silent):
    put("made/dataset_description.json", described)
    bold = save_bold(f"made/sub-1/ses-1/func/sub-1_ses-1_task-a_{name}.nii")
    if silent:
        with pytest.raises(InputError, match="does not say whether it did"):
            read_timing(bold, [])
    assert read_timing(bold, [], None, 0.5 if silent else None).start == 1.0 * silent


def test_each_programs_motion_gives_the_same_displacement(rng):
    shifts, turns = rng.normal(0, 0.2, (2, 30, 3)) * [[[1]], [[0.01]]]
    steps = np.abs(np.diff(np.c_[shifts, 50 * turns], axis=0)).sum(axis=1)
    written = {
        ("spm", "rp_run.txt"): np.c_[shifts, turns],
        ("fsl", "run.par"): np.c_[turns, shifts],
        ("afni", "dfile.1D"): np.c_[np.degrees(turns), shifts],
    }
    for (program, name), values in written.items():
        for file in (name, "motion.txt"):
            np.savetxt(file, values)
        with pytest.raises(InputError, match=f"Set `fmri.motion_format` .* {program} "):
            read_confounds("motion.txt", 30, ["rot_?"])
        for found in (read_confounds(name, 30), read_confounds("motion.txt", 30, None, program)):
            np.testing.assert_allclose(found.displacement[1:], steps)
    with pytest.raises(InputError, match="only AFNI counts in degrees"):
        read_confounds("dfile.1D", 30, None, "fsl")


def test_components_of_noise_bring_their_cosines(rng):
    new = [*MOTION_COLUMNS, "a_comp_cor_00", "cosine00", "cosine01", "csf"]
    old = ["X", "Y", "Z", "RotX", "RotY", "RotZ", "aCompCor00", "Cosine00", "Cosine01", "CSF"]
    values = rng.normal(size=(9, 10))
    for names in (new, old):
        file = save_table("c.tsv", pd.DataFrame(values, columns=names))
        np.testing.assert_allclose(read_confounds(file, 9, ["a_comp_cor_*"]).values, values[:, 6:9])
        np.testing.assert_allclose(read_confounds(file, 9, ["csf"]).values, values[:, 9:])
