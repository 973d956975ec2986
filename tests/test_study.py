import re
import tomllib

import numpy as np
import pytest
import yaml
from stacks import saved_stack
from studies import (
    CHECKOUT,
    IDS,
    SHAPE,
    run,
    save_fmri,
    save_image,
    save_rows,
    save_study,
    save_table,
)

from rsaflow.engine.judge import judge
from rsaflow.engine.question import Model, Question
from rsaflow.errors import InputError
from rsaflow.study.schema import load_study
from rsaflow.workflow.checks import check_plan
from rsaflow.workflow.plan import load_plan
from rsaflow.workflow.schema import json_schema, study_model

HEAD = "name: s\nconditions: c.tsv\n"
ROI = {"mask": "mask.nii.gz", "sizes": [10]}


def load(folder, text):
    (folder / "s.yaml").write_text(text)
    return load_study(folder / "s.yaml", study_model())


def planned(folder, **keys):
    plan = load_plan(save_study(folder, **keys))
    check_plan(plan)
    return plan


def independence(folder, plan, a, b):
    first, second = (saved_stack(folder, plan, name) for name in (a, b))
    return judge(first, Model.of_stack(second), Question()).basis


@pytest.fixture(scope="module")
def shared_runs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("shared")
    save_fmri(folder, np.random.default_rng(0), subjects=("01", "02"), runs=3)
    for subject in ("01", "02"):
        save_rows(folder / f"{subject}_rdm.tsv", 1 - np.eye(6), IDS, IDS)
    file = {"file": "{subject}_rdm.tsv"}
    rdms = {"x": file, "y": file | {"same_runs_as": "A"}}
    rois = dict.fromkeys("AB", ROI | {"distance": "correlation"})
    plan = planned(folder, fmri={"runs": "runs.tsv", "rois": rois}, rdms=rdms)
    run(folder, "rdms")
    return folder, plan


def test_ids_stay_as_typed(tmp_path):
    study = load(tmp_path, HEAD + "rdms: {1: {file: f, subjects: [010, 08], ignore: [no, 1.10]}}")
    assert (study.rdms["1"].subjects, study.rdms["1"].ignore) == (["010", "08"], ["no", "1.10"])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("rdm: {a: {file: f}}", "unknown key 'rdm'. Did you mean 'rdms'"),
        ("fmri: {runs: r, rois: {IT: {mask: m, size: 5}}}", "rois.IT: .* Did you mean 'sizes'"),
        ("fmri: {runs: r, rois: {IT: {mask: m, sizes: [2.5]}}}", "sizes.0: .* integer"),
        ("fmri: {runs: r, rois: {IT: {mask: m, sizes: 5, contrast: [a, b]}}}", "circular"),
        ("spikes: {a: {file: f, window_ms: [0.07, 0.21]}}", "milliseconds"),
        ("spikes: {a: {rasters: f}}", "needs `label`"),
        ("rdms: {../a: {file: f}}", "part of file names"),
        ("rdms: {a: {file: f}, a: {file: g}}", "'a' occurs twice"),
        ("rdms: {a: {}}", "rdms.a.file: this is required"),
        ("rdms: [", "not valid YAML"),
        ("", "there is no source"),
    ],
)
def test_mistakes_in_the_study_file_are_named(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        load(tmp_path, HEAD + text)


@pytest.mark.parametrize(
    ("keys", "rois", "message"),
    [
        ({"compare": [["IT_size-10", "IT_size-11"]]}, {}, "no RDM 'IT_size-11'. Did you mean"),
        ({"categories": ["kind"]}, {}, "no column 'kind'"),
        ({"rdms": {"it": {"file": "runs.tsv"}}}, {}, "two sources would be named"),
        ({"rdms": {"x": {"file": "sub-{subject}.tsv"}}}, {}, "no file matches"),
        ({}, {"V1": ROI | {"mask": "{subject}.nii"}}, r"01\.nii: there is no such file"),
        ({}, {"V1": ROI | {"exclude": "TI"}}, "neither an ROI nor an image"),
        ({}, {"A": ROI | {"exclude": "B"}, "B": ROI | {"exclude": "A"}}, "chosen before itself"),
        ({}, {"B": ROI | {"two_sets": True}}, "at least 3: one to choose voxels and two for"),
    ],
)
def test_a_study_is_checked_against_its_files(tmp_path, rng, keys, rois, message):
    save_fmri(tmp_path, rng, runs=2)
    with pytest.raises(InputError, match=message):
        planned(tmp_path, fmri={"runs": "runs.tsv", "rois": {"IT": ROI, **rois}}, **keys)


def test_no_run_can_both_choose_voxels_and_give_patterns(tmp_path, rng):
    rows = save_fmri(tmp_path, rng, runs=2)
    (tmp_path / "link.nii.gz").symlink_to(rows[1]["bold"])
    save_table(tmp_path / "localizer.tsv", [rows[1] | {"bold": "link.nii.gz"}])
    fmri = {"runs": "runs.tsv", "localizer": "localizer.tsv", "rois": {"IT": ROI}}
    with pytest.raises(InputError, match="both sub-01 run 2 and sub-01 localizer run 2"):
        planned(tmp_path, fmri=fmri)


@pytest.mark.parametrize(
    ("a", "b", "basis"),
    [
        ("A_size-10", "B_size-10", "disjoint halves"),
        ("A_size-10", "A_size-10_sub-01", "disjoint halves"),
        ("A_size-10_sub-01", "B_size-10_sub-02", "independent"),
        ("x", "x_sub-01", "shared data"),
        ("x_sub-01", "x_sub-02", "independent"),
        ("x", "A_size-10", "independent"),
        ("y", "B_size-10", "shared data"),
        ("y_sub-01", "B_size-10_sub-02", "independent"),
    ],
)
def test_shared_runs_are_noticed(shared_runs, a, b, basis):
    assert independence(*shared_runs, a, b) == basis


def test_sources_that_read_the_same_recording_share_their_noise(tmp_path, rng):
    save_fmri(tmp_path, rng, runs=1)
    counts = {"unit": np.repeat(range(4), 6), "condition": IDS * 4, "count": range(24)}
    for name in ("one", "copy"):
        save_table(tmp_path / f"{name}.tsv", counts)
    save_table(tmp_path / "two.tsv", counts | {"count": rng.permutation(24)})
    save_image(tmp_path / "betas.nii", rng.normal(size=(*SHAPE, 6)))
    betas = {"file": "betas.nii", "ids": IDS, "mask": "mask.nii.gz"}
    spikes = {"a": {"file": "one.tsv"}, "b": {"file": "copy.tsv"}, "c": {"file": "two.tsv"}}
    plan = planned(tmp_path, spikes=spikes, patterns={"x": betas, "y": betas})
    run(tmp_path, "rdms")
    found = [independence(tmp_path, plan, *pair) for pair in ("ab", "ac", "xy", "ax")]
    assert found == ["shared data", "independent", "shared data", "independent"]


@pytest.mark.parametrize(
    ("names", "message"),
    [(["1_ses-1", "1_ses-2"], "seems to name a session"), (["1", "mean"], "count as a subject")],
)
def test_a_file_of_a_session_or_a_mean_is_no_subject(tmp_path, names, message):
    save_table(tmp_path / "conditions.tsv", {"id": IDS})
    for name in names:
        save_rows(tmp_path / f"IT_{name}.tsv", 1 - np.eye(6), IDS, IDS)
    with pytest.raises(InputError, match=message):
        planned(tmp_path, rdms={"IT": {"file": "IT_{subject}.tsv"}})


def test_graded_numbers_are_no_categories(tmp_path):
    save_table(
        tmp_path / "conditions.tsv", {"id": IDS, "angle": [0, 45, 90] * 2, "set": [1, 2, 3] * 2}
    )
    save_rows(tmp_path / "IT.tsv", np.abs(np.subtract.outer(range(6), range(6))), IDS, IDS)
    keys = {"rdms": {"IT": {"file": "IT.tsv"}}}
    planned(tmp_path, **keys, model_comparisons={"m": {"rdm": "IT", "models": "set"}})
    with pytest.raises(InputError, match="column 'angle' holds numbers"):
        planned(tmp_path, **keys, model_comparisons={"m": {"rdm": "IT", "models": "angle"}})


def test_the_json_schema_is_current():
    saved = (CHECKOUT / "workflow/schemas/study.schema.json").read_text(encoding="utf-8")
    assert saved.strip() == json_schema(), "run: make schema"


def test_the_environments_hold_every_dependency():
    needs = tomllib.loads((CHECKOUT / "pyproject.toml").read_text())["project"]["dependencies"]
    pins = (CHECKOUT / "envs/constraints.txt").read_text()
    assert all(f"\n{re.match(r'[a-z0-9-]+', need)[0]}==" in pins for need in needs)
    assert "://" not in pins
    conda = yaml.safe_load((CHECKOUT / "envs/environment.yaml").read_text())["dependencies"]
    as_on_pypi = {re.sub("^python-|-base", "", package) for package in conda}
    # A need with a marker only narrows a version to what has wheels, which conda does not use.
    assert as_on_pypi >= {need for need in needs if not re.match("snakemake|.*;", need)}
