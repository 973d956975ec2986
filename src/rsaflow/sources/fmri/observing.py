"""A session's fits as observations: patterns with their conditions, folds and noise."""

from collections import Counter
from collections.abc import Callable, Iterable
from functools import cached_property
from typing import NamedTuple

import numpy as np
import scipy

from rsaflow.arrays import Floats, Ints, codes
from rsaflow.distances import Observations
from rsaflow.distances.autocorrelation import Timeline, kernel_shares
from rsaflow.errors import InputError, listing
from rsaflow.io.paths import Member
from rsaflow.io.results import Note, exclusion
from rsaflow.sources.fmri.glm import AutoregressiveFit, Fit, Series
from rsaflow.sources.fmri.rois import KEY
from rsaflow.sources.fmri.session import Session
from rsaflow.stacks.estimation import Observed
from rsaflow.stacks.stack import Provenance
from rsaflow.study.distance import Distance

# Folds count equally, so one wild estimate, as of a trial cut off by the run's end, spoils all.
MOST_VARIANCE = 10
SAMPLED_VOXELS = 500  # that the residuals' autocorrelation is measured in


Voxels = Ints | slice


def observe(session: Session, how: Distance, member: Member) -> Observed:
    """At all its voxels."""
    return Observer(session, how, member).of(session)(slice(None))


class Observer:
    """A session's patterns for correlation, else betas; run by run where cross-validated.

    A voxel without signal has NaN.
    """

    def __init__(self, session: Session, how: Distance, member: Member) -> None:
        self._session, self._how, self._member = session, how, member

    def of(self, part: Session) -> Callable[[Voxels], Observed]:
        """For some of its runs: what they show at any voxels."""
        at = (
            self._by_run(part)
            if self._how.cross_validated
            else _pooled(part, self._how).of_channels
        )
        shown = {run.files["run"]: set(run.events.names) for run in part.runs}
        runs = {name: [run for run in shown if name in shown[run]] for name in part.ids}
        recordings = [(KEY, *(*self._member.path, "")[:2], run) for run in shown]
        has_folds = min(map(len, runs.values())) > 1
        known = Provenance(part.ids, recordings, part.trials, runs, has_folds=has_folds)
        return lambda voxels: Observed([at(voxels)], known)

    @cached_property
    def _fits(self) -> tuple[Floats, dict[tuple[str, str], int], dict[str, _Spread]]:
        """Each run is fitted once: all betas, the row of each run and condition, and the noise."""
        folds = {fold.runs[0].files["run"]: fold for fold in self._session.folds}
        cells = [(run, name) for run, fold in folds.items() for name in fold.ids]
        spreads, row = {}, 0
        for run, fold in folds.items():
            estimates = (fit := fold.fit(series := list(fold.read()))).betas()
            if not row:
                betas = np.empty((len(cells), estimates.shape[1]), np.float32)
            betas[row : (row := row + len(estimates))] = estimates
            spreads[run] = _Spread.of(fit, series, self._how)
            del series, fit  # before the next run is read
        return betas, {cell: row for row, cell in enumerate(cells)}, spreads

    def _by_run(self, part: Session) -> Callable[[Voxels], Observations]:
        kept = kept_in_folds(self._session.folds, part)
        betas, row_of, spreads = self._fits
        cells = [(run, name) for run, ids in kept.items() for name in ids]
        runs, conditions = zip(*cells, strict=True)
        rows = [row_of[cell] for cell in cells] if len(cells) < len(betas) else slice(None)
        noises = [spreads[run] for run in kept]
        dof, folds = sum(noise.dof for noise in noises), codes(runs).tolist()

        labelled = Observations(betas[rows, :1], part.ids, conditions, folds, dof=dof)
        _ = labelled.present  # which all its copies then share

        def at(voxels: Voxels) -> Observations:
            residuals = None
            if self._how.noise != "none":
                residuals = np.vstack([noise.residuals[:, voxels] for noise in noises])
            return labelled.with_values(betas[:, voxels][rows], residuals)

        return at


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
    spread = _Spread.of(fit, series, how)
    noise = None if how.noise == "none" else spread.residuals, spread.dof, deviations, covariance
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


class _Spread(NamedTuple):
    """A fit's residuals. Unless `noise` is shrinkage, one row of lengths, so that a brain fits."""

    residuals: Floats
    dof: int

    @classmethod
    def of(cls, fit: Fit | AutoregressiveFit, series: list[Series], how: Distance) -> _Spread:
        if how.noise == "shrinkage":
            return cls(
                np.vstack([fit.residuals(at, *run) for at, run in enumerate(series)]), fit.dof
            )
        return cls(np.sqrt(fit.variances() * fit.dof, dtype=np.float32)[None], fit.dof)


def kept_in_folds(folds: Iterable[Session], session: Session) -> dict[str, list[str]]:
    """For each run of the session, the conditions that it estimates nearly as well as others do."""
    names = {run.files["run"] for run in session.runs}
    variances = {
        name: dict(zip(fold.ids, np.diag(fold.model.covariance), strict=True))
        for fold in folds
        if (name := fold.runs[0].files["run"]) in names
    }
    best = {
        name: min((run.get(name, np.inf) for run in variances.values()), default=np.inf)
        for name in session.ids
    }
    kept = {
        run: [name for name in own if own[name] <= MOST_VARIANCE * best[name]]
        for run, own in variances.items()
    }
    counts = Counter(name for ids in kept.values() for name in ids)
    if rare := [name for name in session.ids if counts[name] < 2]:
        raise InputError(
            f"condition {listing(rare)} can be estimated in fewer than 2 of the analysed runs, "
            "which a cross-validated distance needs. Move it to `nuisance_events`, or use a "
            "distance that is not cross-validated."
        )
    return kept


def run_folds(session: Session) -> dict[str, list[str]]:
    return kept_in_folds(session.folds, session)


def fold_notes(session: Session) -> list[Note]:
    kept = run_folds(session)
    reason = "it can hardly be estimated from that run alone"
    return [
        exclusion("condition in a fold", f"{name} in run {run.files['run']}", reason)
        for run in session.runs
        for name in dict.fromkeys(run.events.names)
        if name not in kept.get(run.files["run"], ())
    ]
