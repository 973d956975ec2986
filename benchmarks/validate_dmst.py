"""The slow checks of D-MST against outside truth. Arguments name the parts to run; default all."""

import os
import sys
import time
from itertools import product
from pathlib import Path

import numpy as np
from scipy.stats import binomtest

sys.path.append(str(Path(__file__).parents[1] / "tests"))
import dmst_problems as problems
from sklearn.metrics import adjusted_rand_score

from rsaflow.clustering import dmst
from rsaflow.clustering.categories import category_tests
from rsaflow.clustering.consensus import consensus
from rsaflow.clustering.partitions import kmeans_labels

NULL_SETS, PLANTED_SETS = 25, 10  # of each kind


def rate(name, outcomes):
    """Print a rate, and say whether it is compatible with 5% or less."""
    test = binomtest(int(np.sum(outcomes)), len(outcomes))
    low, high = test.proportion_ci()
    print(f"{name}: {test.k}/{test.n} = {test.statistic:.1%} ({low:.1%} to {high:.1%})", flush=True)
    return low <= 0.05


def references():
    """Needs the authors' RDMs and the table of optima, found through RSAFLOW_DATA."""
    data = Path(os.environ["RSAFLOW_DATA"])
    rdms = problems.authors_rdms(data / problems.SUPPLEMENT)
    rows = problems.reference_optima(data / problems.OPTIMA)
    above = np.array(
        [[own.cost - cost for own in dmst(rdms[name], *task)] for name, *task, cost, _ in rows]
    )
    costs, proved = np.array([row[3] for row in rows]), np.array([row[4] for row in rows])
    best, mean = above.min(axis=1), above.mean(axis=1) / costs
    print(
        f"Best of 50 runs: {(abs(best[proved]) < 1e-5).sum()} of {proved.sum()} proved optima; "
        f"{(best[~proved] < 1e-6).sum()} of {(~proved).sum()} best known, of which "
        f"{(best[~proved] < -1e-5).sum()} beaten; worst mean run {mean.max():+.3%}",
        flush=True,
    )
    return best.max() < 1e-6 and mean.max() < 1e-3


def optima():
    rng, met = np.random.default_rng(1), True
    # Objects, d_max, and λ over the mean distance.
    cases = [(200, 2, 1), (200, 2, 6), (90, 3, 0.7), (90, 3, 1.2), (40, 4, 0.9), (40, 6, 0.7)]
    cases += [(200, 2, 0.7), (150, 2, 2), (60, 3, 1), (60, 3, 3), (30, 4, 2), (30, 5, 1)]
    for size, d_max, relative in cases:
        for channels, separation, metric in [(5, 2, "euclidean"), (60, 0.8, "correlation")]:
            rdm = problems.clustered(rng, size, 5, channels, separation, metric)
            lam = relative * rdm.pairs.mean()
            optimum, proved = problems.integer_programme(rdm.matrix, lam, d_max, seconds=90)
            above = np.array([forest.cost for forest in dmst(rdm, lam, d_max)]) / optimum - 1
            good = above.min() < 1e-7 and above.mean() < 1e-3
            if d_max == 2:
                peer = problems.affinity_propagation_cost(rdm.matrix, lam)
                good &= above.min() <= peer / optimum - 1 + 1e-9
            met &= good
            print(
                f"{size} objects, d_max {d_max}, λ {relative} means, {metric}: best run "
                f"{above.min():+.4%} and mean {above.mean():+.4%} from HiGHS "
                f"({'proved' if proved else 'not proved'}){'' if good else ' MISSES'}",
                flush=True,
            )
    return met


def large():
    rdm, labels, twins = problems.planted(np.random.default_rng(2), 213, 8)
    start = time.process_time()
    chosen, *_ = problems.analyse(rdm, twins)
    spent, agreement = (
        time.process_time() - start,
        adjusted_rand_score(chosen.forest.labels, labels),
    )
    print(f"213 objects: {spent:.0f} CPU s, agreement {agreement:.3f}, {chosen.region}", flush=True)
    return chosen.stable and agreement > 0.95 and spent <= 600


def structureless():
    """With the default depths and surrogates."""
    pooled, met = [], True
    for number, (kind, twinned) in enumerate(product(problems.STRUCTURELESS, (False, True))):
        regions = []
        for seed in range(NULL_SETS):
            rng = np.random.default_rng([3, number, seed])
            data = problems.structureless(kind, rng, 60 if twinned else 40, twinned)
            regions.append(problems.analyse(*data, seed=seed, runs=16, coarseness=2))
        pooled += regions
        name = f"{kind}{', twins' * twinned}, stable"
        met &= rate(name, [any(own.stable for own in found) for found in regions])
    rate("All, criteria met", [found[0].region.passes_screen for found in pooled])
    return met & rate("All, stable", [any(own.stable for own in found) for found in pooled])


def planted():
    """Of the data sets whose clusters k-means recovers, those with a stable region that does."""
    met = True
    for clusters in (2, 3, 5, 8):
        pooled = []
        for separation in (0.5, 0.7, 1, 1.5):
            found = []
            for seed in range(PLANTED_SETS):
                rng = np.random.default_rng([5, clusters, round(10 * separation), seed])
                rdm, labels, twins = problems.planted(rng, 96, clusters, separation=separation)
                if adjusted_rand_score(kmeans_labels(rdm, clusters), labels) > 0.9:
                    chosen, *_ = problems.analyse(rdm, twins, seed=seed, runs=16, coarseness=2)
                    agreement = adjusted_rand_score(chosen.forest.labels, labels)
                    found.append(chosen.stable and agreement > 0.9)
            print(f"{clusters} clusters, {separation} apart: {sum(found)}/{len(found)}", flush=True)
            pooled += found
        rate(f"{clusters} clusters, stable and recovered", pooled)
        met &= np.mean(pooled) >= 0.8
    return met


def categories():
    rng = np.random.default_rng(4)
    aware, blind, split, families = [], [], [], []
    for seed in range(100):
        rdm, _, twins = problems.planted(rng, 213, 1)
        lam = np.quantile(rdm.pairs, 0.03)
        links = consensus(rdm, [forest.parents for forest in dmst(rdm, lam, 6, runs=1)]).links
        whole = {f"{k}": problems.twin_built(rng, twins, rng.integers(8, 31)) for k in range(15)}
        scattered = {f"split {k}": rng.permutation(213) < 15 for k in range(8)}
        results = category_tests(links, whole | scattered, twins, 1999, seed)
        aware += [result.p <= 0.05 for result in results[:15]]
        split += [result.p <= 0.05 for result in results[15:]]
        families.append(any(result.p_holm <= 0.05 for result in results))
        blind += [result.p <= 0.05 for result in category_tests(links, whole, None, 1999, seed)]
    return all(
        [
            rate("Twin-built categories, twin-aware test", aware),
            not rate("Twin-built categories, ignoring twins", blind),
            rate("Categories that split twins, twin-aware test", split),
            rate("Data sets with any of 23 categories significant after Holm", families),
        ]
    )


parts = {
    part.__name__: part for part in (references, optima, large, structureless, planted, categories)
}
verdicts = [parts[name]() for name in sys.argv[1:] or parts]
sys.exit(not all(verdicts))
