"""The steps that choose a session's ROIs, and give their RDMs from one reading of its runs."""

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import cache
from typing import ClassVar

import numpy as np

from rsaflow.arrays import Bools, Ints
from rsaflow.errors import about
from rsaflow.io.masks import read_mask, share_outside
from rsaflow.io.nifti import Grid, read_grid, read_maps, require_same_grid, write_image
from rsaflow.io.results import absent_conditions, exclusion, mostly_lost
from rsaflow.sources.fmri import rois
from rsaflow.sources.fmri.glm import BLOCK_VOXELS
from rsaflow.sources.fmri.mapping import OnRuns
from rsaflow.sources.fmri.observing import fold_notes, observe
from rsaflow.sources.fmri.session import Session
from rsaflow.sources.fmri.settings import Choice
from rsaflow.stacks.estimation import Measured, Observed, estimate
from rsaflow.stacks.stack import Stack
from rsaflow.study.base import MaskFile
from rsaflow.study.distance import Distance
from rsaflow.workflow.resources import Size
from rsaflow.workflow.runtime import Running
from rsaflow.workflow.source import Measure
from rsaflow.workflow.step import CAUTIONS, NOTES, Settings, Step


class SelectRois(Step):
    """It never sees the analysed runs."""

    tables: ClassVar = NOTES | CAUTIONS
    choices: dict[str, Choice]
    first_run: str  # whose header places the masks
    midline_mm: float

    def run(self, job: Running) -> None:
        reference, contrasts = job.input.responsiveness, job.input.get("contrasts", [])
        grid, (responsiveness,) = read_grid(self.first_run), read_maps(reference)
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
        self._note_losses(job, grid, np.isfinite(responsiveness), read)
        rois.save_voxels(job.output.voxels, masks)

    def _note_losses(
        self, job: Running, grid: Grid, live: Bools, read: Callable[[MaskFile], Bools]
    ) -> None:
        outside = cache(lambda mask: share_outside(mask.file, grid, mask.threshold, mask.labels))
        for key, mask in ((key, roi.mask) for key, roi in self.choices.items() if roi.mask):
            size, silent = read(mask).sum(), np.sum(read(mask) & ~live)
            reasons = {
                f"{silent} of the mask's {size} have no signal": silent > 0,
                f"{outside(mask):.0%} of the mask is outside the runs": outside(mask) >= 0.005,
            }
            notes = (exclusion("voxels", key, text) for text, holds in reasons.items() if holds)
            job.note(notes, key, self.key)
            lost = 1 - (1 - outside(mask)) * (1 - silent / size)
            job.cautions += mostly_lost(f"{key}_{self.key}", lost, "mask's voxels")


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
    tables: ClassVar = NOTES | CAUTIONS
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
        return megabytes + 8 * size.series + 100 * size.pairs, 3 * seconds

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
                        share, name = silent / len(channels[place]), self.member.name(place)
                        job.cautions += mostly_lost(name, share, "ROI's voxels")
                    notes += on_halves
                    yield stack
                job.note([*notes, *lost()], key, self.member.label)
