"""The t map of one localizer condition minus another."""

from rsaflow.errors import about
from rsaflow.io.nifti import write_image
from rsaflow.sources.fmri.session import load_session
from rsaflow.workflow.runtime import running

with running(snakemake) as job, about(f"localizer of {job['session']}"):
    session = load_session(job["runs"], None, job["model"])
    plus, minus = (session.mean_of([name]) for name in job["contrast"])
    write_image(job.output.map, session.t_maps((plus - minus)[None])[0], session.grid, job.mark)
    job.write_notes(session.notes, source=job["roi"], member=job["session"])
