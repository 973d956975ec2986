"""D-MST against plain max-sum, HiGHS and affinity propagation; a whole analysis; memory.

Arguments name the parts to run; default all. `validate_dmst.py` times that of 213 objects.
"""

import resource
import sys
from functools import partial
from pathlib import Path

import numpy as np
from plain_max_sum import plain_run
from timing import report, seconds

sys.path.append(str(Path(__file__).parents[1] / "tests"))
import dmst_problems as problems

from rsaflow.clustering import dmst
from rsaflow.clustering.categories import category_tests
from rsaflow.clustering.screen import screen
from rsaflow.clustering.stability import candidates, ranked
from rsaflow.clustering.sweep import partition, sweep

PLAIN_RUNS = 7


def simulated(size):
    return problems.planted(np.random.default_rng(size), size, 6, separation=0.5)[0]


def timed(task):
    results = []
    return seconds(lambda: results.append(task()), 1), results[0]


def costs(rdm, lam, d_max):
    return [forest.cost for forest in dmst(rdm, lam, d_max)]


def plain_costs(rdm, lam, d_max):
    """Each run's cost, which is infinite if it ends in no valid forest, and its sweeps."""
    runs = [plain_run(rdm.matrix, lam, d_max, 0.001, seed) for seed in range(PLAIN_RUNS)]
    return np.transpose(
        [(problems.forest_cost(rdm.matrix, lam, own, d_max), sweeps) for own, sweeps in runs]
    )


def plain():
    met = True
    plain_costs(simulated(12), 1.0, 2)
    for size in (92, 213):
        rdm = simulated(size)
        lam = rdm.pairs.max()  # so that no link can be dropped as longer than λ
        for d_max in (2, 3, 4, 6, 9):
            ours, our_costs = timed(partial(costs, rdm, lam, d_max))
            theirs, (their_costs, sweeps) = timed(partial(plain_costs, rdm, lam, d_max))
            medians = np.median(our_costs), np.median(their_costs)
            task = f"A run, {size} objects, d_max {d_max}, median costs {np.round(medians, 4)}"
            peer = f"plain max-sum ({np.median(sweeps):.0f} sweeps)"
            met &= report(task, ours / 50, peer, theirs / PLAIN_RUNS, 10)
            met &= medians[0] <= medians[1] + 1e-9
    return met


def peers():
    met = True
    for size, d_max in [(92, 2), (213, 2), (92, 3)]:
        rdm = simulated(size)
        lam = rdm.pairs.mean()
        others = {"HiGHS": lambda m, lam, d=d_max: problems.integer_programme(m, lam, d, 20)[0]}
        if d_max == 2:
            others["affinity propagation"] = problems.affinity_propagation_cost
        ours, our_costs = timed(partial(costs, rdm, lam, d_max))
        line = (
            f"{size} objects, d_max {d_max}: best of 50 runs {min(our_costs):.4f} in {ours:.2g} s"
        )
        for name, solve in others.items():
            theirs, cost = timed(partial(solve, rdm.matrix, lam))
            line += f", {name} {cost:.4f} in {theirs:.2g} s"
            met &= min(our_costs) <= cost + 1e-6
        print(line, flush=True)
    return met


def whole():
    """With default settings, two halves, and 29 categories."""
    rdm, _, twins = problems.planted(rng := np.random.default_rng(92), 92, 6, separation=0.5)
    sets = {str(number): rng.permutation(92) < rng.integers(4, 48) for number in range(29)}
    problems.analyse(simulated(30), None, [3], 19, runs=2)  # compiles
    swept, depths = timed(lambda: [sweep(rdm, d_max) for d_max in range(2, 10)])

    def verdicts():
        chosen, *_ = ranked(candidates(rdm, list(map(screen, depths)), twins))
        for _ in range(2):
            partition(rdm, chosen.region.d_max, chosen.region.clusters)
        category_tests(chosen.forest.links, sets, twins, 1_000_000, 0)

    rest = timed(verdicts)[0]
    print(f"92 objects: the sweep {swept:.1f} s and all else {rest:.1f} s, of 42", flush=True)
    return swept + rest <= 42


def memory():
    spent = [timed(partial(costs, simulated(2000), 3.0, d_max))[0] for d_max in (2, 9)]
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    gigabytes = peak / (1e9 if sys.platform == "darwin" else 1e9 / 1024)
    print(f"50 runs, 2,000 objects, d_max 2 and 9: {np.round(spent)} s, {gigabytes:.2f} GB of 2")
    return gigabytes <= 2


for depth in (2, 3):  # compiles
    costs(simulated(30), 2.0, depth)
parts = {part.__name__: part for part in (plain, peers, whole, memory)}
verdicts = [parts[name]() for name in sys.argv[1:] or parts]
sys.exit(not all(verdicts))
