"""The steps that choose a session's ROIs, and save them as masks."""

from collections.abc import Callable
from functools import cache
from typing import ClassVar

import numpy as np

from rsaflow.arrays import Bools, Ints
from rsaflow.errors import about
from rsaflow.io.atlases import read_atlas
from rsaflow.io.brains import AnyGrid, read_grid, read_maps, require_same_grid, write_maps
from rsaflow.io.masks import read_mask, share_outside
from rsaflow.io.results import exclusion, mostly_lost
from rsaflow.sources.fmri import rois
from rsaflow.sources.fmri.settings import Choice
from rsaflow.sources.parcels import note_coverage, parcel_voxels
from rsaflow.study.base import MaskFile
from rsaflow.workflow.runtime import Running
from rsaflow.workflow.step import CAUTIONS, NOTES, Step


class SelectRois(Step):
    """It never sees the analysed runs."""

    tables: ClassVar = NOTES | CAUTIONS
    choices: dict[str, Choice]
    first_run: str  # whose header places the masks
    responsiveness: str
    midline_mm: float

    def run(self, job: Running) -> None:
        grid, (responsiveness,) = read_grid(self.first_run), read_maps(self.responsiveness)
        live = np.isfinite(responsiveness)
        read = cache(lambda mask: read_mask(grid=grid, **mask.model_dump()))

        @cache
        def voxels_of(key: str) -> dict[str, Ints]:
            roi, scores, free = self.choices[key], responsiveness, np.ones_like(live)
            for taken in (own for other in roi.exclude_rois for own in voxels_of(other).values()):
                free[taken] = False
            with about(f"ROI '{key}' of {self.key}"):
                if roi.contrast:
                    require_same_grid(roi.contrast, self.responsiveness)
                    (scores,) = read_maps(roi.contrast)
                parts = rois.roi_parts(roi, grid, free, self.midline_mm, read)
                if roi.atlas:
                    atlas = read_atlas(roi.atlas, grid).within(*parts.values())
                    note_coverage(job, key, self.key, roi.atlas, atlas, live)
                    return parcel_voxels(key, roi.places, atlas.within(live))
                parts = {name: part & live for name, part in parts.items()}
                masks = {n: rois.select_voxels(scores, parts, k) for n, k in roi.places.items()}
            for name, mask in masks.items():
                file = rois.mask_file(job.folder, self.key, name, self.first_run)
                write_maps(file, mask, grid, job.mark)
            return {name: np.flatnonzero(mask) for name, mask in masks.items()}

        voxels = {name: own for key in self.choices for name, own in voxels_of(key).items()}
        self._note_losses(job, grid, live, read)
        rois.save_voxels(job.output.voxels, voxels)

    def _note_losses(
        self, job: Running, grid: AnyGrid, live: Bools, read: Callable[[MaskFile], Bools]
    ) -> None:
        outside = cache(lambda mask: share_outside(mask.file, grid, mask.threshold, mask.labels))
        for key, mask in (
            (key, roi.mask) for key, roi in self.choices.items() if roi.mask and not roi.atlas
        ):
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
    like: str  # an image on its grid

    def run(self, job: Running) -> None:
        grid, voxels = read_grid(self.like), rois.read_voxels(job.input.voxels)[self.place]
        file = rois.mask_file(job.folder, self.session, self.place, self.like)
        write_maps(file, np.isin(np.arange(grid.size), voxels), grid, job.mark)
