"""The steps that choose a session's ROIs, and give their RDMs from one reading of its runs."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cache

import numpy as np

from rsaflow.arrays import Bools, Ints
from rsaflow.distances import Observations
from rsaflow.errors import InputError, about, listing
from rsaflow.io.nifti import read_grid, read_maps, read_mask, require_same_grid, write_image
from rsaflow.io.paths import Member
from rsaflow.io.results import Note, absent_conditions, exclusion
from rsaflow.sources.fmri import rois
from rsaflow.sources.fmri.glm import BLOCK_VOXELS, SILENT
from rsaflow.sources.fmri.mapping import OnRuns
from rsaflow.sources.fmri.rois import KEY
from rsaflow.sources.fmri.session import LoadedRun, Session
from rsaflow.sources.fmri.settings import Choice
from rsaflow.stacks.estimation import Measured, Observed, estimate
from rsaflow.stacks.stack import Provenance, Stack
from rsaflow.study.distance import Distance
from rsaflow.workflow.resources import Size
from rsaflow.workflow.runtime import Running
from rsaflow.workflow.source import Measure
from rsaflow.workflow.step import Settings, Step

# Folds count equally, so one wild estimate, as of a trial cut off by the run's end, spoils all.
MOST_VARIANCE = 10


class SelectRois(Step):
    """It never sees the analysed runs."""

    choices: dict[str, Choice]
    midline_mm: float

    def run(self, job: Running) -> None:
        reference, contrasts = job.input.responsiveness, job.input.get("contrasts", [])
        grid, (responsiveness,) = read_grid(reference), read_maps(reference)
        read = cache(lambda mask: read_mask(grid=grid, **mask.model_dump()))

        @cache
        def masks_of(key: str) -> dict[str, Bools]:
            roi, scores = self.choices[key], responsiveness
            taken = [mask for other in roi.exclude_rois for mask in masks_of(other).values()]
            with about(f"ROI '{key}' of {self.key}"):
                if roi.contrast is not None:
                    require_same_grid(contrasts[roi.contrast], reference)
                    (scores,) = read_maps(contrasts[roi.contrast])
                free = np.isfinite(responsiveness) & ~np.any(taken, axis=0)
                parts = rois.roi_parts(roi, grid, free, self.midline_mm, read)
                return {
                    name: rois.select_voxels(scores, parts, k) for name, k in roi.places.items()
                }

        masks = {name: mask for key in self.choices for name, mask in masks_of(key).items()}
        for name, mask in masks.items():
            write_image(rois.mask_file(job.folder, self.key, name), mask, grid, job.mark)
        rois.save_voxels(job.output.voxels, masks)


class ExportMask(Step):
    session: str
    place: str

    def run(self, job: Running) -> None:
        grid, voxels = read_grid(job.input.grid), rois.read_voxels(job.input.voxels)[self.place]
        write_image(
            job.output.mask, np.isin(np.arange(math.prod(grid.shape)), voxels), grid, job.mark
        )


class Alike(Settings):
    """ROIs with the same runs and distance, which share their fits."""

    how: Distance
    spares_runs: bool
    places: dict[str, list[str]]  # of each ROI

    def mask(self, size: int, voxels: Mapping[str, Ints]) -> Bools:
        """Maps are fitted in whole blocks, which round exactly as the saved maps do."""
        numbers = np.concatenate([voxels[name] for names in self.places.values() for name in names])
        step = BLOCK_VOXELS if self.how.distance == "correlation" else 1
        return np.isin(np.arange(size) // step, numbers // step)


class MeasureSession(Measure, OnRuns):
    groups: list[Alike]
    two_sets: list[str]  # the ROIs that have them

    def stacks(self, job: Running) -> Iterator[Stack]:
        with about(self.member.label):
            session, voxels = self.session(job), rois.read_voxels(job.input.voxels)
        size = math.prod(session.grid.shape)
        masks = [group.mask(size, voxels) for group in self.groups]
        used = np.logical_or.reduce(masks)
        held = session.at(used, keep=True)
        for group, mask in zip(self.groups, masks, strict=True):
            position = np.cumsum(mask) - 1
            channels = {name: position[numbers] for name, numbers in voxels.items()}
            yield from self._alike(job, held.at(mask[used]), group, channels)

    def needs(self, size: Size) -> tuple[float, float]:
        megabytes, seconds = OnRuns.needs(self, size)
        return megabytes + 4 * size.series + 100 * size.pairs, 3 * seconds

    def _alike(
        self, job: Running, session: Session, group: Alike, channels: Mapping[str, Ints]
    ) -> Iterator[Stack]:
        whole, *halves = map(session.part, rois.run_parts(group.spares_runs))
        fitted = cache(lambda number: observe((*halves, whole)[number], group.how, self.member))
        lost = cache(lambda: fold_notes(whole) if group.how.cross_validated else [])

        def measured(place: str) -> Measured:
            def cut(number: int) -> Observed:
                (data,) = fitted(number).ensembles
                return replace(fitted(number), ensembles=[data.of_channels(channels[place])])

            return Measured(cut(-1), lambda k: map(cut, [k] * all(half.runs for half in halves)))

        for key, places in group.places.items():
            with about(f"ROI '{key}' of {self.member.label}"):
                if group.spares_runs:
                    rois.require_analysed(session.part("selection").ids, whole.ids)
                notes = absent_conditions(job.conditions.ids, whole.ids)
                for place, data in zip(places, map(measured, places), strict=True):
                    two_sets = key in self.two_sets
                    stack, on_halves = estimate(data, group.how, place, self.member, two_sets)
                    if silent := np.isnan(data.whole.ensembles[0].patterns).any(axis=0).sum():
                        reason = f"{silent} have no signal in an analysed run"
                        notes.append(exclusion("voxels", place, reason))
                    notes += on_halves
                    yield stack
                job.note([*notes, *lost()], key, self.member.label)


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
