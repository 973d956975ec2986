"""`check` names the real cause of a fault, before any job and once."""

import errno
import fcntl
import os
from pathlib import Path

import numpy as np
import pytest
from scipy.spatial.distance import squareform
from studies import IDS, cli, problems, put, save_fmri, save_rows, save_study, save_table, table

from rsaflow.workflow import launch
from rsaflow.workflow.plan import load_plan

FMRI = {"runs": "runs.tsv", "rois": {"IT": {}}}


@pytest.fixture(autouse=True)
def conditions(here):
    save_table("conditions.tsv", {"id": IDS})


def save_rdm(name, rng, ids=IDS):
    save_rows(f"{name}.tsv", squareform(rng.random(len(ids) * (len(ids) - 1) // 2)), ids, ids)
    return {"file": f"{name}.tsv"}


@pytest.mark.parametrize("kind", ["link", "annex pointer", "LFS pointer"])
def test_content_that_was_not_fetched_is_named(here, rng, kind):
    save_fmri(here, rng, runs=2)
    for file in map(Path, ("01_1.nii.gz", "01_2.tsv")):
        file.unlink()
        if kind == "link":
            file.symlink_to(".git/annex/objects/Xk/MD5E-s1--a")
        else:
            put(file, "/annex/objects/MD5E" if "annex" in kind else "version https://git-lfs.git")
    said = problems(here, fmri=FMRI).splitlines()
    assert ["`datalad get`" in line for line in said] == [True, True]


def test_an_invisible_letter_in_an_id_is_named(here, rng):
    save_rows("p.tsv", rng.random((6, 9)), [name.replace(" ", "\xa0") for name in IDS])
    assert "invisible no-break space (U+00A0)" in problems(here, patterns={"a": {"file": "p.tsv"}})


def test_a_format_that_is_not_read_gets_advice_that_works(here, rng):
    Path("a.safetensors").write_bytes(rng.bytes(500))
    said = problems(here, patterns={"a": {"file": "a.safetensors"}})
    assert "Save its array with NumPy" in said and "CSV" not in said
    np.save("a.npy", rng.random((6, 9)))
    assert problems(here, patterns={"a": {"file": "a.npy", "ids": IDS}}) == ""


def test_odd_names_are_read_or_named(here, rng):
    assert problems(here, rdms={"a": save_rdm("~a", rng)}) == ""
    save_table("conditions.tsv", {"id": [*IDS, "n/a"]})
    assert "Give this condition another id" in problems(here, rdms={"a": save_rdm("a", rng)})


@pytest.mark.parametrize("number", [errno.EROFS, errno.ENOSPC])
def test_a_folder_that_takes_no_file_is_named(here, rng, capsys, monkeypatch, number):
    def refuse(*_, **__):  # root may write anywhere
        raise OSError(number, os.strerror(number))

    save_study(here, rdms={"a": save_rdm("a", rng)})
    monkeypatch.setattr("tempfile.TemporaryFile", refuse)
    said = cli(capsys, "run", "study.yaml")[1]
    assert f"nothing can be written here ({os.strerror(number)})" in said


def test_a_file_system_without_locks_gets_a_note(here, rng, capsys, monkeypatch):
    def refuse(*_):
        raise OSError(errno.ENOLCK, "No locks available")

    monkeypatch.setattr(fcntl, "lockf", refuse)
    launch._lock_results(load_plan(save_study(here, rdms={"a": save_rdm("a", rng)})))
    assert "cannot be locked here" in capsys.readouterr().err


def test_what_an_analysis_would_refuse_is_found_first(here, rng):
    rdms = {"a": save_rdm("a", rng), "two": save_rdm("two", rng, IDS[:2])}
    assert "2 conditions" in problems(here, rdms=rdms, compare=[["a", "two"]])
    save_rows("flat.tsv", 1 - np.eye(6), IDS, IDS)
    rdms["flat"] = {"file": "flat.tsv"}
    assert problems(here, rdms=rdms) == ""
    assert "does not vary" in problems(here, rdms=rdms, compare=[["a", "flat"]])


def test_a_comparison_of_five_conditions_passes_once_its_advice_is_followed(here, rng):
    for subject in range(1, 6):
        save_rdm(f"sub-{subject}", rng, IDS[:5])
    rdms = {"IT": {"file": "sub-{subject}.tsv"}, "m": save_rdm("m", rng)}
    asked = {"rdm": "IT", "models": ["m"]}
    said = problems(here, rdms=rdms, model_comparisons={"c": asked})
    assert "share 5 conditions" in said and "set `generalise` to 'subjects'" in said
    asked["generalise"] = "subjects"
    assert problems(here, rdms=rdms, model_comparisons={"c": asked}) == ""
    asked["rdm"] = "IT_sub-1"
    said = problems(here, rdms=rdms, model_comparisons={"c": asked})
    assert "cannot show how subjects vary" in said


def test_a_fault_of_many_subjects_is_listed_once(here, rng):
    for row in save_fmri(here, rng, subjects=[f"{n:02}" for n in range(1, 9)], runs=2):
        events = table(row["events"])
        save_table(row["events"], events.assign(onset=1000 * events.onset))
        save_rows(f"sub-{row['subject']}.tsv", rng.random((6, 3)), IDS, ["v1", "v2", "rt"])
    fmri = FMRI | {"rois": {"IT": {"mask": "sub-{subject}_IT.nii"}}}
    said = problems(here, fmri=fmri, patterns={"a": {"file": "sub-{subject}.tsv"}}).splitlines()
    for fault in ("no such file", "not milliseconds", "'rt' would be read"):
        assert ["The same goes for" in line for line in said if fault in line] == [True]
    assert len(said) == 3


def test_a_condition_of_the_selecting_runs_alone_may_become_a_nuisance(here, rng):
    save_fmri(here, rng, runs=3)
    for name in ("01_2.tsv", "01_3.tsv"):
        save_table(name, table(name).astype({"trial_type": str}).query("trial_type != 's1'"))
    fmri = {"runs": "runs.tsv", "rois": {"IT": {"sizes": [20]}}}
    assert "move it from the conditions table to `nuisance_events`" in problems(here, fmri=fmri)
    save_table("conditions.tsv", {"id": IDS[1:]})
    assert problems(here, fmri=fmri | {"nuisance_events": ["s1"]}) == ""


def test_sessions_named_as_subjects_are_told_their_placeholder(here, rng):
    for session in (1, 2):
        save_rdm(f"IT_1_ses-{session}", rng)
    assert "Put {session} in the path" in problems(here, rdms={"a": {"file": "IT_{subject}.tsv"}})
    plan = load_plan(save_study(here, rdms={"a": {"file": "IT_{subject}_ses-{session}.tsv"}}))
    assert {"a_sub-1_ses-1", "a_sub-1_ses-2"} <= set(plan.rdms)
