"""One session's RDMs of one ROI, at every size, for a distance that needs its own fit."""

from rsaflow.distances import distance_matrix
from rsaflow.errors import about
from rsaflow.io.matrices import write_square
from rsaflow.io.nifti import require_same_grid
from rsaflow.io.notes import absent_conditions
from rsaflow.sources.fmri.folds import fold_notes
from rsaflow.sources.fmri.patterns import observe
from rsaflow.sources.fmri.rois import require_analysed, silent_voxels
from rsaflow.sources.fmri.saved import read_ids, read_roi_masks
from rsaflow.sources.fmri.session import load_session
from rsaflow.workflow.runtime import running

with running(snakemake) as job, about(f"ROI '{job['roi']}' of {job['session']}"):
    session = load_session(job["runs"], job.conditions.ids, job["model"])
    for table in job["selection"]:
        require_analysed(read_ids(table), session.ids)
    require_same_grid(job["runs"][0]["bold"], job["masks"][0])
    used, masks = read_roi_masks(job["masks"])
    data = observe(session, used, **job["method"])
    for mask, file in zip(masks, job.output.rdms, strict=True):
        write_square(file, distance_matrix(data.of_channels(mask), **job["method"]), session.ids)
    notes = absent_conditions(job.conditions.ids, session.ids)
    notes += silent_voxels(data.patterns, job["names"], masks)
    notes += fold_notes(session) if job["cross_validated"] else []
    job.write_notes(notes, source=job["roi"], member=job["session"])
