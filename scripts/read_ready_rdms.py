"""Check each RDM of a source, and put it in the order of the conditions table."""

from rsaflow.io.matrices import write_square
from rsaflow.io.notes import absent_conditions
from rsaflow.sources.rdms.reading import read_ready_rdm
from rsaflow.sources.rdms.settings import ReadyRdm
from rsaflow.workflow.runtime import running

with running(snakemake) as job:
    ids, notes = job.conditions.ids, []
    for (member, own), target in zip(job["members"].items(), job.output.rdms, strict=True):
        rdm = read_ready_rdm(ReadyRdm.model_validate(own), ids)
        write_square(target, rdm.matrix, rdm.ids)
        notes += [{"member": member, **note} for note in absent_conditions(ids, rdm.ids)]
    job.write_notes(notes, source=job["source"])
