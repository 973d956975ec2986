"""The job that chooses a session's ROIs. It never sees the analysed runs."""

from functools import cache

import numpy as np

from rsaflow.arrays import Bools
from rsaflow.errors import about
from rsaflow.io.nifti import read_grid, read_maps, read_mask, require_same_grid, write_image
from rsaflow.sources.fmri.rois import (
    allowed_voxels,
    hemisphere_parts,
    mask_file,
    save_voxels,
    select_voxels,
)
from rsaflow.sources.fmri.settings import Selecting
from rsaflow.workflow.runtime import Running


def select_rois(job: Running, settings: Selecting) -> None:
    reference, contrasts = job.input.responsiveness, job.input.get("contrasts", [])
    grid, (responsiveness,) = read_grid(reference), read_maps(reference)
    read = cache(lambda mask: read_mask(grid=grid, **mask.model_dump()))

    @cache
    def masks_of(key: str) -> dict[str, Bools]:
        roi, scores = settings.rois[key], responsiveness
        taken = [mask for other in roi.exclude_rois for mask in masks_of(other).values()]
        with about(f"ROI '{key}' of {settings.session}"):
            if roi.contrast is not None:
                require_same_grid(contrasts[roi.contrast], reference)
                (scores,) = read_maps(contrasts[roi.contrast])
            allowed = allowed_voxels(roi, grid, read) & np.isfinite(responsiveness)
            parts = hemisphere_parts(
                allowed & ~np.any(taken, axis=0), grid, roi.hemisphere, settings.midline_mm
            )
            return {name: select_voxels(scores, parts, size) for name, size in roi.places.items()}

    masks = {name: mask for key in settings.rois for name, mask in masks_of(key).items()}
    for name, mask in masks.items():
        write_image(mask_file(job.orders.folder, settings.session, name), mask, grid, job.mark)
    save_voxels(job.output.voxels, masks)
