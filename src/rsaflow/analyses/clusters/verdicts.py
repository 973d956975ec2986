"""Three questions of a partition: the paper's criteria, gaps, and replication in two halves."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from sklearn.metrics import adjusted_rand_score

from rsaflow.analyses.clusters.analysis import CRITERIA, GAPS, REPLICATION
from rsaflow.arrays import Ints
from rsaflow.clustering.screen import LEAST_OVERLAP, LEAST_WIDTH, MOST_FIT_ERROR
from rsaflow.clustering.stability import ALPHA, Candidate
from rsaflow.clustering.sweep import partition
from rsaflow.engine.evaluation import evaluate
from rsaflow.engine.judge import Verdict, Withheld, judge, strictest
from rsaflow.engine.question import Model, Question
from rsaflow.io.results import Row
from rsaflow.stacks.stack import Stack

LEAST_REPLICATION = 0.5  # of the adjusted Rand index


class Answer(Withheld):
    question: str
    answer: str
    p: float
    adjusted_rand: float
    grounds: str


def judged(stack: Stack, found: Candidate, asked: Question) -> tuple[Candidate, Verdict]:
    """Runs, drift or uneven noise can open gaps too, and one subject can for a group."""
    if not np.isfinite(found.evidence):
        return found, Verdict()
    verdict = judge(stack, _model(stack.conditions, found.forest.labels), asked)
    return replace(found, p=verdict.allow(found.p)), verdict


def region_row(found: Candidate, verdict: Verdict) -> Row:
    return vars(found.region) | {
        "passes_screen": found.region.passes_screen,
        "gap_evidence": found.evidence if np.isfinite(found.evidence) else np.nan,
        "p": found.p,
        "beats_surrogates": found.has_gaps,
        "stable": found.stable,
        **verdict.columns,
    }


def answers(
    stack: Stack, order: Sequence[Candidate], gaps: Verdict, asked: Question
) -> list[Answer]:
    """For the first of these regions."""
    chosen = order[0]
    # Half the data is noisier, and noise misleads deep trees most.
    depth = min(own.region.d_max for own in order if own.agrees_with(chosen))
    grounds = "valleys of density, against single clouds of the same spread"
    return [
        _criteria(chosen),
        _answer(GAPS, chosen.has_gaps, grounds, gaps, chosen.p),
        replication(stack, depth, chosen.region.clusters, asked),
    ]


def replication(stack: Stack, d_max: int, count: int, asked: Question) -> Answer:
    """Each half is clustered by itself. The test moves one half's labels among the twin groups."""
    halved, halves = stack.independent_halves()
    ids = [name for name in stack.conditions if all(name in half.conditions for half in halves)]
    if not halves:
        return _answer(REPLICATION, None, "the RDM has no two subjects, sessions, runs or trials")
    if not 1 < count < len(ids) - 1:
        return _answer(REPLICATION, None, "the halves share too few conditions, or one cluster")
    rdms = [half.rdm().select(ids) for half in halves]
    labels = [partition(rdm, d_max, count, asked.seed) for rdm in rdms]
    first, second = (_model(ids, own) for own in labels)
    (found,) = evaluate(Stack.of(first.rdm), {"": second}, asked).values()
    # A design can give both halves the same clusters, so each is judged against the other's.
    verdicts = [judge(halves[0], second, asked), judge(halves[1], first, asked)]
    p = float(np.max([own.allow(own.discounted_p(found.p[0])) for own in verdicts]))
    agreement = adjusted_rand_score(*labels)
    grounds = f"alternate {halved}, each half in {count} clusters at d_max {d_max}"
    answer = _answer(REPLICATION, p <= ALPHA, grounds, strictest(verdicts), p, agreement)
    if answer["answer"] == "yes" and agreement < LEAST_REPLICATION:
        answer["answer"] = "only in part"
    return answer


def _criteria(chosen: Candidate) -> Answer:
    region = chosen.region
    grounds = (
        f"width {region.relative_width:.0%} of the range (over {LEAST_WIDTH:.0%} needed), error of "
        f"the count {np.nan_to_num(region.fit_error):.1%} (under {MOST_FIT_ERROR:.0%}), overlap "
        f"{region.overlap:.2f} (over {LEAST_OVERLAP})"
    )
    trivial = "one cluster, or most conditions alone"
    return _answer(CRITERIA, region.passes_screen, trivial if region.trivial else grounds)


def _answer(
    question: str,
    holds: bool | None,
    grounds: str,
    verdict: Verdict | None = None,
    p: float = np.nan,
    agreement: float = np.nan,
) -> Answer:
    verdict = verdict or Verdict()
    word = "not tested" if holds is None or verdict.withheld else "yes" if holds else "no"
    return Answer(
        question=question,
        answer=word,
        p=p,
        adjusted_rand=agreement,
        grounds=grounds,
        **verdict.columns,
    )


def _model(ids: Sequence[str], labels: Ints) -> Model:
    return Model.of_categories(dict(zip(ids, map(str, labels), strict=True)))
