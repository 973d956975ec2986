"""Patterns and RDMs made elsewhere, written by the programs that people write them with."""

import numpy as np
import pandas as pd
import pytest
import rsatoolbox
from scipy.io import loadmat, savemat
from scipy.spatial.distance import pdist, squareform
from studies import AFFINE, IDS, SHAPE, save_image, save_rows, save_table
from supplied import estimated, half_rdm, pairs, rdm, save_v73

from rsaflow.errors import InputError
from rsaflow.io.matrices import write_rsatoolbox
from rsaflow.rdm import RDM
from rsaflow.sources.patterns import betas
from rsaflow.sources.patterns.measuring import observations_of, pattern_notes
from rsaflow.sources.patterns.reading import read_patterns
from rsaflow.sources.patterns.settings import Patterns

ORDER = [4, 2, 0, 5, 1, 3]
STORED = [IDS[index] for index in ORDER]
VALUES = np.random.default_rng(1).normal(size=(6, 9))
PAIRS = pdist(VALUES, "correlation")
VECTOR = pdist(VALUES[ORDER], "correlation")
SQUARE = squareform(VECTOR)
pytestmark = pytest.mark.usefixtures("here")


def save_npz(path, variables):
    np.savez(path, **{k: v.astype(str) if v.dtype == object else v for k, v in variables.items()})


ARRAY_FILES = {"v5.mat": savemat, "v73.mat": save_v73, "a.npz": save_npz}
LABELS = np.array(STORED, object)


@pytest.mark.parametrize("file", ARRAY_FILES)
def test_labelled_arrays_give_the_same_result_in_every_format(file):
    save = ARRAY_FILES[file]
    save(file, {"betas": VALUES[ORDER], "labels": LABELS})
    np.testing.assert_allclose(pairs(file), PAIRS)
    save(file, {"betas": VALUES[ORDER].T, "labels": LABELS})
    with pytest.raises(InputError, match="conditions_in: columns"):
        pairs(file)
    np.testing.assert_allclose(pairs(file, conditions_in="columns"), PAIRS)
    # A square shows a swap of axes in no other way than by its values.
    save(file, {"betas": VALUES[:, :6], "stim": np.arange(1.0, 7)})
    with pytest.raises(InputError, match="its rows or its columns"):
        pairs(file, list("123456"), id_from="stim")
    found = pairs(file, list("123456"), id_from="stim", conditions_in="rows")
    np.testing.assert_allclose(found, pdist(VALUES[:, :6], "correlation"))
    for values in (SQUARE, VECTOR, np.triu(SQUARE), np.tril(SQUARE)):
        save(file, {"d": values, "ids": LABELS, "noise": VALUES})
        np.testing.assert_allclose(rdm(file).pairs, PAIRS)
    for axis in (0, -1):
        save(file, {"d": np.stack([SQUARE, 2 * SQUARE], axis), "ids": LABELS})
        np.testing.assert_allclose(rdm(f"{file}#number=2").pairs, 2 * PAIRS)
        with pytest.raises(InputError, match="any of 2 RDMs"):
            rdm(file)


@pytest.mark.parametrize(
    ("file", "save"),
    [
        ("a.npy", np.save),
        ("a.txt", np.savetxt),
        ("a.csv", lambda file, values: np.savetxt(file, values, delimiter=",")),
        ("a.xlsx", lambda file, v: pd.DataFrame(v).to_excel(file, header=False, index=False)),
    ],
)
def test_bare_numbers_are_read_only_with_ids(file, save):
    save(file, VALUES[ORDER])
    np.testing.assert_allclose(pairs(file, ids=STORED), PAIRS)
    with pytest.raises(InputError, match="'id'|`ids`"):  # noqa: RUF043
        pairs(file)
    with pytest.raises(InputError, match="6 rows for the 5 ids"):
        pairs(file, ids=STORED[1:])
    save(file, SQUARE)
    with pytest.raises(InputError, match="'id'|`ids`"):  # noqa: RUF043
        rdm(file)
    np.testing.assert_allclose(rdm(file, ids=save_table("o.tsv", {"id": STORED})).pairs, PAIRS)
    save(file, SQUARE[np.tril_indices(6, -1)])
    np.testing.assert_allclose(rdm(file, ids=STORED, triangle="lower").pairs, PAIRS)


def test_labelled_tables_are_joined_by_id_in_text_and_in_workbooks():
    square = pd.DataFrame(SQUARE, STORED, STORED).iloc[:, ::-1]
    square.to_csv("a.csv")
    square.to_csv("r.txt", sep="\t", index_label=False)  # no corner, as from R
    with pd.ExcelWriter("a.xlsx") as book:
        square.to_excel(book, sheet_name="judged", startrow=2, startcol=1)
        pd.DataFrame(VALUES[ORDER], STORED).to_excel(book, sheet_name="net", index_label="ID")
    for file in ("a.csv", "r.txt", "a.xlsx#judged"):
        np.testing.assert_allclose(rdm(file).pairs, PAIRS)
    np.testing.assert_allclose(pairs("a.xlsx"), PAIRS)
    with pytest.raises(InputError, match="could be on sheet 'judged', 'net'"):
        rdm("a.xlsx")
    with pytest.raises(InputError, match="line 2: 'face 1' is not in the conditions table"):
        rdm("a.csv", IDS[:4] + IDS[5:])
    assert len(rdm("a.csv", IDS[:4] + IDS[5:], ignore="face 1")) == 5


@pytest.mark.parametrize(
    "text",
    [
        ",s10,s1,s2\ns2,3,1,\ns10,,,\ns1,2,,\n",
        "id,s1,s2,s10\ns1,0\ns2,1,0\ns10,2,3,0\n",
        "id,s1,s2,s10\ns1\ns2,1\ns10,2,3\n",
        "id,s1,s2,s10\ns1,-,1,2\ns2,,-,3\ns10,,,-\n",
    ],
)
def test_one_triangle_is_enough(tmp_path, text):
    (tmp_path / "t.csv").write_text(text)
    found = rdm(tmp_path / "t.csv")
    assert (found.ids, found.pairs.tolist()) == (("s1", "s2", "s10"), [1, 2, 3])


@pytest.mark.parametrize(
    ("matrix", "setting"),
    [([[1, 0.25], [0.25, 1]], "similarities"), ([[0, 0.5], [1, 0]], "asymmetric")],
)
def test_other_matrices_need_the_study_to_say_what_they_are(matrix, setting):
    save_rows("r.tsv", matrix, ["a", "b"], ["a", "b"])
    with pytest.raises(InputError, match=setting):
        rdm("r.tsv", ["a", "b"])
    assert rdm("r.tsv", ["a", "b"], **{setting: True}).pairs.tolist() == [0.75]


def test_an_rdm_is_chosen_from_a_struct_array_by_its_name():
    rdms = np.array([(SQUARE, "V1"), (2 * SQUARE, "IT")], [("RDM", object), ("name", object)])
    savemat("a.mat", {"RDMs": rdms})
    np.testing.assert_allclose(rdm("a.mat#RDMs.RDM,name=IT", ids=STORED).pairs, 2 * PAIRS)
    with pytest.raises(InputError, match="has the values 'V1', 'IT'"):
        rdm("a.mat#name=V4", ids=STORED)


def test_all_of_a_struct_array_with_several_axes_is_read(public_data):
    file, ids = public_data("kriegeskorte2008/92_brainRDMs.mat"), list(map(str, range(92)))
    last = loadmat(file)["RDMs"][0, 3, 1]
    for part in (f"name={last['name'][0]}", "number=8"):
        np.testing.assert_allclose(
            rdm(f"{file}#{part}", ids, ids=ids).matrix, last["RDM"], atol=1e-6
        )


@pytest.mark.parametrize(
    ("variables", "keys", "message"),
    [
        ({"d": SQUARE, "ids": LABELS}, {}, "Pickles can run code"),
        ({"d": SQUARE, "e": SQUARE, "ids": STORED}, {}, r"a\.npz#d"),
        ({"d": SQUARE, "ids": STORED, "labels": IDS}, {}, "Name one in `id_from`"),
        ({"d": SQUARE, "ids": STORED}, {"ids": IDS}, "in another order"),
        ({"d": SQUARE, "ids": ["s1"] * 6}, {}, "more than once"),
        ({"d": SQUARE, "ids": ["s3", *STORED[1:]]}, {}, "entry 1: 's3' is not in"),
        ({"d": VECTOR[1:], "ids": STORED}, {}, "15 pairs without the diagonal"),
        ({"d": SQUARE * 1j, "ids": STORED}, {}, "no array of real numbers"),
        ({"d": np.stack([SQUARE] * 6), "ids": STORED}, {}, "the first or the last axis"),
        ({"d": SQUARE * np.nan, "ids": STORED}, {}, "no pair"),
    ],
)
def test_a_doubtful_array_file_is_refused(variables, keys, message):
    np.savez("a.npz", **variables)
    with pytest.raises(InputError, match=message):
        rdm("a.npz", **keys)


@pytest.mark.parametrize("suffix", ["npy", "npz", "mat", "h5", "xlsx", "xls", "pkl", "csv"])
@pytest.mark.parametrize("content", [b"", b"PK\x03\x04 cut short \xff" * 20])
def test_a_damaged_file_is_named(tmp_path, suffix, content):
    (file := tmp_path / f"a.{suffix}").write_bytes(content)
    for read in (rdm, pairs):
        with pytest.raises(InputError, match=file.name):
            read(file)


def test_repeats_in_a_table_are_averaged_only_when_they_are_marked():
    rows = {"id": list("abab"), "v1": [1, 2, 3, 6], "v2": [0, 1, 2, 1]}
    with pytest.raises(InputError, match="add a 'run' or 'trial' column"):
        pairs(save_table("p.tsv", rows), ["a", "b"])
    with pytest.raises(InputError, match="'block' would be read as a channel"):
        pairs(save_table("p.tsv", rows | {"block": [1, 1, 2, 2]}), ["a", "b"])
    assert pairs("p.tsv", ["a", "b"], run_from="block", distance="euclidean").tolist() == [2]


def test_files_of_rsatoolbox_give_its_own_distances(rng):
    ids, runs = [*"cab"] * 4, np.repeat([1, 2, 3, 4], 3)
    data = rsatoolbox.data.Dataset(
        rng.normal(size=(12, 12)), obs_descriptors={"conds": ids, "runs": runs}
    )
    data.save("data.hdf5", "hdf5")
    theirs = rsatoolbox.rdm.calc_rdm(data, "crossnobis", "conds", cv_descriptor="runs")
    ours = pairs("data.hdf5", [*"abc"], distance="crossnobis", noise="none")
    np.testing.assert_allclose(ours, theirs.dissimilarities[0])
    # Three RDMs of three conditions have the shape of one square.
    vectors = rng.random((3, 3))
    descriptors = {
        "rdm_descriptors": {"subj": [4, 5, 6]},
        "pattern_descriptors": {"stim": [*"cab"]},
    }
    rsatoolbox.rdm.RDMs(vectors, **descriptors).save("rdms.hdf5", "hdf5")
    assert rdm("rdms.hdf5#subj=5", [*"abc"]).pairs.tolist() == vectors[1, [2, 0, 1]].tolist()
    data.obs_descriptors["subj"] = runs
    data.save("mixed.hdf5", "hdf5")
    with pytest.raises(InputError, match=r"differ in `obs_descriptors\.subj`"):
        pairs("mixed.hdf5", [*"abc"])


def test_exported_rdms_open_in_rsatoolbox_and_come_back():
    rdms = [RDM(SQUARE, STORED), RDM(SQUARE, STORED).select(IDS[:-1])]
    many = {"id": IDS, "kind": ["ü" * 20_000] * 6}
    vectors = np.array([rdm.pairs_over(IDS) for rdm in rdms])
    write_rsatoolbox("a.hdf5", vectors, "correlation", {}, {"subject": ["01", "zoë"]}, many)
    theirs = rsatoolbox.rdm.load_rdm("a.hdf5")
    assert theirs.pattern_descriptors["id"] == IDS
    np.testing.assert_array_equal(theirs.subset("subject", "01").dissimilarities[0], PAIRS)
    assert np.isnan(theirs.subset("subject", "zoë").get_matrices()[0, -1, :-1]).all()
    np.testing.assert_array_equal(rdm("a.hdf5#subject=01").pairs, PAIRS)


def test_halves_are_odd_and_even_runs_and_lack_what_they_cannot_give(rng):
    values, runs = rng.normal(size=(4, 6, 9)), np.repeat([10, 2, 1, 3], 6)
    np.savez("a.npz", x=values.reshape(24, 9), id=IDS * 4, run=runs)
    odd, even = values[[2, 3]].mean(axis=0), values[[0, 1]].mean(axis=0)
    for half, means in enumerate((odd, even)):
        np.testing.assert_allclose(half_rdm("a.npz", half), 1 - np.corrcoef(means), atol=1e-12)
    across, _ = estimated("a.npz", two_sets=True).two_sets_matrix()
    np.testing.assert_allclose(across, 1 - np.corrcoef(odd, even)[:6, 6:])
    np.savez("a.npz", x=values.reshape(24, 9)[:11], id=(IDS * 2)[:11], run=runs[:11])
    assert np.isnan(half_rdm("a.npz", 1)).sum() == 0
    assert np.isnan(half_rdm("a.npz", 0)).sum(axis=0).tolist() == [1] * 5 + [5]
    with pytest.raises(InputError, match="'é' occurs in only one run"):
        pairs("a.npz", distance="crossnobis", noise="none")
    np.savez("a.npz", x=values.reshape(24, 9)[:18], id=IDS * 3, run=runs[:18])
    assert np.isnan(half_rdm("a.npz", 1, distance="crossnobis", noise="none")).sum() == 30
    np.savez("a.npz", x=VALUES, id=IDS)
    assert [np.isnan(half_rdm("a.npz", half)).sum() for half in (0, 1)] == [30, 30]
    with pytest.raises(InputError, match="needs each pattern's run"):
        pairs("a.npz", distance="crossnobis")


def test_six_single_trial_betas_need_six_rows_and_are_averaged_by_id(rng, monkeypatch):
    images = rng.normal(size=(*SHAPE, 6))
    images[0, 0, 0, 2], images[1, 0, 0] = np.nan, 0
    inside = np.zeros(SHAPE, np.uint8)
    inside[:3] = 7
    flip = AFFINE @ [[-1, 0, 0, SHAPE[0] - 1], [0, 1, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1]]
    save_image("atlas.nii", inside[::-1] + 1, flip)
    inside[:2, 0, 0] = 0
    voxels = images[inside > 0].T
    expected = pdist([voxels[[1, 2, 5]].mean(0), voxels[[0, 4]].mean(0), voxels[3]], "correlation")
    keys = {"known": [*"abc"], "mask": {"file": "atlas.nii", "labels": 8}}
    save_image("betas.nii.gz", images)
    trials = {"id": [*"baacba"], "file": [f"beta_{number:04}.nii" for number in range(6)]}
    for number, file in enumerate(trials["file"]):
        save_image(file, images[..., number])
    save_table("trials.tsv", trials)
    np.testing.assert_allclose(pairs("betas.nii.gz", ids="trials.tsv", **keys), expected)
    np.testing.assert_allclose(pairs("trials.tsv", **keys), expected)
    rows = read_patterns(Patterns(file="trials.tsv", mask=keys["mask"]))
    notes = pattern_notes(rows, observations_of(rows, "abc"), "abc")
    assert [note["id"] for note in notes[:2]] == ["2 of 36", "a"]
    assert notes[1]["note"] == "patterns: 3"
    with pytest.raises(InputError, match="6 volumes for the 3 ids"):
        pairs("betas.nii.gz", ids=[*"abc"], **keys)
    with pytest.raises(InputError, match="need a `mask`"):
        pairs("betas.nii.gz", ids="trials.tsv")
    save_image(trials["file"][1], images[1:, ..., 0])
    save_image(trials["file"][4], images)
    with pytest.raises(
        InputError, match=r"line 3: .*its voxels are not .*\n.*line 6: .* has 6 volumes"
    ):
        pairs("trials.tsv", **keys)
    with open("betas.nii.gz", "r+b") as stream:  # noqa: PTH123
        stream.truncate(3000)
    with pytest.raises(InputError, match="cut short"):
        pairs("betas.nii.gz", ids="trials.tsv", **keys)
    monkeypatch.setattr(betas, "MOST_VALUES", 200)
    with pytest.raises(InputError, match="Use a smaller mask"):
        pairs("betas.nii.gz", ids="trials.tsv", **keys)
