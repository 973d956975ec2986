"""Atlases in every format, and a group's parcels and searchlight from betas."""

import nibabel as nib
import numpy as np
import pandas as pd
import pytest
from brains import save_both
from scipy import stats
from scipy.spatial.distance import pdist, squareform
from studies import (
    AFFINE,
    IDS,
    SHAPE,
    problems,
    put,
    run,
    save_image,
    save_study,
    save_table,
    square,
    table,
)

from rsaflow.errors import InputError
from rsaflow.io.atlases import read_atlas
from rsaflow.io.brains import read_grid
from rsaflow.study.imaging import AtlasFile, AtlasKeys

LABELS = np.broadcast_to(np.array([0, 0, 7, 7, 1002, 1002, 3, 3])[:, None, None], SHAPE).astype(
    "i4"
)
KINDS = np.array([0, 0, 0, 1, 1, 1])
TABLES = {
    "plain.tsv": "index\tname\n3\tV1\n7\tIT\n1002\tarea 51\n",
    "messy.csv": "My atlas;;\n\nName;Colour;Index\nV1;red;3\n;;\nIT;blue;7.0\n"
    "area 51;red;1002\nlost;;9\n",
    "lookup.txt": "#No. Label  R G B A\r\n0  Unknown 0 0 0 0\r\n\r\n3  V1 1 2 3 0\r\n"
    "7\tIT\t1\t2\t3\t0\r\n1002 area/51 1 2 3 0",
}


def atlas_of(image, names=None, grid=None, **keys):
    return read_atlas(AtlasFile(atlas=str(image), names=names and str(names), **keys), grid)


@pytest.mark.parametrize("names", TABLES)
@pytest.mark.parametrize("image", ["same.nii.gz", "finer.nii", "turned.mgz"])
def test_every_form_of_an_atlas_gives_the_same_parcels(tmp_path, image, names):
    grid = read_grid(save_image(tmp_path / "same.nii.gz", LABELS))
    finer = AFFINE @ [[1 / 3, 0, 0, -1 / 3], [0, 1, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1]]
    save_image(tmp_path / "finer.nii", LABELS.repeat(3, axis=0).astype("f4"), finer)
    turned = nib.Nifti1Image(LABELS, AFFINE).as_reoriented(np.array([[0, -1], [2, 1], [1, -1]]))
    nib.save(nib.MGHImage(np.asarray(turned.dataobj), turned.affine), tmp_path / "turned.mgz")
    voxels = atlas_of(tmp_path / image, put(tmp_path / names, TABLES[names]), grid).voxels
    assert list(voxels) == ["V1", "IT", "area-51"]
    for own, label in zip(voxels.values(), (3, 7, 1002), strict=True):
        assert list(own) == list(np.flatnonzero(LABELS.ravel(order="F") == label))


def test_annotations_keep_the_hemispheres_apart_and_leave_out_the_medial_wall(tmp_path):
    colours = np.array([[25, 5, 25, 0], [9, 8, 7, 0], [1, 2, 3, 0]])
    for side in ("lh", "rh"):
        labels = np.array([0, 1, 1, 2, -1, 2 if side == "lh" else 1])
        nib.freesurfer.write_annot(
            tmp_path / f"{side}.a.annot", labels, colours, ["unknown", "x", "y"]
        )
    grid = read_grid(save_both(tmp_path / "data.{hemi}.func.gii", np.ones(12)))
    voxels = atlas_of(tmp_path / "{hemi}.a.annot", grid=grid).voxels
    expected = {"L_x": [1, 2], "L_y": [3, 5], "R_x": [7, 8, 11], "R_y": [9]}
    assert {name: list(own) for name, own in voxels.items()} == expected
    assert list(atlas_of(tmp_path / "rh.a.annot", grid=grid).voxels["x"]) == [7, 8, 11]


def test_an_annotation_may_start_with_a_parcel_and_takes_no_other_numbering(tmp_path):
    colours, file = np.array([[9, 8, 7, 0], [1, 2, 3, 0]]), tmp_path / "lh.a.annot"
    nib.freesurfer.write_annot(file, np.array([0, 0, 1, -1]), colours, ["V1", "cuneus"])
    assert {name: list(own) for name, own in atlas_of(file).voxels.items()} == {
        "V1": [0, 1],
        "cuneus": [2],
    }
    with pytest.raises(InputError, match="numbered differently"):
        atlas_of(file, put(tmp_path / "lut.txt", "0 Unknown 0 0 0 0\n1 Left-Cerebral 1 1 1 0"))


def test_no_table_or_subject_moves_a_parcel_to_the_other_hemisphere(tmp_path):
    through = save_table(tmp_path / "n.tsv", {"index": [1, 2, 3], "name": ["LH_a", "RH_a", "Put"]})
    with pytest.raises(InputError, match="CortexRight, and its parcels would be called 'LH_a'"):
        atlas_of(save_both(tmp_path / "{hemi}.func.gii", np.ones(4)), through)
    save_both(tmp_path / "1.{hemi}.label.gii", np.array([1, 1, 2, 2]), {1: "FFA", 2: "PPA"})
    own = AtlasKeys(atlas="{subject}.{hemi}.label.gii")
    file = own.atlas_file(lambda path: str(tmp_path / path.replace("{subject}", "1")))
    assert list(read_atlas(file).titles) == ["L_FFA", "R_PPA"]


def test_names_that_would_share_a_file_get_their_numbers(tmp_path):
    names = save_table(tmp_path / "n.tsv", {"index": [3, 7, 1002], "name": ["v1", "V1", "../.."]})
    atlas = atlas_of(save_image(tmp_path / "a.nii", LABELS), names)
    assert list(atlas.titles) == ["v1-3", "V1-7", "1002"]
    assert list(atlas_of(tmp_path / "a.nii").titles) == ["3", "7", "1002"]


@pytest.mark.parametrize(
    ("values", "index", "message"),
    [
        (LABELS / 7, [1, 2], "not whole numbers"),
        (LABELS, [1, 2], "such as '3', '7', '1002', are the table's `index`"),
        (LABELS % 3, [0, 1], "Add 1 to each `index`"),
        (LABELS, [3, 3], "Keep one"),
        (LABELS, [3, 7.5], "whole number"),
        (np.stack([LABELS, LABELS], axis=-1), [3, 7], "one volume of labels"),
    ],
)
def test_an_atlas_that_could_be_misread_is_refused(tmp_path, values, index, message):
    values = np.where(values == 0, 2, values) if index == [0, 1] else values
    names = save_table(tmp_path / "n.tsv", {"index": index, "name": ["a", "b"]})
    with pytest.raises(InputError, match=message):
        atlas_of(save_image(tmp_path / "a.nii", values), names)


def test_freesurfers_atlas_is_not_laid_on_data_in_a_template(tmp_path):
    nib.save(nib.MGHImage(LABELS, AFFINE), tmp_path / "aseg.mgz")
    grid = read_grid(save_image(tmp_path / "sub-1_space-MNI152_bold.nii", LABELS))
    with pytest.raises(InputError, match="fsnative space"):
        atlas_of(tmp_path / "aseg.mgz", grid=grid)


@pytest.fixture
def group(tmp_path, rng):
    """Eight subjects' betas of two sessions. The kinds differ in V1, and after training more."""
    subjects, betas = [str(number) for number in range(1, 9)], {}
    save_table(tmp_path / "conditions.tsv", {"id": IDS, "kind": KINDS, "other": [0, 1, 2] * 2})
    save_table(tmp_path / "ids.tsv", {"id": IDS * 3, "run": np.repeat([1, 2, 3], 6)})
    people = {"subject": subjects, "age": rng.normal(40, 9, 8), "group": ["x", "y"] * 4}
    save_table(tmp_path / "people.tsv", people)
    put(tmp_path / "names.tsv", TABLES["plain.tsv"] + "5\trare\n")
    for subject in subjects:
        labels = np.where((LABELS == 7) & (subject == "2"), 0, LABELS)
        labels[0, :3] = 5 * (subject == "1")
        save_image(tmp_path / f"atlas{subject}.nii", labels)
        for session, gain in (("pre", 0.5), ("post", 2)):
            planted = gain * rng.normal(size=(*SHAPE, 2))[..., np.tile(KINDS, 3)]
            values = rng.normal(size=(*SHAPE, 18)) + planted * (LABELS == 3)[..., None]
            betas[subject, session] = values
            save_image(tmp_path / f"s{subject}_{session}.nii", values)
    save_image(tmp_path / "common.nii", LABELS)
    source = {"file": "s{subject}_{session}.nii", "ids": "ids.tsv", "noise": "none"}
    contrasts = {
        "training": {"sessions": ["post", "pre"]},
        "who": {"column": "group", "groups": ["x", "y"]},
        "older": {"column": "age"},
    }
    both = {"models": ["kind", "other"], "contrasts": contrasts}
    light = {"radius_mm": 2, "differences": [["kind", "other"]], "noise": "none"}
    return betas, {
        "participants": "people.tsv",
        "patterns": {"cortex": source | {"atlas": "atlas{subject}.nii", "names": "names.tsv"}},
        "model_comparisons": {"main": {"rdm": "cortex", "generalise": "subjects", **both}},
        "searchlights": {"x": light | both | {"atlas": "common.nii", "names": "names.tsv"}},
    }


def crossnobis(values):
    """Of (voxels, runs × conditions) betas, with no noise normalisation."""
    first, second = np.triu_indices(6, 1)
    steps = (runs := values.reshape(len(values), 3, 6))[..., first] - runs[..., second]
    return (steps.sum(axis=1) ** 2 - (steps**2).sum(axis=1)).mean(axis=0) / 6


@pytest.mark.studies
def test_a_groups_betas_give_parcels_maps_and_clusters(tmp_path, group):
    betas, keys = group
    save_study(tmp_path, **keys)
    run(tmp_path, "all", "results/s/rdms/cortex_parcel-IT_sub-3_ses-pre.tsv")
    results, model = tmp_path / "results/s", pdist(KINDS[:, None])
    rdms = {key: crossnobis(values[LABELS == 7]) for key, values in betas.items()}
    for name, members in (
        ("IT_sub-3_ses-pre", [("3", "pre")]),
        ("IT", set(rdms) - {("2", "pre"), ("2", "post")}),
    ):
        saved = squareform(square(results / f"rdms/cortex_parcel-{name}.tsv").to_numpy())
        np.testing.assert_allclose(saved, np.mean([rdms[key] for key in members], axis=0))
    left_out = table(results / "stats/exclusions.tsv").query("kind == 'parcel'")
    assert set(left_out.query("id == 'cortex_parcel-IT'").member) == {
        "sub-2_ses-pre",
        "sub-2_ses-post",
    }
    assert "too few subjects" in left_out.query("source == 'main'").note.item()
    scores = table(results / "stats/parcel_scores.tsv").query("model == 'kind'")
    plain = scores[scores.contrast.isna()].set_index("parcel")
    assert plain.subjects.to_dict() == {"V1": 8, "IT": 7, "area 51": 8}
    assert set(scores.query("parcel == 'IT'").subjects) == {7}
    assert list(plain.index[plain.p_corrected < 0.01]) == ["V1"] and len(scores) == 12
    painted = nib.load(
        results / "maps/group_comparison-main_atlas-cortex_model-kind_stat-score_statmap.nii.gz"
    )
    expected = np.select(
        [LABELS == 3, LABELS == 7, LABELS == 1002], plain.score[["V1", "IT", "area 51"]], np.nan
    )
    np.testing.assert_allclose(painted.get_fdata(), expected, rtol=1e-6)
    assert not list(results.glob("figures/**/*cortex_parcel*"))

    def image(member, what="model-kind", stat="score"):
        name = f"{member}_searchlight-x_{what}_stat-{stat}_statmap.nii.gz"
        return nib.load(results / "maps" / name).get_fdata()

    ball = np.linalg.norm(np.indices(SHAPE).T - (5, 2, 1), axis=3).T <= 1
    score = stats.pearsonr(crossnobis(betas["4", "pre"][ball]), model)[0]
    assert image("sub-4_ses-pre")[5, 2, 1] == pytest.approx(score)
    pre, post, other = (
        np.array([image(f"sub-{n}{session}", what) for n in range(1, 9)])
        for session, what in (
            ("_ses-pre", "model-kind"),
            ("_ses-post", "model-kind"),
            ("", "model-other"),
        )
    )
    kind, age = (pre + post) / 2, pd.read_csv(tmp_path / "people.tsv", sep="\t").age.to_numpy()
    for what, stat, expected in (
        ("model-kind", "t", stats.ttest_1samp(kind, 0)),
        ("model-kind-minus-other", "t", stats.ttest_rel(kind, other)),
        ("contrast-training_model-kind", "t", stats.ttest_rel(post, pre)),
        ("contrast-who_model-kind", "t", stats.ttest_ind(kind[::2], kind[1::2], equal_var=False)),
        ("contrast-older_model-kind", "score", stats.pearsonr(kind, age[:, None, None, None])),
    ):
        np.testing.assert_allclose(image("group", what, stat), expected.statistic, atol=1e-8)
    clusters = table(results / "stats/searchlight_clusters.tsv")
    found = clusters.fillna({"contrast": ""}).groupby(["model", "contrast"]).first()
    planted = found.loc[[("kind", ""), ("kind - other", ""), ("kind", "training")]]
    assert set(planted.peak_region) == {"V1"} and clusters.p_corrected.is_monotonic_increasing
    first, t = clusters.iloc[0], image("group", stat="t")
    peak = nib.affines.apply_affine(AFFINE, np.unravel_index(t.argmax(), SHAPE))
    assert list(first[["x_mm", "y_mm", "z_mm"]]) == list(peak)
    assert first.voxels == (image("group", stat="ptfce") <= 0.05).sum()
    assert first.p_corrected == 1 / 256


def test_a_copied_subject_stops_the_searchlight_as_it_does_the_parcels(tmp_path, group):
    _, keys = group
    (tmp_path / "s3_pre.nii").write_bytes((tmp_path / "s1_pre.nii").read_bytes())
    keys["patterns"]["cortex"] |= {"subjects": ["1", "3"], "sessions": ["pre"]}
    save_study(tmp_path, patterns=keys["patterns"], searchlights={"x": {"models": "kind"}})
    output = run(tmp_path, "rdms", "results/s/stats/searchlights.tsv", "--keep-going", fails=True)
    assert "searchlight 'x': s3_pre.nii: this holds the same data as s1_pre.nii" in output
    assert "Error: s3_pre.nii: this holds the same data" in output


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"source": "cortx"}, "Did you mean 'cortex'"),
        ({"atlas": "cortex", "names": None}, "must be one for all"),
        ({"differences": [["kind", "age"]]}, "add it to `models`"),
        ({"contrasts": {"a": {"rdms": ["a", "b"]}}}, "no `rdms` to contrast"),
        ({"contrasts": {"a": {"sessions": ["pre", "psot"]}}}, "Did you mean 'post'"),
        ({"leave_out": ["9"]}, "there is no subject '9'"),
    ],
)
def test_a_searchlights_keys_are_checked(tmp_path, group, keys, message):
    study = group[1]
    study["searchlights"]["x"] |= keys
    assert message in problems(tmp_path, **study)
