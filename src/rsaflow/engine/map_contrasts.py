"""Differences of models, and contrasts of subjects, at places whose RDMs are too many to keep.

As for `evaluate`, scores are (subjects, models, places), and a stack of one place gives the
provenance of all. The tests are two-sided.
"""

from collections.abc import Mapping, Sequence

import numpy as np

from rsaflow.arrays import Floats
from rsaflow.engine.evaluation import Finding, shuffled
from rsaflow.engine.judge import judge, judge_sides, strictest
from rsaflow.engine.question import Model, Question
from rsaflow.inference.group_contrasts import Kind
from rsaflow.inference.shuffling import Shuffles
from rsaflow.stacks.stack import Stack


def evaluate_differences(
    stack: Stack,
    models: Mapping[str, Model],
    couples: Sequence[Sequence[str]],
    question: Question,
    scores: Floats,
) -> list[Finding]:
    """Each couple's first model less its second."""
    first, second = np.transpose([[list(models).index(name) for name in two] for two in couples])
    differences, verdicts, related = scores[:, first] - scores[:, second], [], []
    for a, b in ([models[name] for name in two] for two in couples):
        alone = (judge(stack, model, question) for model in (a, b))
        verdicts.append([strictest([judge(stack, a, question, b), *alone])])
        related.append(a.holds(stack.subjects) or b.holds(stack.subjects))
    withheld = [[np.nan if verdict.withheld else 0] for (verdict,) in verdicts]
    shuffles = Shuffles.of_signs(len(scores), question.permutations, question.seed)
    tested, estimates = differences + withheld, differences.mean(axis=0)
    return shuffled(stack, estimates, tested, verdicts, related, shuffles, question, True)


def evaluate_contrast(
    kind: Kind,
    stacks: Sequence[Stack],
    models: Mapping[str, Model],
    question: Question,
    scores: Sequence[Floats],
    covariate: Floats | None = None,
) -> list[Finding]:
    """Each model's first side less its second, or its one side's correlation with the covariate."""
    verdicts = [[judge_sides(kind, stacks, one, question, covariate)] for one in models.values()]
    everyone = [who for stack in stacks for who in stack.subjects]
    related = [model.holds(everyone) for model in models.values()]
    how, values = (question.permutations, question.seed), np.vstack(scores)
    estimates = scores[0].mean(axis=0) - scores[-1].mean(axis=0)
    if covariate is not None:
        shuffles, centred = Shuffles.of_covariate(covariate, *how), values - values.mean(axis=0)
        lengths = np.linalg.norm(centred, axis=0) * covariate.std() * np.sqrt(len(covariate))
        estimates = np.tensordot(covariate - covariate.mean(), centred, 1) / (lengths + 1e-300)
    elif kind == "paired":
        shuffles, values = Shuffles.of_signs(len(scores[0]), *how), scores[0] - scores[1]
    else:
        shuffles = Shuffles.of_groups(len(scores[0]), len(scores[1]), *how)
    tested = values + [[np.nan if verdict.withheld else 0] for (verdict,) in verdicts]
    return shuffled(stacks[0], estimates, tested, verdicts, related, shuffles, question, True)
