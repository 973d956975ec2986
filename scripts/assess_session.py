"""A session's motion, design, mean image and timing, and its RDMs from each half of the runs."""

from rsaflow.analysis.cautions import session_cautions, trial_cautions
from rsaflow.errors import about
from rsaflow.io.files import save_arrays
from rsaflow.io.nifti import write_image
from rsaflow.io.results import write_cells
from rsaflow.sources.fmri import quality
from rsaflow.sources.fmri.rois import split_runs
from rsaflow.sources.fmri.session import load_session
from rsaflow.workflow.runtime import running

with running(snakemake) as job, about(job["session"]):
    session = load_session(job["runs"], job.conditions.ids, job["model"])
    analysed = session.of(split_runs(session.runs)[job["part"]])
    mean, shifts = quality.scan_runs(session)
    write_image(job.output.mean, mean, session.grid, job.mark)
    write_cells(job.output.matrix, quality.first_design(analysed))
    save_arrays(job.output.halves, quality.roi_matrices(session, job.conditions.ids, job["groups"]))
    runs, design = list(quality.run_rows(session)), list(quality.design_rows(analysed))
    tables = {
        "onset_shifts": shifts,
        "runs": runs,
        "design": design,
        "motion": quality.volume_rows(session),
    }
    for name, rows in tables.items():
        job.write_table(
            job.output[name], ({"member": job["session"], **row} for row in rows), ["member"]
        )
    cautions = list(session_cautions(job["session"], shifts, runs, design))
    if job["biased"]:
        cautions += trial_cautions(job["session"], list(analysed.trials.values()))
    job.write_table(job.output.cautions, cautions, ["check"])
