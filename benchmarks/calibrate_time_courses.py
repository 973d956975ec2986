"""How often any window of a null time course is significant at 5%, as a Markdown table.

Usage: calibrate_time_courses.py [DATA SETS]
"""

import sys
from collections import defaultdict
from itertools import product

import numpy as np
from asking import column, finding
from scipy import sparse, stats
from threadpoolctl import threadpool_limits
from tqdm import trange

from rsaflow.sources.spikes.observing import window_stack
from rsaflow.sources.spikes.population import population_of
from rsaflow.sources.spikes.readers.trials import Trials
from rsaflow.sources.spikes.settings import Spikes

RESAMPLES, ALPHA, UNITS, REPEATS, SIZE = 499, 0.05, 30, 4, 18
CONTROL, UNEQUAL = " (not offered)", ", all trials"
EDGES = np.arange(-100.0, 201, 20)
WINDOWS = np.column_stack([EDGES[:-3], EDGES[3:]])
BEFORE = WINDOWS[:, 1] <= 0
RESPONSE = np.exp(-(((EDGES[:-1] - 100) / 60) ** 2)) * (EDGES[:-1] >= 0)
OBJECT, PLACE = np.divmod(np.arange(SIZE), 3)
TWINS = np.arange(SIZE) // 2


def course(rng, tuning, distance="correlation", repeats=REPEATS, equal_trials=True):
    """Overlapping windows of Poisson spikes, with a gain for each trial and a tuned response."""
    conditions = np.repeat(np.arange(SIZE), repeats)
    drive = np.exp(0.7 * tuning[conditions].T[:, :, None] * RESPONSE)
    gain = rng.gamma(10, 0.1, (len(conditions), 1))
    counts = rng.poisson(0.02 * rng.gamma(4, 5, (UNITS, 1, 1)) * gain * drive)
    entries = UNITS * len(conditions)
    trials = Trials(
        list(map(str, range(UNITS))),
        np.repeat(np.arange(UNITS), len(conditions)),
        np.tile(conditions, UNITS),
        np.full(entries, -1),
        np.full(entries, -1),
        np.ones(entries, dtype=bool),
        EDGES,
        sparse.csr_array(counts.reshape(entries, -1).astype(float)),
    )
    spec = Spikes(nwb="none", distance=distance, equal_trials=equal_trials)
    population = population_of(trials, list(map(str, range(SIZE))), spec)
    return window_stack(population, spec, WINDOWS)[0]


def nulls(rng, seed):
    def test(rdms, labels, comparator="pearson", twins=None, given=None):
        how = {
            "correction": "maximum",
            "family": ["places"],
            "permutations": RESAMPLES,
            "seed": seed,
        }
        others = [] if given is None else [column(given)]
        return finding(rdms, column(labels), twins, statistic=comparator, given=others, **how)

    def rejects(*arguments, **options):
        return test(*arguments, **options).p_corrected.min() <= ALPHA

    def tuning(groups):
        return rng.normal(size=(SIZE, UNITS))[groups]

    rdms, null = course(rng, tuning(np.arange(SIZE))), "tuning unrelated to the model"
    result = test(rdms, OBJECT)
    yield "Pearson", null, result.p_corrected.min() <= ALPHA
    yield "Pearson, uncorrected" + CONTROL, null, result.p.min() <= ALPHA
    for comparator in ("spearman", "tau_a", "whitened_cosine"):
        yield comparator, null, rejects(rdms, OBJECT, comparator)
    yield (
        "Pearson on crossnobis",
        "no tuning",
        rejects(course(rng, 0 * tuning(OBJECT), "crossnobis"), OBJECT),
    )

    rdms = course(rng, tuning(OBJECT))
    before = test(rdms, OBJECT).p_corrected[BEFORE].min() <= ALPHA
    yield "Pearson", "before the onset of a true effect", before
    yield "Pearson", "position, with tuning to objects", rejects(rdms, PLACE)
    rdms = course(rng, tuning(OBJECT // 3) + 0.5 * tuning(np.arange(SIZE)))
    null = "objects, given the categories that explain them"
    yield "partial", null, rejects(rdms, OBJECT, "partial", given=OBJECT // 3)

    rdms, null = course(rng, tuning(TWINS)), "categories built from twin pairs"
    yield "Pearson", null, rejects(rdms, TWINS % 3, twins=TWINS)
    yield "Pearson, twins ignored" + CONTROL, null, rejects(rdms, TWINS % 3)
    yield "Pearson", "categories across twin pairs", rejects(rdms, np.arange(SIZE) % 2, twins=TWINS)

    labels, flat = 1 * (OBJECT > 3), 0 * tuning(OBJECT)
    null, repeats = "no tuning, twice the trials in the larger category", np.where(labels, 4, 8)
    for distance, equal in product(("correlation", "crossnobis"), (True, False)):
        rdms = course(rng, flat, distance, repeats, equal)
        yield f"Pearson on {distance}" + UNEQUAL * (not equal), null, rejects(rdms, labels)


if __name__ == "__main__":
    sets, counts = int(sys.argv[1]) if sys.argv[1:] else 1000, defaultdict(int)
    with threadpool_limits(1):
        for seed in trange(sets, leave=False, disable=None):
            # The data get a stream of their own, apart from that of the permutations.
            for test, null, rejected in nulls(np.random.default_rng([1, seed]), seed):
                counts[test, null] += bool(rejected)
    print("| Test | Null | Rejected | 95% interval |\n|---|---|--:|--:|")
    too_many = False
    for (test, null), count in counts.items():
        low, high = stats.binomtest(count, sets).proportion_ci()
        print(f"| {test} | {null} | {count / sets:.1%} | {100 * low:.1f}–{high:.1%} |")
        excess = stats.binomtest(count, sets, ALPHA, "greater").pvalue < 0.001
        too_many |= excess and not test.endswith(CONTROL)
    sys.exit(int(too_many))
