"""Contrasts, subjects' own pairs and reinstatement, against nulls and brute force."""

import numpy as np
import pytest
from group_designs import IDS, KIND, KINDS, NULLS, PLANTED, compared, ps
from scipy import stats
from scipy.spatial.distance import pdist, squareform

from rsaflow.analyses.sides import Side, Sides
from rsaflow.errors import InputError
from rsaflow.inference.comparators import Scorer
from rsaflow.inference.group_contrasts import relative_contrast
from rsaflow.inference.model_comparison import compare_models
from rsaflow.inference.reinstatement import same_item_weights
from rsaflow.io.paths import Member
from rsaflow.rdm import RDM
from rsaflow.stacks.stack import Provenance, Stack
from rsaflow.study.comparators import COMPARATOR_LABELS


def rdms(rows):
    squares = (squareform(row, checks=False) for row in rows)
    return {str(at): RDM(matrix, range(len(matrix))) for at, matrix in enumerate(squares)}


def test_no_null_of_the_calibration_is_rejected_often():
    rejected = {
        (key, test): p <= 0.05
        for first, (key, (case, untrue)) in enumerate(NULLS.items())
        for test, p in ps(case, 4, 4 * first).items()
        if test not in untrue
    }
    assert max(map(sum, rejected.values())) < 3
    assert np.mean(list(rejected.values())) < 0.08


@pytest.mark.parametrize("key", PLANTED, ids=" / ".join)
def test_planted_effects_are_found(key):
    found = ps(PLANTED[key], 3)
    for test in {"p", "relative_p", "remembered"} & set(found):
        assert np.median(found[test]) <= 0.05


@pytest.mark.parametrize("comparator", COMPARATOR_LABELS)
def test_each_subject_is_scored_on_their_own_pairs(rng, comparator):
    model, other = (pdist(points) for points in rng.normal(size=(2, 12, 3)))
    data, own = model + rng.normal(size=(2, 6, 66))
    for row in data:
        row[squareform(np.add.outer(*[rng.permutation(12) < 2] * 2), checks=False)] = np.nan
    given = [other] if comparator == "partial" else []
    models = {"shared": rdms([model])["0"], "own": rdms(own)}
    result = compare_models(
        rdms(data), models, comparator, given=list(rdms(given).values()), draws=100
    )
    expected = Scorer([model, *own], comparator, given or None)(data)
    np.testing.assert_allclose(result.subject_scores("shared"), expected[:, 0])
    np.testing.assert_allclose(result.subject_scores("own"), np.diag(expected[:, 1:]))
    assert result.over("subjects").score("own").se == pytest.approx(
        stats.sem(np.diag(expected[:, 1:]))
    )
    assert 0 < result.lower.value < result.upper.value <= 1


def test_the_ceiling_pools_each_pair_over_those_who_have_it(rng):
    data = pdist(rng.normal(size=(12, 3))) + rng.normal(size=(6, 66))
    data[np.arange(6)[:, None], rng.permutation(66)[:60].reshape(6, 10)] = np.nan
    z = stats.zscore(data, axis=1, nan_policy="omit")
    pools = [np.nanmean(np.delete(z, one, axis=0), axis=0) for one in range(6)]
    result = compare_models(rdms(data), rdms(pools[:1]), generalise="subjects")
    assert result.lower.value == pytest.approx(np.diag(Scorer(pools)(data)).mean())


def test_subjects_with_no_pair_in_common_have_scores_but_no_ceiling(rng):
    data = np.tile(model := pdist(rng.normal(size=(12, 3))), (2, 1))
    data[0, :33] = data[1, 33:] = np.nan
    result = compare_models(rdms(data), rdms([model]), generalise="subjects")
    assert result.score("0").value == pytest.approx(1)
    assert np.isnan(result.lower.value)


def test_relative_scores_recover_the_correlation_with_the_true_rdm(rng):
    model, other = rng.normal(size=(2, 20_000))
    sides = [
        share * model
        + np.sqrt(1 - share**2) * other
        + rng.uniform(*noise, (12, 1)) * rng.normal(size=(12, 20_000))
        for share, noise in ((0.8, (2, 4)), (0.5, (0.5, 1)))
    ]
    scores = [np.corrcoef(side, model)[:-1, -1:] for side in sides]
    agreements = [np.where(np.eye(12), np.nan, np.corrcoef(side)) for side in sides]
    assert scores[0].mean() < scores[1].mean()
    for kind in ("paired", "groups"):
        assert relative_contrast(kind, scores, agreements).estimate == pytest.approx(
            [0.3], abs=0.02
        )


def test_same_item_weights_equal_least_squares(rng):
    first, second = np.indices((12, 12)).reshape(2, -1)[:, rng.random(144) > 0.2]
    factors, values = [first, second, first // 4 * 3 + second // 4], rng.normal(size=len(first))
    design = np.column_stack([first == second, *(np.eye(12)[factor] for factor in factors)])
    expected = -np.linalg.lstsq(design, values)[0][0]
    assert same_item_weights(first == second, factors) @ values == pytest.approx(expected)
    assert same_item_weights(first == second, [np.arange(len(first))]) is None


def test_a_draw_without_any_pair_of_a_subject_is_dropped(rng):
    data = rng.random((4, 66))
    data[::2, 3:] = data[1::2, :60] = np.nan
    result = compare_models(rdms(data), rdms(rng.random((1, 66))), "tau_a", draws=200)
    assert result.score("0").unusable > 0


def stack(points, subject, session="", kept=slice(None), place="a", runs=None):
    rdm = RDM(squareform(pdist(points)), IDS).select(np.array(IDS)[kept].tolist())
    known = Provenance(rdm.ids, runs=runs or {})
    return Stack.of(rdm, place, Member(str(subject), session), known).over(IDS)


def between_sessions(stacks, **keys):
    sides = [
        Side(
            label=name,
            rdm="a",
            members=[s.members[0] for s in stacks["a"] if s.members[0].session == name],
        )
        for name in ("post", "pre")
    ]
    contrast = Sides(contrast="c", rdm="a", kind="paired", sides=sides)
    return compared(stacks, contrasts=[contrast], generalise="subjects", **keys)


def test_the_sides_of_a_contrast_rest_on_the_same_pairs(rng):
    points, odd = rng.normal(size=(6, 24, 5)) + KIND[:, None], np.arange(24) % 2

    def contrast(post, pre):
        shown = {"post": post, "pre": pre}
        stacks = [stack(x, at, s, shown[s](at)) for at, x in enumerate(points) for s in shown]
        return between_sessions({"a": stacks})["model_contrasts"][0]

    fewer = contrast(lambda _: slice(None), lambda _: slice(4, 16))
    assert (fewer["estimate"], fewer["pairs_a"], fewer["pairs_b"]) == (0, 66, 66)
    apart = contrast(lambda _: odd == 0, lambda _: odd == 1)
    assert np.isnan([apart["p"], apart["relative_p"]]).all()
    assert "counterbalance" in apart["cure"]
    assert contrast(lambda at: odd == at % 2, lambda at: odd != at % 2)["p"] > 0.05
    with pytest.raises(InputError, match="side 'pre': 'kind' does not vary"):
        contrast(lambda _: slice(None), lambda _: slice(12))


def test_own_models_follow_the_sessions_and_means_drop_who_is_left_out(rng):
    points = {(at, s): rng.normal(size=(24, 3)) for at in range(4) for s in ("pre", "post")}
    stacks = {name: [stack(x, *who, place=name) for who, x in points.items()] for name in "aj"}
    tables = between_sessions(stacks, models=["j"], own_models=["j"])
    for name in ("model_session_scores", "model_contrast_scores"):
        own = [row["score"] for row in tables[name] if row["model"] == "j_own"]
        assert own == pytest.approx([1] * 8)
    with_all = compared(stacks, models=["j"], leave_out=["3"])["model_scores"]
    without = compared({name: own[:6] for name, own in stacks.items()}, models=["j"])
    assert with_all[0]["score"] == pytest.approx(without["model_scores"][0]["score"])


def test_a_model_of_the_runs_brings_no_pair_of_one_run_back(rng):
    runs = {name: [str(at % 2)] for at, name in enumerate(IDS)}
    stacks = {"a": [stack(rng.normal(size=(24, 5)), at, runs=runs) for at in range(4)]}
    columns = KINDS | {"phase": {name: run for name, (run,) in runs.items()}}
    (alone,) = compared(stacks, columns)["model_scores"]
    kind, phase = compared(stacks, columns, models=["kind", "phase"])["model_scores"]
    assert (kind["score"], kind["pairs"]) == (alone["score"], 144)
    assert phase["withheld"] == "separate runs" and np.isnan(phase["p_corrected"])
    assert compared(stacks, columns, pairs={"same_run": True})["model_scores"][0]["pairs"] == 276
