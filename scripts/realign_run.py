"""One raw run, moved onto its session's first volume, and its six motion parameters."""

from rsaflow.sources.fmri.readers.sidecars import read_sidecars, read_timing
from rsaflow.sources.fmri.realign import realign_run
from rsaflow.workflow.runtime import running

with running(snakemake) as job:
    bold, sidecars = job["run"]["bold"], job["run"]["sidecars"]
    timing = read_timing(bold, sidecars, job["tr_s"])
    fields = {"StartTime": timing.start} | read_sidecars(sidecars)
    realign_run(bold, job["reference"], timing.tr, fields, **job.output, description=job.mark)
