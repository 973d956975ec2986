"""Twins, trial orders and single conditions must not pass for a model's effect."""

import numpy as np
import pytest
from scipy.spatial.distance import pdist, squareform
from stacks import designed, of_windows

from rsaflow.analyses.model_comparison.rows import Scored, differences, scores
from rsaflow.analyses.time_course import pooled as time_courses
from rsaflow.engine.evaluation import scorer
from rsaflow.engine.question import Model, Question
from rsaflow.errors import InputError
from rsaflow.io.paths import Member
from rsaflow.rdm import RDM
from rsaflow.stacks.stack import Stack
from rsaflow.study.comparators import COMPARATOR_LABELS

IDS = [f"c{number:02}" for number in range(16)]
PLACES = np.arange(16)
TWINS = PLACES // 2
TWIN_OF = dict(zip(IDS, map(str, TWINS), strict=True))


def categories(labels):
    return Model(RDM(labels[:, None] != labels, IDS))


def distances(points):
    return RDM(squareform(pdist(points)), IDS)


def compared(rng, models, count, comparator, imprints=(None,), weighted=None, generalise=None):
    """Each subject has a session for each of the imprints."""
    subjects = [distances(rng.normal(size=(16, 5))) for _ in range(count)]
    stack = Stack.of_members(
        [
            designed(rdm, imprint, Member(str(subject), str(session)))
            for subject, rdm in enumerate(subjects)
            for session, imprint in enumerate(imprints)
        ]
    )
    asked = Question(
        comparator,
        generalise or ("both" if count > 1 else "conditions"),
        family=["models"],
        given=[models["given"]] if "given" in models else [],
        weighted={
            key: {name: models[name] for name in parts} for key, parts in (weighted or {}).items()
        },
        bootstraps=100,
    )
    contrasts = Scored.of(stack, {name: models[name] for name in models if name != "given"}, asked)
    for row in scores(contrasts):
        assert np.isnan(row["p"]) == (row["basis"] != "independent")
    basis = {row["model"]: row["basis"] for row in scores(contrasts)}
    for row in differences(contrasts):
        assert np.isnan(row["p"]) == bool(row["withheld"])
        assert row["withheld"] or basis[row["a"]] == basis[row["b"]] == "independent"
    return basis


@pytest.mark.parametrize("comparator", ["pearson", "cosine", "tau_a", "partial"])
@pytest.mark.parametrize("count", [1, 4])
def test_a_model_that_the_design_favours_has_no_p(rng, count, comparator):
    models = {"blocks": categories(PLACES // 8), "a": categories(PLACES % 2)}
    models["b"] = categories(PLACES % 4)
    in_time = distances(PLACES[:, None])
    sessions = [in_time, in_time]
    weighted = {"with": ["blocks", "a"], "without": ["a", "b"]}
    if comparator == "partial":
        models["given"] = categories(PLACES % 3)
    basis = compared(rng, models, count, comparator, sessions, weighted)
    assert [name for name in basis if basis[name] == "design"] == ["blocks", "with"]


@pytest.mark.parametrize("comparator", COMPARATOR_LABELS)
def test_a_model_of_one_condition_has_no_p_over_conditions(rng, comparator):
    models = {"one": categories(PLACES < 1), "half": categories(PLACES < 8)}
    if comparator == "partial":
        models["given"] = categories(PLACES % 2)
    basis = compared(rng, models, 3, comparator)
    assert basis == {"one": "one condition", "half": "independent"}
    basis = compared(rng, models, 3, comparator, generalise="subjects")
    assert set(basis.values()) == {"independent"}


def test_twins_alone_give_a_searchlight_no_score(rng):
    models, asked = {"kind": categories(PLACES < 8)}, Question(twins=TWIN_OF)
    spheres = [pdist(rng.normal(size=(8, 30))[TWINS]) for _ in range(200)]
    assert scorer(IDS, models, Question())(spheres).mean() > 0.2
    assert abs(scorer(IDS, models, asked)(spheres).mean()) < 0.04
    with pytest.raises(InputError, match="keep_twin_pairs"):
        scorer(IDS, {"object": categories(TWINS)}, asked)


def over_time(patterns, model, twins, seed=0):
    rdms = np.array([distances(own).matrix for own in patterns])
    asked = Question(twins=twins, permutations=199, seed=seed)
    found = time_courses.over_time(of_windows(rdms, IDS), "m", model, asked)
    return time_courses.peak_row(found, time_courses.window_rows(found, [[0, 1], [1, 2]], 0.05))


def test_twins_alone_fit_no_rdm_over_time(rng):
    model = categories(PLACES < 8)
    nulls = rng.normal(size=(100, 1, 8, 30))[:, :, TWINS] + rng.normal(0, 0.5, (100, 2, 16, 30))
    kept, left_out = (
        sum(
            over_time(own, model, twins, seed)["significant_windows"] > 0
            for seed, own in enumerate(nulls)
        )
        for twins in ({}, TWIN_OF)
    )
    assert kept > 30 and left_out <= 10
    planted = over_time(nulls[0] + 3 * (PLACES[:, None] // 6), categories(PLACES // 6), TWIN_OF)
    assert (planted["significant_windows"], planted["permuted"]) == (2, "twin groups")
    for labels in (TWINS, PLACES % 2):
        with pytest.raises(InputError, match="keep_twin_pairs"):
            over_time(nulls[0], categories(labels), TWIN_OF)
