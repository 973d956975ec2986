"""Least squares separate against nilearn, and betas as GLMsingle and SPM save them."""

import os
from pathlib import Path

import h5py
import numpy as np
import pytest
import scipy
from nilearn.glm import compute_contrast
from nilearn.glm.first_level import run_glm
from scipy.spatial.distance import pdist, squareform
from studies import AFFINE, SHAPE, cli, drafted, problems, run, save_image, save_table, square

from rsaflow.errors import InputError
from rsaflow.sources.fmri.design import RunDesign, drift_predictors, event_predictors
from rsaflow.sources.fmri.glm import AutoregressiveFit
from rsaflow.sources.fmri.separate import SeparateModel
from rsaflow.sources.patterns.reading import read_patterns
from rsaflow.sources.patterns.settings import Patterns


@pytest.fixture
def trials(rng):
    """Three runs. The first has more trials than volumes, and the last just one."""
    ids = [str(number) for number in range(91)]
    designs, series = [], []
    for shown in np.split(rng.permutation(ids), [70, 90]):
        onsets = np.sort(rng.uniform(0, 100, len(shown)))
        columns = event_predictors(
            2.0 * np.arange(60), onsets, np.ones(len(shown)), shown, ids, "spm"
        )
        designs.append(RunDesign(columns, drift_predictors(60)))
        series.append(500 + 5 * columns @ rng.normal(1, 1, (91, 30)) + rng.normal(size=(60, 30)))
    return ids, designs, series


def test_separate_fits_equal_nilearns_trial_by_trial(trials):
    ids, designs, series = trials
    expected = np.empty((2, 91, 30))
    for design, data in zip(designs, series, strict=True):
        for trial in np.flatnonzero(design.conditions.any(axis=0)):
            own = design.conditions[:, trial]
            others = np.delete(design.conditions, trial, axis=1).sum(axis=1)
            full = np.column_stack([own, *[others] * int(others.any()), design.nuisance])
            result = compute_contrast(*run_glm(data, full, "ols"), np.eye(full.shape[1])[0], "t")
            expected[:, trial] = result.effect_size(), result.stat()
    fit = SeparateModel(designs, ids).fit([run.astype(np.float32) for run in series])
    np.testing.assert_allclose([fit.betas(), fit.t_maps()], expected, rtol=0, atol=1e-3)


def test_the_covariance_is_that_of_the_estimates_under_white_noise(trials):
    ids, designs, _ = trials
    model = SeparateModel(designs, ids)
    betas = model.fit(np.split(np.eye(180) + np.tile(np.linspace(0, 1, 60), 3)[:, None], 3)).betas()
    np.testing.assert_allclose(betas @ betas.T, model.covariance, rtol=1e-3, atol=1e-3)


def test_whitened_separate_fits_equal_generalised_least_squares(trials):
    ids, designs, series = trials
    fit = AutoregressiveFit(
        designs, ids, lambda: ((run, 1.0) for run in series), kind=SeparateModel
    )
    design, trial = designs[1], np.flatnonzero(designs[1].conditions.any(axis=0))[0]
    full = np.column_stack(
        [
            design.conditions[:, trial],
            design.conditions.sum(axis=1) - design.conditions[:, trial],
            design.nuisance,
        ]
    )
    whiteners = [np.eye(60) - step / 100 * np.eye(60, k=-1) for step in range(-99, 100)]
    fits = np.array([np.linalg.lstsq(w @ full, w @ series[1])[0][0] for w in whiteners])
    assert np.abs(fits - fit.betas()[trial]).min(axis=0).max() < 1e-3
    assert np.abs(fits[99] - fit.betas()[trial]).max() > 0.05


def test_repeats_are_refused_with_separate_fits(tmp_path, rng):
    save_table(tmp_path / "conditions.tsv", {"id": list("abc")})
    save_table(
        tmp_path / "events.tsv",
        {"onset": [2, 12, 22, 32], "duration": 1, "trial_type": list("abca")},
    )
    save_image(tmp_path / "run.nii", rng.normal(100, 1, (*SHAPE, 40)).astype("f4"), tr=2)
    save_table(
        tmp_path / "runs.tsv", [{"subject": 1, "run": 1, "bold": "run.nii", "events": "events.tsv"}]
    )
    fmri = {"runs": "runs.tsv", "rois": {"all": {}}}
    assert "'a' is shown more often" in problems(
        tmp_path, fmri=fmri | {"least_squares": "separate"}
    )
    assert not problems(tmp_path, fmri=fmri)


NAMES, ORDER, LENGTHS = ["face", "house", "tool"], [2, 0, 1, 1, 0, 2, 1, 0], [4, 4]


class Trap:
    def __reduce__(self):
        return os.mkdir, ("sprung",)


def save_glmsingle(kind, betas):
    """MATLAB counts from 1, and its version 7.3 stores the axes in reverse."""
    design = {"stimorder": ORDER, "numtrialrun": LENGTHS, "condcounts": [3, 3, 2]}
    path = f"TYPED_FITHRF_GLMDENOISE_RR.{kind}"
    if kind == "mat":
        design["stimorder"] = np.add(ORDER, 1)
        for name, values in (
            ("DESIGNINFO.mat", design),
            (path, {"modelmd": betas, "R2": betas[..., 0]}),
        ):
            with h5py.File(name, "w", userblock_size=512) as file:
                for key, value in values.items():
                    file[key] = np.atleast_2d(np.asarray(value, np.float32)).T
        return path
    design = {key: list(np.array(values)) for key, values in design.items()}
    others = {"params": {"trap": Trap()}, "design": [scipy.sparse.csr_array(np.eye(3))]}
    np.save("DESIGNINFO.npy", design | others)
    if kind == "npy":
        np.save(path, {"betasmd": betas, "pcnum": 3, "xvaltrend": None})
    else:
        with h5py.File(path, "w") as file:
            file["betasmd"] = betas
    return path


@pytest.mark.parametrize("kind", ["mat", "npy", "hdf5"])
def test_glmsingles_files_are_read_as_they_are(here, rng, kind):
    betas, inside = rng.normal(size=(*SHAPE, 8)).astype("f4"), rng.random(SHAPE) < 0.3
    file = save_glmsingle(kind, np.asfortranarray(betas) if kind == "npy" else betas)
    save_image("run.nii", betas)
    mirror = AFFINE @ [[-1, 0, 0, 7], [0, 1, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1]]
    save_image("mask.nii", inside[::-1].astype(np.uint8), mirror)
    source = {"file": file, "ids": NAMES, "mask": "mask.nii", "reference": "run.nii"}
    rows = read_patterns(Patterns(**source))
    assert rows.conditions == [NAMES[column] for column in ORDER]
    assert rows.runs == list("11112222")
    np.testing.assert_array_equal(rows.values, betas.T[:, inside.T])
    assert not Path("sprung").exists()

    by_trial = {"id": rows.conditions, "run": rows.runs}
    again = read_patterns(Patterns(**source | {"ids": str(save_table("trials.tsv", by_trial))}))
    assert again.conditions == rows.conditions
    save_table("trials.tsv", by_trial | {"id": list("abcdefgh")})
    assert read_patterns(Patterns(**source | {"ids": "trials.tsv"})).conditions == list("abcdefgh")
    save_table("trials.tsv", by_trial | {"id": sorted(rows.conditions)})
    save_image("small.nii", betas[:4])
    for keys, words in (
        ({"ids": "trials.tsv"}, "these are not the 8 trials"),
        ({"ids": NAMES[:2]}, "the design has 3 conditions"),
        ({"reference": "small.nii"}, "its volumes have shape"),
        ({"mask": None, "reference": None}, "these are volumes"),
    ):
        with pytest.raises(InputError, match=words):
            read_patterns(Patterns(**source | keys))
    save_table("conditions.tsv", {"id": NAMES})
    assert problems(here, patterns={"it": source}) == ""
    assert "needs a `reference`" in problems(here, patterns={"it": source | {"reference": None}})


def test_glmsingles_vertices_need_no_mask_and_a_damaged_file_is_named(here, rng):
    file = save_glmsingle("npy", betas := rng.normal(size=(40, 1, 1, 8)))
    np.testing.assert_array_equal(
        read_patterns(Patterns(file=file, ids=NAMES)).values, betas[:, 0, 0].T
    )
    Path(file).write_bytes(Path(file).read_bytes()[:500])
    with pytest.raises(InputError, match="cannot be read as GLMsingle's"):
        read_patterns(Patterns(file=file, ids=NAMES))


def save_spm(folder, rng, basis="hrf (with time derivative)"):
    """Two runs, with derivatives, a parametric modulator and motion."""
    folder.mkdir(parents=True)
    regressors = [f"{name}*bf({k})" for name in (*NAMES, "toolxRT^1", "left hand") for k in (1, 2)]
    names = [f"Sn({run}) {name}" for run in (1, 2) for name in (*regressors, "R1")]
    names += ["Sn(1) constant", "Sn(2) constant"]
    betas = rng.normal(size=(len(names), *SHAPE)).astype("f4")
    headers = np.zeros(len(names), [("fname", object), ("dim", object)])
    for at, volume in enumerate(betas):
        headers[at] = save_image(folder / f"beta_{at + 1:04}.nii", volume).name, np.array(SHAPE)
    save_image(folder / "mask.nii", np.ones(SHAPE, np.uint8))
    model = {"xX": {"name": np.array(names, object)}, "Vbeta": headers, "xBF": {"name": basis}}
    model |= {"Sess": np.array([([1],), ([2],)], [("col", object)]), "VM": {"fname": "mask.nii"}}
    scipy.io.savemat(folder / "SPM.mat", {"SPM": model})
    return betas.reshape(len(names), -1)[[[0, 2, 4, 8], [11, 13, 15, 19]]]


@pytest.mark.parametrize(
    "subjects", [("sub-01", "sub-02"), ("P01", "P02"), ("glm1/s_01", "glm1/s_02")]
)
def test_init_drafts_a_study_from_spm_folders(here, rng, capsys, subjects):
    betas = [save_spm(here / "derivatives/spm" / name / "first level", rng) for name in subjects]
    (here / "derivatives/spm/group").mkdir()
    scipy.io.savemat(here / "derivatives/spm/group/SPM.mat", {"SPM": {"xX": {"name": "mean"}}})
    status, said = cli(capsys, "init")
    assert (status, list(drafted()["patterns"])) == (0, ["spm"]), said
    assert list(square("conditions.tsv").index) == [*NAMES, "left hand"]
    assert cli(capsys, "check", "study.yaml")[0] == 0
    if subjects[0] == "P01":
        text = (
            Path("study.yaml")
            .read_text("utf-8")
            .replace("    mask:", "    distance: correlation\n    mask:")
        )
        Path("study.yaml").write_text(text, "utf-8")
        run(here, path := f"results/{drafted()['name']}/rdms/spm_sub-P02.tsv")
        expected = squareform(pdist(betas[1].mean(axis=0), "correlation"))
        np.testing.assert_allclose(square(path), expected, atol=1e-6)


def test_a_finite_impulse_response_is_not_taken_for_the_response(here, rng, capsys):
    save_spm(here / "sub-01", rng, "Finite Impulse Response")
    assert "no one beta is a condition's response" in cli(capsys, "init")[1]
    save_spm(here / "sub-02", rng)
    assert "passed over 1 more" in cli(capsys, "init")[1]
    assert cli(capsys, "check", "study.yaml")[0] == 0
