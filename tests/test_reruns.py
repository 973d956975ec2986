"""A change reruns what it affects, and nothing else."""

import os
import shutil
import signal
import subprocess
import time

import nibabel as nib
import numpy as np
import pytest
from studies import (
    CHECKOUT,
    IDS,
    command,
    rewritten,
    run,
    save_fmri,
    save_rows,
    save_run,
    save_study,
    save_table,
    stamps,
    table,
)

TESTS = {
    f"stats/{name}.tsv"
    for name in ("relatedness", "single_conditions", "reliability", "distances", "cautions")
}
ROI = {"mask": "mask.nii.gz", "sizes": [20]}


def describe(folder, rois=None, **keys):
    fmri = {"runs": "runs.tsv", "rois": {"IT": ROI, **(rois or {})}}
    sources = {"fmri": fmri, "patterns": {"net": {"file": "net.tsv"}}}
    save_study(folder, **sources, compare=[["IT_size-20", "net"]], **keys)


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    folder, rng = tmp_path_factory.mktemp("finished"), np.random.default_rng(0)
    save_fmri(folder, rng, subjects=("01", "02"), runs=3)
    save_rows(folder / "net.tsv", rng.normal(size=(6, 9)), IDS)
    describe(folder)
    run(folder, "rdms", "stats")
    return folder


@pytest.fixture
def folder(finished, tmp_path):
    return shutil.copytree(finished, tmp_path / "moved")


def rerun(folder, *options, **keys):
    before = stamps(folder / "results/s")
    run(folder, "rdms", "stats", *options, **keys)
    # The list of hashes follows every input, the study file included.
    return rewritten(folder / "results/s", before) - {"stats/inputs.tsv"}


def test_moving_the_folder_or_touching_a_table_reruns_nothing(folder):
    (folder / "01_2.tsv").touch()
    save_table(folder / "conditions.tsv", {"id": IDS, "remark": list("uvwxyz")})
    describe(folder, labels={"net": "Network"})
    assert rerun(folder) == set()


@pytest.mark.studies
def test_other_analysed_runs_leave_every_roi_as_it_was(folder):
    rng = np.random.default_rng(1)
    mask = folder / "results/s/rois/sub-01_roi-IT_size-20_mask.nii.gz"
    before = nib.load(mask).get_fdata()
    for stem in ("01_2", "01_3"):
        save_run(folder, stem, rng.normal(0, 20, (6, 96)), rng)
    changed = rerun(folder)
    assert {"rdms/IT_size-20_sub-01.tsv", "rdms/IT_size-20.tsv", "stats/relatedness.tsv"} <= changed
    assert not [
        name for name in changed if "sub-02" in name or "selection" in name or "rois" in name
    ]
    rerun(folder, "--forceall")
    np.testing.assert_array_equal(nib.load(mask).get_fdata(), before)


def test_a_new_subject_or_edited_events_rerun_no_other_subjects_fit(folder, rng):
    events = table(folder / "02_2.tsv")
    save_table(folder / "02_2.tsv", events.assign(onset=events.onset + 0.5))
    added = [
        {"subject": "03", "run": run, **save_run(folder, f"03_{run}", np.ones((6, 96)), rng)}
        for run in (1, 2, 3)
    ]
    with (folder / "runs.tsv").open("a") as runs:
        runs.writelines("\t".join(map(str, row.values())) + "\n" for row in added)
    save_rows(folder / "model.tsv", 1 - np.corrcoef(rng.normal(size=(6, 9))), IDS, IDS)
    describe(folder, rdms={"model": {"file": "model.tsv"}}, model_tests={"also": "model"})
    fits = {name.split("_stat-")[0] for name in rerun(folder) if "statmap" in name}
    assert fits == {
        f"maps/sub-{own}" for own in ("02_desc-analysed", "03_desc-analysed", "03_desc-selection")
    }


def test_an_input_replaced_by_an_older_file_reruns(folder, rng):
    os.utime(save_rows(folder / "net.tsv", rng.normal(size=(6, 9)), IDS), (1e9, 1e9))
    changed = rerun(folder)
    assert {name for name in changed if not name.startswith("stats")} == {
        f"rdms/{half}net.tsv" for half in ("", "half1/", "half2/")
    }


def test_a_setting_reruns_its_own_step(folder):
    assert rerun(folder, "--config", "seed=1") == TESTS


def test_a_new_roi_reruns_no_fit(folder):
    describe(folder, {"V1": ROI})
    results = folder / "results/s"
    others = {
        str(file.relative_to(results)): file.read_bytes()
        for kind in ("rdms", "rois")
        for file in (results / kind).rglob("*IT*")
    }
    changed = rerun(folder)
    assert {"rdms/V1_size-20.tsv", "rois/sub-02_roi-V1_size-20_mask.nii.gz"} <= changed
    assert all("V1" in name or name.startswith("stats") for name in changed - others.keys())
    assert {name: (results / name).read_bytes() for name in others} == others


def test_a_table_that_is_named_or_deleted_hides_no_change_of_settings(folder):
    first, second = (f"results/s/rdms/IT_size-20_sub-0{number}.tsv" for number in (1, 2))
    before = (folder / second).read_bytes()
    describe(folder, {"IT": ROI | {"distance": "euclidean"}})
    run(folder, second)
    assert (folder / second).read_bytes() != before
    (folder / first).unlink()
    describe(folder)
    assert "rdms/IT_size-20_sub-01.tsv" in rerun(folder)
    assert (folder / second).read_bytes() == before


def test_an_edit_to_the_library_reruns_the_steps_that_use_it(folder, tmp_path):
    copy = tmp_path / "checkout"
    for name in ("src", "scripts", "workflow", "profiles", "envs", "config"):
        shutil.copytree(CHECKOUT / name, copy / name, copy_function=shutil.copy)
    shutil.copy(CHECKOUT / "Snakefile", copy)
    with (copy / "src/rsaflow/inference/relabelling.py").open("a") as module:
        module.write("TIE = 1e-11\n")
    env = os.environ | {"PYTHONPATH": str(copy / "src")}
    assert rerun(folder, env=env) == TESTS


def test_deleting_snakemakes_records_leaves_nothing_stale(folder):
    shutil.rmtree(folder / ".snakemake")
    assert "stats/relatedness.tsv" in rerun(folder, "--config", "seed=1")


def test_a_killed_run_resumes_and_keeps_others_out_meanwhile(folder, finished):
    results = folder / "results/s"
    shutil.rmtree(results)
    arguments = command("study.yaml", "rdms", "stats")
    process = subprocess.Popen(
        arguments, cwd=folder, start_new_session=True, stderr=subprocess.DEVNULL
    )
    try:
        while not list(results.glob("maps/*.nii.gz")):
            assert process.poll() is None
            time.sleep(0.005)
        os.killpg(process.pid, signal.SIGSTOP)
        assert "another run is writing" in run(folder, "rdms", fails=True)
    finally:
        os.killpg(process.pid, signal.SIGKILL)
        process.wait()
    assert not (results / "stats/relatedness.tsv").exists()
    run(folder, "rdms", "stats", "--cores", "1")
    assert stamps(results).keys() == stamps(finished / "results/s").keys()
    for name in stamps(results):
        assert (results / name).read_bytes() == (finished / "results/s" / name).read_bytes()
