"""The three questions are answered apart, on data whose answers are known."""

from dataclasses import replace

import dmst_problems as problems
import numpy as np
import pytest

from rsaflow.analyses.clusters.verdicts import answers, judged
from rsaflow.clustering.stability import ranked
from rsaflow.distances import Observations
from rsaflow.engine.question import Question
from rsaflow.io.paths import Member
from rsaflow.stacks.estimation import Measured, estimate
from rsaflow.stacks.stack import Stack
from rsaflow.study.distance import Distance

IDS = [f"c{number:02}" for number in range(36)]
KIND = np.arange(36) % 2
ASKED = Question(permutations=199)


def measured(patterns, runs, member=""):
    """From (repeats, conditions, channels) patterns, and their (repeats, conditions) runs."""
    names = IDS * len(patterns)
    data = Observations(np.vstack(patterns), IDS, names, np.ravel(runs).tolist())
    how = Distance(distance="correlation")
    stack, _ = estimate(Measured.of_repeats(data), how, "it", Member(member))
    return stack


def repeated(rng, truth, member=""):
    runs = np.arange(4).repeat(36)
    return measured(truth + 0.5 * rng.normal(size=(4, 36, 60)), runs, member)


def answered(stack):
    found = problems.analyse(stack.rdm(), None, (2, 3), 39, runs=4, coarseness=2)
    verdicts = dict(judged(stack, own, ASKED) for own in found)
    order = ranked(verdicts)
    rows = answers(stack, order, verdicts[order[0]], ASKED)
    return order[0].stable, [row["withheld"] or row["answer"] for row in rows], rows[-1]["grounds"]


@pytest.mark.parametrize(
    ("kind", "expected"),
    [
        ("clusters", (True, ["yes", "yes", "yes"])),
        ("continuum", (False, ["yes", "no", "yes"])),
        ("noise", (False, ["yes", "no", "no"])),
    ],
)
def test_clusters_a_continuum_and_noise_get_different_answers(rng, kind, expected):
    along = np.linspace(-1.5, 1.5, 36)[:, None]
    truth = {
        "clusters": rng.normal(size=(2, 60))[KIND],
        "continuum": 2 * rng.normal(size=60) + along * rng.normal(size=60),
        "noise": 0,
    }[kind]
    assert answered(repeated(rng, truth))[:2] == expected


def test_one_subjects_clusters_do_not_replicate_in_another(rng):
    truths = 2 * rng.normal(size=(2, 60))[KIND], 3 * rng.normal(size=60)
    subjects = [repeated(rng, truth, str(number)) for number, truth in enumerate(truths)]
    stable, words, grounds = answered(Stack.of_members(subjects))
    assert (stable, words[2]) == (True, "no")
    assert grounds.startswith("alternate subjects")


def test_an_rdm_without_halves_is_not_tested_for_replication(rng):
    stack = replace(repeated(rng, rng.normal(size=(2, 60))[KIND]), halves=())
    assert answered(stack)[:2] == (True, ["yes", "yes", "not tested"])


def test_gaps_between_runs_are_no_stable_clusters(rng):
    runs = 2 * np.arange(4)[:, None] + KIND
    stack = measured(rng.normal(size=(8, 60))[runs] + 0.5 * rng.normal(size=(4, 36, 60)), runs)
    assert answered(Stack.of(stack.rdm()))[0]
    stable, words, _ = answered(stack)
    assert not stable
    assert words[1] == "separate runs"
    assert words[2] != "yes"
