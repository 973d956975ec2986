"""From a session's runs to the observations that a distance needs."""

from dataclasses import replace

import numpy as np

from rsaflow.distances import Observations
from rsaflow.io.paths import Member
from rsaflow.sources.fmri.folds import run_folds
from rsaflow.sources.fmri.rois import KEY
from rsaflow.sources.fmri.session import Session
from rsaflow.stacks.estimation import Observed
from rsaflow.stacks.stack import Provenance
from rsaflow.study.distance import Distance


def observe(session: Session, how: Distance, member: Member) -> Observed:
    """The session's patterns for correlation, else betas; run by run where cross-validated.

    A voxel without signal has NaN.
    """
    if how.distance == "correlation":
        data = Observations(session.patterns(), session.ids, session.ids)
    else:
        data = _betas(session, how)
    shown = {run.files["run"]: set(run.events.names) for run in session.runs}
    provenance = Provenance(
        session.ids,
        [(KEY, *(*member.path, "")[:2], run) for run in shown],
        session.trials,
        {name: [run for run in shown if name in shown[run]] for name in session.ids},
        dict(zip(session.ids, np.sqrt(session.energies).tolist(), strict=True)),
    )
    return Observed([replace(data, covariance=session.model.covariance)], provenance)


def _betas(session: Session, how: Distance) -> Observations:
    """With `noise: diagonal` the residuals are one row of lengths, so that a whole brain fits."""
    folds = run_folds(session) if how.cross_validated else [(session, session.ids)]
    conditions = [name for _, ids in folds for name in ids]
    numbers = [number for number, (_, ids) in enumerate(folds) for _ in ids]
    shrinks = how.noise == "shrinkage"
    volumes = sum(run.timing.volumes for fold, _ in folds for run in fold.runs) if shrinks else 1
    row = volume = dof = 0
    for fold, ids in folds:
        series = list(fold.read()) if shrinks or len(fold.runs) == 1 else []
        fit = fold.fit(series)
        estimates = fit.betas()[np.isin(fold.ids, ids)]
        if not row:
            betas = np.empty((len(conditions), estimates.shape[1]), np.float32)
            residuals = np.zeros((volumes, estimates.shape[1]), np.float32)
        betas[row : row + len(ids)] = estimates
        row, dof = row + len(ids), dof + fit.dof
        for number, (values, scale) in enumerate(series if shrinks else ()):
            residuals[volume : volume + len(values)] = fit.residuals(number, values, scale)
            volume += len(values)
        if not shrinks:
            residuals[0] = np.sqrt(residuals[0] ** 2 + fit.variances() * fit.dof)
    noise = (None, None) if how.noise == "none" else (residuals, dof)
    return Observations(betas, session.ids, conditions, numbers, *noise)
