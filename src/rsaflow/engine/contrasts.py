"""Whether models score differently in two regions, sessions or groups, or along a covariate."""

import warnings
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Self

import numpy as np

from rsaflow.arrays import Floats
from rsaflow.engine.judge import MUTUAL, Verdict, strictest
from rsaflow.engine.question import Model, Question
from rsaflow.engine.subjects import compare, judge_scores, scored_pairs
from rsaflow.errors import InputError
from rsaflow.inference.group_contrasts import Contrasted, Kind, contrast, relative_contrast
from rsaflow.stacks.stack import Stack
from rsaflow.study.comparators import LINEAR

if TYPE_CHECKING:
    from rsaflow.inference.model_comparison import Evaluation


@dataclass(frozen=True)
class Side:
    """Arrays are (subjects, models)."""

    scores: Floats
    pairs: float  # the mean number that a subject is scored on
    ceiling: tuple[float, float]
    linear: Floats  # by the nearest comparator that noise lowers by a plain factor
    agreement: Floats  # (subjects, subjects), by that one too
    biases: Floats
    verdicts: list[Verdict]
    related: list[bool]  # whether a subject's score depends on other subjects' data

    @classmethod
    def of(
        cls, data: Stack, models: Mapping[str, Model], question: Question, result: Evaluation
    ) -> Self:
        """`result` holds the scores."""
        question = replace(question, over="subjects")
        linear, agreement = _linear(data, models, question, result)
        verdicts = list(judge_scores(data, models, question, result).values())
        count, samples = len(result.models), result.samples
        return cls(
            scores=samples.scores[:, :count],
            pairs=float(result.joined.kept.sum(axis=1).mean()),
            ceiling=(result.lower.value, result.upper.value),
            linear=linear,
            agreement=agreement,
            biases=np.transpose([verdict.biases(data.subjects) for verdict in verdicts]),
            verdicts=verdicts,
            related=[column in (*samples.mutual, *samples.fitted) for column in range(count)],
        )


def _linear(
    data: Stack, models: Mapping[str, Model], question: Question, result: Evaluation
) -> tuple[Floats, Floats]:
    """The scores and the subjects' agreement. A flat model has a cosine, but no correlation."""
    if question.statistic not in LINEAR:
        return result.samples.scores[:, : len(result.models)], result.agreement()
    count, data = len(data.subjects), scored_pairs(data, result)
    scores, agreement = (
        np.full((count, len(result.models)), np.nan),
        np.full((count, count), np.nan),
    )
    for column, name in enumerate(result.models):
        fixed = {name: models[name]} if name in models else {}
        sums = {} if fixed else {name: question.weighted[name]}
        asked = replace(question, statistic=LINEAR[question.statistic], weighted=sums)
        with suppress(InputError):
            one = compare(data, fixed, asked, None)
            scores[:, column] = one.subject_scores(name)
            agreement = one.agreement() if np.isnan(agreement).all() else agreement
    return scores, agreement


@dataclass(frozen=True)
class Contrasts:
    """Each has a value for each model. p is two-sided, and NaN if it is withheld."""

    verdicts: list[Verdict]
    plain: Contrasted
    p: Floats
    relative: Contrasted
    relative_p: Floats


def contrast_sides(kind: Kind, sides: Sequence[Side], covariate: Floats | None = None) -> Contrasts:
    verdicts = list(map(strictest, zip(*(side.verdicts for side in sides), strict=True)))
    widening = np.where(np.any([side.related for side in sides], axis=0), MUTUAL, 1.0)
    withheld = np.array([bool(verdict.withheld) for verdict in verdicts])

    def allowed(
        test: Callable[[Sequence[Floats]], Contrasted], scores: Sequence[Floats]
    ) -> tuple[Contrasted, Floats]:
        """A contrast must also hold without what noise alone adds to each subject's score."""
        with warnings.catch_warnings(action="ignore"):  # SciPy's, of scores that do not vary
            whole = test(scores)
            left = test([own - side.biases for own, side in zip(scores, sides, strict=True)])
        p = np.where(whole.t * left.t < 0, 1, np.maximum(whole.p(widening), left.p(widening)))
        return whole, np.where(withheld, np.nan, p)

    agreements = [side.agreement for side in sides]
    plain = allowed(lambda x: contrast(kind, x, covariate), [side.scores for side in sides])
    relative = allowed(
        lambda x: relative_contrast(kind, x, agreements, covariate), [side.linear for side in sides]
    )
    return Contrasts(verdicts, *plain, *relative)
