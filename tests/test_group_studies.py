"""The worked examples of docs/groups.md, through the workflow, each with a planted effect."""

import re
from itertools import product

import numpy as np
import pandas as pd
import pytest
import yaml
from scipy import stats
from scipy.spatial.distance import pdist, squareform
from studies import (
    CHECKOUT,
    cli,
    literal_predictors,
    problems,
    run,
    save_image,
    save_rows,
    save_table,
    square,
    table,
)

BLOCKS = re.findall(r"```yaml\n(.*?)```", (CHECKOUT / "docs/groups.md").read_text("utf-8"), re.S)
EXAMPLES = {(study := yaml.safe_load(block))["name"]: study for block in BLOCKS}
IDS, PLACES = [f"c{number:02}" for number in range(16)], np.arange(16)
SUBJECTS = [f"{number:02}" for number in range(1, 13)]


def save_betas(path, rng, features, noise=1.0, kept=PLACES):
    truth = (features @ rng.normal(size=(features.shape[1], 60)))[kept]
    frame = pd.DataFrame(np.vstack(truth + noise * rng.normal(size=(3, *truth.shape)))).add_prefix(
        "v"
    )
    ids = np.tile(np.array(IDS)[kept], 3)
    save_table(path, frame.assign(id=ids, run=np.repeat([1, 2, 3], len(truth))))


def ran(folder, name, *wanted):
    """The tables among these targets."""
    (folder / "study.yaml").write_text(yaml.safe_dump(EXAMPLES[name]))
    files = [f"results/{name}/{'figures' if '.' in x else 'stats'}/{x}" for x in wanted]
    run(folder, *(file if "." in file else f"{file}.tsv" for file in files))
    return [table(folder / f"{file}.tsv") for file in files if "." not in file]


def scores_by_hand(folder, rdms, model):
    """Each on the pairs that it has."""
    found = []
    for rdm, predicted in zip(rdms, np.broadcast_to(model, (len(rdms), 120)), strict=True):
        matrix = square(folder / f"{rdm}.tsv").reindex(index=IDS, columns=IDS)
        pairs = squareform(matrix.to_numpy(float), checks=False)
        found.append(stats.pearsonr(*(x[~np.isnan(pairs)] for x in (pairs, predicted))).statistic)
    return np.array(found)


@pytest.fixture
def groups(tmp_path, rng):
    """IT has animacy, less so with age and in patients. EVC has the same, with more noise."""
    age, patient = (np.linspace(25, 70, 12) + rng.normal(0, 3, 12)).round(), np.arange(12) >= 6
    shared = 0.25 * rng.normal(size=(16, 6))
    for at, subject in enumerate(SUBJECTS):
        strength = 0.7 - 0.45 * patient[at] - 0.001 * age[at]
        features = np.hstack([shared, strength * np.eye(2)[PLACES // 8]])
        for region, noise in (("IT", 0.5), ("EVC", 2.2)):
            save_betas(tmp_path / f"betas/sub-{subject}_{region}.tsv", rng, features, noise)
    columns = {
        "animacy": np.where(PLACES < 8, "yes", "no"),
        "size": np.where(PLACES % 2, "big", "small"),
    }
    save_table(tmp_path / "conditions.tsv", {"id": IDS, **columns})
    people = {"participant_id": [f"sub-{s}" for s in SUBJECTS], "age": age}
    people["group"] = np.where(patient, "patient", "control")
    save_table(tmp_path / "participants.tsv", people := pd.DataFrame(people)[::-1])
    return people[::-1]


def test_regions_groups_and_age_equal_scipy(tmp_path, groups):
    figures = [
        "model_comparison_main.png",
        *(f"model_contrast_main_{x}.png" for x in ("who", "older")),
    ]
    scores, contrasts, cautions = ran(
        tmp_path, "groups", "model_scores", "model_contrasts", "cautions", *figures
    )
    model, folder = pdist(PLACES[:, None] // 8), tmp_path / "results/groups/rdms"
    it, evc = (
        scores_by_hand(folder, [f"{r}_sub-{s}" for s in SUBJECTS], model) for r in ("IT", "EVC")
    )
    rows = contrasts[contrasts.model == "animacy"].set_index(["contrast", "rdm"])
    where, who, older = (
        rows.loc[key] for key in [("where", "IT - EVC"), ("who", "IT"), ("older", "IT")]
    )
    for row, expected, estimate in (
        (where, stats.ttest_rel(it, evc), np.mean(it - evc)),
        (who, stats.ttest_ind(it[6:], it[:6], equal_var=False), it[6:].mean() - it[:6].mean()),
        (older, result := stats.pearsonr(groups.age, it), result.statistic),
    ):
        assert [row.estimate, row.p] == pytest.approx([estimate, expected.pvalue], rel=1e-5)
        assert [row.low, row.high] == pytest.approx(expected.confidence_interval(), rel=1e-5)
    assert (
        max(who.p_corrected, who.relative_p_corrected, where.p_corrected) < 0.05 < where.relative_p
    )
    assert max(older.p_corrected, older.relative_p) < 0.05 < -older.estimate
    assert where.lower_ceiling_a > where.lower_ceiling_b
    assert "where" in set(cautions.about)
    assert who.family == scores.family[0] == "2 RDMs × 2 models"
    assert scores.p_corrected.min() == pytest.approx(4 * scores.p.min())
    (alone,) = scores.p_over_subjects[(scores.rdm == "IT") & (scores.model == "animacy")]
    assert alone == pytest.approx(stats.ttest_1samp(it, 0, alternative="greater").pvalue, rel=1e-4)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda people: people[:-1], "has no 'sub-12'"),
        (lambda people: people.assign(participant_id=range(1, 13)), "has no 'sub-01'"),
        (lambda people: pd.concat([people, people[:1]]), "sub-01 is listed twice"),
        (lambda people: people.assign(group=["control"] * 11 + ["patient"]), "only one subject"),
        (lambda people: people.assign(group="control"), "no participant's 'group' is 'patient'"),
        (lambda people: people.assign(group=["Control", *people.group[1:]]), "Spell them alike"),
        (lambda people: people.assign(age="old"), "name them in `groups`"),
        (lambda people: people.assign(age=30), "whose 'age' differs"),
        (lambda people: people.drop(columns="age"), "there is no column 'age'"),
        (lambda people: people.rename(columns={"participant_id": "who"}), "participant_id"),
    ],
)
def test_check_names_what_is_wrong_with_the_participants(tmp_path, groups, change, words):
    save_table(tmp_path / "participants.tsv", change(groups))
    assert words in problems(tmp_path, **EXAMPLES["groups"])


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"contrasts": {"c": {"sessions": ["post", "pre"]}}}, "no subject of 'EVC' has a session"),
        ({"contrasts": {"c": {"rdms": ["IT", "V4"]}}}, "'V4' is not in this comparison"),
        ({"contrasts": {"c": {"groups": ["a", "b"]}}}, "give one of"),
        ({"leave_out": ["13"]}, "there is no subject '13'"),
        ({"own_models": ["animacy"]}, "Move it to `models`"),
        ({"pairs": {"within": "animacy"}}, "'animacy' does not vary"),
        ({"pairs": {"between": "phase"}}, "there is no column 'phase'"),
    ],
)
def test_check_names_what_cannot_be_asked(tmp_path, groups, keys, words):
    main = EXAMPLES["groups"]["model_comparisons"]["main"] | keys
    assert words in problems(tmp_path, **EXAMPLES["groups"] | {"model_comparisons": {"main": main}})


def test_check_says_who_is_left_out_however_the_table_is_saved(tmp_path, groups, capsys):
    people = groups.assign(participant_id=SUBJECTS, age=["n/a", *groups.age[1:]])
    people.loc[len(people)] = ["13", 40, "control"]
    people = people.rename(columns={"participant_id": "Subject", "age": "Age"})[:-1]
    text = people.to_csv(sep=";", index=False) + "\n13;40;control\n"
    (tmp_path / "participants.tsv").write_text(f"Our volunteers\n{text}", encoding="utf-8-sig")
    (tmp_path / "study.yaml").write_text(yaml.safe_dump(EXAMPLES["groups"]))
    status, said = cli(capsys, "check", tmp_path / "study.yaml")
    assert status == 0, said
    assert "'older' leaves out 'sub-01', with no 'age'" in said
    assert "'who' leaves out 'sub-13', with no data" in said


def test_learning_is_found_in_the_subjects_who_have_both_sessions(tmp_path, rng):
    shared = 0.25 * rng.normal(size=(16, 6))
    for subject, (session, learnt) in product(SUBJECTS[:7], {"pre": 0, "post": 0.5}.items()):
        features = np.hstack([shared, learnt * np.eye(2)[PLACES % 2]])
        save_betas(tmp_path / f"betas/sub-{subject}_ses-{session}.tsv", rng, features, 0.7)
    (tmp_path / "betas/sub-03_ses-post.tsv").unlink()
    save_table(tmp_path / "conditions.tsv", {"id": IDS, "rule": np.where(PLACES % 2, "go", "stop")})
    wanted = "model_contrasts", "model_session_scores", "exclusions"
    contrasts, sessions, excluded = ran(
        tmp_path, "learning", *wanted, "model_contrast_main_learning.png"
    )
    both, folder = [s for s in SUBJECTS[:7] if s != "03"], tmp_path / "results/learning/rdms"
    names = ([f"IT_sub-{s}_ses-{session}" for s in both] for session in ("post", "pre"))
    post, pre = (scores_by_hand(folder, own, pdist(PLACES[:, None] % 2)) for own in names)
    (row,) = contrasts.itertuples()
    assert row.p == pytest.approx(stats.ttest_rel(post, pre).pvalue, rel=1e-4)
    assert max(row.p, row.relative_p) < 0.01 < row.estimate
    np.testing.assert_allclose(sessions.score[sessions.session == "post"], post, rtol=1e-5)
    assert len(sessions) == 13
    assert list(excluded.id) == ["sub-03"]


def test_own_models_and_labels_are_scored_on_each_subjects_own_pairs(tmp_path, rng):
    own, familiar = rng.normal(size=(8, 16, 3)), rng.permuted(np.tile(PLACES % 2, (8, 1)), axis=1)
    for subject, points, known in zip(SUBJECTS, own, familiar, strict=False):
        features, kept = np.hstack([0.3 * points, 0.5 * np.eye(2)[known]]), rng.permutation(16)[3:]
        save_betas(tmp_path / f"betas/sub-{subject}.tsv", rng, features, kept=kept)
        save_rows(tmp_path / f"judgements/sub-{subject}.tsv", squareform(pdist(points)), IDS, IDS)
    save_table(tmp_path / "conditions.tsv", {"id": IDS})
    labels = {"subject": np.repeat(SUBJECTS[:8], 16), "id": IDS * 8}
    labels = pd.DataFrame(labels | {"familiar": np.where(familiar.ravel(), "yes", "no")})

    for faulty, words in (
        (labels[16:], "has no 'sub-01'"),
        (
            labels.assign(familiar=labels.familiar.where(labels.subject != "01", "no")),
            "one label only",
        ),
    ):
        save_table(tmp_path / "familiarity.tsv", faulty)
        assert words in problems(tmp_path, **EXAMPLES["own"])
        main = EXAMPLES["own"]["model_comparisons"]["main"] | {"leave_out": ["sub-01"]}
        assert not problems(tmp_path, **EXAMPLES["own"] | {"model_comparisons": {"main": main}})

    save_table(tmp_path / "familiarity.tsv", labels)
    wanted = "model_scores", "model_subject_scores", "model_differences"
    scores, each, differences = ran(tmp_path, "own", *wanted, "model_comparison_main.png")
    judged, rdms = np.array(list(map(pdist, own))), [f"IT_sub-{s}" for s in SUBJECTS[:8]]
    for name, model in {
        "judged_own": judged,
        "judged": (judged.sum(axis=0) - judged) / 7,
        "familiar_own": [pdist(known[:, None]) for known in familiar],
    }.items():
        expected = scores_by_hand(tmp_path / "results/own/rdms", rdms, model)
        np.testing.assert_allclose(each.score[each.model == name], expected, atol=1e-6)
    assert set(each.pairs) == {78}
    assert list(scores.p_corrected < 0.05) == [False, True, True]
    assert differences.set_index(["a", "b"]).p["judged", "judged_own"] < 0.05


@pytest.mark.studies
def test_remembered_items_are_reinstated(tmp_path, rng):
    trials = [f"item{item:02}_{phase}" for phase in ("study", "test") for item in range(16)]
    items, phases = zip(*(name.split("_") for name in trials), strict=True)
    save_table(tmp_path / "conditions.tsv", {"id": trials, "item": items, "phase": phases})
    save_image(tmp_path / "hippocampus.nii.gz", np.ones((8, 6, 2), np.uint8))
    runs, hits = [], {subject: rng.permutation(16) < 9 for subject in SUBJECTS[:5]}
    for subject, hit in hits.items():
        truth = (
            2
            + np.tile(hit[:, None] * rng.normal(size=(16, 96)), (2, 1))
            + rng.normal(size=(32, 96))
        )
        labels = {"id": trials[16:], "memory": np.where(hit, "remembered", "forgotten")}
        save_table(
            tmp_path / f"labels/sub-{subject}.tsv", pd.DataFrame(labels).sort_values("memory")[::-1]
        )
        for number, shown in enumerate((trials[:16], trials[16:]), start=1):
            events = {
                "onset": 4 + 5.0 * PLACES,
                "duration": 1.0,
                "trial_type": rng.permutation(shown),
            }
            events, stem = pd.DataFrame(events), f"sub-{subject}_run-{number}"
            series = 100 + 5 * literal_predictors(events, 2.0 * np.arange(55), trials) @ truth
            series += 0.5 * rng.normal(size=series.shape)
            save_image(tmp_path / f"{stem}.nii", series.T.reshape(8, 6, 2, 55).astype("f4"), tr=2)
            save_table(tmp_path / f"{stem}.tsv", events)
            runs.append(
                {"subject": subject, "run": number, "bold": f"{stem}.nii", "events": f"{stem}.tsv"}
            )
    save_table(tmp_path / "runs.tsv", runs)
    (tmp_path / "study.yaml").write_text(
        yaml.safe_dump(EXAMPLES["memory"] | {"figures": {"triptychs": "none"}})
    )
    run(tmp_path)
    results = tmp_path / "results/memory"
    tests, each = (table(results / f"stats/reinstatement{end}.tsv") for end in ("", "_subjects"))
    significant = dict(zip(tests.level, tests.p_corrected < 0.05, strict=True))
    assert significant == {
        "all items": True,
        "remembered": True,
        "forgotten": False,
        "remembered - forgotten": True,
    }
    expected = []
    for subject, hit in hits.items():
        alike = (
            1
            - square(results / f"rdms/HC_sub-{subject}.tsv").to_numpy()[:16, 16:][np.ix_(hit, hit)]
        )
        expected.append(np.diag(alike).mean() - alike[~np.eye(9, dtype=bool)].mean())
    np.testing.assert_allclose(each.estimate[each.level == "remembered"], expected, atol=1e-6)
    assert "model of its own" in (results / "report.html").read_text("utf-8")
