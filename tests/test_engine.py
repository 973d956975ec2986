"""Stacks, the engine and the judge, against literal computations."""

from dataclasses import replace
from itertools import permutations, product

import numpy as np
import pytest
from scipy import stats
from scipy.spatial.distance import pdist, squareform
from statsmodels.stats.multitest import multipletests

from rsaflow.distances.noise import Noise
from rsaflow.engine.causes import Cause
from rsaflow.engine.evaluation import evaluate
from rsaflow.engine.judge import judge, uneven_trials
from rsaflow.engine.question import Model, Question
from rsaflow.io.paths import Member
from rsaflow.rdm import RDM
from rsaflow.stacks.stack import Provenance, Stack, overlap
from rsaflow.stacks.storage import read_stack, write_stack

IDS = [f"c{number}" for number in range(12)]
KIND = Model.of_categories(dict(zip(IDS, "a" * 6 + "b" * 6, strict=True)))
EVERY_TEST = [
    Question(permutations=99),
    Question("category_effect", permutations=99),
    Question("spearman", correction="maximum", family=["places"], permutations=99),
    Question(over="signs"),
    Question(over="subjects"),
    Question(over="both", bootstraps=100),
]


def stack_of(rng, subjects=5, places=1, ids=IDS, source="s", **known):
    pairs = np.array([pdist(rng.normal(size=(len(ids), 5))) for _ in range(subjects * places)])
    members = [Member(str(number)) for number in range(subjects)]
    provenance = [[Provenance(ids, [(source, *m.path)], **known)] * places for m in members]
    names = [f"p{number}" for number in range(places)]
    return Stack(ids, members, names, pairs.reshape(subjects, places, -1), np.array(provenance))


def models_of(rng, count, ids=IDS):
    return {
        f"m{number}": Model(RDM(squareform(pdist(rng.normal(size=(len(ids), 3)))), ids))
        for number in range(count)
    }


def test_a_stack_comes_back_whole_from_pieces_in_any_order(tmp_path, rng):
    members, places = [Member("a", "1"), Member("a", "2"), Member("b", "1")], ["V1", "é/1"]
    noise = Noise(rng.random((3, 3)), 7.5, np.inf, *rng.random((2, 3)), np.eye(3))
    cells = {}
    for member, place in product(members, places):
        ids = [name for name in rng.permutation(IDS).tolist() if rng.random() < 0.8]
        known = Provenance(ids, [("s", *member.path)], dict.fromkeys(ids, 2.5), noise=noise)
        rdm = models_of(rng, 1, ids)["m0"].rdm
        cells[member, place] = Stack.of(rdm, place, member, known), rdm
    pieces = [replace(stack, halves=[stack, stack]) for stack, _ in cells.values()][::-1]
    write_stack(tmp_path / "s.h5", IDS, members, places, pieces)
    whole = read_stack(tmp_path / "s.h5")
    for (member, place), (stack, rdm) in cells.items():
        for read in (whole.select(member, place), read_stack(tmp_path / "s.h5", place, member)):
            for layer in (read, *read.halves):
                np.testing.assert_array_equal(layer.rdm().select(rdm.ids).matrix, rdm.matrix)
            known, expected = read.provenance[0, 0], stack.provenance[0, 0]
            assert vars(known) | {"noise": None} == vars(expected) | {"noise": None}
            for name, value in vars(noise).items():
                np.testing.assert_allclose(getattr(known.noise, name), value, rtol=1e-6)


@pytest.mark.parametrize("family", [["places"], ["models"], ["models", "places"]])
def test_the_maximum_over_any_axes_equals_a_listing_of_all_permutations(rng, family):
    stack, models = stack_of(rng, 2, 3, IDS[:5]), models_of(rng, 2, IDS[:5])
    findings = evaluate(stack, models, Question(correction="maximum", family=family))
    null = np.array(
        [
            [
                [stats.pearsonr(rdm, model.rdm.select(order).pairs)[0] for rdm in stack.mean()]
                for model in models.values()
            ]
            for order in permutations(IDS[:5])
        ]
    )
    z = stats.zscore(null)
    maxima = z.max(axis=tuple(1 + ["models", "places"].index(a) for a in family), keepdims=True)
    for at, found in enumerate(findings.values()):
        np.testing.assert_allclose(found.score, null[0, at])
        np.testing.assert_allclose(found.p, (null >= null[0] - 1e-9).mean(axis=0)[at])
        np.testing.assert_allclose(found.p_corrected, (maxima >= z[0] - 1e-9).mean(axis=0)[at])


@pytest.mark.parametrize("family", [["places"], ["models"], ["models", "places"]])
def test_the_maximum_over_any_axes_equals_a_listing_of_all_sign_flips(rng, family):
    stack, models = stack_of(rng, 6, 3), models_of(rng, 2)
    findings = evaluate(stack, models, Question(over="signs", correction="maximum", family=family))
    rows = np.array([model.rdm.pairs for model in models.values()])
    scores = stats.pearsonr(stack.pairs[:, None], rows[None, :, None], axis=-1)[0]
    flips = np.array(list(product([1, -1], repeat=6)))[..., None, None]
    t = stats.ttest_1samp(flips * scores, 0, axis=1)[0]
    maxima = t.max(axis=tuple(1 + ["models", "places"].index(a) for a in family), keepdims=True)
    corrected = [found.p_corrected for found in findings.values()]
    np.testing.assert_allclose(corrected, (maxima >= t[0] - 1e-9).mean(axis=0))


@pytest.mark.parametrize(("correction", "method"), [("fwe", "holm"), ("fdr", "fdr_bh")])
def test_t_tests_over_subjects_are_corrected_over_places_and_models(rng, correction, method):
    stack, models = stack_of(rng, 6, 3), models_of(rng, 2)
    asked = Question(over="subjects", correction=correction, family=["models", "places"])
    rows = np.array([model.rdm.pairs for model in models.values()])
    scores = stats.pearsonr(stack.pairs[:, None], rows[None, :, None], axis=-1)[0]
    p = stats.ttest_1samp(scores, 0, alternative="greater")[1]
    corrected = [found.p_corrected for found in evaluate(stack, models, asked).values()]
    np.testing.assert_allclose(np.ravel(corrected), multipletests(p.ravel(), method=method)[1])


@pytest.mark.parametrize("asked", EVERY_TEST)
def test_every_test_gives_one_verdict_on_unequal_trials(rng, asked):
    def verdict(fewest, **known):
        trials = {name: 100 if kind == "a" else fewest for name, kind in KIND.categories.items()}
        stack = stack_of(rng, trials=trials, **known)
        found = evaluate(stack, {"kind": KIND}, asked)["kind"]
        cause = found.verdicts[0].withheld
        assert np.isnan([found.p, found.p_corrected]).all() == bool(cause)
        assert np.isfinite(found.score).all()
        assert uneven_trials(stack.provenance[0, 0]) == bool(cause)
        return cause

    assert (verdict(90), verdict(91)) == (Cause.UNEQUAL_TRIALS, None)
    assert verdict(50, distance="crossnobis") is None


@pytest.mark.parametrize("asked", [asked for asked in EVERY_TEST if asked.statistic[0] != "c"])
def test_every_test_gives_one_verdict_on_shared_data(rng, asked):
    stack = stack_of(rng)
    models = {
        "its subject": Model.of_stack(stack.select(Member("0"))),
        "other data": Model.of_stack(stack_of(rng, source="other")),
    }
    findings = evaluate(stack, models, asked)
    assert [found.verdicts[0].withheld for found in findings.values()] == [Cause.SHARED_DATA, None]
    assert [np.isnan(found.p[0]) for found in findings.values()] == [True, False]


def test_only_halves_of_separate_runs_face_each_other(rng):
    def halved(*runs):
        halves = [stack_of(rng, 1) for _ in runs]
        for half, run in zip(halves, runs, strict=True):
            half.provenance[0, 0] = Provenance(IDS, [("s", "0", "", run)])
        return replace(stack_of(rng, 1), halves=halves)

    a, b = halved("1", "2"), halved("1", "2")
    found = evaluate(a, {"b": Model.of_stack(b)}, Question(permutations=99))["b"]
    crossed = [
        stats.pearsonr(a.halves[k].pairs.ravel(), b.halves[1 - k].pairs.ravel())[0] for k in (0, 1)
    ]
    assert (found.verdicts[0].basis, found.score[0]) == (
        "disjoint halves",
        pytest.approx(np.mean(crossed)),
    )
    assert judge(a, Model.of_stack(halved("2", "1")), Question()).withheld == Cause.SHARED_DATA


def test_recordings_overlap_if_one_is_part_of_the_other():
    assert overlap([("s",)], [("s", "1", "2")]) and overlap([("s", "1", "2")], [("s", "1")])
    assert not overlap([("s", "1")], [("s", "10"), ("t", "1")])
    assert not overlap([], [("s",)])


def test_a_withheld_place_leaves_the_family(rng):
    stack = stack_of(rng, 6, 2)
    trials = {name: 1 + (kind == "a") for name, kind in KIND.categories.items()}
    stack.provenance[:, 1] = [replace(known, trials=trials) for known in stack.provenance[:, 1]]
    for over, correction in product(["labels", "signs"], ["maximum", "fwe"]):
        asked = Question(over=over, correction=correction, family=["places"], permutations=99)
        found = evaluate(stack, {"kind": KIND}, asked)["kind"]
        np.testing.assert_allclose(found.p_corrected, [found.p[0], np.nan])
