"""How often the searchlight's group test finds any voxel in null data, at a family-wise 5%.

Usage: calibrate_searchlight.py [DATA SETS]. Prints a Markdown table.

A data set is 10 subjects' betas on a 6 × 6 × 4 grid, with noise that is smooth in space and has
the covariance between conditions that a rapid design gives when its noise is autocorrelated.
"""

import sys
from collections import Counter

import numpy as np
from asking import measured, pooled, stack_of
from scipy import linalg, ndimage, stats
from scipy.spatial.distance import pdist
from threadpoolctl import threadpool_limits
from tqdm import trange

from rsaflow.analyses.searchlight.layout import Layout
from rsaflow.analyses.searchlight.scanning import searchlight
from rsaflow.distances import Observations
from rsaflow.engine.evaluation import evaluate, scorer
from rsaflow.engine.question import Model, Question
from rsaflow.io.nifti import Grid
from rsaflow.io.paths import Member
from rsaflow.rdm import RDM, square
from rsaflow.sources.fmri.design import RunDesign, drift_predictors, event_predictors
from rsaflow.sources.fmri.glm import SessionModel
from rsaflow.stacks.stack import Stack

SUBJECTS, RUNS, VOLUMES, ALPHA = 10, 3, 80, 0.05
GRID = Grid((6, 6, 4), np.eye(4), 1)
MASK = np.ones(np.prod(GRID.shape), dtype=bool)
IDS = [str(number) for number in range(12)]
KINDS = np.arange(12) // 6
POINTS = {"kind": KINDS[:, None], "random": np.random.default_rng(0).normal(size=(12, 3))}
MODELS = {name: Model(RDM(square(pdist(points)), IDS)) for name, points in POINTS.items()}
SCORERS = {
    name: scorer(IDS, MODELS, Question(name)) for name in ("pearson", "spearman", "whitened_cosine")
}
IN_TIME = linalg.cholesky(linalg.toeplitz(0.3 ** np.arange(VOLUMES)), lower=True)
CONTROL = " (not offered)"


def smooth(rng, rows):
    values = ndimage.gaussian_filter(rng.normal(size=(rows, *GRID.shape)), (0, 0.7, 0.7, 0.7))
    return values.reshape(rows, -1) / values.std()


def design(rng, grouped):
    """Each condition three times, 4 s apart; shuffled, or with each kind's trials together."""
    if grouped:
        order = np.concatenate([rng.permutation(6) + 6 * (block % 2) for block in range(6)])
    else:
        order = rng.permutation(np.arange(36) % 12)
    onsets, names = 4.0 * np.arange(36), [IDS[own] for own in order]
    predictors = event_predictors(2.0 * np.arange(VOLUMES), onsets, np.ones(36), names, IDS)
    return RunDesign(predictors, drift_predictors(VOLUMES))


def subject(rng, designs, signal):
    """Run-wise betas, and the t maps of all runs with their noise."""
    truth = signal * smooth(rng, len(IDS))
    runs = [own.conditions @ truth + IN_TIME @ smooth(rng, VOLUMES) for own in designs]
    fits = [SessionModel([own], IDS).fit([run]) for own, run in zip(designs, runs, strict=True)]
    spread = np.sqrt(sum(fit.variances() * fit.dof for fit in fits))[None]
    betas, folds = np.vstack([fit.betas() for fit in fits]), np.repeat(range(RUNS), len(IDS))
    model = SessionModel(designs, IDS)
    return (
        Observations(betas, IDS, IDS * RUNS, folds, spread, sum(fit.dof for fit in fits)),
        pooled(model, runs),
    )


def trials(rng, seed):
    def found(rdms, comparator, sets=(), distance=None):
        scores = np.array([SCORERS[comparator](own.T).T for own in rdms])
        # As in the workflow, the judge gets the RDM of the whole mask.
        members = [Member(str(number)) for number in range(SUBJECTS)]
        stacks = [measured(data, distance, who) for data, who in zip(sets, members, strict=False)]
        stack = Stack.of_members(stacks or [stack_of(1 - np.eye(len(IDS)), m) for m in members])
        asked = Question(
            comparator, "signs", "maximum", ["models", "places"], permutations=499, seed=seed
        )
        findings = evaluate(stack, MODELS, asked, scores).values()
        return any((finding.p_corrected <= ALPHA).any() for finding in findings)

    def spheres(sets, distance):
        return [searchlight(own, MASK, Layout(GRID), 1.5, np.copy, distance).scores for own in sets]

    shared = [design(rng, grouped=True) for _ in range(RUNS)]
    for null, signal in (
        ("noise; each subject's own order", 0),
        ("noise; one order for all, grouped by kind", 0),
        ("patterns unrelated to the models", 1),
    ):
        orders = [
            shared if "one order" in null else [design(rng, grouped=False) for _ in range(RUNS)]
            for _ in range(SUBJECTS)
        ]
        by_run, joined = zip(*(subject(rng, own, signal) for own in orders), strict=True)
        crossnobis, correlation = spheres(by_run, "crossnobis"), spheres(joined, "correlation")
        # A cosine is above 0 wherever conditions differ at all, so only noise is its null.
        for comparator in list(SCORERS)[: 2 if signal else 3]:
            yield (
                f"crossnobis, {comparator}",
                null,
                found(crossnobis, comparator, by_run, "crossnobis"),
            )
        yield "correlation, pearson", null, found(correlation, "pearson", joined, "correlation")
        yield "correlation without the noise check" + CONTROL, null, found(correlation, "pearson")


if __name__ == "__main__":
    sets, counts = int(sys.argv[1]) if sys.argv[1:] else 1000, Counter()
    with threadpool_limits(1):
        for seed in trange(sets, leave=False, disable=None):
            for test, null, rejected in trials(np.random.default_rng(seed), seed):
                counts[test, null] += int(rejected)
    print("| Test | Null | Rejected | 95% interval |\n|---|---|--:|--:|")
    too_many = False
    for (test, null), count in sorted(counts.items()):
        low, high = stats.binomtest(count, sets).proportion_ci()
        print(f"| Searchlight: {test} | {null} | {count / sets:.1%} | {100 * low:.1f}–{high:.1%} |")
        excess = stats.binomtest(count, sets, ALPHA, "greater").pvalue < 0.001
        too_many |= excess and not test.endswith(CONTROL)
    sys.exit(bool(too_many))
