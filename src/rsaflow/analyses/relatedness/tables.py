"""The jobs that relate two RDMs: over all pairs and their subsets, and condition by condition."""

from collections.abc import Iterator
from dataclasses import replace
from typing import TypedDict

import numpy as np

from rsaflow.analyses.asking import Spread, categories_of, question, spread
from rsaflow.analyses.relatedness.settings import Relating, SingleConditions
from rsaflow.engine.evaluation import evaluate, facing
from rsaflow.engine.judge import judge
from rsaflow.engine.question import Model, Question
from rsaflow.errors import about
from rsaflow.inference.relatedness import require_defined
from rsaflow.inference.single_conditions import row_spread, row_test
from rsaflow.stacks.stack import Stack
from rsaflow.workflow.runtime import Running

BINS = np.linspace(-1, 1, 51)
NULLS_KEPT = 100


class Related(Spread):
    a: str
    b: str
    subset: str
    r: float
    p: float
    conditions: int
    pairs: int
    relabellings: int
    exact: bool
    category: str | None
    permuted: str
    basis: str
    withheld: str | None


class Single(TypedDict):
    a: str
    b: str
    id: str
    r: float
    rank: int
    p: float
    significant: bool | None
    above_bonferroni: bool | None
    lower: bool
    higher: bool
    threshold: float
    bonferroni: float
    lower_than: float
    higher_than: float
    basis: str
    withheld: str | None


def relate_rdms(job: Running, settings: Relating) -> None:
    a, b = job.orders.rdms
    with about(f"'{a}' against '{b}'"):
        job.write_rows(
            "relatedness", _related(job, job.stack(a), Model.of_stack(job.stack(b)), settings)
        )


def _related(job: Running, stack: Stack, other: Model, settings: Relating) -> Iterator[Related]:
    """Over all pairs; then, for each column, within each category and between categories."""
    (a, b), asked = job.orders.rdms, question(job, settings.resampling)

    def row(subset: str, column: str | None, model: Model, how: Question) -> Related:
        found = evaluate(stack, {b: model}, how)[b]
        return Related(
            a=a,
            b=b,
            subset=subset,
            r=found.score[0],
            p=found.p[0],
            conditions=found.conditions,
            pairs=found.pairs,
            relabellings=found.resamples,
            exact=found.exact,
            **spread(found.errors[0]),
            category=column,
            permuted=found.permuted,
            basis=found.verdicts[0].basis,
            withheld=found.verdicts[0].withheld,
        )

    # Over all pairs, sharing twins is one way of being related, so the null breaks them up.
    yield (whole := row("all", None, other, replace(asked, keep_twin_pairs=True)))
    require_defined(whole["r"], whole["pairs"])
    ids, _ = facing(stack, other, judge(stack, other, asked).across_halves)
    for column in settings.categories:
        categories = categories_of(job.conditions, column, ids)
        if not categories:
            continue
        # Groups that are the categories themselves are not set apart.
        grouped = asked.categories(categories, list(categories)).twins is not None
        how, levels = (
            asked if grouped else replace(asked, twins={}),
            dict.fromkeys(categories.values()),
        )
        for level in levels:
            if len(members := [name for name in categories if categories[name] == level]) >= 3:
                yield row(
                    f"within {level}", column, replace(other, rdm=other.rdm.select(members)), how
                )
        if len(levels) > 1 and len(categories) >= 3:
            yield row("between", column, other, replace(how, between=categories))


def test_single_conditions(job: Running, settings: SingleConditions) -> None:
    """Across halves, the first half of a is set against the second half of b."""
    a, b = job.orders.rdms
    stack, other = job.stack(a), Model.of_stack(job.stack(b))
    verdict = judge(stack, other, Question())
    with about(f"'{a}' against '{b}'"):
        ids, (((first,), second), *_) = facing(stack, other, verdict.across_halves)
    how = settings.permutations, settings.seed, settings.alpha
    above, apart = row_test(first, second, *how), row_spread(first, second, *how)
    ranks = np.argsort(np.argsort(above.r, kind="stable")) + 1
    rows = (
        Single(
            a=a,
            b=b,
            id=name,
            r=r,
            rank=rank,
            p=verdict.allow(p),
            significant=None if verdict.withheld else p <= settings.alpha,
            above_bonferroni=None if verdict.withheld else r > above.bonferroni,
            lower=r < apart.low,
            higher=r > apart.high,
            threshold=verdict.allow(above.threshold),
            bonferroni=verdict.allow(above.bonferroni),
            lower_than=apart.low,
            higher_than=apart.high,
            basis=verdict.basis,
            withheld=verdict.withheld,
        )
        for name, r, rank, p in zip(ids, above.r, ranks, above.p, strict=True)
    )
    job.write_rows("single_conditions", rows)
    nulls = {"observed": above.r[None], "relabelled": above.null, "shuffled": apart.null}
    histograms = (
        {"part": kind, "draw": draw + 1, "bin": round(centre, 2), "count": count}
        for kind, values in nulls.items()
        for draw, rs in enumerate(
            np.random.default_rng(settings.seed).permutation(values)[:NULLS_KEPT]
        )
        for centre, count in zip((BINS[1:] + BINS[:-1]) / 2, np.histogram(rs, BINS)[0], strict=True)
    )
    job.write_rows("single_condition_nulls", histograms)
