import json

import nibabel as nib
import numpy as np
import pytest
from studies import AFFINE, IDS, SHAPE, save_fmri, save_image, save_table, table

from rsaflow.errors import InputError
from rsaflow.io.brains import read_grid, read_maps
from rsaflow.io.masks import read_mask
from rsaflow.io.nifti import write_image
from rsaflow.sources.fmri.readers.confounds import read_confounds
from rsaflow.sources.fmri.readers.events import read_events
from rsaflow.sources.fmri.readers.runs import read_runs, read_timing
from rsaflow.sources.fmri.session import load_session
from rsaflow.sources.fmri.settings import Glm

MODEL = Glm()


def timing(folder, tr, unit="sec", **sidecar):
    bold = save_image(folder / "b.nii", np.zeros((2, 2, 2, 3), "i2"), tr=tr, units=("mm", unit))
    (folder / "b.json").write_text(json.dumps(sidecar))
    return read_timing(bold, [folder / "b.json"])


@pytest.mark.parametrize(("tr", "unit"), [(1.97, "sec"), (1970, "msec"), (1.97, "unknown")])
def test_the_repetition_time_is_in_the_headers_unit(tmp_path, tr, unit):
    assert timing(tmp_path, tr, unit).tr == pytest.approx(1.97, abs=1e-12)


@pytest.mark.parametrize("header", [0, 1])
def test_the_sidecar_wins_with_a_note(tmp_path, header):
    found = timing(tmp_path, header, RepetitionTime=2, StartTime=1)
    assert found.times.tolist() == [1, 3, 5]
    assert "sidecar" in found.remark


@pytest.mark.parametrize(
    ("tr", "unit", "message"),
    [
        (2000, "sec", "milliseconds"),
        (2, "msec", "milliseconds"),
        (0, "sec", "does not state"),
        (1, "sec", "exactly 1"),
    ],
)
def test_an_unbelievable_repetition_time_is_refused(tmp_path, tr, unit, message):
    with pytest.raises(InputError, match=message):
        timing(tmp_path, tr, unit)


def test_masks_are_resampled_to_the_data(tmp_path, rng):
    inside = rng.integers(0, 2, SHAPE).astype("u1")
    grid = read_grid(save_image(tmp_path / "data.nii", np.zeros(SHAPE, "i2")))
    flip = AFFINE @ nib.affines.from_matvec(np.diag([-1, 1, 1]), [SHAPE[0] - 1, 0, 0])
    fine = AFFINE @ nib.affines.from_matvec(np.eye(3) / 2, [-0.25] * 3)
    metres = np.diag([1e-3, 1e-3, 1e-3, 1]) @ AFFINE
    masks = [
        save_image(tmp_path / "flip.nii", inside[::-1], flip),
        save_image(tmp_path / "fine.nii", np.kron(inside, np.ones((2, 2, 2), "u1")) * 255, fine),
        save_image(tmp_path / "metres.nii", inside, metres, units=("meter", "sec")),
        save_image(tmp_path / "nan.nii", np.where(inside, 1, np.nan)),
    ]
    for mask in masks:
        np.testing.assert_array_equal(read_mask(mask, grid), inside.ravel(order="F"))
    far = save_image(tmp_path / "far.nii", inside, AFFINE + 500 * np.eye(4, k=3))
    with pytest.raises(InputError, match="no voxel of this mask"):
        read_mask(far, grid)
    with pytest.raises(InputError, match="Say which count"):
        read_mask(save_image(tmp_path / "soft.nii", rng.random(SHAPE)), grid)


def test_written_maps_open_in_nibabel_where_they_belong(tmp_path, rng):
    data = rng.normal(size=(*SHAPE, 3)).astype("f4")
    source = save_image(tmp_path / "in.nii.gz", data)
    write_image(tmp_path / "out.nii.gz", read_maps(source), read_grid(source))
    image = nib.load(tmp_path / "out.nii.gz")
    np.testing.assert_array_equal(image.get_fdata(), data)
    np.testing.assert_array_equal(image.affine, AFFINE)


@pytest.mark.parametrize("damage", ["cut", "flipped byte", "text"])
def test_a_damaged_image_is_refused(tmp_path, rng, damage):
    path = save_image(tmp_path / "b.nii.gz", rng.normal(size=(20, 20, 20, 9)))
    content = bytearray(path.read_bytes())
    content[-5000] ^= 1
    path.write_bytes({"cut": content[:-9000], "flipped byte": content, "text": b"a link"}[damage])
    with pytest.raises(InputError, match=r"b\.nii\.gz: this cannot be read"):
        read_maps(path)


def test_runs_are_in_natural_order_and_ids_stay_text(tmp_path):
    runs = {"subject": "01", "run": ["10", "2", "1"], "bold": list("abc"), "events": "e"}
    ((member, own),) = read_runs(save_table(tmp_path / "runs.tsv", runs)).items()
    assert (member.label, [run["run"] for run in own]) == ("sub-01", ["1", "2", "10"])
    with pytest.raises(InputError, match="Did you mean 'session'"):
        read_runs(save_table(tmp_path / "runs.tsv", runs | {"sesion": 1}))
    with pytest.raises(InputError, match="line 3: sub-01 has run '1' twice"):
        read_runs(save_table(tmp_path / "runs.tsv", runs | {"run": 1}))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"onset": [0, 4000]}, "line 3: the onset 4000 .* milliseconds"),
        ({"duration": [300, 300]}, "the duration 300 .* milliseconds"),
        ({"duration": [1, -1]}, "negative"),
        ({"onset": [0, np.nan]}, "'onset' must be a number"),
        ({"trial_type": ["face", "hause"]}, "'hause' is not in .* Did you mean 'house'"),
    ],
)
def test_bad_events_are_named(tmp_path, change, message):
    events = {"onset": [0, 4], "duration": 1, "trial_type": ["face", "house"]} | change
    with pytest.raises(InputError, match=message):
        read_events(save_table(tmp_path / "e.tsv", events), 100, "trial_type", ["face", "house"])


def test_a_motion_file_needs_a_row_for_each_volume(tmp_path):
    np.savetxt(tmp_path / "run-2.par", np.zeros((9, 6)))
    with pytest.raises(InputError, match=r"run-2\.par: there are 9 rows for the run's 10"):
        read_confounds(tmp_path / "run-2.par", 10)


@pytest.mark.references
def test_real_motion_files_are_read(public_data):
    confounds = public_data("formats/motion/test-v21_desc-confounds_timeseries.tsv")
    expected = table(confounds)
    assert read_confounds(confounds, len(expected)).values[:, 5].tolist() == expected.rot_z.tolist()
    for name in ("fsl_mcflirt_movpar.txt", "spm_confounds.txt"):
        expected = np.loadtxt(path := public_data(f"formats/motion/{name}"))
        np.testing.assert_array_equal(read_confounds(path, len(expected)).values, expected)


def test_other_events_are_modelled_or_ignored_as_the_study_says(tmp_path, rng):
    save_fmri(tmp_path, rng, runs=2)
    (runs,) = read_runs(tmp_path / "runs.tsv").values()
    plain = load_session(runs, IDS, MODEL)
    modelled = load_session(runs, IDS[1:], Glm(nuisance_events=IDS[:1]))
    ignored = load_session(runs, IDS[1:], Glm(ignored_events=IDS[:1]))
    assert modelled.trials == ignored.trials == dict.fromkeys(IDS[1:], 6)
    np.testing.assert_array_equal(
        modelled.designs[1].nuisance[:, -1], plain.designs[1].conditions[:, 0]
    )
    np.testing.assert_array_equal(ignored.designs[1].nuisance, plain.designs[1].nuisance)


def test_runs_stored_as_scaled_integers_give_the_same_maps(tmp_path, rng):
    save_fmri(tmp_path, rng, runs=2)
    (runs,) = read_runs(tmp_path / "runs.tsv").values()
    expected = load_session(runs, IDS, MODEL).fit().t_maps()
    image = nib.load(runs[0]["bold"])
    nib.save(
        nib.Nifti1Image(image.get_fdata(), image.affine, image.header, dtype="i2"), runs[0]["bold"]
    )
    assert nib.load(runs[0]["bold"]).dataobj.slope < 0.1
    np.testing.assert_allclose(load_session(runs, IDS, MODEL).fit().t_maps(), expected, atol=0.05)


def test_runs_on_different_grids_are_refused(tmp_path, rng):
    save_fmri(tmp_path, rng, runs=2)
    (runs,) = read_runs(tmp_path / "runs.tsv").values()
    save_image(runs[1]["bold"], np.ones((*SHAPE, 80), "i2"), AFFINE + np.eye(4, k=3), tr=2)
    with pytest.raises(InputError, match="one grid"):
        load_session(runs, IDS, MODEL)
