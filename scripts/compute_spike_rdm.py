"""The RDM of all the units of a source, those of its halves, and its numbers of trials."""

from rsaflow.errors import about
from rsaflow.io.matrices import write_square
from rsaflow.io.notes import note
from rsaflow.sources.spikes.population import population_of
from rsaflow.sources.spikes.quality import TrialCounts
from rsaflow.sources.spikes.rdms import half_rdm, two_sets_matrix, whole_rdm, without_z_score
from rsaflow.sources.spikes.readers.source import read_source
from rsaflow.sources.spikes.settings import Spikes
from rsaflow.workflow.runtime import running

with running(snakemake) as job, about(f"source '{job['source']}'"):
    spec, ids = Spikes.model_validate(job["spec"]), job.conditions.ids
    trials = read_source(spec, job["recordings"], ids, [spec.window_ms])
    population = population_of(trials, ids, spec)
    write_square(job.output.rdm, whole_rdm(population, spec), population.ids)

    flat = without_z_score(population, spec)
    analysed = note("units", len(population.unit_names) - len(flat), "analysed")
    notes = [analysed, *trials.notes, *population.notes, *flat]
    for half, file in enumerate((job.output.half1, job.output.half2)):
        matrix, failure = half_rdm(population, spec, half)
        write_square(file, matrix, population.ids)
        notes += failure
    if spec.two_sets:
        write_square(job.output.two_sets, two_sets_matrix(population, spec), population.ids)
    job.write_notes(notes, source=job["source"])

    counts = TrialCounts(job["source"], population)
    job.write_table(job.output.trials, counts.matrix_rows())
    job.write_table(job.output.spike_conditions, counts.condition_rows())
    job.write_table(
        job.output.spike_units, counts.unit_rows(spec.window_ms, {own["id"] for own in flat})
    )
