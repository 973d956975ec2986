"""The rows of a comparison's tables. Their corrected p values wait for the whole family."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import combinations
from typing import TYPE_CHECKING, Self, TypedDict

import numpy as np

from rsaflow.analyses.model_comparison.task import Task
from rsaflow.analyses.sides import Sides
from rsaflow.engine.causes import Cause
from rsaflow.engine.contrasts import Contrasts, Side
from rsaflow.engine.evaluation import Findings, evaluate, t_test
from rsaflow.engine.judge import Verdict, Withheld, judge, strictest, withhold
from rsaflow.engine.question import Model, Question
from rsaflow.engine.subjects import as_scored, scored_pairs
from rsaflow.inference.bootstrap import Estimate
from rsaflow.io.results import Row
from rsaflow.stacks.stack import Stack
from rsaflow.study.comparators import Generalisation

if TYPE_CHECKING:
    from rsaflow.inference.model_comparison import Evaluation

TESTS = {"paired": "paired t", "groups": "Welch's t", "covariate": "Pearson's r"}


class Tested(TypedDict):
    se: float
    low: float
    high: float
    df: int
    p: float
    p_corrected: float
    p_over_subjects: float
    p_over_subjects_corrected: float
    p_over_conditions: float
    p_over_conditions_corrected: float


class Score(Tested, Withheld):
    model: str
    score: float
    chance: float
    below_ceiling: float
    ceiling_p: float
    ceiling_p_corrected: float
    ceiling_withheld: str | None
    ceiling_cure: str | None
    basis: str
    unusable_draws: int


class Difference(Tested, Withheld):
    a: str
    b: str
    difference: float


@dataclass(frozen=True)
class Scored:
    """One RDM's scores, and what the differences between them are judged on."""

    stack: Stack
    models: Mapping[str, Model]
    findings: Findings
    result: Evaluation
    asked: Question

    @classmethod
    def of(cls, data: Stack, models: Mapping[str, Model], asked: Question) -> Self:
        findings = evaluate(data, models, asked)
        (result,) = next(iter(findings.values())).comparisons
        return cls(
            scored_pairs(data, result), as_scored(models, asked, result), findings, result, asked
        )

    def verdict(self, first: str | None, second: str) -> Verdict:
        """On the first score minus the second. None is the ceiling: the other subjects' mean."""
        verdicts = [v for name in (first, second) if name for v in self.findings[name].verdicts]
        if not first and len(self.stack.subjects) < 2:
            return verdicts[0]
        model = self.models[first] if first else Model.of_stack(self.stack)
        own = judge(self.stack, model, self.asked, self.models[second])
        gravest = strictest([*(v for v in verdicts if v.withheld), own])
        return replace(own, withheld=gravest.withheld, cure=gravest.cure)

    def tested(
        self,
        shown: Estimate,
        of: Callable[[Evaluation], Estimate],
        verdict: Verdict,
        two_sided: bool,
    ) -> Tested:
        """As asked, and side by side over each factor that was resampled."""

        def p(over: Generalisation) -> float:
            if self.asked.over not in (over, "both"):
                return np.nan
            spared = over == "subjects" and verdict.withheld == Cause.ONE_CONDITION
            judged = replace(verdict, withheld=None) if spared else verdict
            asked = replace(self.asked, over=over)
            return t_test(of(self.result.over(over)), judged, asked, two_sided)

        return Tested(
            se=shown.se,
            low=shown.interval[0],
            high=shown.interval[1],
            df=shown.df,
            p=t_test(of(self.result), verdict, self.asked, two_sided),
            p_corrected=np.nan,
            p_over_subjects=p("subjects"),
            p_over_subjects_corrected=np.nan,
            p_over_conditions=p("conditions"),
            p_over_conditions_corrected=np.nan,
        )


def scores(scored: Scored) -> Iterator[Score]:
    result = scored.result
    for key, found in scored.findings.items():
        (verdict,), ceiling = found.verdicts, scored.verdict(None, key)
        score, below = result.score(key), result.below_ceiling(key)
        yield Score(
            model=key,
            score=score.value,
            **scored.tested(score, partial(type(result).above_chance, model=key), verdict, False),
            chance=score.value - result.above_chance(key).value,
            below_ceiling=below.value,
            ceiling_p=t_test(below, ceiling, scored.asked),
            ceiling_p_corrected=np.nan,
            ceiling_withheld=ceiling.withheld,
            ceiling_cure=ceiling.cure,
            basis=verdict.basis,
            **verdict.columns,
            unusable_draws=score.unusable,
        )


def differences(scored: Scored) -> Iterator[Difference]:
    for a, b in combinations(scored.findings, 2):
        of, verdict = partial(type(scored.result).difference, a=a, b=b), scored.verdict(a, b)
        tested = scored.tested(shown := of(scored.result), of, verdict, True)
        yield Difference(a=a, b=b, difference=shown.value, **tested, **verdict.columns)


def session_scores(task: Task) -> Iterator[Row]:
    """A session may lack the conditions that a model is about."""
    members, place = task.data.members, task.data.places[0]
    for session in dict.fromkeys(member.path[1] for member in members if member.session):
        held = [member for member in members if member.path[1:] == (session,)]
        result = share.scores() if (share := task.of(held).scorable()) else None
        for model in task.names:
            own = np.full(len(held), np.nan)
            if result and model in result.models:
                own[:] = result.subject_scores(model)
            for member, score in zip(held, own, strict=True):
                who = {"member": member.name(place), "session": session}
                yield {"model": model, **who, "score": score, "comparator": task.asked.statistic}


def _untestable(task: Task) -> Iterator[Row]:
    verdict = withhold(Cause.RUNS, task.data)
    for model in task.untestable:
        blank = dict.fromkeys(Score.__annotations__, np.nan)
        yield blank | {"model": model, "basis": verdict.basis, **verdict.columns}


def of_one_rdm(task: Task, rdm: str) -> dict[str, list[Row]]:
    scored, same_run = Scored.of(task.data, task.models, task.asked), task.same_run
    stack, result, asked = scored.stack, scored.result, scored.asked
    subjects = (
        [who.name(stack.places[0]) for who in stack.subjects] if stack.subjects[1:] else [rdm]
    )
    target = "subjects and conditions" if asked.over == "both" else asked.over
    scoring, pairs = {"comparator": asked.statistic}, result.joined.kept.sum(axis=1).tolist()
    tests = {**scoring, "generalises_to": target, "correction": asked.correction}
    sizes = {"subjects": len(subjects), "conditions": len(result.ids), "pairs": result.pairs}
    ceiling = {"lower": result.lower.value, "upper": result.upper.value}
    ceiling |= {"lower_se": result.lower.se, "upper_se": result.upper.se}
    return {
        "model_scores": [
            {**row, **tests, **sizes} for row in (*scores(scored), *_untestable(task))
        ],
        "model_session_scores": list(session_scores(task)),
        "model_differences": [{**row, **tests} for row in differences(scored)],
        "noise_ceiling": [
            {**ceiling, **scoring, "generalises_to": target, **sizes, "same_run_pairs": same_run}
        ],
        "model_subject_scores": [
            {"model": key, "member": member, "score": score, **scoring, "pairs": count}
            for key in scored.findings
            for member, score, count in zip(
                subjects, result.subject_scores(key), pairs, strict=True
            )
        ],
        "model_weights": [
            {"model": key, "member": part, "weight": weight}
            for key, parts in asked.weighted.items()
            for part, weight in zip(parts, result.shares[key], strict=True)
        ],
    }


def of_contrast(
    contrast: Sides,
    models: Sequence[str],
    stacks: Sequence[Stack],
    sides: Sequence[Side],
    result: Contrasts,
    asked: Question,
) -> dict[str, list[Row]]:
    tests, points, plain = list[Row](), list[Row](), result.plain
    for at, model in enumerate(models):
        key = {"contrast": contrast.contrast, "rdm": contrast.rdm, "model": model}
        row: Row = key | {
            "estimate": plain.estimate[at],
            "low": plain.interval[0][at],
            "high": plain.interval[1][at],
            "t": plain.t[at],
            "df": plain.df[at],
            "p": result.p[at],
            "p_corrected": np.nan,
            "relative_estimate": result.relative.estimate[at],
            "relative_p": result.relative_p[at],
            "relative_p_corrected": np.nan,
        }
        for end, named, stack, side in zip("ab", contrast.sides, stacks, sides, strict=False):
            row |= {end: named.label, f"subjects_{end}": len(side.scores)}
            row |= {f"pairs_{end}": side.pairs, f"score_{end}": side.scores[:, at].mean()}
            row |= {
                f"lower_ceiling_{end}": side.ceiling[0],
                f"upper_ceiling_{end}": side.ceiling[1],
            }
            for who, score in zip(stack.subjects, side.scores[:, at], strict=True):
                place = {"side": named.label, "covariate": contrast.covariate.get(who.label)}
                points.append(key | {"member": who.label, **place, "score": score})
        how = {"test": TESTS[contrast.kind], "comparator": asked.statistic}
        tests.append(row | how | {"correction": asked.correction, **result.verdicts[at].columns})
    return {"model_contrasts": tests, "model_contrast_scores": points}
