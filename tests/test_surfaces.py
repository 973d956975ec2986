"""Surfaces: their files, their discs, and the same data in every form."""

import json
from pathlib import Path

import nibabel as nib
import numpy as np
import pandas as pd
import pytest
from brains import (
    SIDES,
    cortex_axis,
    fsaverage5,
    layout_of,
    members,
    save_both,
    save_cifti,
    save_gifti,
    save_mesh,
    sheet,
)
from scipy import stats
from scipy.spatial.distance import cdist, pdist, squareform
from studies import (
    IDS,
    SHAPE,
    cli,
    drafted,
    problems,
    put,
    run,
    save_fmri,
    save_image,
    save_run,
    save_study,
    save_table,
    square,
    table,
)

from rsaflow.analyses.searchlight.layout import Layout
from rsaflow.io.atlases import read_atlas
from rsaflow.io.brains import read_grid, read_maps, write_maps
from rsaflow.io.masks import read_mask
from rsaflow.sources.fmri.readers.runs import read_timing
from rsaflow.study.imaging import AtlasFile

KINDS = ["a", "a", "a", "b", "b", "b"]


def test_a_disc_on_a_plane_is_round():
    points, triangles = sheet(30, 30)
    apart = cdist(points, points)
    for centre, inside in members(layout_of(points, triangles), np.ones(900, bool), 11).items():
        assert set(np.flatnonzero(apart[centre] <= 11 / 1.04)) <= inside
        assert apart[centre, list(inside)].max() <= 11


def test_a_disc_follows_a_sulcus_and_never_jumps_it():
    flat, triangles = sheet(20, 41, 1)
    depth = flat[:, 1] - flat[:, 1].mean()
    # Folded along its middle row, with the banks 1 mm apart at most.
    folded = np.column_stack([flat[:, 0], 0.025 * depth, np.abs(depth) * (1 - 0.025**2) ** 0.5])
    everywhere = np.ones(len(flat), bool)
    found = members(layout_of(folded, triangles), everywhere, 5.1)
    assert found == members(layout_of(flat, triangles), everywhere, 5.1)
    assert cdist(folded[[19]], folded[800:]).min() < 1.5 and max(found[19]) < 400


def test_a_disc_does_not_pass_through_vertices_without_data():
    points, triangles = sheet(12, 11)
    mask = np.arange(132) // 12 != 5
    for centre, inside in members(layout_of(points, triangles), mask, 9).items():
        assert {vertex < 60 for vertex in inside} == {centre < 60}


def test_on_fsaverage5_discs_keep_to_their_hemisphere_and_off_the_medial_wall(tmp_path):
    grid = read_grid(save_both(tmp_path / "x.{hemi}.func.gii", np.ones(20_484)))
    layout = Layout.read(grid, ["fsaverage5"])
    wall = layout.medial_wall
    thickness = np.concatenate([fsaverage5("thick", side) for side in ("left", "right")])
    assert wall[thickness <= 0].mean() > 0.99 and 0.06 < wall.mean() < 0.09
    points = np.vstack([mesh.points for mesh in layout.meshes.values()])
    found, jumps = members(layout, ~wall, 8), 0
    for centre in list(found)[::40]:
        near = set(np.flatnonzero(~wall & (np.linalg.norm(points - points[centre], axis=1) <= 8)))
        assert found[centre] <= near
        assert {vertex < 10_242 for vertex in found[centre]} == {centre < 10_242}
        jumps += len(near) > len(found[centre])
    assert jumps > 400  # a sphere would have crossed a sulcus nearly everywhere


def test_cifti_is_written_back_with_its_vertices_and_nuclei(tmp_path, rng):
    kept, deep = rng.random(96) < 0.8, np.zeros((4, 3, 2), bool)
    deep[:2], affine = True, np.diag([2.0, 2, 2, 1])
    axis = cortex_axis(kept)
    for name, inside in (("ThalamusLeft", deep), ("ThalamusRight", ~deep)):
        axis += nib.cifti2.BrainModelAxis.from_mask(inside, name, affine)
    values = rng.normal(size=(2, len(axis))).astype(np.float32)
    grid = read_grid(file := save_cifti(tmp_path / "in.dscalar.nii", values, axis))
    write_maps(tmp_path / "out.dscalar.nii", read_maps(file), grid, "simulated", ["a", "é"])
    image = nib.load(tmp_path / "out.dscalar.nii")
    assert image.header.get_axis(1) == axis and list(image.header.get_axis(0).name) == ["a", "é"]
    assert image.nifti_header["intent_code"] == 3006
    np.testing.assert_array_equal(image.get_fdata(), values)

    for side, name in SIDES.items():
        save_mesh(tmp_path / f"{side}.surf.gii", *sheet(8, 6), name)
    layout = Layout.read(grid, [str(tmp_path / "{hemi}.surf.gii")])
    everywhere = np.ones(len(axis), bool)
    for centre, inside in members(layout, everywhere, 3).items():
        assert set(axis.name[list(inside)]) == {axis.name[centre]}
    assert all(
        axis.name[a] == axis.name[b]
        for a, b in zip(*layout.neighbours(everywhere).nonzero(), strict=True)
    )
    assert list(layout.place(len(axis) - 1).values()) == [6, 4, 2, "ThalamusRight", None]
    right = read_mask(save_gifti(tmp_path / "rh.roi.func.gii", np.arange(48) < 9), grid)
    assert list(right) == list(np.char.endswith(axis.name, "CORTEX_RIGHT") & (axis.vertex < 9))


@pytest.mark.references
def test_the_connectome_projects_files_are_read(public_data):
    stem = public_data("formats/cifti") / "Conte69.MyelinAndCorrThickness.32k_fs_LR"
    labels = str(stem.with_name("Conte69.parcellations_VGD11b.32k_fs_LR.dlabel.nii"))
    for end in ("dscalar", "dtseries"):
        image = nib.load(file := f"{stem}.{end}.nii")
        np.testing.assert_array_equal(read_maps(file), image.get_fdata())
    assert read_timing(file, stated_tr=2).volumes == 2
    axis, theirs = image.header.get_axis(1), nib.load(labels)
    at = axis.vertex + 32_492 * np.char.endswith(axis.name, "RIGHT")
    for number, count in ((1, 53), (2, 41)):
        atlas = read_atlas(AtlasFile(atlas=labels, map=number), read_grid(file))
        keys = {name: key for key, (name, _) in theirs.header.get_axis(0).label[number - 1].items()}
        stored = theirs.get_fdata()[number - 1, at]
        assert len(atlas.titles) == count
        for name, title in atlas.titles.items():
            assert list(atlas.voxels[name]) == list(np.flatnonzero(stored == keys[title]))


def series_of(folder, row):
    return nib.load(folder / row["bold"]).get_fdata().reshape(96, -1, order="F").T


@pytest.mark.studies
def test_a_parcel_equals_its_mask_and_all_three_forms_give_one_rdm(tmp_path, rng):
    rows, labels = save_fmri(tmp_path, rng), rng.integers(0, 4, 96)
    names = {0: "???", 1: "V1", 2: "area 51/x", 3: "IT"}
    labels[48:] *= labels[48:] == 2
    labels[:48] *= labels[:48] != 2
    save_table(tmp_path / "names.tsv", {"index": list(names), "name": list(names.values())})
    kept = series_of(tmp_path, rows[0]).any(axis=0)
    writers = {
        ".nii.gz": lambda path, x, **_: save_image(
            path, x.T.reshape(*SHAPE, *x.shape[:-1], order="F").astype("f4")
        ),
        ".{hemi}.func.gii": lambda path, x, names=None, tr=None: save_both(path, x, names),
        ".dtseries.nii": lambda path, x, **keys: save_cifti(
            path, x[..., kept], cortex_axis(kept), **keys
        ),
    }
    rdms = []
    for number, (end, write) in enumerate(writers.items()):
        for row in rows:
            write(tmp_path / f"run{row['run']}{end}", series_of(tmp_path, row), tr=2)
        save_table(tmp_path / "runs.tsv", [row | {"bold": f"run{row['run']}{end}"} for row in rows])
        atlas, mask = (name + end.replace("dtseries", "dlabel") for name in ("atlas", "mask"))
        write(tmp_path / atlas, labels, names=names)
        write(tmp_path / mask, labels == 2)
        rois = {
            "cortex": {"atlas": atlas} | ({} if number else {"names": "names.tsv"}),
            "angles": {"atlas": atlas, "names": "names.tsv", "distance": "correlation"},
            "whole": {"mask": mask},
            "whole_r": {"mask": mask, "distance": "correlation"},
            "best": {"sizes": [10]},
        }
        timing = {} if "dtseries" in end else {"tr_s": 2}
        save_study(tmp_path, name=f"s{number}", fmri={"runs": "runs.tsv", "rois": rois, **timing})
        run(tmp_path, "rdms")
        named = ["cortex_parcel-area-51-x", "whole", "angles_parcel-area-51-x", "whole_r"]
        named += ["cortex_parcel-V1", "best_size-10"]
        rdms.append([square(tmp_path / f"results/s{number}/rdms/{name}.tsv") for name in named])
    rdms = np.array(rdms)
    np.testing.assert_allclose(rdms[:, [0, 2]], rdms[:, [1, 3]], rtol=1e-12)
    np.testing.assert_allclose(rdms[1:], rdms[[0, 0]], rtol=1e-5)
    assert not list(tmp_path.glob("results/*/r*/*parcel*sub-*")) + list(
        tmp_path.glob("results/*/rois/*parcel*")
    )
    saved = nib.load(tmp_path / "results/s1/rois/sub-01_roi-whole_mask.R.func.gii")
    assert saved.meta["AnatomicalStructurePrimary"] == "CortexRight"
    assert list(saved.agg_data()) == list(((labels == 2) & kept)[48:])


def save_fmriprep(root, rng):
    """Two subjects' runs in three spaces. The kinds differ at the end of the right hemisphere."""
    put(root / "dataset_description.json", {"Name": "x", "BIDSVersion": "1.8.0"})
    planted = rng.normal(0, 6, (2, 96))[[0, 0, 0, 1, 1, 1]] * (np.arange(96) >= 80)
    responses = planted.reshape(6, *SHAPE[::-1]).transpose(0, 3, 2, 1).reshape(6, -1)
    for subject, number in ((s, n) for s in ("01", "02") for n in (1, 2, 3)):
        (func := root / f"sub-{subject}/func").mkdir(parents=True, exist_ok=True)
        stem = f"sub-{subject}_task-x_run-{number}"
        series = series_of(func, files := save_run(func, stem, responses, rng))
        (func / files["events"]).rename(func / f"{stem}_events.tsv")
        (func / files["bold"]).rename(func / f"{stem}_space-T1w_desc-preproc_bold.nii.gz")
        put(
            func / f"{stem}_space-T1w_desc-preproc_bold.json",
            {"RepetitionTime": 2, "StartTime": 0.25},
        )
        save_both(func / f"{stem}_hemi-{{hemi}}_space-fsaverage5_bold.func.gii", series)
        kept = series.any(axis=0)
        dense = func / f"{stem}_space-fsLR_den-91k_bold.dtseries.nii"
        save_cifti(dense, series[:, kept], cortex_axis(kept), tr=2)
        points, triangles = sheet(8, 6)
        points[:, 2] = np.sin(points[:, 0])
        for side, name in SIDES.items():
            mesh = f"sub-{subject}_hemi-{side}_space-fsLR_den-32k_midthickness.surf.gii"
            save_mesh(
                func.parent / "anat" / mesh,
                points + np.array([30 * (side == "R"), 0, 0]),
                triangles,
                name,
            )


@pytest.mark.studies
def test_init_drafts_studies_on_surfaces_which_run_to_the_report(here, rng, capsys):
    save_fmriprep(here.parent / "prep", rng)
    for space, bold, mesh in (
        ([], "space-T1w", None),
        (["--space", "fsaverage5"], "hemi-{hemi}_space-fsaverage5", "fsaverage5"),
        (["--space", "fsLR"], ".dtseries.nii", "sub-{subject}_hemi-{hemi}_space-fsLR"),
    ):
        for old in here.iterdir():
            old.unlink()
        assert cli(capsys, "init", "../prep", *space)[0] == 0
        runs, study = table("runs.tsv"), drafted()
        assert len(runs) == 6 and runs.bold.str.contains(bold, regex=False).all()
        assert mesh in study["fmri"]["mesh"] if mesh else "mesh" not in study["fmri"]
    save_table("conditions.tsv", {"id": IDS, "kind": KINDS})
    save_both(
        here / "parts.{hemi}.label.gii", 1 + np.arange(96) % 48 // 32, {1: "front", 2: "back"}
    )
    study["fmri"]["rois"] = {"parts": {"atlas": "parts.{hemi}.label.gii"}}
    study["fmri"]["rois"] |= {"right": {"sizes": [4], "hemisphere": "right"}}
    study["searchlights"] = {"discs": {"models": "kind", "radius_mm": 4}}
    study["model_comparisons"] = {"all": {"rdm": "parts", "models": "kind", "bootstraps": 100}}
    put("study.yaml", json.dumps(study | {"name": "s", "figures": {"triptychs": "none"}}))
    run(here)
    stats_of = Path("results/s/stats")
    assert set(table(stats_of / "runs.tsv").first_volume_s) == {0.25}
    peaks = table(stats_of / "searchlights.tsv")
    assert set(peaks.structure) == {"CortexRight"} and (peaks.vertex >= 24).all()
    scores = table(stats_of / "parcel_scores.tsv").set_index("parcel").score
    assert scores.idxmax() == "R_back" and len(scores) == 4
    image = nib.load(
        "results/s/maps/group_comparison-all_atlas-parts_model-kind_stat-score_statmap.dscalar.nii"
    )
    assert image.get_fdata()[0, -1] == pytest.approx(scores["R_back"])
    assert image.header.get_axis(1) == nib.load(runs.bold[0]).header.get_axis(1)
    assert {"parcels_all_parts", "searchlight_discs"} <= {
        f.stem for f in Path("results/s/figures").iterdir()
    }


@pytest.mark.references
def test_the_cerebellum_gives_parcels_and_a_searchlight(tmp_path, public_data):
    folder = public_data("formats/king2019")
    files = sorted(folder.glob("con-*.func.gii"))
    ids = [file.name[4:10] for file in files]
    moves = np.array(["Movement" in file.name or "Finger" in file.name for file in files])
    save_table(tmp_path / "conditions.tsv", {"id": ids, "kind": np.where(moves, "motor", "other")})
    save_table(tmp_path / "betas.tsv", {"id": ids, "file": files})
    source = {"file": "betas.tsv", "atlas": str(folder / "atl-MDTB10_dseg.label.gii")}
    source |= {"mesh": str(folder / "PIAL_SUIT.surf.gii"), "draw_on": str(folder / "FLAT.surf.gii")}
    save_study(
        tmp_path,
        patterns={"cerebellum": source},
        model_comparisons={"main": {"rdm": "cerebellum", "models": "kind", "bootstraps": 200}},
        searchlights={"discs": {"models": "kind", "radius_mm": 4}},
    )
    run(tmp_path)
    betas = np.array([nib.load(file).agg_data() for file in files], dtype=float)
    labels, model = nib.load(source["atlas"]).agg_data(), pdist(1.0 * moves[:, None])
    live = np.isfinite(betas).all(axis=0) & betas.any(axis=0)
    scores = table(tmp_path / "results/s/stats/parcel_scores.tsv").set_index("parcel").score
    for number in range(1, 11):
        expected = pdist(betas[:, live & (labels == number)], "correlation")
        rdm = square(tmp_path / f"results/s/rdms/cerebellum_parcel-Region{number}.tsv")
        np.testing.assert_allclose(squareform(rdm.to_numpy()), expected, atol=1e-9)
        assert scores[f"Region{number}"] == pytest.approx(stats.pearsonr(expected, model)[0])
    image = nib.load(
        tmp_path / "results/s/maps/searchlight-discs_model-kind_stat-score_statmap.func.gii"
    )
    assert image.meta["AnatomicalStructurePrimary"] == "Cerebellum"
    (peak,) = table(tmp_path / "results/s/stats/searchlights.tsv").vertex
    disc = list(members(layout_of(*nib.load(source["mesh"]).agg_data()), live, 4)[peak])
    expected = stats.pearsonr(pdist(betas[:, disc], "correlation"), model)[0]
    assert image.agg_data()[peak] == pytest.approx(expected, abs=1e-6)


@pytest.fixture
def betas(tmp_path, rng):
    """Two subjects' betas on two hemispheres of 48 vertices, and a study's keys for them."""
    save_table(tmp_path / "conditions.tsv", {"id": IDS, "kind": KINDS})
    save_both(
        tmp_path / "atlas.{hemi}.label.gii", 1 + np.arange(96) // 24, dict(enumerate("?abcd"))
    )
    for subject in "12":
        save_both(tmp_path / f"{subject}.{{hemi}}.func.gii", rng.normal(size=(6, 96)))
        for side, name in SIDES.items():
            save_mesh(tmp_path / f"{subject}.{side}.surf.gii", *sheet(8, 6), name)
    source = {"file": "{subject}.{hemi}.func.gii", "ids": IDS, "atlas": "atlas.{hemi}.label.gii"}
    source |= {"mesh": "{subject}.{hemi}.surf.gii"}
    return {"patterns": {"cortex": source}, "searchlights": {"discs": {"models": "kind"}}}


POINTS, TRIANGLES = sheet(8, 6)
FAULTS = {
    "same number of vertices": lambda at: save_mesh(
        at / "2.L.surf.gii", *sheet(7, 6), "CortexLeft"
    ),
    "triangles are not those of": lambda at: save_mesh(at / "2.R.surf.gii", POINTS, TRIANGLES[2:]),
    "2.R.surf.gii: by its name this is the right": lambda at: save_mesh(
        at / "2.R.surf.gii", POINTS, TRIANGLES, "CortexLeft"
    ),
    "holds values, and no mesh": lambda at: save_gifti(at / "1.L.surf.gii", np.ones(48)),
    "this is a mesh, and holds no values": lambda at: save_mesh(
        at / "1.L.func.gii", POINTS, TRIANGLES
    ),
    "not swapped": lambda at: save_gifti(at / "1.L.func.gii", np.ones((6, 48)), "CortexRight"),
    "this has 5 maps, and": lambda at: save_gifti(at / "2.R.func.gii", np.ones((5, 48))),
    "CortexRight with 40 vertices": lambda at: save_gifti(at / "2.R.func.gii", np.ones((6, 40))),
    "CortexLeft with 60 vertices": lambda at: save_gifti(at / "atlas.L.label.gii", np.ones(60)),
    "2.R.func.gii: there is no such file": lambda at: (at / "2.R.func.gii").unlink(),
    "2.L.func.gii: there is no such file": lambda at: (at / "2.L.func.gii").unlink(),
    "cannot be read as GIFTI": lambda at: (at / "1.R.func.gii").write_text("<GIFTI><Data"),
}


@pytest.mark.parametrize("message", FAULTS)
def test_files_that_do_not_fit_each_other_get_a_message(tmp_path, betas, message):
    assert not problems(tmp_path, **betas)
    FAULTS[message](tmp_path)
    assert message in problems(tmp_path, **betas)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"mesh": None}, "needs the source's `mesh`"),
        ({"mesh": "1.L.surf.gii"}, "CortexRight with 48 vertices, and this has no mesh for it"),
        ({"mesh": "fsaverage5"}, "10,242 vertices"),
        (
            {"file": "{subject}.R.func.gii", "atlas": "atlas.L.label.gii"},
            "of the data's hemisphere",
        ),
        ({"mask": "volume.nii.gz"}, "Give a volume for volumes"),
        ({"mask": "nameless.func.gii"}, "does not say which hemisphere"),
    ],
)
def test_keys_that_do_not_fit_the_data_get_a_message(tmp_path, betas, keys, message):
    save_image(tmp_path / "volume.nii.gz", np.ones(SHAPE))
    save_gifti(tmp_path / "nameless.func.gii", np.ones(48))
    betas["patterns"]["cortex"] |= keys
    assert message in problems(tmp_path, **betas)


def test_runs_with_other_vertices_or_in_another_form_get_a_message(tmp_path, rng):
    rows = pd.DataFrame(save_fmri(tmp_path, rng, ("01", "02"), runs=2))
    series, kept = rng.normal(size=(80, 96)), np.ones(96, bool)
    for number in range(4):
        kept[0] = number != 1
        save_cifti(tmp_path / f"{number}.dtseries.nii", series[:, kept], cortex_axis(kept), tr=2)
    dense = [f"{number}.dtseries.nii" for number in range(4)]
    for bold, keys, message in (
        (dense, {}, "CortexLeft with 47 of 48 vertices"),
        ([*dense[2:], *rows.bold[2:]], {}, "Give all runs as volumes, as CIFTI"),
        (dense, {"realign": True}, "cannot be realigned"),
    ):
        save_table(tmp_path / "runs.tsv", rows.assign(bold=bold))
        assert message in problems(tmp_path, fmri={"runs": "runs.tsv", **keys})
