"""Image models: one stack, with a place and a job for each model."""

import sys
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, PositiveFloat

from rsaflow.errors import InputError, listing, suggestion
from rsaflow.io.files import IMAGE_SUFFIXES
from rsaflow.io.results import absent_conditions
from rsaflow.models.catalogue import MODELS, ModelSettings, shows_figures
from rsaflow.stacks.stack import Stack
from rsaflow.study.base import Section, StudyKeys, Text, Texts
from rsaflow.workflow.part import Part
from rsaflow.workflow.resources import Size
from rsaflow.workflow.runtime import Running
from rsaflow.workflow.source import Measure, Place, Source
from rsaflow.workflow.step import Step

KEY = "image_models"
Level = Annotated[int, Field(ge=0, le=255)]


class Images(Section):
    degrees: PositiveFloat = 2.9
    """The images' width as a visual angle."""
    background: tuple[Level, Level, Level] | None = None
    """Red, green and blue; by default, from the alpha channel or the border."""
    pixels: int = Field(default=175, ge=16, le=1024)
    """The longer side to which the models scale each image."""
    prototypes: Text | None = None
    """A folder of photographs, none a stimulus, for HMAX's prototypes."""


def _all_or_list(value: object) -> object:
    return "all" if value == ["all"] else value


class Keys(StudyKeys):
    models: Annotated[Literal["all"] | Texts, BeforeValidator(_all_or_list)] = Field(
        default_factory=list
    )
    """Image models to compute from the conditions' images."""
    images: Images = Images()


class OnImages(Step):
    used: dict[str, Any]  # the fields of `ModelSettings` that change its result

    def options(self, job: Running) -> ModelSettings:
        return ModelSettings(**self.used, threads=job.threads)

    def needs(self, size: Size) -> tuple[float, float]:
        pixels = size.conditions * self.used["pixels"] ** 2 / 1e6
        return 800 + 60 * pixels, 10 * pixels + 0.02 * pixels * size.conditions


class MeasureModel(Measure, OnImages):
    def stacks(self, job: Running) -> Iterator[Stack]:
        from rsaflow.models.compute import compute_model  # slow to import

        (name,) = self.places
        result = compute_model(name, job.conditions.images, self.options(job))
        job.note([*result.notes, *absent_conditions(job.conditions.ids, result.rdm.ids)], name)
        yield Stack.of(result.rdm, name)


class ImageModels(Part):
    keys: Keys

    @cached_property
    def names(self) -> list[str]:
        """`all` leaves out the models that need a figure, if the first images show none."""
        if self.keys.models == "all":
            images = self.plan.conditions.images if self.plan.conditions else {}
            split = shows_figures(images, self.keys.images.background)
            names = [name for name, model in MODELS.items() if split or not model.needs_figure]
            if left_out := [name for name in MODELS if name not in names]:
                print(
                    "Note: the images show no figure on a plain background, so "
                    f"{listing(left_out)} cannot be computed.",
                    file=sys.stderr,
                )
            return names
        for name in (name for name in self.keys.models if name not in MODELS):
            hint = suggestion(name, MODELS)
            raise InputError(f"{self.plan.file}: models: there is no model '{name}'. {hint}")
        return self.keys.models

    @cached_property
    def prototypes(self) -> list[str]:
        if not self.keys.images.prototypes:
            return []
        folder = Path(self.plan.path(self.keys.images.prototypes))
        files = sorted(str(f) for f in folder.glob("[!.]*") if f.suffix.lower() in IMAGE_SUFFIXES)
        if not files:
            raise InputError(
                f"{folder}: there is no image here. `images.prototypes` names a folder of them."
            )
        return files

    def on_images(self, name: str) -> dict[str, Any]:
        """The fields of a step that runs this model."""
        model = MODELS[name]
        given = self.keys.images.model_dump()
        given |= {"seed": self.study.seed, "prototype_images": self.prototypes}
        return {
            "used": {key: given[key] for key in model.settings},
            "files": self.prototypes if "prototype_images" in model.settings else [],
            "images": True,
            "modules": [model.module],
            "threads": 8 if name.startswith(("v1", "hmax", "shape")) else 1,
        }

    def sources(self) -> Iterator[Source]:
        if self.names:
            places = {name: Place(KEY, MODELS[name].title) for name in self.names}
            steps = [MeasureModel(**self.on_images(name)) for name in self.names]
            yield Source(KEY, places, steps, split="places", shares=None, outline=self._outline)

    def _outline(self) -> list[Stack]:
        ids = list(self.plan.conditions.images) if self.plan.conditions else []
        return [Stack.standing_in(ids, KEY)] if ids[1:] else []

    def models(self) -> Iterable[str]:
        return self.names

    def problems(self) -> Iterator[str]:
        if self.names and (conditions := self.plan.conditions) and len(conditions.images) < 2:
            yield f"{conditions.path}: `models` needs an `image` column that names the pictures."

    def facts(self) -> Mapping[str, Any]:
        asked = MODELS if self.keys.models == "all" else self.names
        left_out = [MODELS[name].title for name in asked if name not in self.names]
        return {"models": {n: self.plan.label(n) for n in self.names}, "left_out": left_out}
