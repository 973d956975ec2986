"""The study file's keys for image models, and the settings of their jobs."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, PositiveFloat

from rsaflow.study.base import Section, StudyKeys, Text, Texts
from rsaflow.workflow.settings import Settings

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


class Modelling(Settings):
    model: str
    used: dict[str, Any]  # the fields of `ModelSettings` that change its result
