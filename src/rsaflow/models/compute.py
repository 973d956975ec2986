"""Run one image model."""

from collections.abc import Mapping
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path

from threadpoolctl import threadpool_limits

from rsaflow.arrays import Floats
from rsaflow.errors import InputError, suggestion
from rsaflow.io.results import Note
from rsaflow.models.catalogue import MODELS, ModelSettings
from rsaflow.models.stimuli import NoFigureGround, load_stimuli
from rsaflow.rdm import RDM

__all__ = ["ModelResult", "ModelSettings", "NoFigureGround", "compute_model"]


@dataclass(frozen=True)
class ModelResult:
    rdm: RDM
    features: Floats | None  # (images, features), for a model that keeps them
    notes: list[Note]


def compute_model(name: str, images: Mapping[str, Path], settings: ModelSettings) -> ModelResult:
    """The model's RDM of these image files, by id and in their order."""
    if name not in MODELS:
        raise InputError(f"there is no model '{name}'. {suggestion(name, MODELS)}")
    model = MODELS[name]
    function = getattr(import_module(model.module), name)
    try:
        # BLAS's own threads would compete with ours, and change the order of its sums.
        with threadpool_limits(1, "blas"):
            stimuli = load_stimuli(images, settings, model.needs_figure, model.accepts_blank)
            dissimilarities = function(stimuli, settings)
        rdm = RDM(dissimilarities.matrix, stimuli.ids)
    except InputError as error:
        raise type(error)(f"model '{name}': {error}") from None
    return ModelResult(rdm, dissimilarities.features, [*stimuli.notes, *dissimilarities.notes])
