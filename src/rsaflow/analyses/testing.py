"""What every step that tests has in common: its settings, its questions and its columns."""

from collections.abc import Iterable, Sequence
from typing import Any, TypedDict

from rsaflow.engine.evaluation import Finding
from rsaflow.engine.judge import Verdict, Withheld
from rsaflow.engine.question import Model, Question
from rsaflow.errors import InputError
from rsaflow.inference.bootstrap import Bootstrap
from rsaflow.io.conditions import Conditions, check_categories
from rsaflow.study.comparators import Scoring
from rsaflow.study.schema import Inference
from rsaflow.workflow.plan import Plan
from rsaflow.workflow.resources import Size
from rsaflow.workflow.runtime import Running
from rsaflow.workflow.step import Step


class Testing(Step):
    categories: Sequence[str] = ()  # the columns that it tests or scores
    inference: Inference = Inference()
    seed: int = 0

    def needs(self, size: Size) -> tuple[float, float]:
        return 400 + 500 * size.pairs + size.text, size.text * (1 + size.resamples * 300)

    def question(self, job: Running, spec: Scoring | None = None, **keys: Any) -> Question:
        """With the study's twins and resampling, and how `spec` scores its models."""
        asked = self.inference.model_dump(include={"permutations", "bootstraps", "alpha"})
        if spec:
            given = list(self.models(job, spec.given).values())
            asked |= {"statistic": spec.comparator, "given": given, "bootstraps": 0}
            asked["keep_twin_pairs"] = spec.keep_twin_pairs
        return Question(twins=job.conditions.cells("twin"), seed=self.seed, **asked | keys)

    def models(self, job: Running, names: Iterable[str]) -> dict[str, Model]:
        """Each is one of the step's RDMs, or else a column of the conditions table."""
        return {
            name: Model.of_stack(job.stack(name)) if name in self.rdms else _column(job, name)
            for name in names
        }


class Rehearsed(Testing):
    """One that reads only stacks, and is quick with few resamples."""

    def rehearse(self, job: Running) -> None:
        few = Inference(permutations=19, bootstraps=19, single_condition_permutations=19)
        self.model_copy(update={"inference": few}).run(job)


def on(
    plan: Plan, key: str, names: Iterable[str], categories: Sequence[str] = ()
) -> dict[str, Any]:
    """The fields of a step that tests these RDMs or columns, and these categories."""
    rdms, columns = list[str](), list(categories)
    for name in names:
        (rdms if name in plan.rdms or name not in plan.columns else columns).append(name)
    settings = {"inference": plan.study.inference, "seed": plan.study.seed, "categories": columns}
    return {"key": key, "rdms": rdms, "columns": ["twin", *columns], **settings}


def categories_of(conditions: Conditions, column: str, ids: Sequence[str]) -> dict[str, str]:
    """The category of each of these conditions that has one."""
    check_categories(conditions, column)
    return conditions.cells(column, ids)


class Spread(TypedDict):
    se: float
    low: float
    high: float
    unusable_draws: int


class Decided(Withheld):
    """The columns of a test that takes the subjects as fixed, and asks them too if it can."""

    p: float  # the larger of the next two
    p_fixed: float
    p_subjects: float


def decided(verdict: Verdict, p: float) -> Decided:
    fixed, subjects = verdict.fixed(p), verdict.fixed(verdict.p_subjects)
    return Decided(p=verdict.allow(p), p_fixed=fixed, p_subjects=subjects, **verdict.columns)


class Permuted(Spread, Decided):
    """The columns of a permutation test."""

    conditions: int
    relabellings: int
    exact: bool
    permuted: str


def spread(draws: Bootstrap) -> Spread:
    low, high = draws.interval
    return Spread(se=draws.se, low=low, high=high, unusable_draws=draws.unusable)


def permuted(found: Finding) -> Permuted:
    return Permuted(
        **decided(found.verdicts[0], found.p_fixed[0]),
        conditions=found.conditions,
        relabellings=found.resamples,
        exact=found.exact,
        permuted=found.permuted,
        **spread(found.errors[0]),
    )


def _column(job: Running, column: str) -> Model:
    categories = job.conditions.cells(column)
    if not 2 <= len(set(categories.values())) < len(categories):
        raise InputError(
            f"{job.conditions.path}: column '{column}' predicts the same for every pair. A model "
            "needs two categories or more, one of them with several conditions."
        )
    return Model.of_categories(categories)
