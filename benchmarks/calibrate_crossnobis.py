"""The mean crossnobis distance in pure noise, by where its noise estimate comes from.

Usage: calibrate_crossnobis.py [DATA SETS]. Prints a Markdown table. Each mean ± standard error is
in units of one distance's standard deviation. There are 8 conditions, 4 runs and 200 channels.
"""

import sys
from collections import defaultdict

import numpy as np
from scipy import linalg, ndimage, stats
from scipy.spatial.distance import squareform
from threadpoolctl import threadpool_limits
from tqdm import trange

from rsaflow.distances import Observations, distance_matrix
from rsaflow.distances.observations import residuals_of_repeats
from rsaflow.sources.fmri.design import drift_predictors, event_predictors

IDS, RUNS, CHANNELS, VOLUMES = list("abcdefgh"), 4, 200, 60
IN_TIME = linalg.cholesky(linalg.toeplitz(0.3 ** np.arange(VOLUMES)), lower=True)
CONTROL = "repeats in all runs (not offered)"


def fitted_run(rng):
    """Betas, residuals and their degrees of freedom, of noise correlated in time and space."""
    names = rng.permutation(IDS * 3).tolist()
    events = event_predictors(
        2.0 * np.arange(VOLUMES), 4.0 * np.arange(24), np.ones(24), names, IDS
    )
    design = np.column_stack([events, drift_predictors(VOLUMES), np.ones(VOLUMES)])
    series = IN_TIME @ ndimage.gaussian_filter1d(rng.normal(size=(VOLUMES, CHANNELS)), 1)
    betas, _, rank, _ = np.linalg.lstsq(design, series)
    return betas[: len(IDS)], series - design @ betas, VOLUMES - rank


def trials(rng):
    betas, residuals, dofs = zip(*(fitted_run(rng) for _ in range(RUNS)), strict=True)
    given = np.vstack(betas), IDS, IDS * RUNS, np.repeat(range(RUNS), len(IDS))
    repeats = residuals_of_repeats(given[0], np.tile(range(len(IDS)), RUNS))
    yield "none", "", Observations(*given)
    for noise in ("diagonal", "shrinkage"):
        yield noise, "GLM residuals", Observations(*given, np.vstack(residuals), sum(dofs))
        yield noise, "repeats in the other runs", Observations(*given)
        yield noise, CONTROL, Observations(*given, repeats.rows, repeats.dof)


if __name__ == "__main__":
    found = defaultdict(list)
    with threadpool_limits(1):
        for seed in trange(int(sys.argv[1]) if sys.argv[1:] else 1000, leave=False, disable=None):
            for noise, source, data in trials(np.random.default_rng(seed)):
                found[noise, source].append(squareform(distance_matrix(data, "crossnobis", noise)))
    print("| Noise | Estimated from | Mean |\n|---|---|--:|")
    biased = False
    for (noise, source), distances in found.items():
        means = np.mean(distances, axis=1) / np.std(distances)
        print(f"| {noise} | {source} | {means.mean():.3f} ± {stats.sem(means):.3f} |")
        biased |= source != CONTROL and stats.ttest_1samp(means, 0).pvalue < 0.001
    sys.exit(bool(biased))
