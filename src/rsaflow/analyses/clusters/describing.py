"""The job that gives each image's HMAX-C2 vector and low-level properties, to make categories."""

import numpy as np

from rsaflow.io.files import save_arrays
from rsaflow.models.compute import ModelSettings, compute_model
from rsaflow.models.properties import low_level_properties
from rsaflow.sources.images.settings import Modelling
from rsaflow.workflow.runtime import Running


def describe_images(job: Running, settings: Modelling) -> None:
    images, options = job.conditions.images, ModelSettings(**settings.used, threads=job.threads)
    described = {"ids": np.array(list(images) if len(images) > 1 else [], dtype=str)}
    if len(images) > 1:
        described["shape"] = np.asarray(compute_model(settings.model, images, options).features)
        described |= low_level_properties(images, options)
    save_arrays(job.output.images, described)
