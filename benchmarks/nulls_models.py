"""Null data sets for group inference on models. Each function yields (test, null, rejected).

What a test generalises to is drawn anew for each data set, and a model is null only on average
over those draws.
"""

from functools import cache
from itertools import combinations

import numpy as np
from false_positives import ALPHA, CONTROL
from nulls_rdms import distances, patterns
from scipy import ndimage, optimize, stats
from scipy.spatial.distance import squareform

from rsaflow.inference.corrections import benjamini_hochberg, holm
from rsaflow.inference.model_comparison import compare_models
from rsaflow.inference.shuffling import Shuffles, shuffle_test
from rsaflow.rdm import RDM
from rsaflow.study.comparators import COMPARATOR_LABELS

DRAWS = 200
OVER = {"subjects": "subjects", "conditions": "conditions", "both": "subjects and conditions"}


def named(matrices):
    return {str(number): RDM(own, range(len(own))) for number, own in enumerate(matrices)}


def compared(subjects, models, generalise, seed, comparator="pearson", weighted=(), **more):
    sums = {f"sum {number}": named(parts) for number, parts in enumerate(weighted)}
    more |= {"weighted": sums, "draws": DRAWS, "seed": seed}
    return compare_models(named(subjects), named(models), comparator, generalise, **more)


def rejects(p):
    assert np.isfinite(p).all()
    return np.min(p) <= ALPHA


def measured(rng, truth, noise):
    return distances(truth + noise * rng.normal(size=truth.shape))


def rivals(rng, size, count, generalise):
    """Subjects, and three models: two equally good ones, and one that is unrelated to them.

    Subjects lean to either rival, and towards or away from the third, unless they are fixed.
    """
    source = np.random.default_rng(size) if generalise == "subjects" else rng
    first, third = patterns(source, size), patterns(source, size)
    # With fixed conditions, the rivals are equal only if one mirrors the other.
    second = first[::-1] if generalise == "subjects" else patterns(source, size)
    models = [distances(own) for own in (first, second, third)]
    leanings = (0 if generalise == "conditions" else 0.15) * rng.normal(size=(count, 2))
    common = [
        measured(rng, np.hstack([(1 + lean) * first, (1 - lean) * second]), rng.uniform(0.5, 1.5))
        for lean in leanings[:, 0]
    ]
    # With fixed conditions, what subjects share would be related to the third model by chance.
    own = [distances(patterns(rng, size)) for _ in common] if generalise == "subjects" else common
    swayed = [rdm + lean * models[2] for rdm, lean in zip(own, leanings[:, 1], strict=True)]
    return common, swayed, models


def rival_tests(rng, seed, size, count, generalise, comparator="pearson"):
    common, swayed, models = rivals(rng, size, count, generalise)
    null = f"{COMPARATOR_LABELS[comparator]}, {count} × {size}"
    result = compared(swayed, models[2:], generalise, seed, comparator)
    yield f"Model above chance, over {OVER[generalise]}", null, rejects(result.above_chance("0").p)
    p = compared(common, models[:2], generalise, seed, comparator).difference("0", "1").p_two_sided
    yield f"Two models differ, over {OVER[generalise]}", null, rejects(p)


def model_sizes(rng, seed):
    for generalise in OVER:
        for count, size in ((4, 92), (20, 40), (12, 8)):
            yield from rival_tests(rng, seed, size, count, generalise)
    yield from rival_tests(rng, seed, 24, 1, "conditions")
    common, _, models = rivals(rng, 40, 20, "both")
    p = compared(common, models[:2], "subjects", seed).difference("0", "1").p_two_sided
    yield "Two models differ, over subjects, read as over both" + CONTROL, "20 × 40", rejects(p)


def model_comparators(rng, seed):
    for comparator in (
        "spearman",
        "tau_a",
        "rho_a",
        "cosine",
        "whitened_cosine",
        "whitened_pearson",
    ):
        yield from rival_tests(rng, seed, 20, 10, "both", comparator)


def model_categories(rng, seed):
    test = "Model above chance, over conditions"
    for size, members in ((6, 3), (8, 2), (8, 4), (24, 4)):
        labels = np.arange(size) < members
        result = compared(
            [distances(patterns(rng, size))], [labels[:, None] != labels], "conditions", seed
        )
        null = f"a category of {members} among {size} conditions"
        yield test, null, rejects(result.above_chance("0").p)
    twins = np.arange(40) // 2
    labels = rng.permutation(20)[twins] % 5
    both = [distances(patterns(rng, 40, twins=twins))], [labels[:, None] != labels]
    groups = {str(number): twin for number, twin in enumerate(twins)}
    for name, more in (
        (test, {"twins": groups}),
        (f"{test}, twins ignored{CONTROL}", {}),
    ):
        p = compared(*both, "conditions", seed, **more).above_chance("0").p
        yield name, "5 categories built from 20 twin pairs", rejects(p)


def model_partial(rng, seed):
    for generalise in OVER:
        given, rest, truth = (patterns(rng, 24) for _ in range(3))
        given = distances(given)
        if generalise == "subjects":
            own = [distances(patterns(rng, 24)) for _ in range(10)]
        else:
            own = [measured(rng, truth, 1) for _ in range(10)]
        both = [rdm + rng.uniform(0.5, 2) * given for rdm in own], [given + distances(rest)]
        result = compared(*both, generalise, seed, "partial", given=[RDM(given, range(24))])
        null = "partial r, model and subjects both follow the given RDM, 10 × 24"
        yield (
            f"Model above chance, over {OVER[generalise]}",
            null,
            rejects(result.above_chance("0").p),
        )


def ceiling_study(rng, count, generalise):
    """Subjects of unequal quality, their true RDM, and an error to add to it."""
    source = np.random.default_rng(count) if generalise == "subjects" else rng
    truth, error = patterns(source, 30), distances(patterns(source, 30))
    noises = (
        np.linspace(1, 2.5, count) if generalise == "conditions" else rng.uniform(1, 2.5, count)
    )
    return [measured(rng, truth, noise) for noise in noises], distances(truth), error


@cache
def error_at_ceiling(count, generalise):
    """The share of error that puts a model's expected r at the lower bound, from 5,000 studies."""
    rng = np.random.default_rng(0)
    studies = (ceiling_study(rng, count, generalise) for _ in range(5000))
    rows = [[squareform(own, checks=False) for own in (*data, *rest)] for data, *rest in studies]
    data, truth, error = np.split(np.array(rows), [count, count + 1], axis=1)
    data = stats.zscore(data, axis=2)
    lower = np.mean(data * stats.zscore(data.sum(axis=1, keepdims=True) - data, axis=2))
    return optimize.brentq(
        lambda share: np.mean(data * stats.zscore(truth + share * error, axis=2)) - lower, 0, 10
    )


def model_ceiling(rng, seed):
    for generalise, over in OVER.items():
        for count in (4, 16):
            data, truth, error = ceiling_study(rng, count, generalise)
            model = truth + error_at_ceiling(count, generalise) * error
            result = compared(data, [model], generalise, seed)
            null = f"a model at the lower bound, {count} × 30"
            yield (
                f"Model below the ceiling, over {over}",
                null,
                rejects(result.below_ceiling("0").p),
            )
            if generalise == "subjects" and count == 16:
                model_scores, lower = result.samples.scores[:, :2].T
                p = stats.ttest_rel(lower, model_scores, alternative="greater").pvalue
                yield "Model below the ceiling, by a paired t test" + CONTROL, null, rejects(p)


def model_weighting(rng, seed):
    for generalise, count in (("subjects", 8), ("conditions", 1), ("conditions", 8), ("both", 8)):
        common, swayed, (first, second, third) = rivals(rng, 24, count, generalise)
        others = [distances(patterns(rng, 24)) for _ in range(3)]
        null, over = f"Pearson r, {count} × 24", OVER[generalise]
        result = compared(
            swayed, [distances(patterns(rng, 24))], generalise, seed, weighted=[[third, *others]]
        )
        p = result.above_chance("sum 0").p
        yield f"Weighted model above chance, over {over}", null, rejects(p)
        p = result.difference("sum 0", "0").p_two_sided
        yield (
            f"A weighted and a fixed model differ, over {over}",
            f"{null}, both unrelated",
            rejects(p),
        )
        extra = others[0][::-1, ::-1] if generalise == "subjects" else others[1]
        sums = [first, others[0]], [second, extra]
        p = compared(common, [], generalise, seed, weighted=sums).difference("sum 0", "sum 1")
        yield f"Two weighted models differ, over {over}", null, rejects(p.p_two_sided)


def model_families(rng, seed):
    data, models = ([distances(patterns(rng, 24)) for _ in range(count)] for count in (12, 8))
    result = compared(data, models, "subjects", seed)
    above = [result.above_chance(name).p for name in result.models]
    differ = [result.difference(*both).p_two_sided for both in combinations(result.models, 2)]
    for name, correct in (("Holm", holm), ("Benjamini–Hochberg", benjamini_hochberg)):
        null = "8 unrelated models, over subjects, 12 × 24"
        yield f"Any model above chance ({name})", null, rejects(correct(above))
        yield f"Any two models differ ({name})", null, rejects(correct(differ))
    for count in (6, 20):
        scores = ndimage.gaussian_filter1d(rng.normal(size=(count, 200)), 3)
        scores *= rng.uniform(1, 3, (count, 1))
        p = shuffle_test(scores[:, None], Shuffles.of_signs(count, 999, seed)).p_family[0]
        yield "Sign flips, maximum t", f"200 correlated tests, {count} subjects", rejects(p)


def model_outliers(rng, seed):
    """The hardest case for the bootstrap: a distance is the sum of two conditions' own values."""
    for size in (8, 12, 20, 40):
        data, *models = (
            (own + own.T) * (1 - np.eye(size)) for own in rng.normal(size=(3, size, 1))
        )
        result, null = compared([data], models, "conditions", seed), f"additive RDMs, 1 × {size}"
        yield "Model above chance, over conditions", null, rejects(result.above_chance("0").p)
        p = result.difference("0", "1").p_two_sided
        yield "Two models differ, over conditions", null, rejects(p)


NULLS = [
    model_sizes,
    model_comparators,
    model_categories,
    model_partial,
    model_ceiling,
    model_weighting,
    model_families,
    model_outliers,
]
