"""The same data never counts as two folds, two subjects or two independent sources."""

import shutil

import nibabel as nib
import numpy as np
import pandas as pd
import pytest
from recordings import IDS as SHOWN
from recordings import record, save_nwb
from scipy.spatial.distance import pdist, squareform
from studies import (
    IDS,
    SHAPE,
    literal_predictors,
    problems,
    run,
    save_fmri,
    save_image,
    save_rows,
    save_study,
    save_table,
    table,
)
from supplied import pairs

from rsaflow.errors import InputError
from rsaflow.sources.fmri import copies
from rsaflow.sources.fmri.readers.runs import read_runs
from rsaflow.sources.fmri.session import load_session
from rsaflow.sources.fmri.settings import Glm

pytestmark = pytest.mark.usefixtures("here")
FMRI = {"runs": "runs.tsv", "rois": {"IT": {}}}


def require_distinct_runs():
    (runs,) = read_runs("runs.tsv").values()
    copies.require_distinct(copies._samples(load_session(runs, IDS, Glm()), "run"))


def denoised(series, _):
    """As NORDIC does: without the weaker half of the components."""
    flat = series.reshape(-1, series.shape[-1])
    u, s, v = np.linalg.svd(flat, full_matrices=False)
    return (u[:, :40] * s[:40] @ v[:40]).reshape(series.shape)


VERSIONS = {
    "copied": lambda series, _: series,
    "rescaled to integers": lambda series, _: (3 * series + 10).round().astype("i2"),
    "denoised": denoised,
    "with more noise": lambda series, rng: series + rng.normal(size=series.shape),
    "smoothed": lambda series, _: (2 * series + np.roll(series, 1, 0) + np.roll(series, 1, 1)) / 4,
    "without its first volumes": lambda series, _: series[..., 3:],
    "without its last volumes": lambda series, _: series[..., :-3],
}


@pytest.mark.parametrize("version", VERSIONS)
def test_a_version_of_a_run_is_known_by_its_noise(here, rng, version):
    rows = [row | {"motion": ""} for row in save_fmri(here, rng, runs=3)]
    changed = VERSIONS[version](nib.load(rows[0]["bold"]).get_fdata(), rng)
    other = rows[0] | {"run": 4, "bold": save_image("other.nii", changed, tr=2)}
    save_table("runs.tsv", [*rows, other])
    with pytest.raises(InputError, match=r"run 4 \(other.nii\) has the same noise as run 1 "):
        require_distinct_runs()


def test_runs_with_one_order_and_strong_responses_are_no_copies(here, rng):
    rows = [row | {"events": "01_1.tsv"} for row in save_fmri(here, rng, runs=6)]
    events = pd.read_csv("01_1.tsv", sep="\t", dtype={"trial_type": str})
    signal = literal_predictors(events, 2.0 * np.arange(80), IDS) @ rng.normal(50, 50, (6, 96))
    for row in rows:
        series = 1000 + signal + rng.normal(size=signal.shape) + 3 * rng.normal(size=(80, 1))
        save_image(row["bold"], series.T.reshape(*SHAPE, 80), tr=2)
    save_table("runs.tsv", rows)
    require_distinct_runs()


@pytest.mark.references
def test_real_runs_are_no_copies(public_data):
    folder = public_data("haxby2001")
    rows = [
        {"subject": 1, "run": n, "bold": f"{stem}_bold.nii.gz", "events": f"{stem}_events.tsv"}
        for n in range(1, 13)
        for stem in [folder / f"run-{n:02d}"]
    ]
    (runs,) = read_runs(save_table("runs.tsv", rows)).values()
    samples = copies._samples(load_session(runs, None, Glm(tr_s=2.5)), "run")
    copies.require_distinct(samples)
    with pytest.raises(InputError, match="same noise"):
        copies.require_distinct(samples | {"again": next(iter(samples.values()))})


def test_a_run_copied_to_another_subject_stops_the_study_unless_it_allows_that(here, rng):
    save_fmri(here, rng, subjects=("01", "02"), runs=2)
    for end in ("nii.gz", "tsv"):
        shutil.copy(f"01_1.{end}", f"02_2.{end}")
    save_study(here, fmri=FMRI)
    said = run(here, "rdms", fails=True)
    assert "sub-02 run 2 (02_2.nii.gz) has the same noise as sub-01 run 1" in said
    assert not (here / "results/s/rdms/IT.tsv").exists()
    save_study(here, fmri=FMRI | {"allow_copies": True})
    run(here, "rdms")
    assert (here / "results/s/rdms/IT.tsv").exists()


def test_two_reconstructions_of_a_run_are_known_by_their_names(here, rng):
    rows = save_fmri(here, rng, runs=3)
    for row, name in zip(rows, ["run-1", "rec-NORDIC_run-01", "run-2"], strict=True):
        row["bold"] = shutil.move(row["bold"], f"sub-01_task-a_{name}_bold.nii.gz")
    save_table("runs.tsv", rows)
    assert "this is another version of sub-01_task-a_run-1_bold" in problems(here, fmri=FMRI)
    assert problems(here, fmri=FMRI | {"allow_copies": True}) == ""


def test_a_repeated_pattern_is_no_second_fold(rng):
    values = rng.normal(size=(12, 20))
    rows = pd.DataFrame(np.vstack([values, values[:6].round(5)])).add_prefix("v")
    rows = rows.assign(id=IDS * 3, run=np.repeat([1, 2, 3], 6))
    with pytest.raises(InputError, match=r"line 14 \(run 3\) is a copy of line 2 \(run 1\)"):
        pairs(save_table("p.tsv", rows))
    expected = pdist(2 * values[:6] + values[6:], "correlation")
    np.testing.assert_allclose(pairs("p.tsv", allow_copies=True), expected, atol=1e-4)


@pytest.mark.parametrize("kind", ["rdms", "patterns"])
def test_a_subjects_table_saved_again_is_no_second_subject(here, rng, kind):
    save_table("conditions.tsv", {"id": IDS})
    first, second = (squareform(rng.random(15)) for _ in range(2))
    order = [3, 1, 0, 5, 4, 2]
    shuffled = [IDS[at] for at in order]
    save_rows("sub-01.tsv", first, IDS, IDS)
    save_rows("sub-02.tsv", second, IDS, IDS)
    save_rows("sub-07.tsv", (10 * first[np.ix_(order, order)]).round(4), shuffled, shuffled)
    source = {"file": "sub-{subject}.tsv"}
    said = problems(here, **{kind: {"IT": source}})
    assert "sub-07.tsv: this holds the same data as sub-01.tsv" in said
    assert problems(here, **{kind: {"IT": source | {"allow_copies": True}}}) == ""
    save_rows("sub-01_old.tsv", squareform(rng.random(15)), IDS, IDS)
    said = problems(here, **{kind: {"IT": source}})
    assert "sub-01_old.tsv: this would count as a subject" in said
    assert problems(here, **{kind: {"IT": source | {"subjects": ["01", "02"]}}}) == ""


def test_people_who_sort_alike_are_no_copies(here):
    save_table("conditions.tsv", {"id": IDS})
    piles = np.array([0, 0, 1, 1, 2, 2])
    for subject in ("01", "02"):
        save_rows(f"sub-{subject}.tsv", 1.0 * (piles[:, None] != piles), IDS, IDS)
    assert problems(here, rdms={"sorted": {"file": "sub-{subject}.tsv"}}) == ""


def test_one_table_under_two_sources_gets_no_p(here, rng):
    ids = [f"c{number}" for number in range(12)]
    save_table("conditions.tsv", {"id": ids})
    save_rows("a.tsv", values := rng.normal(size=(12, 30)), ids)
    np.savez("b.npz", values=values[::-1].astype("f4"), ids=ids[::-1])
    save_rows("c.tsv", values + rng.normal(size=values.shape), ids)
    patterns = {"a": {"file": "a.tsv"}, "b": {"file": "b.npz", "distance": "euclidean"}}
    patterns["c"] = {"file": "c.tsv"}
    few = {"permutations": 99, "bootstraps": 100}
    save_study(here, patterns=patterns, compare=[["a", "b"], ["a", "c"]], inference=few)
    run(here, found := "results/s/stats/relatedness.tsv")
    assert table(found).basis.tolist() == ["shared data", "independent"]
    assert table(found).p.isna().tolist() == [True, False]


def test_a_recording_saved_twice_is_no_second_session(here, rng):
    save_table("conditions.tsv", {"id": SHOWN})
    for name, own in zip("abc", [one := record(rng), record(rng), one], strict=True):
        save_nwb(f"{name}.nwb", {"start_time": own.onsets, "condition": own.labels}, own.trains)
    assert problems(here, spikes={"IT": {"nwb": ["a.nwb", "b.nwb"]}}) == ""
    said = problems(here, spikes={"IT": {"nwb": ["a.nwb", "b.nwb", "c.nwb"]}})
    assert "c.nwb: this holds the same spikes as a.nwb" in said
