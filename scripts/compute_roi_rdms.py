"""One session's correlation RDMs of one ROI, at every size, from the saved maps."""

from rsaflow.errors import about
from rsaflow.io.matrices import write_square
from rsaflow.io.notes import absent_conditions
from rsaflow.rdm import pattern_dissimilarities
from rsaflow.sources.fmri.rois import require_analysed, silent_voxels
from rsaflow.sources.fmri.saved import read_ids, read_pattern_sets, read_roi_masks
from rsaflow.workflow.runtime import running

with running(snakemake) as job, about(f"ROI '{job['roi']}' of {job['session']}"):
    used, masks = read_roi_masks(job["masks"])
    sets, ids = read_pattern_sets(job["saved"], used, job["masks"][0])
    for table in job["selection"]:
        require_analysed(read_ids(table), ids)
    for mask, file in zip(masks, job.output.rdms, strict=True):
        write_square(file, pattern_dissimilarities([own[:, mask] for own in sets], ids), ids)
    notes = absent_conditions(job.conditions.ids, ids) + silent_voxels(sets[0], job["names"], masks)
    job.write_notes(notes, source=job["roi"], member=job["session"])
