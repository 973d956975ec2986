"""From a job's conditions table and stacks to the engine's models and questions."""

from collections.abc import Iterable, Sequence
from typing import Any, TypedDict

from rsaflow.analyses.settings import Resampling
from rsaflow.engine.question import Model, Question
from rsaflow.errors import InputError
from rsaflow.inference.bootstrap import Bootstrap
from rsaflow.io.conditions import Conditions, check_categories
from rsaflow.study.comparators import Scoring
from rsaflow.workflow.runtime import Running


class Spread(TypedDict):
    se: float
    low: float
    high: float
    unusable_draws: int


def spread(draws: Bootstrap) -> Spread:
    low, high = draws.interval
    return Spread(se=draws.se, low=low, high=high, unusable_draws=draws.unusable)


def question(job: Running, resampling: Resampling | None = None, **keys: Any) -> Question:
    """With the study's twins."""
    return Question(twins=job.conditions.cells("twin"), **dict(resampling or {}) | keys)


def scoring_question(job: Running, spec: Scoring, **keys: Any) -> Question:
    given = list(load_models(job, spec.given).values())
    return question(
        job, statistic=spec.comparator, given=given, keep_twin_pairs=spec.keep_twin_pairs, **keys
    )


def categories_of(conditions: Conditions, column: str, ids: Sequence[str]) -> dict[str, str]:
    """The category of each of these conditions that has one."""
    check_categories(conditions, column)
    return conditions.cells(column, ids)


def load_models(job: Running, names: Iterable[str]) -> dict[str, Model]:
    """Each is one of the job's RDMs, or else a column of the conditions table."""
    return {
        name: Model.of_stack(job.stack(name))
        if name in job.orders.rdms
        else _column(job.conditions, name)
        for name in names
    }


def _column(conditions: Conditions, column: str) -> Model:
    categories = conditions.cells(column)
    if not 2 <= len(set(categories.values())) < len(categories):
        raise InputError(
            f"{conditions.path}: column '{column}' predicts the same for every pair. A model "
            "needs two categories or more, one of them with several conditions."
        )
    return Model.of_categories(categories)
