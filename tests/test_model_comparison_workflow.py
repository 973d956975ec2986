"""Model comparisons through the command."""

import re

import numpy as np
import pytest
from scipy import stats
from scipy.spatial.distance import pdist, squareform
from studies import run, save_fmri, save_rows, save_study, save_table, table

from rsaflow.errors import InputError
from rsaflow.workflow.checks import check_plan
from rsaflow.workflow.plan import load_plan

IDS = [f"c{number}" for number in range(14)]
SOURCES = {
    "brain": {"file": "brain_sub-{subject}_ses-{session}.tsv"},
    "truth": {"file": "truth.tsv"},
    "01": {"file": "other.tsv"},
    "nearby": {"file": "nearby.tsv", "same_runs_as": "brain"},
}


@pytest.fixture
def sessions(tmp_path, rng):
    """Saves a study's files, and gives each subject's sessions: from one to three."""
    save_table(tmp_path / "conditions.tsv", {"id": IDS, "kind": ["a", "b"] * 7})
    truth, other = (pdist(own) for own in rng.normal(size=(2, 14, 3)))
    data = [truth + rng.normal(0, 0.5, (count, 91)) for count in (1, 3, 2, 2, 1)]
    files = {"truth": truth, "other": other, "nearby": data[0][0]}
    for subject, own in enumerate(data):
        files |= {f"brain_sub-{subject}_ses-{number}": row for number, row in enumerate(own)}
    for name, pairs in files.items():
        save_rows(tmp_path / f"{name}.tsv", squareform(pairs), IDS, IDS)
    return data, truth


@pytest.mark.studies
def test_from_sessions_to_the_report(tmp_path, sessions):
    data, truth = sessions
    comparisons = {
        "group": {
            "rdm": "brain",
            "models": ["truth", "01", "kind", "nearby"],
            "weighted": {"both $": ["truth", "01"]},
            "generalise": "subjects",
            "correction": "fdr",
        },
        "one": {"rdm": "brain_sub-1", "models": "truth", "comparator": "partial", "given": "kind"},
    }
    save_study(
        tmp_path, rdms=SOURCES, model_comparisons=comparisons, categories=[], figures={"draw": {}}
    )
    run(tmp_path, "report")
    results = tmp_path / "results/s"

    rows = table(results / "stats/model_scores.tsv").set_index(["comparison", "model"])
    r = [np.corrcoef(truth, own.mean(axis=0))[0, 1] for own in data]
    best, group = rows.loc["group", "truth"], rows.loc["group"]
    assert (best.subjects, best.df, best.generalises_to) == (5, 4, "subjects")
    assert best.score == pytest.approx(np.mean(r))
    assert best.p == pytest.approx(stats.ttest_1samp(r, 0, alternative="greater").pvalue)
    assert group.index[group.p.isna()].tolist() == ["nearby"]
    np.testing.assert_allclose(
        group.p_corrected.dropna(), stats.false_discovery_control(group.p.dropna())
    )
    assert group.ceiling_p_corrected["01"] < 0.05 < best.ceiling_p
    assert rows.loc["one", "truth"][["generalises_to", "df"]].tolist() == ["conditions", 13]

    differences = table(results / "stats/model_differences.tsv")
    assert differences.p.isna().equals((differences[["a", "b"]] == "nearby").any(axis=1))
    ceiling = table(results / "stats/noise_ceiling.tsv").set_index("comparison")
    assert ceiling.lower["group"] < best.score < ceiling.upper["group"]
    assert np.isnan(ceiling.lower["one"])

    text = re.sub(r"\s+", " ", (results / "report.html").read_text("utf-8"))
    assert "in each of 5 subjects" in text and "partial correlation given kind." in text
    assert "generalise to new subjects." in text and "generalise to new conditions." in text


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"rdm": "brain_sub-1", "generalise": "both"}, "sessions are not subjects"),
        ({"rdm": "01", "generalise": "subjects"}, "one subject"),
        ({"rdm": "brian"}, "Did you mean 'brain'"),
        ({"models": "knid"}, "Did you mean 'kind'"),
        ({"models": []}, "there is no model"),
        ({"models": "brain"}, "cannot explain itself"),
        ({"comparator": "partial"}, "go together"),
        ({"weighted": {"truth": ["01", "kind"]}}, "a name of its own"),
    ],
)
def test_bad_settings_are_refused_before_any_job(tmp_path, sessions, keys, message):
    comparison = {"rdm": "brain", "models": "truth", **keys}
    file = save_study(tmp_path, rdms=SOURCES, model_comparisons={"m": comparison})
    with pytest.raises(InputError, match=message):
        check_plan(load_plan(file))


def test_another_roi_is_a_model_only_from_other_subjects(tmp_path, rng):
    save_fmri(tmp_path, rng, subjects=("01", "02"), runs=2)
    fmri = {"runs": "runs.tsv", "rois": {"V": {"mask": "mask.nii.gz", "sizes": [10, 20]}}}
    comparison = {"rdm": "V_size-10", "models": "V_size-20"}
    alone = {"rdm": "V_size-10_sub-01", "models": "V_size-20_sub-01"}
    given = comparison | {
        "models": "V_size-10_sub-02",
        "given": "V_size-20",
        "comparator": "partial",
    }
    comparisons = {"m": comparison, "alone": alone, "given": given}
    save_study(tmp_path, fmri=fmri, model_comparisons=comparisons)
    stats = "results/s/stats"
    run(tmp_path, f"{stats}/model_scores.tsv", f"{stats}/model_subject_scores.tsv")
    subjects = table(tmp_path / stats / "model_subject_scores.tsv").member
    assert list(subjects[:2]) == ["V_size-10_sub-01", "V_size-10_sub-02"]
    scores = table(tmp_path / stats / "model_scores.tsv")
    assert list(scores.basis) == ["independent", "shared data", "shared data"]
    assert list(scores.p.isna()) == [False, True, True]
