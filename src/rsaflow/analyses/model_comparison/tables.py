"""The job that scores and tests the models of one comparison."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations
from typing import TypedDict

import numpy as np

from rsaflow.analyses.asking import load_models, scoring_question
from rsaflow.analyses.model_comparison.settings import Comparing
from rsaflow.arrays import Floats
from rsaflow.engine.evaluation import Findings, adjust, evaluate
from rsaflow.engine.judge import strictest
from rsaflow.engine.question import Question
from rsaflow.errors import about
from rsaflow.inference.generalisation import Estimate
from rsaflow.workflow.runtime import Running


class Interval(TypedDict):
    se: float
    low: float
    high: float
    df: int


class Score(Interval):
    model: str
    score: float
    chance: float
    p: float
    p_corrected: float
    below_ceiling: float
    ceiling_p: float
    ceiling_p_corrected: float
    basis: str
    withheld: str | None
    unusable_draws: int


class Difference(Interval):
    a: str
    b: str
    difference: float
    p: float
    p_corrected: float
    withheld: str | None


def compare_models(job: Running, settings: Comparing) -> None:
    spec = settings.spec
    with about(f"model comparison '{settings.name}'"):
        stack, models = job.stack(spec.rdm), load_models(job, spec.scored)
        asked = scoring_question(
            job,
            spec,
            over=settings.generalise,
            correction=spec.correction,
            family=["models"],
            weighted={
                key: {part: models[part] for part in parts} for key, parts in spec.weighted.items()
            },
            bootstraps=spec.bootstraps,
            seed=settings.seed,
        )
        findings = evaluate(stack, {key: models[key] for key in spec.models}, asked)
    (result,) = next(iter(findings.values())).comparisons
    subjects = [who.name(stack.places[0]) for who in stack.subjects]
    target = "subjects and conditions" if settings.generalise == "both" else settings.generalise
    scoring = {"comparator": spec.comparator}
    tests = {**scoring, "generalises_to": target, "correction": spec.correction}
    sizes = {"subjects": len(subjects), "conditions": len(result.ids), "pairs": result.pairs}
    ceiling = {"lower": result.lower.value, "upper": result.upper.value}
    ceiling |= {"lower_se": result.lower.se, "upper_se": result.upper.se}
    tables: dict[str, Sequence[Mapping[str, object]]] = {
        "model_scores": [{**row, **tests, **sizes} for row in scores(findings, asked)],
        "model_differences": [{**row, **tests} for row in differences(findings, asked)],
        "noise_ceiling": [{**ceiling, **scoring, "generalises_to": target, **sizes}],
        "model_subject_scores": [
            {
                "model": key,
                "member": member if subjects[1:] else spec.rdm,
                "score": score,
                **scoring,
            }
            for key in findings
            for member, score in zip(subjects, result.subject_scores(key), strict=True)
        ],
        "model_weights": [
            {"model": key, "member": part, "weight": weight}
            for key, parts in spec.weighted.items()
            for part, weight in zip(parts, result.shares[key], strict=True)
        ],
    }
    for table, rows in tables.items():
        job.write_rows(
            table, ({"comparison": settings.name, "rdm": spec.rdm, **row} for row in rows)
        )


def scores(findings: Findings, asked: Question) -> Iterator[Score]:
    below = {key: found.comparisons[0].below_ceiling(key) for key, found in findings.items()}
    p = [found.verdicts[0].allow(below[key].p) for key, found in findings.items()]
    for (key, found), raw, corrected in zip(findings.items(), p, _corrected(p, asked), strict=True):
        (result,), (verdict,) = found.comparisons, found.verdicts
        score = result.score(key)
        yield Score(
            model=key,
            score=score.value,
            **_interval(score),
            chance=score.value - result.above_chance(key).value,
            p=found.p[0],
            p_corrected=found.p_corrected[0],
            below_ceiling=below[key].value,
            ceiling_p=raw,
            ceiling_p_corrected=corrected,
            basis=verdict.basis,
            withheld=verdict.withheld,
            unusable_draws=score.unusable,
        )


def differences(findings: Findings, asked: Question) -> Iterator[Difference]:
    tests = [
        (
            a,
            b,
            findings[a].comparisons[0].difference(a, b),
            strictest([*findings[a].verdicts, *findings[b].verdicts]),
        )
        for a, b in combinations(findings, 2)
    ]
    p = [verdict.allow(estimate.p_two_sided) for _, _, estimate, verdict in tests]
    for (a, b, estimate, verdict), raw, corrected in zip(
        tests, p, _corrected(p, asked), strict=True
    ):
        yield Difference(
            a=a,
            b=b,
            difference=estimate.value,
            **_interval(estimate),
            p=raw,
            withheld=verdict.withheld,
            p_corrected=corrected,
        )


def _interval(estimate: Estimate) -> Interval:
    low, high = estimate.interval
    return Interval(se=estimate.se, low=low, high=high, df=estimate.df)


def _corrected(p: Sequence[float], asked: Question) -> Floats:
    """The tests against the ceiling, and those between models, are families of their own."""
    return adjust(np.array(p)[:, None], asked)[:, 0]
