"""One ROI of one session, at every size. It never sees the analysed runs."""

import numpy as np

from rsaflow.errors import about
from rsaflow.io.nifti import read_grid, read_maps, read_mask, require_same_grid, write_image
from rsaflow.sources.fmri.rois import roi_parts, select_voxels
from rsaflow.workflow.runtime import running

with running(snakemake) as job, about(job["name"]):
    require_same_grid(job["scores"], job["responsiveness"])
    grid = read_grid(job["responsiveness"])
    allowed = np.isfinite(read_maps(job["responsiveness"])[0])
    for file in job["exclude_rois"]:
        allowed &= ~read_mask(file, grid)
    parts = roi_parts(job.settings, grid, allowed)
    scores = read_maps(job["scores"])[0]
    for size, file in zip(job["sizes"] or [None], job.output, strict=True):
        write_image(file, select_voxels(scores, parts, size), grid, job.mark)
