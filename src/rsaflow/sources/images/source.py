"""Image models: one stack, with a place and a job for each model."""

import sys
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

from rsaflow.errors import InputError, listing, suggestion
from rsaflow.io.images import IMAGE_SUFFIXES
from rsaflow.models.catalogue import MODELS
from rsaflow.models.probe import shows_figures
from rsaflow.sources.images.settings import Keys, Modelling
from rsaflow.workflow.part import Part
from rsaflow.workflow.resources import Size
from rsaflow.workflow.work import Job, Place, Source

KEY = "image_models"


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

    def job(self, name: str) -> Job:
        model = MODELS[name]
        given = self.keys.images.model_dump() | {
            "seed": self.study.seed,
            "prototype_images": self.prototypes,
        }
        return Job(
            "rsaflow.sources.images.measuring:measure_model",
            Modelling(model=name, used={key: given[key] for key in model.settings}),
            self.prototypes if "prototype_images" in model.settings else [],
            images=True,
            modules=[model.module],
            threads=8 if name.startswith(("v1", "hmax", "shape")) else 1,
        )

    def needs(self, size: Size) -> tuple[float, float]:
        pixels = size.conditions * self.keys.images.pixels**2 / 1e6
        return 800 + 60 * pixels, 10 * pixels + 0.02 * pixels * size.conditions

    def sources(self) -> Iterator[Source]:
        if self.names:
            places = {name: Place(KEY, MODELS[name].title) for name in self.names}
            jobs = {name: self.job(name) for name in self.names}
            yield Source(KEY, places, jobs, split="places", shares=None, needs=self.needs)

    def models(self) -> Iterable[str]:
        return self.names

    def problems(self) -> Iterator[str]:
        if self.names and (conditions := self.plan.conditions) and len(conditions.images) < 2:
            yield f"{conditions.path}: `models` needs an `image` column that names the pictures."

    def facts(self) -> Mapping[str, Any]:
        left_out = [
            m.title for n, m in MODELS.items() if self.keys.models == "all" and n not in self.names
        ]
        return {
            "models": {name: self.plan.label(name) for name in self.names},
            "left_out": left_out,
        }
