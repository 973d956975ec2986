"""Each condition's map of t values or betas, from some of a session's runs."""

from rsaflow.errors import about
from rsaflow.io.matrices import write_square
from rsaflow.io.nifti import write_image
from rsaflow.sources.fmri.session import load_session
from rsaflow.workflow.runtime import running

with running(snakemake) as job, about(job["session"]):
    session = load_session(job["runs"], job.conditions.ids, job["model"])
    write_image(job.output.maps, session.patterns(), session.grid, job.mark)
    write_square(job.output.imprint, session.model.imprint(), session.ids)
    write_square(job.output.squared, session.model.imprint(squared=True), session.ids)
    job.write_table(job.output.trials, session.trial_rows(job["session"], job["part"]))
    job.write_notes(session.notes, source="fmri", member=job["session"])
