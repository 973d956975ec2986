"""The t map of the mean response in a session's selection runs."""

from rsaflow.errors import about
from rsaflow.io.nifti import write_image
from rsaflow.sources.fmri.session import load_session
from rsaflow.workflow.runtime import running

with running(snakemake) as job, about(job["session"]):
    session = load_session(job["runs"], job.conditions.ids, job["model"])
    scores = session.t_maps(session.mean_of(session.ids)[None])[0]
    write_image(job.output.map, scores, session.grid, job.mark)
    job.write_table(job.output.trials, session.trial_rows(job["session"], job["part"]))
    job.write_notes(session.notes, source="fmri", member=job["session"])
