"""Each subject's score with each model at one place, and the verdict on each model."""

from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from rsaflow.arrays import Floats
from rsaflow.engine.causes import Cause
from rsaflow.engine.judge import Verdict, judge, strictest
from rsaflow.engine.question import Model, Question
from rsaflow.rdm import RDM, square
from rsaflow.stacks.stack import Stack
from rsaflow.study.comparators import Generalisation

# These import numba, which permutations of Pearson's r are spared.
if TYPE_CHECKING:
    from rsaflow.inference.joining import ModelRdm
    from rsaflow.inference.model_comparison import Evaluation


def compare(
    data: Stack, models: Mapping[str, Model], question: Question, generalise: Generalisation | None
) -> Evaluation:
    """With `generalise` None, nothing is resampled."""
    from rsaflow.inference.model_comparison import compare_models

    names = [who.name(data.places[0]) for who in data.subjects]

    def by_name(rows: Floats) -> dict[str, RDM]:
        return dict(zip(names, (RDM(matrix, data.ids) for matrix in square(rows)), strict=False))

    def faced(model: Model) -> ModelRdm:
        versions = by_name(model.without(data.subjects, data.ids))
        return versions if model.own else list(versions.values())

    comparator: Any = question.statistic
    return compare_models(
        by_name(data.by_subject()[:, 0]),
        {name: faced(model) for name, model in models.items()},
        comparator,
        generalise,
        given=[model.rdm for model in question.given],
        weighted={
            key: {name: faced(part) for name, part in parts.items()}
            for key, parts in question.weighted.items()
        },
        twins=question.twins,
        keep_twin_pairs=question.keep_twin_pairs,
        draws=question.bootstraps,
        seed=question.seed,
    )


def scored_pairs(data: Stack, result: Evaluation) -> Stack:
    """The stack on just the pairs that each subject was scored on."""
    return data.over(result.ids).on_pairs(result.joined.kept[data.subject_numbers])


def judge_scores(
    data: Stack, models: Mapping[str, Model], question: Question, result: Evaluation
) -> dict[str, Verdict]:
    scored, verdicts = scored_pairs(data, result), {}
    for name, model in as_scored(models, question, result).items():
        parts = question.weighted.get(name, {}).values()
        verdict = strictest([judge(scored, one, question) for one in (model, *parts)])
        if result.rests_on_one(name) and not verdict.withheld:
            cause = Cause.ONE_CONDITION
            verdict = replace(verdict, withheld=cause, cure=cause.cure(scored))
        verdicts[name] = verdict
    return verdicts


def as_scored(
    models: Mapping[str, Model], question: Question, result: Evaluation
) -> dict[str, Model]:
    """With each weighted model as the sum that fits all the data."""
    sums = {}
    for name, parts in question.weighted.items():
        rows = np.array([part.rdm.pairs_over(result.ids) for part in parts.values()])
        pairs = result.shares[name] @ (rows / np.nanstd(rows, axis=1, keepdims=True).clip(1e-300))
        sums[name] = Model(RDM(square(pairs), result.ids))
    return {**models, **sums}
