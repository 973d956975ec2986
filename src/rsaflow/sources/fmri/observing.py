"""A session's fits as observations: patterns with their conditions, folds and noise."""

from collections import Counter
from dataclasses import replace

import numpy as np
import scipy

from rsaflow.arrays import Floats
from rsaflow.distances import Observations
from rsaflow.distances.autocorrelation import Timeline, kernel_shares
from rsaflow.errors import InputError, listing
from rsaflow.io.paths import Member
from rsaflow.io.results import Note, exclusion
from rsaflow.sources.fmri.glm import SILENT, AutoregressiveFit, Fit, Series
from rsaflow.sources.fmri.rois import KEY
from rsaflow.sources.fmri.session import LoadedRun, Session
from rsaflow.stacks.estimation import Observed
from rsaflow.stacks.stack import Provenance
from rsaflow.study.distance import Distance

# Folds count equally, so one wild estimate, as of a trial cut off by the run's end, spoils all.
MOST_VARIANCE = 10
SAMPLED_VOXELS = 500  # that the residuals' autocorrelation is measured in


def observe(session: Session, how: Distance, member: Member) -> Observed:
    """The session's patterns for correlation, else betas; run by run where cross-validated.

    A voxel without signal has NaN.
    """
    data = _by_run(session, how) if how.cross_validated else _pooled(session, how)
    shown = {run.files["run"]: set(run.events.names) for run in session.runs}
    runs = {name: [run for run in shown if name in shown[run]] for name in session.ids}
    recordings = [(KEY, *(*member.path, "")[:2], run) for run in shown]
    has_folds = min(map(len, runs.values())) > 1
    return Observed(
        [data], Provenance(session.ids, recordings, session.trials, runs, has_folds=has_folds)
    )


def _by_run(session: Session, how: Distance) -> Observations:
    folds = run_folds(session)
    conditions = [name for _, ids in folds for name in ids]
    numbers = [number for number, (_, ids) in enumerate(folds) for _ in ids]
    spread, row = _Spread(how, [fold for fold, _ in folds]), 0
    for fold, ids in folds:
        fit = fold.fit(series := list(fold.read()))
        estimates = fit.betas()[np.isin(fold.ids, ids)]
        if not row:
            betas = np.empty((len(conditions), estimates.shape[1]), np.float32)
        betas[row : row + len(ids)] = estimates
        row += len(ids)
        spread.add(fit, series)
    return Observations(betas, session.ids, conditions, numbers, spread.residuals, spread.dof)


def _pooled(session: Session, how: Distance) -> Observations:
    """From one fit of all runs. Its noise comes from their differences, or else from the design."""
    series = list(session.read()) if how.noise == "shrinkage" else []
    fit = session.fit(series, by_run=(measurable := session.model.runs_show_noise))
    covariance = None
    if measurable:
        deviations = fit.deviations()
    else:
        deviations, covariance = _noise_of_design(session, fit)
    patterns = fit.betas()
    if how.distance == "correlation" and session.settings.patterns == "t":
        # A pattern's scale changes no correlation. On this one, conditions are comparable.
        patterns = fit.t_maps() * np.sqrt(np.diag(session.model.covariance))[:, None]
        deviations /= np.sqrt(fit.variances())
    (spread := _Spread(how, [session])).add(fit, series)
    noise = spread.residuals, spread.dof, deviations, covariance
    return Observations(patterns, session.ids, session.ids, None, *noise)


def _noise_of_design(session: Session, fit: Fit | AutoregressiveFit) -> tuple[Floats, Floats]:
    """Samples of the betas' noise, and its covariance under the residuals' autocorrelation."""
    model, designs = session.model, session.designs
    live = np.flatnonzero(np.isfinite(fit.variances()))
    sampled, series = live[:: -(-len(live) // SAMPLED_VOXELS) or 1], []
    for run, (values, scale) in enumerate(session.read()):
        series.append(scale * np.subtract(values[:, sampled], values[0, sampled], dtype=float))
        if not run:
            rows = np.linspace(0, len(values) - 1, len(session.ids)).astype(int)
            samples = fit.residuals(0, values, scale)[rows]
    nuisance = scipy.linalg.block_diag(*(design.nuisance for design in designs))
    design = np.hstack([model.predictors, nuisance])
    timeline = Timeline(design, model.estimator)
    shares = kernel_shares(timeline.expected, timeline.products(np.vstack(series), True))
    covariance = np.tensordot(shares, timeline.covariances, 1)
    # Residuals are smaller than the noise, by what the model has taken out of them.
    lost = len(design) / (shares @ timeline.expected[0])
    return (samples * np.sqrt(lost * np.diag(covariance))[:, None])[None], covariance


class _Spread:
    """The fits' residuals. With `noise: diagonal`, one row of lengths, so that a brain fits."""

    def __init__(self, how: Distance, sessions: list[Session]) -> None:
        self._noise, self._filled = how.noise, 0
        self._volumes = sum(run.timing.volumes for session in sessions for run in session.runs)
        self.residuals: Floats | None = None
        self.dof = 0

    def add(self, fit: Fit | AutoregressiveFit, series: list[Series]) -> None:
        if self._noise == "none":
            return
        squares, self.dof = fit.variances() * fit.dof, self.dof + fit.dof
        if self.residuals is None:
            rows = self._volumes if self._noise == "shrinkage" else 1
            self.residuals = np.zeros((rows, len(squares)), np.float32)
        if self._noise == "diagonal":
            self.residuals[0] = np.sqrt(self.residuals[0] ** 2 + squares)
        for run, (values, scale) in enumerate(series if self._noise == "shrinkage" else ()):
            rows, self._filled = self._filled, self._filled + len(values)
            self.residuals[rows : self._filled] = fit.residuals(run, values, scale)


def run_folds(session: Session) -> list[tuple[Session, list[str]]]:
    """Each run alone, with the conditions that it estimates nearly as well as other runs do."""
    folds = [session.of([run]) for run in map(_responding, session.runs) if run.events.names]
    variances = [dict(zip(f.ids, np.diag(f.model.covariance), strict=True)) for f in folds]
    best = {name: min(run.get(name, np.inf) for run in variances) for name in session.ids}
    kept = [[name for name in run if run[name] <= MOST_VARIANCE * best[name]] for run in variances]
    counts = Counter(name for ids in kept for name in ids)
    if rare := [name for name in session.ids if counts[name] < 2]:
        raise InputError(
            f"condition {listing(rare)} can be estimated in fewer than 2 of the analysed runs, "
            "which a cross-validated distance needs. Move it to `nuisance_events`, or use a "
            "distance that is not cross-validated."
        )
    return list(zip(folds, kept, strict=True))


def fold_notes(session: Session) -> list[Note]:
    kept = {fold.runs[0].files["run"]: ids for fold, ids in run_folds(session)}
    reason = "it can hardly be estimated from that run alone"
    return [
        exclusion("condition in a fold", f"{name} in run {run.files['run']}", reason)
        for run in session.runs
        for name in dict.fromkeys(run.events.names)
        if name not in kept.get(run.files["run"], ())
    ]


def _responding(run: LoadedRun) -> LoadedRun:
    """Without the conditions whose response begins only after the run."""
    ids = list(set(run.events.names))
    lengths = np.linalg.norm(run.predictors(run.events, ids), axis=0)
    responding = np.isin(run.events.names, np.array(ids)[lengths >= SILENT])
    return replace(run, events=run.events.where(responding))
