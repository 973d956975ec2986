"""The study's `model_comparisons`: models against each subject, under the noise ceiling."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Annotated, Any, ClassVar, Literal, Self, TypedDict

import numpy as np
from pydantic import Field, model_validator

from rsaflow.analyses.testing import Testing, on
from rsaflow.arrays import Floats
from rsaflow.engine.evaluation import Findings, adjust, as_scored, evaluate, t_test
from rsaflow.engine.judge import Verdict, Withheld, judge, strictest
from rsaflow.engine.question import Model, Question
from rsaflow.errors import InputError, about
from rsaflow.inference.bootstrap import Estimate
from rsaflow.stacks.stack import Stack
from rsaflow.study.base import Key, StudyKeys, Text, Texts
from rsaflow.study.comparators import Generalisation, Scoring
from rsaflow.workflow.part import Part
from rsaflow.workflow.runtime import Running
from rsaflow.workflow.step import Figure, Step, Table

TABLES = {
    "model_scores": "Each model's mean score, tested against chance and the noise ceiling",
    "model_differences": "The score of model a minus that of b, with two-sided p values",
    "noise_ceiling": "The bounds on the score of the true model",
    "model_subject_scores": "",
    "model_weights": "The weights of weighted models, fitted to all the data",
}


class ModelComparison(Scoring):
    rdm: Text
    """The RDM to explain. A group's stands for those of its subjects."""
    models: Texts = Field(default_factory=list, max_length=100)
    """Names of RDMs, or columns of the conditions table."""
    weighted: dict[Text, Annotated[Texts, Field(min_length=2, max_length=100)]] = Field(
        default_factory=dict, max_length=20
    )
    """Further models, each a cross-validated non-negative sum of those listed."""
    generalise: Generalisation | None = None
    """What the tests generalise to; by default both, or conditions if there is one subject."""
    correction: Literal["fwe", "fdr"] = "fwe"
    """Control the family-wise error rate (Holm) or the false discovery rate."""
    bootstraps: int = Field(default=2000, ge=100, le=20_000)
    """Draws of the conditions."""

    @property
    def scored(self) -> list[str]:
        """The RDMs and columns that are scored, alone or in a sum."""
        parts = (name for summed in self.weighted.values() for name in summed)
        return list(dict.fromkeys([*self.models, *parts]))

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if not self.scored:
            raise ValueError("there is no model. Add `models` or `weighted`.")
        if both := set(self.weighted) & {*self.scored, *self.given}:
            raise ValueError(f"the weighted model '{min(both)}' needs a name of its own.")
        if self.rdm in (*self.scored, *self.given):
            raise ValueError(f"'{self.rdm}' is the RDM to explain, and cannot explain itself.")
        return self


class Keys(StudyKeys):
    model_comparisons: dict[Key, ModelComparison] = Field(default_factory=dict)
    """Group inference on which models explain an RDM, with its noise ceiling."""


class ModelComparisons(Part):
    keys: Keys

    def steps(self) -> Iterator[Step]:
        for name, spec in self.keys.model_comparisons.items():
            where, subjects = f"{self.plan.file}: model_comparisons.{name}", self._subjects(name)
            generalise = spec.generalise or ("both" if subjects > 1 else "conditions")
            if subjects == 1 and generalise != "conditions":
                raise InputError(
                    f"{where}: '{spec.rdm}' is one subject or one pooled recording, which cannot "
                    "show how subjects vary; sessions are not subjects. Set `generalise: "
                    "conditions`, or name the group RDM of a source with several subjects."
                )
            models = self.plan.predictions(spec, f"model_comparisons.{name}")
            fields = on(self.plan, name, [spec.rdm, *models])
            yield CompareModels(**fields, spec=spec, generalise=generalise)

    def figures(self) -> Mapping[str, Figure]:
        figures = {}
        for name, spec in self.keys.model_comparisons.items():
            labels = self.plan.predictions(spec, f"model_comparisons.{name}")
            labels |= {key: key for key in spec.weighted} | {spec.rdm: self.plan.label(spec.rdm)}
            shown = [(CompareModels, [name], TABLES)]
            figure = self.page("model_comparison", spec, shown, labels=labels)
            figures[f"model_comparison_{name}"] = figure
        return figures

    def facts(self) -> Mapping[str, Any]:
        return {name: self._subjects(name) for name in self.keys.model_comparisons}

    def _subjects(self, name: str) -> int:
        rdm = self.plan.rdm(self.keys.model_comparisons[name].rdm, f"model_comparisons.{name}")
        return len({member.subject for member in rdm.members})


class Interval(TypedDict):
    se: float
    low: float
    high: float
    df: int


class Score(Interval, Withheld):
    model: str
    score: float
    chance: float
    p: float
    p_corrected: float
    below_ceiling: float
    ceiling_p: float
    ceiling_p_corrected: float
    ceiling_withheld: str | None
    ceiling_cure: str | None
    basis: str
    unusable_draws: int


class Difference(Interval, Withheld):
    a: str
    b: str
    difference: float
    p: float
    p_corrected: float


class CompareModels(Testing):
    tables: ClassVar = {name: Table(about, ["comparison", "rdm"]) for name, about in TABLES.items()}
    spec: ModelComparison
    generalise: Generalisation

    def rehearse(self, job: Running) -> None:
        from rsaflow.inference.model_comparison import comparable  # imports numba, which is slow

        spec = self.spec
        with about(f"model comparison '{self.key}'"):
            stack, asked = job.stack(spec.rdm), self.question(job, spec)
            rdms = {name: model.rdm for name, model in self.models(job, spec.scored).items()}
            comparable(
                {who.name(spec.rdm): stack.select(who).rdm() for who in stack.subjects},
                {name: rdms[name] for name in spec.models},
                spec.comparator,
                self.generalise,
                [model.rdm for model in asked.given],
                {key: {name: rdms[name] for name in sum_} for key, sum_ in spec.weighted.items()},
                asked.twins,
                spec.keep_twin_pairs,
            )

    def run(self, job: Running) -> None:
        spec = self.spec
        with about(f"model comparison '{self.key}'"):
            stack, models = job.stack(spec.rdm), self.models(job, spec.scored)
            sums = {key: {m: models[m] for m in parts} for key, parts in spec.weighted.items()}
            how = spec.model_dump(include={"correction", "bootstraps"})
            how |= {"over": self.generalise, "family": ["models"], "weighted": sums}
            asked = self.question(job, spec, **how)
            findings = evaluate(stack, {key: models[key] for key in spec.models}, asked)
        (result,) = next(iter(findings.values())).comparisons
        scored = as_scored({key: models[key] for key in spec.models}, asked, result)
        contrasts = Contrasts(stack.over(result.ids), scored, findings, asked)
        subjects = [who.name(stack.places[0]) for who in stack.subjects]
        subjects = subjects if subjects[1:] else [spec.rdm]
        target = "subjects and conditions" if self.generalise == "both" else self.generalise
        scoring = {"comparator": spec.comparator}
        tests = {**scoring, "generalises_to": target, "correction": spec.correction}
        sizes = {"subjects": len(subjects), "conditions": len(result.ids), "pairs": result.pairs}
        ceiling = {"lower": result.lower.value, "upper": result.upper.value}
        ceiling |= {"lower_se": result.lower.se, "upper_se": result.upper.se}
        tables: dict[str, Sequence[Mapping[str, object]]] = {
            "model_scores": [{**row, **tests, **sizes} for row in scores(contrasts)],
            "model_differences": [{**row, **tests} for row in differences(contrasts)],
            "noise_ceiling": [{**ceiling, **scoring, "generalises_to": target, **sizes}],
            "model_subject_scores": [
                {"model": key, "member": member, "score": score, **scoring}
                for key in findings
                for member, score in zip(subjects, result.subject_scores(key), strict=True)
            ],
            "model_weights": [
                {"model": key, "member": part, "weight": weight}
                for key, parts in spec.weighted.items()
                for part, weight in zip(parts, result.shares[key], strict=True)
            ],
        }
        lead = {"comparison": self.key, "rdm": spec.rdm}
        for table, rows in tables.items():
            job.write_rows(table, ({**lead, **row} for row in rows))


@dataclass(frozen=True)
class Contrasts:
    """What the differences between scores are judged on."""

    stack: Stack
    models: Mapping[str, Model]
    findings: Findings
    asked: Question

    def verdict(self, first: str | None, second: str) -> Verdict:
        """On the first score minus the second. None is the ceiling: the other subjects' mean."""
        verdicts = [v for name in (first, second) if name for v in self.findings[name].verdicts]
        if not first and len(self.stack.subjects) < 2:
            return verdicts[0]
        model = self.models[first] if first else Model.of_stack(self.stack)
        return strictest(
            [
                *(v for v in verdicts if v.withheld),
                judge(self.stack, model, self.asked, self.models[second]),
            ]
        )


def scores(contrasts: Contrasts) -> Iterator[Score]:
    findings, asked = contrasts.findings, contrasts.asked
    below = {key: found.comparisons[0].below_ceiling(key) for key, found in findings.items()}
    ceilings = {key: contrasts.verdict(None, key) for key in findings}
    p = [t_test(below[key], ceilings[key], asked) for key in findings]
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
            ceiling_withheld=ceilings[key].withheld,
            ceiling_cure=ceilings[key].cure,
            basis=verdict.basis,
            **verdict.columns,
            unusable_draws=score.unusable,
        )


def differences(contrasts: Contrasts) -> Iterator[Difference]:
    findings, asked = contrasts.findings, contrasts.asked
    pairs = list(combinations(findings, 2))
    estimates = [findings[a].comparisons[0].difference(a, b) for a, b in pairs]
    verdicts = [contrasts.verdict(a, b) for a, b in pairs]
    p = [
        t_test(estimate, v, asked, two_sided=True)
        for v, estimate in zip(verdicts, estimates, strict=True)
    ]
    tests = zip(pairs, estimates, verdicts, p, _corrected(p, asked), strict=True)
    for (a, b), estimate, verdict, raw, corrected in tests:
        yield Difference(
            a=a,
            b=b,
            difference=estimate.value,
            **_interval(estimate),
            p=raw,
            **verdict.columns,
            p_corrected=corrected,
        )


def _interval(estimate: Estimate) -> Interval:
    low, high = estimate.interval
    return Interval(se=estimate.se, low=low, high=high, df=estimate.df)


def _corrected(p: Sequence[float], asked: Question) -> Floats:
    """The tests against the ceiling, and those between models, are families of their own."""
    return adjust(np.array(p)[:, None], asked)[:, 0]
