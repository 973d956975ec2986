"""Score a stack against models, test the scores that the judge allows, and correct them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
from tqdm import tqdm

from rsaflow.arrays import Bools, Floats, codes
from rsaflow.engine.judge import MUTUAL, Verdict, judge
from rsaflow.engine.question import Model, Question, pairs_to_test
from rsaflow.engine.subjects import compare, judge_scores
from rsaflow.errors import InputError
from rsaflow.inference.bootstrap import Bootstrap, Estimate, bootstrap_subset
from rsaflow.inference.contrasts import bootstrap_category_effect
from rsaflow.inference.corrections import benjamini_hochberg, holm
from rsaflow.inference.permutation import Couples, Null, counted_pairs, permute, side_by_side
from rsaflow.inference.shuffling import Shuffles, shuffle_test
from rsaflow.io.paths import Member
from rsaflow.rdm import reordered, shared_ids, square
from rsaflow.stacks.stack import EVERYONE, Stack

# These import numba, which permutations of Pearson's r are spared.
if TYPE_CHECKING:
    from rsaflow.inference.comparators import Scorer
    from rsaflow.inference.model_comparison import Evaluation


@dataclass(frozen=True)
class Finding:
    """Of one model, with a value for each place. p values are one-sided, and NaN if withheld."""

    verdicts: Sequence[Verdict]
    score: Floats
    p: Floats
    p_corrected: Floats
    p_fixed: Floats  # with the subjects taken as fixed, where the test can take them so
    conditions: int
    pairs: int = 0
    resamples: int = 0  # relabellings or flips, the observed one included
    exact: bool = False  # all that are possible were listed
    permuted: str = ""
    # 'chance' and 'threshold' under the maximum of permutations; `MORE` for shuffled subjects.
    more: Mapping[str, Floats] = field(default_factory=dict)
    errors: Sequence[Bootstrap] = ()  # for permutations, if there are `bootstraps`
    comparisons: Sequence[Evaluation] = ()  # for t tests: all models, and the noise ceiling


Findings = dict[str, Finding]
CELLS_AT_ONCE = 2**24  # of square RDMs
MORE = ("t", "enhanced", "p_enhanced")


def evaluate(
    stack: Stack, models: Mapping[str, Model], question: Question, scores: Floats | None = None
) -> Findings:
    """Test each model at each place of a stack, joined by condition id.

    Where the RDMs are too many to keep, sign flips take their (subjects, models, places) `scores`
    instead, with a stack of one place whose provenance is that of all.
    """
    if question.over == "labels":
        findings = _permuted(stack, models, question)
    elif question.over == "signs":
        findings = _flipped(stack, models, question, scores)
    else:
        findings = _resampled(stack, models, question)
    if question.correction == "maximum":
        return findings
    corrected = adjust(np.array([finding.p for finding in findings.values()]), question)
    return {
        name: replace(finding, p_corrected=p)
        for (name, finding), p in zip(findings.items(), corrected, strict=True)
    }


def adjust(p: Floats, question: Question) -> Floats:
    """(models, places) p values, corrected inside each of the question's families."""
    method, adjusted = benjamini_hochberg if question.correction == "fdr" else holm, p.copy()
    for family in _families(p.shape, question) if question.family else ():
        adjusted[family] = method(p[family].ravel()).reshape(p[family].shape)
    return adjusted


def facing(stack: Stack, model: Model, across_halves: bool) -> tuple[list[str], Couples]:
    """The conditions that both have, and the RDMs that may face each other on them.

    The second RDMs of the couples rest on the same data, and so are relabelled together.
    """
    if not (across_halves and model.stack):
        ids = shared_ids(stack.conditions, model.rdm.ids)
        return ids, [(_squares(stack, ids), reordered(model.rdm.matrix, model.rdm.ids, ids))]
    halves = (*stack.halves, *model.stack.halves)
    ids = shared_ids(*(half.conditions for half in halves), model.rdm.ids)
    a1, a2, b1, b2 = (_squares(half, ids) for half in halves)
    # With several places, each would need its own second RDM.
    return ids, [(a1, b2[0]), *([(b1, a2[0])] if len(stack.places) == 1 else [])]


def scorer(
    ids: Sequence[str], models: Mapping[str, Model], question: Question, subject: Member = EVERYONE
) -> Scorer:
    """For a subject's RDMs of these conditions. Each model is scored on the pairs that it has."""
    from rsaflow.inference.comparators import Scorer

    assert question.statistic != "category_effect"
    counted = pairs_to_test(ids, question)
    rows = np.where(counted, [m.without([subject], ids)[0] for m in models.values()], np.nan)
    given = [other.rdm.pairs_over(ids) for other in question.given]
    score = Scorer(rows, question.statistic, given)
    for name, with_itself in zip(models, np.diag(score(rows)), strict=True):
        if np.isnan(with_itself):
            raise InputError(
                f"model '{name}' cannot be scored: it shares fewer than 3 pairs of conditions with "
                "the data, or predicts the same for all"
                f"{', beyond what `given` predicts' if question.given else ''}. Check its ids and "
                "values."
                + " Pairs of twins do not count: if it is about the twins, set `keep_twin_pairs`."
                * (not counted.all())
            )
    return score


def _squares(stack: Stack, ids: Sequence[str]) -> Floats:
    return reordered(square(stack.mean()), stack.ids, ids)


def _verdicts(stack: Stack, model: Model, question: Question) -> list[Verdict]:
    return [judge(stack.select(place=name), model, question) for name in stack.places]


def _tested(verdicts: Sequence[Verdict]) -> Bools:
    return np.array([not verdict.withheld for verdict in verdicts])


def _families(shape: Sequence[int], question: Question) -> Iterator[tuple[slice, slice]]:
    """The parts of a (models, places) array whose tests are corrected together."""
    models, places = (
        [slice(None)] if axis in question.family else [slice(at, at + 1) for at in range(count)]
        for axis, count in zip(("models", "places"), shape, strict=True)
    )
    return ((some, where) for some in models for where in places)


def _permuted(stack: Stack, models: Mapping[str, Model], question: Question) -> Findings:
    findings, nulls = {}, []
    for name, model in models.items():
        findings[name], null = _permuted_model(stack, model, question)
        nulls += [null] * (question.correction == "maximum")
    if not nulls:
        return findings
    tested = np.array([_tested(finding.verdicts) for finding in findings.values()])
    chance, threshold, p = results = np.empty((3, *tested.shape))
    for family in _families(tested.shape, question):
        first, *others = joined = nulls[family[0]]
        if any(len(null.values) != len(first.values) for null in others) or (
            len({(null.permuted, null.observed, null.pairs) for null in joined}) > 1
        ):
            raise InputError("a maximum over models needs them to have the same conditions.")
        test = side_by_side(joined, family[1]).corrected(question.alpha, tested[family].ravel())
        results[:, *family] = test.reshape(3, len(joined), -1)
    # A score must clear the threshold by as much as it was discounted, and hold over subjects too.
    threshold += [
        found.score - null.scores for found, null in zip(findings.values(), nulls, strict=True)
    ]
    over_subjects = np.array(
        [[v.p_subjects for v in found.verdicts] for found in findings.values()]
    )
    p = np.where(np.isnan(p), p, np.fmax(p, adjust(over_subjects, question)))
    return {
        name: replace(
            finding, p_corrected=p[at], more={"chance": chance[at], "threshold": threshold[at]}
        )
        for at, (name, finding) in enumerate(findings.items())
    }


def _permuted_model(stack: Stack, model: Model, question: Question) -> tuple[Finding, Null]:
    verdicts = _verdicts(stack, model, question)
    wanted = [question.between, *(other.rdm.ids for other in question.given)]
    ids = [name for name in model.rdm.ids if all(name in known for known in filter(None, wanted))]
    if len(ids) < len(model.rdm):
        model = replace(model, rdm=model.rdm.select(shared_ids(ids)))
    across = any(verdict.across_halves for verdict in verdicts)
    most = len(stack.places) if across or question.bootstraps else CELLS_AT_ONCE // len(ids) ** 2
    faced = (facing(piece, model, across) for piece in stack.in_pieces(max(most, 1)))
    ids, couples = next(faced)
    categories = question.categories(model.categories, ids) if model.categories else None
    groups = question.twin_groups(ids)
    twins = None if question.keep_twin_pairs else groups
    between = codes(question.between[name] for name in ids) if question.between else None
    given = [other.rdm.select(ids).matrix for other in question.given]
    relabelled = partial(
        permute,
        statistic=question.statistic,
        permutations=question.permutations,
        seed=question.seed,
        given=np.array(given) if given else None,
        categories=categories,
        twins=twins,
        between=between,
    )
    pieces = -(-len(stack.places) // max(most, 1))
    rest = tqdm(faced, "Relabelling", pieces, leave=False, initial=1, delay=3)
    null = side_by_side([relabelled(couples), *(relabelled(more) for _, more in rest)])
    errors, draws = [], (question.bootstraps, question.seed)
    for place in range(len(stack.places)) if question.bootstraps else ():
        if categories and question.statistic == "category_effect":
            errors.append(bootstrap_category_effect(couples[0][0][place], categories, *draws))
        elif question.statistic == "pearson":
            counted = counted_pairs(len(ids), twins)
            matrices = [(rdms[place], np.where(counted, other, np.nan)) for rdms, other in couples]
            errors.append(bootstrap_subset(matrices, between, *draws, groups))
    scores, null = null.scores, null.discounted([verdict.discounted for verdict in verdicts])
    fixed = np.where(_tested(verdicts), null.p, np.nan)
    p = np.array([verdict.allow(value) for verdict, value in zip(verdicts, fixed, strict=True)])
    sizes = len(ids), null.pairs, len(null.values), null.exact, null.permuted
    return Finding(verdicts, scores, p, p, fixed, *sizes, errors=errors), null


def _flipped(
    stack: Stack, models: Mapping[str, Model], question: Question, scores: Floats | None
) -> Findings:
    if scores is None:
        subjects = zip(stack.subjects, stack.by_subject(), strict=True)
        scores = np.array(
            [scorer(stack.ids, models, question, who)(rdms).T for who, rdms in subjects]
        )
    verdicts = [_verdicts(stack, model, question) for model in models.values()]
    tested = scores - [[np.nan if v.withheld else v.bias for v in row] for row in verdicts]
    related = [model.holds(stack.subjects) for model in models.values()]
    shuffles = Shuffles.of_signs(len(scores), question.permutations, question.seed)
    found = shuffled(stack, scores.mean(axis=0), tested, verdicts, related, shuffles, question)
    return dict(zip(models, found, strict=True))


def shuffled(
    stack: Stack,
    estimates: Floats,
    tested: Floats,
    verdicts: Sequence[Sequence[Verdict]],
    related: Sequence[bool],
    shuffles: Shuffles,
    question: Question,
    two_sided: bool = False,
) -> list[Finding]:
    """For each map of (subjects, maps, places) values, which are NaN where they are withheld.

    A map is `related` if a subject's values depend on other subjects' data.
    """
    t, p, corrected, enhanced, p_enhanced = results = np.empty((5, *estimates.shape))
    widening, by_maximum = np.where(related, MUTUAL, 1), question.correction == "maximum"
    for family in _families(t.shape, question) if by_maximum else [(slice(None), slice(None))]:
        test = shuffle_test(
            tested[:, *family],
            shuffles,
            two_sided=two_sided,
            widening=widening[family[0]],
            neighbours=question.neighbours,
            threads=question.threads,
        )
        results[:, *family] = test.t, test.p, test.p_family, test.enhanced, test.p_enhanced
    sizes = len(stack.conditions), 0, len(shuffles.signs), shuffles.exact, "signs"
    more = [dict(zip(MORE, own, strict=True)) for own in zip(t, enhanced, p_enhanced, strict=True)]
    return [
        Finding(judged, estimates[at], p[at], corrected[at], p[at] * np.nan, *sizes, more[at])
        for at, judged in enumerate(verdicts)
    ]


def _resampled(stack: Stack, models: Mapping[str, Model], question: Question) -> Findings:
    generalise: Any = question.over
    comparisons, verdicts = [], {name: list[Verdict]() for name in (*models, *question.weighted)}
    for data in (stack.select(place=place) for place in stack.places):
        comparisons.append(result := compare(data, models, question, generalise))
        for name, verdict in judge_scores(data, models, question, result).items():
            verdicts[name].append(verdict)
    findings = {}
    for name, by_place in verdicts.items():
        score = np.array([result.score(name).value for result in comparisons])
        tests = zip(by_place, comparisons, strict=True)
        p = np.array([t_test(result.above_chance(name), v, question) for v, result in tests])
        sizes = len(result.ids), result.pairs
        findings[name] = Finding(by_place, score, p, p, p * np.nan, *sizes, comparisons=comparisons)
    return findings


def t_test(
    estimate: Estimate, verdict: Verdict, question: Question, two_sided: bool = False
) -> float:
    """The p of an estimate, less what noise could account for."""
    discount = partial(verdict.discounted, over_subjects=question.over in ("subjects", "both"))
    left = estimate.discounted(discount) if two_sided or estimate.value > 0 else estimate
    return verdict.allow(left.p_two_sided if two_sided else left.p)
