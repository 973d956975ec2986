"""The study's `model_tests`: every model against each RDM, on the conditions that they share."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Annotated, ClassVar, Literal, TypedDict

import numpy as np
from pydantic import Field

from rsaflow.analyses.testing import Decided, Rehearsed, categories_of, decided, on
from rsaflow.engine.differences import ScaledDifference
from rsaflow.engine.evaluation import evaluate
from rsaflow.engine.question import Model, Question
from rsaflow.errors import about
from rsaflow.inference.contrasts import bootstrap_category_effect, effect_weights
from rsaflow.inference.corrections import holm
from rsaflow.io.conditions import Conditions
from rsaflow.rdm import in_common, shared_ids
from rsaflow.stacks.stack import Stack
from rsaflow.study.base import Section, StudyKeys, Texts
from rsaflow.study.schema import ByCategory, FigureSpec
from rsaflow.workflow.part import Part
from rsaflow.workflow.runtime import Running
from rsaflow.workflow.step import Figure, Step, Table


class ModelTests(Section):
    against: Texts | None = None
    """The RDMs that the models should explain; by default, every other group RDM."""
    also: Texts = Field(default_factory=list)
    """Other RDMs to test as models."""


class Keys(StudyKeys):
    model_tests: ModelTests = ModelTests()


class Models(ByCategory):
    """Every model against these RDMs."""

    kind: Literal["models"]
    rdms: Annotated[Texts, Field(min_length=1, max_length=3)]


class ModelTesting(Part):
    keys: Keys
    figure_kinds = (Models,)

    @property
    def explained(self) -> list[str]:
        against = self.keys.model_tests.against
        return [] if not self.plan.models else self.plan.groups if against is None else against

    def models(self) -> Iterable[str]:
        return self.keys.model_tests.also

    def steps(self) -> Iterator[Step]:
        plan = self.plan
        for name in (*self.explained, *plan.models):
            plan.rdm(name, "model_tests")
        for name in self.explained:
            yield TestModels(**on(plan, name, [name, *plan.models], plan.categories))

    def problems(self) -> Iterator[str]:
        plan = self.plan
        for name in (name for name in self.explained if name in plan.models):
            yield f"{plan.file}: model_tests: '{name}' cannot be a model of itself."
        for key, spec in plan.figures.items():
            if isinstance(spec, Models) and not set(spec.rdms) <= set(self.explained):
                yield (
                    f"{plan.file}: figures.draw.{key}: this needs `models`, and its RDMs under "
                    "`model_tests.against`."
                )

    def default_figures(self) -> Iterator[tuple[str, FigureSpec]]:
        category = next(iter(self.plan.categories), None)
        for start in range(0, len(self.explained), 3):
            rdms = self.explained[start : start + 3]
            yield f"models_{start // 3 + 1}", Models(kind="models", rdms=rdms, category=category)

    def figure(self, name: str, spec: Models) -> Figure:
        labels = {model: self.plan.label(model) for model in self.plan.models}
        shown = [(TestModels, spec.rdms, TestModels.tables)]
        return self.page("models", spec, shown, rdms=spec.rdms, columns=spec.columns, labels=labels)


class Related(Decided):
    model: str
    brain: str
    r: float
    p_holm: float
    se: float
    conditions: int


class Effects(TypedDict, total=False):
    """The model's category effect, and by how much it falls short of the brain's on one scale."""

    effect: float
    effect_p: float
    effect_p_holm: float
    scaled_effect: float
    scaled_effect_se: float
    brain_scaled_effect: float
    shortfall: float
    shortfall_se: float
    shortfall_p: float
    shortfall_p_holm: float
    shortfall_withheld: str | None
    shortfall_cure: str | None


class TestModels(Rehearsed):
    tables: ClassVar = {
        "models": Table("Each model against each RDM, with Holm's correction over models")
    }

    def run(self, job: Running) -> None:
        name, *others = self.rdms
        brain, models = job.stack(name), self.models(job, others)
        for key, model in models.items():
            with about(f"'{key}' against '{name}'"):
                shared_ids(model.rdm.ids, brain.conditions)
        asked = self.question(job, keep_twin_pairs=True, family=["models"])
        related = [
            Related(
                model=key,
                brain=name,
                r=found.score[0],
                **decided(found.verdicts[0], found.p_fixed[0]),
                p_holm=found.p_corrected[0],
                se=found.errors[0].se,
                conditions=found.conditions,
            )
            for key, found in evaluate(brain, models, asked).items()
        ]
        rows, scaling, untested = [], self.inference.scaling, dict.fromkeys(Effects.__annotations__)
        for column in self.categories:
            effects = [
                _effects(m, brain, job.conditions, column, scaling, asked) for m in models.values()
            ]
            corrected = zip(
                holm([effect.get("effect_p", np.nan) for effect in effects]),
                holm([effect.get("shortfall_p", np.nan) for effect in effects]),
                strict=True,
            )
            blank = {"category": column, "scaling": scaling, **untested}
            rows += [
                {**row, **blank, **effect, **Effects(effect_p_holm=first, shortfall_p_holm=second)}
                for row, effect, (first, second) in zip(related, effects, corrected, strict=True)
            ]
        job.write_rows("models", rows or related)


def _effects(
    model: Model, brain: Stack, conditions: Conditions, column: str, scaling: str, asked: Question
) -> Effects:
    ours, theirs = in_common(model.rdm, brain.rdm())
    named = categories_of(conditions, column, ours.ids)
    if len(set(named.values())) < 2 or len(named) < 3:
        return Effects()
    assert model.stack
    categories = Model.of_categories(named)
    how = replace(asked, statistic="category_effect", bootstraps=0)
    found = evaluate(model.stack, {column: categories}, how)[column]
    difference = ScaledDifference([brain, model.stack], [theirs, ours], scaling, named)
    sides = asked.categories(named)
    verdict = difference.judge(effect_weights(difference.matrix, sides), False)
    scaled, shortfall = (
        bootstrap_category_effect(matrix, sides, asked.bootstraps, asked.seed)
        for matrix in (difference.scaled[1], difference.matrix)
    )
    tested = shortfall.student
    return Effects(
        effect=found.score[0],
        effect_p=found.p[0],
        scaled_effect=scaled.estimate,
        scaled_effect_se=scaled.se,
        brain_scaled_effect=scaled.estimate + shortfall.estimate,
        shortfall=shortfall.estimate,
        shortfall_se=shortfall.se,
        shortfall_p=verdict.allow(max(tested.p, tested.discounted(verdict.discounted).p)),
        shortfall_withheld=verdict.withheld,
        shortfall_cure=verdict.cure,
    )
