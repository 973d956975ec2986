"""The part of the study file that describes supplied patterns."""

from typing import Literal, Self

from pydantic import Field, model_validator

from rsaflow.sources.supplied.source import ReadySource
from rsaflow.study.base import Key, StudyKeys, Text
from rsaflow.study.distance import Distance
from rsaflow.study.mask import Mask


class Patterns(ReadySource, Distance):
    run_from: Text | None = None
    """The column, variable or descriptor that holds the runs, if it is not `run`."""
    conditions_in: Literal["rows", "columns"] | None = None
    """For an array: where its conditions are. Needed if in columns, or if it is square."""
    mask: Mask | None = None
    """For NIfTI images: the voxels to use."""
    two_sets: bool = False
    """Also compare patterns across odd and even runs or trials."""

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.two_sets and self.distance != "correlation":
            raise ValueError("`two_sets` needs `distance: correlation`.")
        return self

    @property
    def files(self) -> list[str]:
        return super().files + ([self.mask.file] if self.mask else [])

    @property
    def run_variable(self) -> str:
        return self.run_from or ""


class Keys(StudyKeys):
    patterns: dict[Key, Patterns] = Field(default_factory=dict)
