"""Whether noise alone could pass for a model's effect, and how much of it.

Every test asks that here, and nowhere else.
"""

import math
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from operator import add
from typing import TypedDict

import numpy as np
import scipy

from rsaflow.arrays import Floats, Ints, codes
from rsaflow.engine.allowance import Allowance
from rsaflow.engine.causes import ACROSS_HALVES, INDEPENDENT, Cause
from rsaflow.engine.gauge import gauge
from rsaflow.engine.question import Model, Question, pairs_to_test
from rsaflow.inference.group_contrasts import Kind, contrast
from rsaflow.io.paths import Member
from rsaflow.rdm import RDM, reordered, upper
from rsaflow.stacks.sameness import alike
from rsaflow.stacks.stack import Provenance, Stack, overlap
from rsaflow.study.comparators import UNCENTRED
from rsaflow.study.distance import AROUND_ZERO

# Of logarithms: two equally large sets of conditions reach it when their trials are 10% apart.
MOST_SPREAD = 0.05
LEAST_KEPT = 0.2  # of a model's variance, beyond runs or time
# A bias is too large to allow for beyond so many of the test's standard errors, and of its own.
LARGE_BIAS, CLEAR_BIAS = 2, 3
FAVOURED_P = 0.05
# Two subjects who are in each other's models have related scores: at worst, twice the variance.
MUTUAL = 2


class Withheld(TypedDict):
    """The columns that say why a test has no p."""

    withheld: str | None
    cure: str | None


@dataclass(frozen=True)
class Verdict:
    withheld: Cause | None = None
    cure: str | None = None
    across_halves: bool = False  # each RDM's first half must face the other's second
    allowances: Sequence[Allowance] = ()  # for the noise of each side that has any
    p_subjects: float = np.nan  # for a test that takes the subjects as fixed, if there are enough

    @property
    def basis(self) -> str:
        return self.withheld or (ACROSS_HALVES if self.across_halves else INDEPENDENT)

    @property
    def columns(self) -> Withheld:
        return Withheld(withheld=self.withheld, cure=self.cure)

    def discounted(self, z: float, over_subjects: bool = False) -> float:
        """A test's statistic in its own standard errors, less what noise could account for."""
        left = (allowance.discounted(z, over_subjects) for allowance in self.allowances)
        return min(left, key=abs, default=z)

    def discounted_p(self, p: float) -> float:
        """The same for a one-sided p, of a statistic that is not linear in the pairs."""
        z = -scipy.special.ndtri(p)
        return float(scipy.special.ndtr(-left)) if (left := self.discounted(z)) < z else p

    @property
    def bias(self) -> float:
        """How far noise alone raises the score."""
        return max([0, *(allowance.bias for allowance in self.allowances)])

    def biases(self, subjects: Sequence[Member]) -> list[float]:
        """How far noise alone moves each subject's Pearson r."""
        return [sum(own.biases.get(who, 0) for own in self.allowances) for who in subjects]

    def fixed(self, p: float) -> float:
        """The p for these very subjects, from a discounted statistic."""
        return np.nan if self.withheld else p

    def allow(self, p: float) -> float:
        """The p that decides."""
        return self.fixed(self.p_subjects if self.p_subjects > p else p)


def strictest(verdicts: Iterable[Verdict]) -> Verdict:
    """For a test that rests on several: the first of those that have the gravest cause."""
    order = [*Cause, None]
    return min(verdicts, key=lambda verdict: order.index(verdict.withheld))


def withhold(cause: Cause, stack: Stack) -> Verdict:
    return Verdict(cause, cause.cure(stack))


def judge(data: Stack, model: Model, question: Question, minus: Model | None = None) -> Verdict:
    """For a stack of one place, and a model's score or its difference from another's."""
    by_labels, partner = question.over == "labels", model.stack
    couples = [(data, model)]
    if _is_copied(data, model, not by_labels) or any(
        _shares_data(data, other, False) or _is_copied(data, other, False)
        for other in question.given
    ):
        return withhold(Cause.SHARED_DATA, data)
    if across := _shares_data(data, model, not by_labels):
        if not (by_labels and not question.given and partner and _split(data, partner)):
            return withhold(Cause.SHARED_DATA, data)
        halves = zip(data.halves, partner.halves[::-1], strict=True)
        couples = [(half, _as_model(other, model.rdm.ids)) for half, other in halves]
    sides = [couples]
    if by_labels and partner and not gauge(partner).idle:
        sides.append([(m.stack or data, _as_model(stack, m.rdm.ids)) for stack, m in couples])
    verdict = Verdict(across_halves=across)
    for side in sides:
        stack, facing = side[0]
        if gauge(stack).idle:
            allowance = Allowance()
        else:
            allowance, p = _allowance(side, question, minus)
            p_subjects = float(np.fmax(verdict.p_subjects, p))
            allowances = [*verdict.allowances, allowance]
            verdict = replace(verdict, allowances=allowances, p_subjects=p_subjects)
        if cause := _cause(stack, facing, question, allowance, minus):
            return replace(withhold(cause, stack), across_halves=across)
    return verdict


def judge_contrast(
    stacks: Sequence[Stack],
    categories: Mapping[str, str],
    factors: Sequence[float],
    weights: RDM,
    estimate: float,
    two_sided: bool,
) -> Verdict:
    """For an estimate that varies as the sum of RDMs' slopes on a contrast, each times a factor."""
    for stack in (stack for stack in stacks if _trials_go_with(stack, categories, None)):
        return withhold(Cause.UNEQUAL_TRIALS, stack)
    parts = [
        gauge(stack).along(weights.pairs_over(stack.ids)) * factor
        for stack, factor in zip(stacks, factors, strict=True)
    ]
    allowance = replace(reduce(add, parts), effect=estimate)
    for stack, part in zip(stacks, parts, strict=True):
        if part.confound and part.kept < LEAST_KEPT:
            return withhold(part.confound, stack)
    if _inflated(allowance, two_sided):
        worst = max(range(len(parts)), key=lambda at: abs(parts[at].inflation))
        return withhold(Cause.DESIGN, stacks[worst])
    return Verdict(allowances=[allowance], p_subjects=allowance.p_over_subjects(1, two_sided))


def judge_sides(
    kind: Kind, sides: Sequence[Stack], model: Model, question: Question, covariate: Floats | None
) -> Verdict:
    """For a contrast of scores that are too many to correct for the noise one by one."""
    verdict = strictest(judge(side, model, question) for side in sides)
    shown = [{frozenset(known.conditions) for known in side.provenance.flat} for side in sides]
    if verdict.withheld:
        return verdict
    if shown[0] != shown[-1]:
        return withhold(Cause.OTHER_PAIRS, sides[0])
    for cause, rdms in ((Cause.RUNS, _apart), (Cause.DESIGN, _expected)):
        scores = [_subject_scores(rdms(side), side, model, question) for side in sides]
        if _beyond_chance(kind, scores, covariate, two_sided=True):
            return withhold(cause, sides[0])
    return verdict


def judge_rows(data: Stack, model: Model, ids: Sequence[str], whole: Verdict) -> list[Verdict]:
    """For each of these conditions' pairs, given the verdict on all pairs."""
    verdicts = [replace(whole, allowances=(), p_subjects=np.nan)] * len(ids)
    if whole.withheld or not model.stack:
        return verdicts
    first, second = data, model.stack
    if whole.across_halves:
        first, second = first.halves[0], second.halves[1]
    for stack, other in ((first, second), (second, first)):
        if (noise := gauge(stack)).idle:
            continue
        facing = _as_model(other, ids)
        mean, each = facing.rdm.pairs_over(stack.ids), _for_members(stack, facing)
        widening = MUTUAL if facing.holds(stack.subjects) else 1
        for at, name in enumerate(ids):
            row = np.where((noise.ends == stack.ids.index(name)).any(axis=0), 0, np.nan)
            subjects = noise.along(each + row, scaled=True) if noise.several else Allowance()
            p = subjects.p_over_subjects(widening)
            verdicts[at] = replace(
                verdicts[at],
                allowances=[*verdicts[at].allowances, noise.along(mean + row)],
                p_subjects=float(np.fmax(verdicts[at].p_subjects, p)),
            )
    return verdicts


def uneven_trials(known: Provenance) -> bool:
    """Whether some model could go with these numbers of trials, and be favoured by them."""
    logs = _log_trials([known])
    return _go_together(logs, logs)


def _as_model(stack: Stack, ids: Sequence[str]) -> Model:
    rdm = stack.rdm()
    same = rdm.ids == tuple(ids)
    return Model(rdm if same else RDM(reordered(rdm.matrix, rdm.ids, ids), ids), stack=stack)


def _for_members(data: Stack, model: Model) -> Floats:
    """(members, pairs): what each is scored against. Just one row, if it holds none of them."""
    rows = model.without(data.subjects, data.ids)
    return rows[gauge(data).subject_of] if len(rows) > 1 else rows


def _shares_data(data: Stack, model: Model, subject_by_subject: bool) -> bool:
    if not (model.stack and overlap(data.recordings, model.stack.recordings)):
        return False
    if not (subject_by_subject and model.holds(data.subjects)):
        return True
    theirs = {subject: model.stack.select(subject).recordings for subject in model.stack.subjects}
    return any(
        overlap(
            data.select(one).recordings, set().union(*(r for s, r in theirs.items() if s != one))
        )
        for one in data.subjects
    )


def _is_copied(data: Stack, model: Model, subject_by_subject: bool) -> bool:
    """Whether the model holds some of the data, though its recordings go by other names."""
    if not model.stack or overlap(data.recordings, model.stack.recordings):
        return False
    apart = subject_by_subject and model.holds(data.subjects)
    return any(
        not (apart and data.members[one].path[:1] == model.stack.members[other].path[:1])
        for one, other in np.argwhere(alike(data.marks, model.stack.marks))
    )


def _split(a: Stack, b: Stack) -> bool:
    """Whether each has halves, and neither half shares data with the other's other half."""
    shown = [set(half.conditions) for half in (*a.halves, *b.halves)]
    halved = a.halves and b.halves and len(set.intersection(*shown)) > 2
    return bool(halved) and not any(
        overlap(first.recordings, second.recordings)
        for first, second in zip(a.halves, b.halves[::-1], strict=True)
    )


def _allowance(
    couples: Sequence[tuple[Stack, Model]], question: Question, minus: Model | None
) -> tuple[Allowance, float]:
    """That of the couples' summed score; and if the test fixes the subjects, the p over them."""
    fixed, each, mutual = [], [], False
    for stack, model in couples:
        noise, blocks = gauge(stack), _blocks(stack.ids, question)
        if question.over == "labels":
            mean = _weighed(model.rdm.pairs_over(stack.ids)[None], stack, model, question)
            fixed.append(noise.along(mean, blocks))
        if question.over != "labels" or noise.several:
            rows = _weighed(_for_members(stack, model), stack, model, question)
            if minus:
                rows = rows - _weighed(_for_members(stack, minus), stack, minus, question)
            each.append(noise.along(rows, blocks, question.statistic != "category_effect"))
            mutual |= model.holds(stack.subjects)
    p = reduce(add, each).p_over_subjects(MUTUAL if mutual else 1) if fixed and each else np.nan
    return reduce(add, fixed or each), p


def _blocks(ids: Sequence[str], question: Question) -> Ints | None:
    """Labels that move only inside categories leave the mean between each two as it is."""
    if not question.between:
        return None
    labels = codes(question.between.get(name) for name in ids)
    low, high = np.sort(labels[np.array(np.triu_indices(len(ids), 1))], axis=0)
    return low * (labels.max() + 1) + high


def _weighed(rows: Floats, data: Stack, model: Model, question: Question) -> Floats:
    """Models' (rows, pairs) as the weights that the statistic gives the pairs, of length 1."""
    if (np.isnan(rows) != np.isnan(rows[:1])).any():  # each member has pairs of their own
        return np.vstack([_weighed(row[None], data, model, question) for row in rows])
    ids, counted = data.ids, pairs_to_test(data.ids, question)
    if model.categories and question.over == "labels":
        counted = upper(
            question.categories(dict.fromkeys(ids, "") | {**model.categories}, ids).apart
        )
    if question.between:
        labels = np.array([question.between.get(name, "") for name in ids])
        counted &= upper((labels[:, None] != labels) & np.outer(labels != "", labels != ""))
    given = np.array([other.rdm.pairs_over(ids) for other in question.given])
    counted &= ~np.isnan(rows).any(axis=0) & ~np.isnan(given).any(axis=0)
    weights = np.full(rows.shape, np.nan)
    if counted.sum() < 3:
        return weights
    values = rows[:, counted]
    if question.statistic not in ("pearson", "category_effect", "cosine"):
        from rsaflow.inference.comparators import Space  # imports numba, which is slow

        space = Space(question.statistic, given, counted)
        values = space.raw_vectors(np.nan_to_num(rows))[:, : counted.sum()]
    centred = values - values.mean(axis=1, keepdims=True)
    lengths = np.linalg.norm(centred, axis=1, keepdims=True)
    weights[:, counted] = centred / np.where(
        lengths > 1e-12 * np.abs(values).max(), lengths, np.inf
    )
    return weights


def _cause(
    data: Stack, model: Model, question: Question, allowance: Allowance, minus: Model | None
) -> Cause | None:
    flipped, measured = question.over == "signs", model.stack and gauge(model.stack).measured

    def favoured(rdms: Floats) -> bool:
        scores = _subject_scores(rdms, data, model, question)
        less = _subject_scores(rdms, data, minus, question) if minus else 0
        return _beyond_chance("paired", [scores, less + 0 * scores], None, bool(minus))

    if allowance.confound and (allowance.kept < LEAST_KEPT or (flipped and favoured(_apart(data)))):
        return allowance.confound
    checks: dict[Cause, Callable[[], object]] = {
        Cause.UNEQUAL_TRIALS: lambda: _trials_go_with(data, model.categories, model.stack),
        Cause.SHARED_DESIGN if measured else Cause.DESIGN: lambda: (
            favoured(_expected(data)) if flipped else _inflated(allowance, bool(minus))
        ),
        Cause.POSITIVE_DISTANCES: lambda: (
            flipped
            and question.statistic in UNCENTRED
            and any(known.distance not in AROUND_ZERO for known in data.provenance.flat)
        ),
    }
    return next((cause for cause, check in checks.items() if check()), None)


def _inflated(allowance: Allowance, two_sided: bool) -> bool:
    """Whether noise by itself would be significant, so that the estimate too is misleading."""
    bias = abs(allowance.inflation) if two_sided else allowance.inflation
    return bias > max(LARGE_BIAS * allowance.chance**0.5, CLEAR_BIAS * allowance.doubt**0.5, 1e-12)


def _expected(data: Stack) -> Floats:
    """(members, pairs): the RDMs that noise alone would give."""
    return gauge(data).expected if gauge(data).measured else np.zeros(data.pairs[:, 0].shape)


def _apart(data: Stack) -> Floats:
    """Likewise, those that runs or time would."""
    none = np.zeros(data.pairs.shape[-1])
    return np.array([found[2][:, 0] if found else none for found in gauge(data).confounds])


def _subject_scores(rdms: Floats, data: Stack, model: Model, question: Question) -> Floats:
    """(subjects, 1), of such RDMs."""
    weights = np.nan_to_num(_weighed(_for_members(data, model), data, model, question))
    scores = np.vecdot(weights, rdms) / (np.linalg.norm(rdms, axis=1) + 1e-300)
    return data.by_subject(scores[:, None])


def _beyond_chance(
    kind: Kind, scores: Sequence[Floats], covariate: Floats | None, two_sided: bool
) -> bool:
    """Whether a contrast of such scores is systematic over subjects."""
    if min(map(len, scores)) < 2 or np.ptp(np.vstack(scores)) < 1e-7:
        return False
    with warnings.catch_warnings(action="ignore"):  # SciPy's, of scores that do not vary
        found = contrast(kind, scores, covariate)
    size = abs(found.estimate[0]) if two_sided else found.estimate[0]
    return bool(size > 1e-7 and not found.p()[0] / (2 - two_sided) >= FAVOURED_P)


def _trials_go_with(
    data: Stack, categories: Mapping[str, str] | None, partner: Stack | None
) -> bool:
    """Conditions with fewer trials are noisier, and lie further from all others."""
    if len(set((logs := _log_trials(data.provenance.flat)).values())) < 2:
        return False
    if not categories:
        return bool(partner and _go_together(logs, _log_trials(partner.provenance.flat)))
    ids = [name for name in categories if name in logs]
    labels = codes(categories[name] for name in ids)
    means = np.bincount(labels, [logs[name] for name in ids]) / np.bincount(labels)
    return _go_together(logs, dict(zip(ids, means[labels], strict=True)))


def _log_trials(provenance: Iterable[Provenance]) -> dict[str, float]:
    """Each condition's mean, over the RDMs that they can bias."""
    logs: dict[str, list[float]] = {}
    for known in (known for known in provenance if known.distance not in AROUND_ZERO):
        for name, count in known.trials.items():
            logs.setdefault(name, []).append(math.log(count))
    return {name: sum(values) / len(values) for name, values in logs.items()}


def _go_together(a: Mapping[str, float], b: Mapping[str, float]) -> bool:
    both = [(a[name], b[name]) for name in a if name in b]
    return len(both) > 1 and bool(np.cov(np.transpose(both), bias=True)[0, 1] > MOST_SPREAD**2)
