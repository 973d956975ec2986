"""Motion is planted by SciPy in nibabel's sample EPI volume, which is oblique."""

import json

import nibabel as nib
import numpy as np
import pytest
from nibabel.affines import apply_affine, from_matvec
from nibabel.testing import data_path
from scipy import ndimage
from scipy.spatial.transform import Rotation

from rsaflow.errors import InputError
from rsaflow.io.tables import read_table
from rsaflow.sources.fmri import realign
from rsaflow.sources.fmri.mapping import MapSession
from rsaflow.sources.fmri.realign import correct_slices, slice_timing
from rsaflow.sources.fmri.realigning import RealignRun
from rsaflow.workflow import fingerprints

sitk = pytest.importorskip("SimpleITK")

EPI = nib.load(data_path / "example4d.nii.gz").slicer[..., 0]
# The head moves through a fixed field of view, as it does in a scanner.
VIEW = np.s_[24:104, :, 3:-3]
PLANTED = np.array([[0, 0, 0, 0, 0, 0], [0.3, -0.4, 0.5, 0.4, -0.3, 0.5], [2, -3, 1.5, -2, 1.5, 3]])
PLANTED[:, 3:] = np.radians(PLANTED[:, 3:])


def moving_head(motion, rng):
    view = EPI.slicer[VIEW]
    centre = apply_affine(view.affine, (np.array(view.shape) - 1) / 2)
    volumes = []
    for movement in motion:
        turn = Rotation.from_euler("xyz", movement[3:]).as_matrix()
        world = from_matvec(turn, centre - turn @ centre + movement[:3])
        voxels = np.linalg.inv(world @ EPI.affine) @ EPI.affine
        volumes.append(ndimage.affine_transform(EPI.get_fdata(), voxels, mode="nearest")[VIEW])
    noisy = np.stack(volumes, -1) + rng.normal(0, 10, (*view.shape, len(motion)))
    return nib.Nifti1Image(noisy.astype(np.float32), view.affine)


def realigned(folder, run, reference=None, sidecar=None):
    nib.save(run, folder / "run.nii")
    nib.save(reference or run, folder / "first.nii")
    realign.realign_run(
        folder / "run.nii",
        folder / "first.nii",
        2.0,
        sidecar or {},
        image_file=folder / "out.nii.gz",
        motion_file=folder / "out.tsv",
        sidecar_file=folder / "out.json",
    )
    names = ["trans_x", "trans_y", "trans_z", "rot_x", "rot_y", "rot_z"]
    return nib.load(folder / "out.nii.gz"), read_table(folder / "out.tsv", names).numbers(names)


def assert_recovered(motion, planted):
    assert np.abs(motion - planted)[:, :3].max() < 0.2
    assert np.degrees(np.abs(motion - planted)[:, 3:]).max() < 0.2


@pytest.mark.parametrize("axes", [[[0, 1], [1, 1], [2, 1]], [[2, -1], [0, 1], [1, 1]]])
def test_planted_motion_is_recovered_and_undone_however_the_axes_are_stored(tmp_path, rng, axes):
    run = moving_head(PLANTED, rng).as_reoriented(np.array(axes))
    image, motion = realigned(tmp_path, run)
    assert_recovered(motion, PLANTED)
    np.testing.assert_allclose(image.affine, run.affine, atol=1e-4)
    before, after = (own.get_fdata()[3:-3, 3:-3, 3:-3] for own in (run, image))
    assert np.std(after[..., 2] - after[..., 0]) < 0.25 * np.std(before[..., 2] - before[..., 0])
    assert json.loads((tmp_path / "out.json").read_text()) == {"RepetitionTime": 2}


def test_a_brighter_run_on_another_grid_is_brought_onto_the_first(tmp_path, rng):
    first, later = moving_head(PLANTED[:1], rng), moving_head(PLANTED[1:] * 2, rng)
    later = nib.Nifti1Image(later.get_fdata() * 1.3, later.affine).slicer[::-1, 2:]
    image, motion = realigned(tmp_path, later, first)
    assert_recovered(motion, PLANTED[1:] * 2)
    assert image.shape == (*first.shape[:3], 2)


def test_the_result_does_not_depend_on_the_threads(tmp_path, rng):
    run, results = moving_head(PLANTED[:2], rng), []
    for threads in (1, 3):
        sitk.ProcessObject.SetGlobalDefaultNumberOfThreads(threads)
        realigned(tmp_path, run)
        results.append([(tmp_path / name).read_bytes() for name in ("out.tsv", "out.nii.gz")])
    assert results[0] == results[1]


@pytest.mark.parametrize("direction", ["k", "k-", "i", "j-"])
def test_multiband_slices_are_moved_to_the_middle_of_their_times(direction):
    listed = np.tile([0, 1, 0.5, 1.5], 2)
    shape = [1, 1, 1]
    shape["ijk".index(direction[0])] = 8
    taken = (listed[::-1] if "-" in direction else listed).reshape(shape) + np.zeros((8, 8, 8))
    starts = 2.0 * np.arange(40).reshape(-1, 1, 1, 1)
    volumes = np.sin((starts + taken) / 3)
    fields = {"SliceTiming": listed.tolist(), "SliceEncodingDirection": direction}
    correct_slices(volumes, slice_timing(fields, (8, 8, 8), 2.0))
    assert np.abs(volumes - np.sin((starts + 0.75) / 3))[2:-2].max() < 0.005


def test_a_corrected_run_says_when_its_volumes_are(tmp_path):
    times = np.linspace(0, 1.8, 18)
    still = EPI.slicer[VIEW]
    rising = still.get_fdata()[..., None] * (1 + (times[:, None] + 2 * np.arange(3)) / 100)
    run = nib.Nifti1Image(rising, still.affine)
    image, _ = realigned(tmp_path, run, sidecar={"SliceTiming": times.tolist()})
    assert json.loads((tmp_path / "out.json").read_text())["StartTime"] == 0.9
    gain = image.get_fdata()[..., 1].sum(axis=(0, 1)) / still.get_fdata().sum(axis=(0, 1))
    np.testing.assert_allclose(gain, 1.029, atol=0.002)
    assert slice_timing({"SliceTiming": [0], "SliceTimingCorrected": True}, (8, 8, 8), 2) is None


@pytest.mark.parametrize(
    ("sidecar", "message"),
    [
        ({"SliceTiming": [0, 1]}, "2 times for the 8 slices"),
        ({"SliceTiming": list(range(0, 2000, 250))}, "not milliseconds"),
        ({"SliceTiming": "ascending"}, "list of numbers"),
        ({"SliceTiming": [0] * 8, "SliceEncodingDirection": "z"}, "must be one of"),
    ],
)
def test_faulty_slice_times_are_named(sidecar, message):
    with pytest.raises(InputError, match=message):
        slice_timing(sidecar, (8, 8, 8), 2.0)


def test_what_cannot_be_realigned_is_refused(tmp_path, rng, monkeypatch):
    run = moving_head(PLANTED[:2], rng)
    with pytest.raises(InputError, match="single slice"):
        realigned(tmp_path, run.slicer[:, :, 9:10])
    far = nib.Nifti1Image(run.get_fdata(), from_matvec(np.eye(3), [0, 0, 500]) @ run.affine)
    with pytest.raises(InputError, match="volume 1 could not be matched"):
        realigned(tmp_path, far, run)
    run.dataobj[..., 1] = rng.normal(size=run.shape[:3])
    with pytest.raises(InputError, match="volume 2 could not be matched"):
        realigned(tmp_path, run)
    run.dataobj[..., 1] = 0
    with pytest.raises(InputError, match="volume 2 is blank"):
        realigned(tmp_path, run)
    monkeypatch.setattr(realign, "find_spec", lambda name: None)
    with pytest.raises(InputError, match="pip install simpleitk"):
        realigned(tmp_path, run)


def test_a_new_simpleitk_changes_the_fingerprint_of_realignment_alone(monkeypatch):
    def taken():
        for cached in (fingerprints.code_fingerprint, fingerprints._scan, fingerprints._version):
            cached.cache_clear()
        return [fingerprints.code_fingerprint(step.__module__) for step in (RealignRun, MapSession)]

    with monkeypatch.context() as patch:
        patch.setattr(fingerprints, "installed", lambda name: name.replace("simpleitk", "newer"))
        newer = taken()
        patch.setattr(fingerprints, "installed", lambda name: name)
        older = taken()
    taken()
    assert [old == new for old, new in zip(older, newer, strict=True)] == [False, True]
