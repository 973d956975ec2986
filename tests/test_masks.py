"""A mask selects the voxels at its place in the head, or is refused with the cause."""

import nibabel as nib
import numpy as np
import pytest
from scipy.spatial.distance import pdist
from studies import AFFINE, IDS, SHAPE, problems, run, save_fmri, save_image, save_table, table
from supplied import pairs

from rsaflow.errors import InputError
from rsaflow.io.masks import read_mask
from rsaflow.io.nifti import read_grid

pytestmark = pytest.mark.usefixtures("here")
LEFT = np.broadcast_to(np.arange(8)[:, None, None] < 3, SHAPE).astype("u1")
FLIP = nib.affines.from_matvec(np.diag([-1, 1, 1]), [SHAPE[0] - 1, 0, 0])
FINE = AFFINE @ nib.affines.from_matvec(np.eye(3) / 2, [-0.25] * 3)
T1W, MNI = "sub-1_task-a_space-T1w_bold.nii", "sub-1_task-a_space-MNI152NLin6Asym_res-2_bold.nii"


def save(name, data=LEFT, sform=AFFINE, code=2, qform=None):
    image = nib.Nifti1Image(data, None)
    image.header.set_sform(sform, code)
    if qform is not None:
        image.header.set_qform(qform, 1)
    nib.save(image, name)
    return name


def save_fine(name, code=2):
    return save(name, np.kron(LEFT, np.ones((2, 2, 2), "u1")), FINE, code)


def selected(mask, data, **keys):
    return read_mask(mask, read_grid(data), **keys).reshape(SHAPE, order="F")


@pytest.mark.parametrize(
    ("header", "fault"),
    [
        ({"code": 0}, "has no transform"),
        ({"sform": np.eye(4)}, "has lost their position"),
        ({"sform": np.diag([2, 2, 2, 1])}, "has lost their position"),
        ({"qform": AFFINE @ FLIP}, "disagree on left and right"),
        ({"sform": np.diag([2, 0, 2, 1])}, "empty or flat"),
    ],
)
def test_a_header_that_lost_or_contradicts_its_position_is_refused(header, fault):
    data = save("data.nii")
    with pytest.raises(InputError, match=f"mask.nii: .*{fault}.* Save the mask again"):
        selected(save("mask.nii", **header), data)
    nib.save(nib.Nifti1Image(LEFT, None, nib.load(data).header), "mask.nii")
    np.testing.assert_array_equal(selected("mask.nii", data), LEFT)


def test_data_without_a_position_take_only_a_mask_of_their_own_header():
    data = save("data.nii", code=0)
    with pytest.raises(InputError, match="Give a mask with the data's shape and header"):
        selected(save("mask.nii"), data)
    np.testing.assert_array_equal(selected(save("mask.nii", code=0), data), LEFT)


@pytest.mark.parametrize(
    ("mask", "mask_code", "data", "data_code"),
    [
        ("tpl-MNI152NLin2009cAsym_atlas.nii", 2, T1W, 2),
        ("space-MNI152NLin2009cAsym_mask.nii", 4, MNI, 4),
        ("space-T1w_mask.nii", 2, MNI, 4),
        ("space-T1w_mask.nii", 2, "warped.nii", 4),
        ("atlas.nii", 4, T1W, 2),
        ("atlas.nii", 4, "sub-1_task-a_bold.nii", 1),
        ("atlas.nii", 4, "run1.nii", 1),
        ("tpl-MNI152_mask.nii", 2, "run1.nii", 1),
    ],
)
def test_a_mask_from_another_space_is_refused_unless_the_study_knows_better(
    mask, mask_code, data, data_code
):
    mask, data = save_fine(mask, mask_code), save(data, code=data_code)
    with pytest.raises(InputError, match=r"this is in \w+ space, and the data .* same_space: true"):
        selected(mask, data)
    np.testing.assert_array_equal(selected(mask, data, same_space=True), LEFT)


@pytest.mark.parametrize(
    ("mask", "mask_code", "data", "data_code"),
    [
        ("tpl-MNI152NLin6Asym_res-01_mask.nii", 4, MNI, 4),
        ("space-MNI152_mask.nii", 4, MNI, 2),
        ("atlas.nii", 4, MNI, 1),
        ("atlas.nii", 4, "wrun1.nii", 2),
        ("space-anat_mask.nii", 1, T1W, 2),
        ("space-T1w_mask.nii", 2, "sub-1_task-a_bold.nii", 1),
        ("drawn.nii", 1, "run1.nii", 1),
        ("drawn.nii", 2, T1W, 1),
    ],
)
def test_a_mask_on_another_grid_of_the_same_space_passes(mask, mask_code, data, data_code):
    found = selected(save_fine(mask, mask_code), save(data, code=data_code))
    np.testing.assert_array_equal(found, LEFT)


def test_a_mask_of_several_values_is_read_as_its_message_advises():
    data, soft = save("data.nii"), save("soft.nii", np.where(LEFT, 0.8, 0.3))
    atlas = save("atlas.nii", np.where(LEFT, 7, 3).astype("i2"))
    for mask, keys in ((soft, {"threshold": 0.5}), (atlas, {"labels": [7]})):
        with pytest.raises(InputError, match="Say which count"):
            selected(mask, data)
        np.testing.assert_array_equal(selected(mask, data, **keys), LEFT)
    with pytest.raises(InputError, match=r"no atlas\. Use `threshold`"):
        selected(soft, data, labels=[1])


def test_runs_to_be_realigned_are_raw_whatever_their_names(here, rng):
    rows = save_fmri(here, rng, runs=2)
    save_table("runs.tsv", [row | {"motion": ""} for row in rows])
    fmri = {"runs": "runs.tsv", "rois": {"IT": {"mask": save_fine("atlas.nii", 4)}}}
    assert problems(here, fmri=fmri) == ""
    assert "this is in MNI space" in problems(here, fmri=fmri | {"realign": True})


@pytest.mark.parametrize(
    ("name", "kind", "axes"),
    [
        ("stats.nii", nib.Nifti1Image, (1, 6)),  # AFNI
        ("betas.hdr", nib.Nifti1Pair, (6,)),
        ("betas.img", nib.Spm2AnalyzeImage, (6,)),
    ],
)
def test_betas_of_afni_and_in_pairs_of_files_are_read(rng, name, kind, axes):
    betas = rng.normal(size=(*SHAPE, 6))
    nib.save(kind(betas.reshape(*SHAPE, *axes), AFFINE), name)
    found = pairs(name, ids=IDS, mask=save("mask.nii", LEFT[::-1], AFFINE @ FLIP))
    np.testing.assert_allclose(found, pdist(betas[LEFT > 0].T, "correlation"))


def test_voxels_that_a_mask_loses_are_listed_and_most_of_them_are_a_caution(here, rng):
    save_fmri(here, rng, runs=2)
    save_image("long.nii", np.ones((40, 6, 2), "u1"))
    for row in table("runs.tsv").bold:
        series = nib.load(row).get_fdata()
        series[4:, :] = 7
        save_image(row, series, tr=2)
    save_image("dead.nii", np.broadcast_to(np.arange(8)[:, None, None] >= 3, SHAPE).astype("u1"))
    rois = {name: {"mask": f"{name}.nii"} for name in ("dead", "long")}
    assert problems(here, fmri={"runs": "runs.tsv", "rois": rois | {"all": {}}}) == ""
    run(here, *(f"results/s/stats/{name}.tsv" for name in ("exclusions", "cautions")))
    listed = (here / "results/s/stats/exclusions.tsv").read_text()
    assert "48 of the mask's 60 have no signal" in listed
    assert "80% of the mask is outside the runs" in listed
    cautions = table("results/s/stats/cautions.tsv").query("check == 'coverage'")
    assert sorted(cautions.about) == ["dead_sub-01", "long_sub-01"]
