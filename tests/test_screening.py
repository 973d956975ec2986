"""What in a supplied file is no measurement: zeros, bookkeeping and extreme values."""

import h5py
import numpy as np
import pandas as pd
import pytest
from scipy.io import savemat
from scipy.spatial.distance import pdist, squareform
from studies import (
    IDS,
    SHAPE,
    problems,
    run,
    save_image,
    save_rows,
    save_study,
    save_table,
    square,
    table,
)
from supplied import observed, pairs, rdm, save_v73

from rsaflow.errors import InputError
from rsaflow.sources.patterns.measuring import pattern_notes
from rsaflow.sources.patterns.reading import read_patterns

pytestmark = pytest.mark.usefixtures("here")
VALUES = np.random.default_rng(1).normal(size=(3, 6, 96))
TRUTH = pdist(VALUES.mean(axis=0), "correlation")
LABELS = {"id": IDS * 3, "run": np.repeat([1, 2, 3], 6)}


def save_patterns(values=VALUES, **columns):
    rows = pd.DataFrame(values.reshape(18, -1)).add_prefix("v")
    return save_table("p.tsv", rows.assign(**LABELS | columns))


def save_betas(values):
    save_image("betas.nii", values.reshape(18, *SHAPE).transpose(1, 2, 3, 0))
    mask = save_image("mask.nii", np.ones(SHAPE, "u1"))
    return {"file": "betas.nii", "mask": mask, "ids": save_table("trials.tsv", LABELS)}


def notes(file, **keys):
    data, spec = observed(file, **keys)
    return str(pattern_notes(read_patterns(spec, IDS), data, IDS))


@pytest.fixture(params=["images", "table"])
def source(request):
    return save_betas if request.param == "images" else lambda own: {"file": save_patterns(own)}


@pytest.mark.parametrize(("blank", "reason"), [(0, "is 0"), (np.nan, "is missing")])
def test_a_pattern_that_was_not_estimated_is_missing_and_named(source, blank, reason):
    values, means = VALUES.copy(), VALUES.mean(axis=0)
    values[1, 2], means[2] = blank, VALUES[[0, 2], 2].mean(axis=0)
    np.testing.assert_allclose(pairs(**source(values)), pdist(means, "correlation"))
    said = notes(**source(values))
    assert all(text in said for text in ("s10, ", "(run 2)", f"every value {reason}"))


def test_channels_that_are_0_throughout_a_run_are_missing_and_listed(source):
    values = VALUES.copy()
    values[1, :, :24] = 0
    expected = pdist(VALUES.mean(axis=0)[:, 24:], "correlation")
    np.testing.assert_allclose(pairs(**source(values)), expected)
    assert "0 for a run" in notes(**source(values))
    as_values = pdist(values.mean(axis=0), "correlation")
    np.testing.assert_allclose(pairs(**source(values), zeros="values"), as_values)


@pytest.mark.parametrize("values", [np.maximum(VALUES, 0), np.round(np.exp(VALUES))])
def test_zeros_among_activations_and_counts_are_values(values):
    values = values.copy()
    values[1, :, :5] = 0
    expected = pdist(values.mean(axis=0), "correlation")
    np.testing.assert_allclose(pairs(save_patterns(values)), expected)


@pytest.mark.parametrize(
    "name", ["rt", "RT_ms", "run_id", "time", "X", "Unnamed: 0", "accuracy", "onset", "pupil"]
)
def test_bookkeeping_is_no_channel(name):
    file = save_patterns(**{name: (column := 100 * np.arange(1, 19))})
    with pytest.raises(InputError, match=f"column '{name}' would be read as a channel"):
        pairs(file)
    np.testing.assert_allclose(pairs(file, drop_columns=[name]), TRUTH)
    with_it = np.c_[VALUES.mean(axis=0), column.reshape(3, 6).mean(axis=0)]
    np.testing.assert_allclose(pairs(file, keep_columns=[name]), pdist(with_it, "correlation"))


@pytest.mark.parametrize(
    "names",
    [
        ["Fp1", "Fp2", "F3", "F4", "C3", "C4", "P3", "P4", "O1", "O2", "Fz", "Cz", "Pz", "POz"],
        ["size", "animacy", "colour", "shape", "x", "y"],
        ["V1", "V2", "V3", "V4", "LOC", "FFA", "PPA"],
    ],
)
def test_ordinary_names_of_channels_pass(names):
    values = VALUES[0, :, : len(names)]
    found = pairs(save_rows("p.tsv", values, IDS, names))
    np.testing.assert_allclose(found, pdist(values, "correlation"))


def test_a_confusion_matrix_is_told_to_be_similarities(rng):
    confused = squareform(rng.integers(1, 20, 15)).astype(float)
    file = save_rows("r.tsv", confused + np.diag(rng.integers(60, 90, 6)), IDS, IDS)
    for keys in ({}, {"asymmetric": True}):
        with pytest.raises(InputError, match="Set `similarities: true`"):
            rdm(file, **keys)
    found = rdm(file, similarities=True).pairs
    assert np.corrcoef(found, squareform(confused))[0, 1] == pytest.approx(-1)


def test_a_diagonal_of_noise_is_not_told_to_be_similarities(rng):
    file = save_rows("r.tsv", squareform(TRUTH) + np.diag(rng.normal(0, 0.02, 6)), IDS, IDS)
    with pytest.raises(InputError, match="set `asymmetric: true` to pass over it") as error:
        rdm(file)
    assert "similarities" not in str(error.value)
    np.testing.assert_allclose(rdm(file, asymmetric=True).pairs, TRUTH)


@pytest.mark.parametrize("distance", ["correlation", "crossnobis", "mahalanobis"])
def test_the_scale_of_patterns_changes_nothing_or_is_refused(distance):
    expected = pairs(save_patterns(), distance=distance)
    for scale in (1e-13, 1e20):  # the first as of magnetometers, in tesla
        found = pairs(save_patterns(scale * VALUES), distance=distance)
        np.testing.assert_allclose(found, expected, rtol=1e-6)
    for scale, size in ((1e200, "large"), (1e-200, "small")):
        with pytest.raises(InputError, match=f"too {size} to compute with"):
            pairs(save_patterns(scale * VALUES), distance=distance)


def in_cells(arrays):
    cells = np.empty(len(arrays), object)
    cells[:] = list(arrays)
    return cells


def test_subjects_in_variables_and_in_cells_are_read(here):
    save_table("conditions.tsv", {"id": IDS})
    for number, values in enumerate(VALUES, 1):
        np.savez(f"sub-{number}.npz", x=values**2, y=values, ids=IDS)
    (here / "sub-4").mkdir()
    turned = {f"y{n}": np.roll(values, n, 0) for n, values in enumerate(VALUES, 1)}
    np.savez("all.npz", **turned, **{f"ids{n}": np.roll(IDS, n) for n in (1, 2, 3)})
    savemat("v5.mat", {"betas": in_cells(VALUES)})
    save_v73("v73.mat", {"betas": in_cells(VALUES)})
    listed = {"subjects": [1, 2, 3]}
    said = problems(here, patterns={"a": {"file": "v5.mat", "ids": IDS}})
    assert "End this source's `file` in #betas,number={subject}, and list" in said
    said = problems(here, patterns={"a": {"file": "sub-{subject}.npz"}})
    assert "Name it at the end of this source's `file`" in said
    patterns = {
        "a": {"file": "sub-{subject}.npz#y"},
        "b": {"file": "all.npz#y{subject}", "id_from": "ids{subject}", **listed},
        "c": {"file": "v5.mat#betas,number={subject}", "ids": IDS, **listed},
        "d": {"file": "v73.mat#betas,number={subject}", "ids": IDS, **listed},
    }
    for number, values in enumerate(VALUES, 1):
        save_rows(f"sub-{number}/p.tsv", values, IDS)
    save_study(here, patterns=patterns | {"e": {"file": "sub-{subject}/p.tsv"}})
    run(here, "rdms", listing := "results/s/stats/exclusions.tsv")
    for key in "abcde":
        for number, values in enumerate(VALUES, 1):
            found = square(f"results/s/rdms/{key}_sub-{number}.tsv")
            np.testing.assert_allclose(found, 1 - np.corrcoef(values), atol=1e-9)
    assert table(listing)[["kind", "id"]].to_numpy().tolist() == [["subject", "sub-4"]]


def test_a_categorical_of_matlab_is_named():
    save_v73("a.mat", {"betas": VALUES[0]})
    with h5py.File("a.mat", "r+") as file:
        file["labels"] = np.array([[0xDD000000, 2, 1, 1, 1, 1]], np.uint32)
        file["labels"].attrs.update(MATLAB_class=np.bytes_("categorical"), MATLAB_object_decode=3)
    with pytest.raises(InputError, match=r"`categorical`: use cellstr"):
        pairs("a.mat")
    save_v73("a.mat", {"betas": VALUES[0], "labels": np.array(IDS, object)})
    np.testing.assert_allclose(pairs("a.mat"), pdist(VALUES[0], "correlation"))


ONE, SQUARED = VALUES[0], VALUES[0, :, :6]
ALL = {"y": VALUES.reshape(18, -1), "ids": LABELS["id"]}
CROSSED = {"distance": "crossnobis", "noise": "none"}


@pytest.mark.parametrize(
    ("variables", "keys", "advice", "followed", "truth"),
    [
        ({"y": ONE}, {}, "Give this source `ids`", {"ids": IDS}, ONE),
        ({"y": ONE, "names": IDS}, {}, "in `id_from`", {"id_from": "names"}, ONE),
        (
            {"y": ONE, "ids": IDS[::-1], "labels": IDS},
            {},
            "in `id_from`",
            {"id_from": "labels"},
            ONE,
        ),
        ({"y": ONE.T, "ids": IDS}, {}, "conditions_in: col", {"conditions_in": "columns"}, ONE),
        ({"y": SQUARED, "ids": IDS}, {}, "conditions_in: rows", {"conditions_in": "rows"}, SQUARED),
        ({"y": ALL["y"][:7], "ids": [*IDS, "rest"]}, {}, "`ignore`", {"ignore": ["rest"]}, ONE),
        (ALL | {"session": LABELS["run"]}, {}, "in `run_from`", {"run_from": "session"}, None),
        (
            ALL | {"run": LABELS["run"], "runs": IDS * 3},
            {},
            "`run_from`",
            {"run_from": "run"},
            None,
        ),
        (ALL | {"day": LABELS["run"]}, CROSSED, "in `run_from`", {"run_from": "day"}, None),
        (
            ALL | {"run": LABELS["run"]},
            {"distance": "poisson_cv"},
            "Use `distance: cross",
            CROSSED,
            None,
        ),
        (
            {"y": ONE, "ids": IDS},
            {"distance": "mahalanobis"},
            "or use `distance: euclidean`",
            {"distance": "euclidean"},
            ONE,
        ),
    ],
)
def test_advice_on_patterns_leads_to_the_truth(variables, keys, advice, followed, truth):
    np.savez("a.npz", **variables)
    with pytest.raises(ValueError, match=advice):
        pairs("a.npz", **keys)
    clean = save_patterns() if truth is None else save_rows("p.tsv", truth, IDS)
    how = {key: value for key, value in (keys | followed).items() if key in CROSSED}
    np.testing.assert_allclose(pairs("a.npz", **keys | followed), pairs(clean, **how))
