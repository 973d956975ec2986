"""What the engine is asked, and whether noise alone could pass for the model's effect.

Every test asks that here, and nowhere else.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, Self

import numpy as np
import scipy

from rsaflow.arrays import Bools, Floats, Ints, codes
from rsaflow.engine.causes import ACROSS_HALVES, INDEPENDENT, Cause
from rsaflow.inference.permutation import Statistic, counted_pairs, permute
from rsaflow.inference.relabelling import TIE, Categories
from rsaflow.rdm import RDM, square, upper
from rsaflow.stacks.stack import Provenance, Stack, overlap
from rsaflow.study.comparators import UNCENTRED, Comparator, Generalisation

# Of logarithms: two equally large sets of conditions reach it when their trials are 10% apart.
MOST_SPREAD = 0.05
# The noise RDMs of two designs are alike at this p or, with few conditions, at this r.
ALIKE_P, ALIKE_R = 0.001, 0.95
FAVOURED_P = 0.05
# A cosine is tested against shuffled labels, which takes out the mean distance.
CENTRED: dict[str, Comparator] = {"cosine": "pearson", "whitened_cosine": "whitened_pearson"}


@dataclass(frozen=True)
class Model:
    rdm: RDM
    categories: Mapping[str, str] | None = None  # by id, if it stands for a column
    stack: Stack | None = None  # what it is the mean of, if it is an RDM of the study

    @classmethod
    def of_stack(cls, stack: Stack) -> Self:
        return cls(stack.rdm(), stack=stack)

    @classmethod
    def of_categories(cls, categories: Mapping[str, str]) -> Self:
        """0 within a category and 1 between."""
        labels = codes(categories.values())
        return cls(RDM(labels[:, None] != labels, categories), categories)


@dataclass(frozen=True)
class Question:
    statistic: Statistic = "pearson"
    # 'labels' permutes the conditions of the subjects' mean RDM, and 'signs' flips the subjects'
    # scores. The others are t tests that generalise to new subjects, conditions or both.
    over: Literal["labels", "signs"] | Generalisation = "labels"
    # 'maximum' takes the largest statistic of each permutation or flip; 'fwe' is Holm's.
    correction: Literal["maximum", "fwe", "fdr"] = "fwe"
    family: Sequence[Literal["models", "places"]] = ()  # the axes that are corrected over
    given: Sequence[Model] = ()  # what the comparator `partial` removes
    weighted: Mapping[str, Mapping[str, Model]] = field(default_factory=dict)  # for the t tests
    twins: Mapping[str, str] = field(default_factory=dict)  # the group of each id that has one
    keep_twin_pairs: bool = False
    between: Mapping[str, str] | None = None  # with 'labels', only pairs across these categories
    permutations: int = 10_000
    bootstraps: int = 0  # draws of the conditions, for standard errors
    seed: int = 0
    alpha: float = 0.05

    def twin_groups(self, ids: Sequence[str]) -> Ints:
        """A condition with no twin is a group of its own."""
        return codes(self.twins.get(name, index) for index, name in enumerate(ids))

    def categories(self, categories: Mapping[str, str], ids: Sequence[str] = ()) -> Categories:
        ids = ids or list(categories)
        return Categories((categories[name] for name in ids), self.twin_groups(ids).tolist())


@dataclass(frozen=True)
class Verdict:
    withheld: Cause | None = None
    across_halves: bool = False  # each RDM's first half must face the other's second

    @property
    def basis(self) -> str:
        return self.withheld or (ACROSS_HALVES if self.across_halves else INDEPENDENT)

    def allow(self, p: float) -> float:
        return np.nan if self.withheld else p


def strictest(verdicts: Iterable[Verdict]) -> Verdict:
    """For a test that rests on several."""
    order = [*Cause, None]
    return min(verdicts, key=lambda verdict: order.index(verdict.withheld))


def pairs_to_test(ids: Sequence[str], question: Question) -> Bools:
    """Any model that keeps twins together would score above chance on the pairs of twins."""
    twins = None if question.keep_twin_pairs else question.twin_groups(ids)
    return upper(counted_pairs(len(ids), twins))


def judge(data: Stack, model: Model, question: Question) -> Verdict:
    """For a stack of one place."""
    measured = [other.stack for other in (model, *question.given) if other.stack]
    verdict, partner = Verdict(), model.stack
    if any(overlap(data.recordings, other.recordings) for other in measured):
        if question.over != "labels" or question.given or not (partner and _split(data, partner)):
            return Verdict(Cause.SHARED_DATA)
        verdict, data, partner = Verdict(across_halves=True), data.halves[0], partner.halves[1]
    inflated = not all(known.cross_validated for known in data.provenance.flat)
    checks: dict[Cause, Callable[[], object]] = {
        Cause.SHARED_DESIGN: lambda: partner and _designs_alike(data, partner),
        Cause.UNEQUAL_TRIALS: lambda: _trials_go_with(data, model.categories, partner),
        Cause.POSITIVE_DISTANCES: lambda: (
            inflated and question.over == "signs" and question.statistic in UNCENTRED
        ),
        # Only for the tests that take chance from a number, and not from relabelled conditions.
        Cause.DESIGN: lambda: question.over != "labels" and _design_favours(data, model, question),
    }
    return replace(verdict, withheld=next((cause for cause in checks if checks[cause]()), None))


def uneven_trials(known: Provenance) -> bool:
    """Whether some model could go with these numbers of trials."""
    logs = _log_trials([known])
    return _go_together(logs, logs)


def _split(a: Stack, b: Stack) -> bool:
    """Whether each has halves, and neither half shares data with the other's other half."""
    halved = a.halves and b.halves and all(half.conditions for half in (*a.halves, *b.halves))
    return bool(halved) and not any(
        overlap(first.recordings, second.recordings)
        for first, second in zip(a.halves, b.halves[::-1], strict=True)
    )


def _imprinted(stack: Stack) -> bool:
    """Whether a design shapes the stack's RDMs. Cross-validation takes that out."""
    return any(known.noise and not known.cross_validated for known in stack.provenance.flat)


def _designs_alike(a: Stack, b: Stack) -> bool:
    """As when all runs have one order of trials, or the same conditions have weak predictors."""
    if not (_imprinted(a) and _imprinted(b)):
        return False
    ids = [name for name in a.conditions if name in set(b.conditions)]
    first, second = (square(side.mean(side.noise())) for side in (a.over(ids), b.over(ids)))
    null = permute([(first, second[0])])
    lengths = (
        _mean_logs(known.predictor_lengths for known in side.provenance.flat) for side in (a, b)
    )
    return bool(null.scores[0] > ALIKE_R or null.p[0] < ALIKE_P) or _go_together(*lengths)


def _trials_go_with(
    data: Stack, categories: Mapping[str, str] | None, partner: Stack | None
) -> bool:
    """Conditions with fewer trials are noisier, and lie further from all others."""
    logs = _log_trials(data.provenance.flat)
    if not categories:
        return bool(partner and _go_together(logs, _log_trials(partner.provenance.flat)))
    ids = [name for name in categories if name in logs]
    labels = codes(categories[name] for name in ids)
    means = np.bincount(labels, [logs[name] for name in ids]) / np.bincount(labels)
    return _go_together(logs, dict(zip(ids, means[labels], strict=True)))


def _log_trials(provenance: Iterable[Provenance]) -> dict[str, float]:
    """Cross-validation lifts their bias, unless each unit has its own trials."""
    biased = (known for known in provenance if known.pooled_units or not known.cross_validated)
    return _mean_logs(known.trials for known in biased)


def _mean_logs(amounts: Iterable[Mapping[str, float]]) -> dict[str, float]:
    logs: dict[str, list[float]] = {}
    for by_condition in amounts:
        for name, amount in by_condition.items():
            logs.setdefault(name, []).append(np.log(amount))
    return {name: sum(values) / len(values) for name, values in logs.items()}


def _go_together(a: Mapping[str, float], b: Mapping[str, float]) -> bool:
    both = [(a[name], b[name]) for name in a if name in b]
    return len(both) > 1 and bool(np.cov(np.transpose(both), bias=True)[0, 1] > MOST_SPREAD**2)


def _design_favours(data: Stack, model: Model, question: Question) -> bool:
    """Whether the RDMs that white noise would give score above chance themselves."""
    if not _imprinted(data):
        return False
    from rsaflow.inference.comparators import Scorer  # imports numba, which is slow

    assert question.statistic != "category_effect"
    comparator = CENTRED.get(question.statistic, question.statistic)
    noise = data.by_subject(data.noise())[:, 0]
    pairs = np.where(pairs_to_test(data.ids, question), model.rdm.pairs_over(data.ids), np.nan)
    given: Floats = np.array([other.rdm.pairs_over(data.ids) for other in question.given])
    if len(noise) > 1:
        scores = np.nan_to_num(Scorer(pairs, comparator, given)(noise))
        error = scores.std(ddof=1) / np.sqrt(len(noise))
        return bool(
            scores.mean() > scipy.special.stdtrit(len(noise) - 1, 1 - FAVOURED_P) * error + 1e-9
        )
    # The noise is the side that is relabelled, so the pairs in use stay the same.
    couple, others = (square(pairs[None]), square(noise[0])), square(given) if len(given) else None
    null = permute([couple], comparator, 999, question.seed, given=others)
    (chance, threshold, _), score = null.corrected(FAVOURED_P)[:, 0], null.scores[0]
    # Reaching the threshold is enough: with few conditions, no p can be as low as 0.05.
    return bool(score >= threshold - TIE and score > chance + TIE)
