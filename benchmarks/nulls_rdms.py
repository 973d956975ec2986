"""Null data sets for the tests of one RDM or two. Each yields (test, null, rejected)."""

from dataclasses import replace

import numpy as np
from asking import by_id, column, finding, measured, pooled, stack_of
from false_positives import ALPHA, CONTROL, DESCRIPTIVE
from scipy import signal, stats

from rsaflow.engine.question import Model
from rsaflow.inference.bootstrap import bootstrap_subset
from rsaflow.inference.contrasts import (
    SCALINGS,
    bootstrap_category_effect,
    discriminant,
    on_one_scale,
    set_contrast,
)
from rsaflow.inference.relabelling import Categories
from rsaflow.inference.single_conditions import row_spread, row_test
from rsaflow.rdm import pattern_dissimilarities
from rsaflow.simulate.brain import rapid_events
from rsaflow.sources.fmri.design import RunDesign, drift_predictors, event_predictors
from rsaflow.sources.fmri.glm import SessionModel

RESAMPLES, CHANNELS = 999, 40


def distances(patterns):
    return pattern_dissimilarities([patterns], range(len(patterns)))


def patterns(rng, size, labels=None, twins=None):
    """Random patterns with a common response, each in its own measure, and optional structure."""
    # Orthogonal directions of fixed length and mean 0: all data sets come from one population.
    drawn = rng.normal(size=(CHANNELS, 3))
    directions = np.linalg.qr(drawn - drawn.mean(axis=0))[0].T
    values = rng.normal(size=(size, CHANNELS)) + rng.uniform(0, 9, (size, 1)) * directions[2]
    values = values if twins is None else values[twins]
    values += 0 if labels is None else 4 * directions[labels]
    return values + 0.3 * rng.normal(size=values.shape)


def related(a, b, seed, between=None, twins=None):
    a, b = (stack_of(side) if isinstance(side, np.ndarray) else side for side in (a, b))
    how = {"between": by_id(between) or None, "permutations": RESAMPLES, "seed": seed}
    return finding(a, Model.of_stack(b), twins, **how).p[0] <= ALPHA


def has_effect(matrix, labels, twins, seed):
    how = {"statistic": "category_effect", "permutations": RESAMPLES, "seed": seed}
    return finding(stack_of(matrix), column(labels), twins, **how).p[0] <= ALPHA


def relatedness(rng, seed):
    for size in (92, 6):
        a, b = distances(patterns(rng, size)), distances(patterns(rng, size))
        yield "Relatedness", f"{size} conditions", related(a, b, seed)
    a, b = distances(patterns(rng, 30)), distances(patterns(rng, 30))
    gaps = np.triu(rng.random(a.shape) < 0.2, 1)
    a[gaps | gaps.T] = np.nan
    yield "Relatedness", "30 conditions, a fifth of the pairs missing", related(a, b, seed)
    labels = np.arange(92) // 46
    for twins, null in (
        (None, "shared categories"),
        (np.arange(92) // 2, "shared categories and twins"),
    ):
        a, b = (distances(patterns(rng, 92, labels, twins)) for _ in "ab")
        inside = None if twins is None else twins[:46]
        yield (
            "Relatedness within a category",
            null,
            related(a[:46, :46], b[:46, :46], seed, None, inside),
        )
        yield "Relatedness between categories", null, related(a, b, seed, labels, twins)


def two_rois(rng, seed):
    ids = [str(index) for index in range(96)]

    def fit(runs, numbers):
        """A stack for each ROI."""
        designs, series = zip(*(runs[number] for number in numbers), strict=True)
        data, runs = pooled(SessionModel(designs, ids), series), [("run", str(n)) for n in numbers]
        rois = map(data.of_channels, np.arange(200).reshape(2, -1))
        return [measured(roi, "correlation", recordings=runs) for roi in rois]

    def run(events):
        shown = event_predictors(
            2.0 * np.arange(272), events.onsets, events.durations, events.names, ids
        )
        noise = signal.lfilter([1], [1, -0.3], rng.normal(size=(272, 200)), axis=0)
        return RunDesign(shown, drift_predictors(272)), noise

    orders = [rapid_events(ids, rng) for _ in range(4)]
    for null, own in (
        ("two ROIs of pure noise, rapid design", orders),
        ("the same, one order in all runs", orders[:1] * 4),
    ):
        runs = [run(events) for events in own]
        fits = (fit(runs, numbers) for numbers in (range(4), (0, 2), (1, 3)))
        a, b = (replace(whole, halves=halves) for whole, *halves in zip(*fits, strict=True))
        yield "Relatedness across disjoint halves", null, related(a, b, seed)
        if own is orders:
            # Without their provenance, the judge takes them to be independent.
            rejected = related(a.rdm().matrix, b.rdm().matrix, seed)
            yield "Relatedness within the same runs" + CONTROL, null, rejected


def categories(rng, seed):
    twins = np.arange(92) // 2
    nulls = {
        "92 conditions": (Categories(rng.permutation(92) % 2), None),
        "10 conditions": (Categories(np.arange(10) % 2), None),
        "categories built from 46 twin pairs": (
            Categories(rng.permutation(46)[twins] % 2, twins),
            twins,
        ),
        "categories that cut across twin pairs": (Categories(np.arange(92) % 2, twins), twins),
    }
    for null, (own, groups) in nulls.items():
        matrix = distances(patterns(rng, len(own.labels), twins=groups))
        yield "Category effect", null, has_effect(matrix, own.labels, groups, seed)
        result = discriminant(matrix, own, RESAMPLES, seed)
        yield "Discriminant", null, result.p <= ALPHA
        if null == "92 conditions":
            yield "Discriminant by Student's t" + CONTROL, null, stats.t.sf(result.t, 90) <= ALPHA
        if "built" in null:
            ignoring = has_effect(matrix, own.labels, None, seed)
            yield "Category effect, twins ignored" + CONTROL, null, ignoring


def differences(rng, seed):
    for size, twins, null in (
        (92, None, "92 conditions"),
        (12, None, "12 conditions"),
        (92, np.arange(92) // 2, "46 twin pairs"),
    ):
        labels = np.arange(size) // (size // 2)
        a, b = (distances(patterns(rng, size, labels, twins)) for _ in "ab")
        for scaling in SCALINGS if twins is None and size == 92 else ["percentiles"]:
            difference = np.subtract(*on_one_scale(a, b, scaling))
            p = bootstrap_category_effect(
                difference, Categories(labels, twins), RESAMPLES, seed
            ).student.p
            yield (
                f"Difference of category effects ({scaling})",
                f"equal effects, {null}",
                2 * min(p, 1 - p) <= ALPHA,
            )
    a, b = distances(patterns(rng, 92)), distances(patterns(rng, 92))
    results = set_contrast(
        np.subtract(*on_one_scale(a, b, "percentiles"))[:17, :17],
        Categories(np.arange(17) // 12),
        RESAMPLES,
        seed,
    )
    for null, result in zip(
        ("a set of 12", "a set of 5", "their difference"), results, strict=True
    ):
        yield "Set contrast", null, result.student.p <= ALPHA
        yield "Set contrast by percentiles" + DESCRIPTIVE, null, result.p_percentile <= ALPHA


def intervals(rng, seed):
    for size in (92, 12):
        a, b = distances(patterns(rng, size)), distances(patterns(rng, size))
        low, high = bootstrap_subset([(a, b)], None, RESAMPLES, seed).interval
        yield (
            "95% interval of r excludes 0" + DESCRIPTIVE,
            f"{size} conditions",
            not low <= 0 <= high,
        )


def single_conditions(rng, seed):
    shared = patterns(rng, 40)
    a, b = distances(shared), distances(patterns(rng, 40))
    result = row_test(a, b, RESAMPLES, seed)
    yield "Any single condition above 0", "40 conditions", result.p.min() <= ALPHA
    yield (
        "The same by Bonferroni" + DESCRIPTIVE,
        "40 conditions",
        result.r.max() > result.bonferroni,
    )
    b = distances(shared + rng.normal(size=shared.shape))
    r, spread = row_test(a, b, 1, seed).r, row_spread(a, b, 199, seed)
    yield (
        "Single conditions differ" + DESCRIPTIVE,
        "40 exchangeable conditions",
        r.min() < spread.low or r.max() > spread.high,
    )


NULLS = [relatedness, two_rois, categories, differences, intervals, single_conditions]
