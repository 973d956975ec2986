"""The RDM of each subject's or session's supplied patterns."""

from rsaflow.errors import about
from rsaflow.io.matrices import write_square
from rsaflow.patterns import half_rdm, observations_of, pattern_notes, two_sets_matrix, whole_rdm
from rsaflow.sources.patterns.reading import read_patterns
from rsaflow.sources.patterns.settings import Patterns
from rsaflow.workflow.runtime import running

with running(snakemake) as job:
    order, notes = job.conditions.ids, []
    for (member, own), target in zip(job["members"].items(), job.output.rdms, strict=True):
        spec = Patterns.model_validate(own)
        with about(f"source '{job['source']}' {member}".strip()):
            rows = read_patterns(spec, order)
            with about(spec.file):
                data = observations_of(rows, order)
                if job["half"] is not None:
                    matrix = half_rdm(data, spec, job["half"])
                else:
                    matrix = two_sets_matrix(data) if job["two_sets"] else whole_rdm(data, spec)
        write_square(target, matrix, data.ids)
        found = pattern_notes(rows, data, order, spec.cross_validated)
        notes += [{"member": member, **note} for note in found]
        del rows, data  # before the next subject's are read
    job.write_notes(notes, source=job["source"])
