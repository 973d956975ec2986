"""Each test provokes a message, does as it says, and checks what comes of that."""

from pathlib import Path

import nibabel as nib
import numpy as np
import pandas as pd
import pytest
from recordings import IDS as SHOWN
from recordings import load, rates, record, save_times
from scipy.spatial.distance import pdist, squareform
from stacks import of_windows
from studies import AFFINE, IDS, cli, problems, save_fmri, save_image, save_rows, save_table, table

from rsaflow.analyses.time_course.pooled import over_time
from rsaflow.distances import Observations, distance_matrix, observations
from rsaflow.engine.evaluation import evaluate, scorer
from rsaflow.engine.question import Model, Question
from rsaflow.errors import InputError
from rsaflow.inference.model_comparison import compare_models
from rsaflow.io.paths import Member
from rsaflow.rdm import RDM
from rsaflow.stacks.stack import Stack

TRIALS, PLACES = [f"t{number}" for number in range(16)], np.arange(16)
PATTERNS = {"patterns": {"a": {"file": "sub-{subject}.tsv"}}}
FMRI = {"runs": "runs.tsv", "rois": {"IT": {}}}


@pytest.fixture
def memory(here, rng):
    """Two subjects' single trials, all in one run."""
    columns = {"item": [f"i{n % 8}" for n in PLACES], "phase": np.repeat(["study", "test"], 8)}
    save_table("conditions.tsv", conditions := pd.DataFrame({"id": TRIALS, **columns}))
    for subject in (1, 2):
        patterns = pd.DataFrame(rng.normal(size=(16, 9))).add_prefix("v")
        save_table(f"sub-{subject}.tsv", patterns.assign(id=TRIALS, run=1))
    return conditions


def drawing(**figure):
    return {"figures": {"draw": {"f": figure}}}


@pytest.mark.parametrize(
    ("keys", "advice", "followed"),
    [
        (
            drawing(kind="cluster_forest", rdms=["a"]),
            "add 'a' to `clustering.rdms`",
            {"clustering": {"rdms": ["a"]}},
        ),
        (
            drawing(kind="category_effect", rdms=["a"], category="phase") | {"categories": []},
            "add 'phase' to `categories`",
            {"categories": ["phase"]},
        ),
        (
            {"reinstatement": {"r": {"rdm": "a"}}},
            "set `same_run: true`",
            {"reinstatement": {"r": {"rdm": "a", "same_run": True}}},
        ),
        (
            {"reinstatement": {"r": {"rdm": "a_sub-1"}}},
            "`models: [item]` and `pairs: {between: phase}`",
            {
                "reinstatement": {},
                "model_comparisons": {
                    "m": {"rdm": "a_sub-1", "models": ["item"], "pairs": {"between": "phase"}}
                },
            },
        ),
        (
            {"rdms": {"my rdm": {"file": "x.tsv"}}},
            "Use `labels` for the name",
            {"rdms": {}, "labels": {"a": "my rdm"}},
        ),
        (
            {"claims": [{"claim": "c", "published": "p"}]},
            "give either `checks` or `not_testable`",
            {"claims": [{"claim": "c", "published": "p", "not_testable": "No data."}]},
        ),
        ({"patterns": {}}, "there is no source. Add one of", PATTERNS),
    ],
)
def test_a_study_passes_once_its_key_is_set(here, memory, keys, advice, followed):
    assert advice in problems(here, **PATTERNS | keys)
    assert problems(here, **PATTERNS | keys | followed) == ""


def test_two_of_three_phases_are_named(here, memory):
    save_table("conditions.tsv", memory.assign(phase=[*memory.phase[:-1], "delayed"]))
    asked = {"rdm": "a", "same_run": True}
    assert "two to compare in `phases`" in problems(here, **PATTERNS, reinstatement={"r": asked})
    asked["phases"] = ["study", "test"]
    assert problems(here, **PATTERNS, reinstatement={"r": asked}) == ""


def test_subjects_in_one_workbook_are_listed(here, rng):
    save_table("conditions.tsv", {"id": IDS})
    with pd.ExcelWriter("all.xlsx") as book:
        for name in ("ab", "cd"):
            matrix = pd.DataFrame(squareform(rng.random(15)), pd.Index(IDS, name="id"), IDS)
            matrix.to_excel(book, sheet_name=name)
    source = {"file": "all.xlsx#{subject}"}
    assert "list the `subjects`" in problems(here, rdms={"a": source})
    assert problems(here, rdms={"a": source | {"subjects": ["ab", "cd"]}}) == ""


def test_a_draft_is_made_from_an_empty_folder(here, rng, capsys, monkeypatch):
    save_rows("a.tsv", squareform(rng.random(15)), IDS, IDS)
    Path("study.yaml").write_text("mine")
    assert "from an empty folder" in cli(capsys, "init")[1]
    (here.parent / "new").mkdir()
    monkeypatch.chdir(here.parent / "new")
    assert cli(capsys, "init", here)[0] == cli(capsys, "check", "study.yaml")[0] == 0
    assert (here / "study.yaml").read_text() == "mine"


def test_the_keys_of_fmri(here, rng):
    rows = save_fmri(here, rng, subjects=("01", "02"), runs=2)
    figure = drawing(kind="two_sets", rdms=["IT"])
    for keys, advice, followed in (
        (
            {"rois": {"IT": {"distance": "poisson_cv"}}},
            "Use `distance: crossnobis`",
            {"distance": "crossnobis"},
        ),
        ({}, "set `two_sets: true`", {"two_sets": True}),
    ):
        more = figure if not keys else {}
        assert advice in problems(here, fmri=FMRI | keys, **more)
        assert problems(here, fmri=FMRI | {"rois": {"IT": followed}}, **more) == ""
    assert "Remove `realign`" in problems(here, fmri=FMRI | {"realign": True})
    assert problems(here, fmri=FMRI) == ""

    for row in rows[2:]:
        save_image(row["bold"], nib.load(row["bold"]).get_fdata(), AFFINE * [1.5, 1, 1, 1], tr=2)
    model = {"rdms": {"m": {"file": str(save_rows("m.tsv", squareform(rng.random(15)), IDS, IDS))}}}
    light = {"models": ["m"], "radius_mm": 4}
    assert "Add `fmri`" in problems(here, **model, searchlights={"s": light})
    assert "`group: false`" in problems(here, **model, fmri=FMRI, searchlights={"s": light})
    assert problems(here, **model, fmri=FMRI, searchlights={"s": light | {"group": False}}) == ""


def test_more_trials_than_volumes_are_fitted_separately(here, rng):
    save_table("conditions.tsv", {"id": TRIALS})
    save_table("events.tsv", {"onset": 1.7 * PLACES, "duration": 1, "trial_type": TRIALS})
    save_image("run.nii", rng.normal(100, 1, (4, 4, 2, 22)).astype("f4"), tr=2)
    save_table("runs.tsv", [{"subject": 1, "run": 1, "bold": "run.nii", "events": "events.tsv"}])
    assert "set `least_squares: separate`" in problems(here, fmri=FMRI)
    assert problems(here, fmri=FMRI | {"least_squares": "separate"}) == ""


def test_a_model_of_the_twins_is_tested_with_their_pairs(rng):
    twins = dict(zip(TRIALS, map(str, PLACES // 2), strict=True))
    model = Model(Model.of_categories(twins).rdm)
    patterns = rng.normal(size=(4, 8, 30))[:, PLACES // 2] + rng.normal(0, 0.3, (4, 16, 30))
    rdms = {str(at): RDM(squareform(pdist(own)), TRIALS) for at, own in enumerate(patterns)}
    windows = of_windows(np.array([rdm.matrix for rdm in rdms.values()]), TRIALS)
    expected = np.corrcoef(model.rdm.pairs, rdms["0"].pairs)[0, 1]

    def asked(keep):
        return Question(twins=twins, keep_twin_pairs=keep, permutations=99)

    for first_score in (
        lambda keep: scorer(TRIALS, {"m": model}, asked(keep))(rdms["0"].pairs)[0, 0],
        lambda keep: over_time(windows, "m", model, asked(keep)).score[0],
        lambda keep: compare_models(
            rdms, {"m": model.rdm}, generalise="subjects", twins=twins, keep_twin_pairs=keep
        ).subject_scores("m")[0],
    ):
        with pytest.raises(InputError, match="set `keep_twin_pairs`"):
            first_score(False)
        assert first_score(True) == pytest.approx(expected)


def test_positive_distances_are_tested_by_a_comparator_that_correlates(rng):
    patterns = rng.normal(size=(8, 16, 30)) + rng.normal(size=(8, 2, 30))[:, PLACES % 2]
    rdms = (RDM(squareform(pdist(own)), TRIALS) for own in patterns)
    stack = Stack.of_members([Stack.of(rdm, "a", Member(str(at))) for at, rdm in enumerate(rdms)])
    models = {"m": Model.of_categories(dict(zip(TRIALS, map(str, PLACES % 2), strict=True)))}
    cosine, pearson = (
        evaluate(stack, models, Question(c, "signs"))["m"] for c in ("cosine", "pearson")
    )
    assert "such as `pearson`" in cosine.verdicts[0].cure
    assert pearson.p[0] == 1 / 256


def test_too_many_channels_for_shrinkage_take_their_variances(rng, monkeypatch):
    monkeypatch.setattr(observations, "LARGEST_SHRINKAGE", 10)
    repeats = rng.normal(size=(5, 6, 20))
    data = Observations(np.vstack(repeats), IDS, IDS * 5)
    with pytest.raises(InputError, match="Use `noise: diagonal`"):
        distance_matrix(data, "mahalanobis", "shrinkage")
    scaled = repeats.mean(axis=0) / np.sqrt(repeats.var(axis=0, ddof=1).mean(axis=0))
    expected = squareform(pdist(scaled, "sqeuclidean")) / 20
    np.testing.assert_allclose(distance_matrix(data, "mahalanobis", "diagonal"), expected)


def test_a_session_with_only_spikes_or_only_trials_is_left_out(here, rng):
    recording = record(rng)
    spikes, trials = (own.assign(session="a") for own in (recording.spikes(), recording.trials()))
    for tables, key in (
        ((spikes, pd.concat([trials, trials.assign(session="b")])), "select_trials"),
        ((pd.concat([spikes, spikes[:50].assign(session="b")]), trials), "select_units"),
    ):
        keys = save_times(here, *tables)
        with pytest.raises(InputError, match=f"leave it out with `{key}`"):
            rates(**keys)
        np.testing.assert_allclose(rates(**keys, **{key: {"session": "a"}}), recording.rates())


def test_a_run_column_that_numbers_the_trials_is_replaced(here, rng):
    counts = record(rng, units=3, repeats=50).count_table()
    trial = counts.groupby("unit").cumcount()
    save_table("counts.tsv", counts.assign(run=trial, block=trial // 50))
    source = {"file": "counts.tsv", "distance": "crossnobis", "unit_columns": ["unit"]}
    with pytest.raises(InputError, match="Set `run_column`"):
        load(SHOWN, **source)
    runs = load(SHOWN, **source, run_column="block")[1].trials.runs
    assert sorted(runs) == sorted(table("counts.tsv").block)
