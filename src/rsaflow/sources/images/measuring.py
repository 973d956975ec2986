"""The job that gives one image model's RDM."""

from rsaflow.io.notes import absent_conditions
from rsaflow.models.compute import ModelSettings, compute_model
from rsaflow.sources.images.settings import Modelling
from rsaflow.stacks.stack import Stack
from rsaflow.workflow.exports import save_stack
from rsaflow.workflow.runtime import Running


def measure_model(job: Running, settings: Modelling) -> None:
    options = ModelSettings(**settings.used, threads=job.threads)
    result = compute_model(settings.model, job.conditions.images, options)
    job.note(
        [*result.notes, *absent_conditions(job.conditions.ids, result.rdm.ids)], settings.model
    )
    save_stack(job, [Stack.of(result.rdm, settings.model)])
