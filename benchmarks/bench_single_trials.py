"""Least squares separate against nilearn's loop over trials, both from the series in memory."""

import sys

import numpy as np
from nilearn.glm import compute_contrast
from nilearn.glm.first_level import run_glm
from timing import report, seconds

from rsaflow.sources.fmri.design import RunDesign, drift_predictors, event_predictors
from rsaflow.sources.fmri.separate import SeparateModel


def measured(trials, voxels, volumes, target):
    rng, ids = np.random.default_rng(0), list(map(str, range(trials)))
    onsets = np.linspace(4, 2 * volumes - 24, trials) + rng.uniform(0, 2, trials)
    columns = event_predictors(2.0 * np.arange(volumes), onsets, np.ones(trials), ids, ids, "spm")
    design = RunDesign(columns, drift_predictors(volumes))
    series = 100 + columns @ rng.normal(size=(trials, voxels)) + rng.normal(size=(volumes, voxels))
    series, expected = series.astype(np.float32), np.empty((2, trials, voxels))

    def loop():
        for trial, own in enumerate(columns.T):
            full = np.column_stack([own, columns.sum(axis=1) - own, design.nuisance])
            result = compute_contrast(*run_glm(series, full, "ols"), np.eye(full.shape[1])[0], "t")
            expected[:, trial] = result.effect_size(), result.stat()

    def ours():
        fit = SeparateModel([design], ids).fit([series])
        return fit.betas(), fit.t_maps()

    theirs = seconds(loop, 1)
    difference = np.abs(ours() - expected).max()
    task = f"Betas and t of {trials} trials × {voxels:,} voxels (differ by {difference:.1e})"
    return report(task, seconds(ours), "nilearn", theirs, target) and difference < 1e-3


sys.exit(not all([measured(96, 40_000, 300, 100), measured(20, 500, 100, 2)]))
