"""From a session's runs to the patterns that a distance needs."""

import numpy as np

from rsaflow.arrays import Bools
from rsaflow.distances import Observations
from rsaflow.sources.fmri.folds import run_folds
from rsaflow.sources.fmri.session import Session
from rsaflow.study.distance import CROSS_VALIDATED


def observe(session: Session, voxels: Bools | None, distance: str, noise: str) -> Observations:
    """The session's patterns for correlation, else betas; run by run where cross-validated.

    With `noise: diagonal` the residuals are a single row with their sums of squares, so that a
    whole brain fits in memory. A voxel without signal has NaN.
    """
    if distance == "correlation":
        return Observations(session.patterns(voxels), session.ids, session.ids)
    folds = run_folds(session) if distance in CROSS_VALIDATED else [(session, session.ids)]
    conditions = [name for _, ids in folds for name in ids]
    channels = int(np.prod(session.grid.shape) if voxels is None else voxels.sum())
    volumes = sum(run.timing.volumes for fold, _ in folds for run in fold.runs)
    betas = np.empty((len(conditions), channels), np.float32)
    residuals = np.zeros((volumes if noise == "shrinkage" else 1, channels), np.float32)
    row = volume = dof = 0
    for fold, ids in folds:
        series = list(fold.read(voxels)) if noise == "shrinkage" or len(fold.runs) == 1 else None
        fit = fold.fit(series or voxels)
        betas[row : row + len(ids)] = fit.betas()[np.isin(fold.ids, ids)]
        row, dof = row + len(ids), dof + fit.dof
        if series and noise == "shrinkage":
            for number, own in enumerate(series):
                residuals[volume : volume + len(own[0])] = fit.residuals(number, *own)
                volume += len(own[0])
        else:
            residuals[0] = np.sqrt(residuals[0] ** 2 + fit.variances() * fit.dof)
    numbers = [number for number, (_, ids) in enumerate(folds) for _ in ids]
    if noise == "none":
        return Observations(betas, session.ids, conditions, numbers)
    return Observations(betas, session.ids, conditions, numbers, residuals, dof)
