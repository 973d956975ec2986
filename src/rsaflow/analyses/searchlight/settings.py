"""The study file's `searchlights`, and their figure."""

from typing import Self

from pydantic import Field, PositiveFloat, model_validator

from rsaflow.study.base import Key, Mask, StudyKeys, Texts
from rsaflow.study.comparators import Scoring
from rsaflow.study.distance import Distance, DistanceName
from rsaflow.workflow.step import Settings


class Searchlight(Distance, Scoring):
    models: Texts = Field(min_length=1, max_length=24)
    """Names of RDMs, or columns of the conditions table."""
    distance: DistanceName = "crossnobis"
    """How two response patterns are compared. The default is not biased by the order of trials."""
    radius_mm: PositiveFloat = 8
    """A sphere holds the voxels of the mask whose centres are at most this far from its own."""
    mask: Mask | None = None
    """Where spheres may lie; by default, all voxels with signal."""
    group: bool = True
    """Average sessions and test over subjects. All runs must then be in one space, on one grid."""

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.distance == "poisson_cv":
            raise ValueError("`poisson_cv` is for spike counts. Use `distance: crossnobis`.")
        return self


class Keys(StudyKeys):
    searchlights: dict[Key, Searchlight] = Field(default_factory=dict)
    """Maps of how well models explain the RDM around each voxel."""


class Panel(Settings):
    member: str
    model: str
    score: str
    pfwe: str  # '' if there is no such map


class SearchlightPage(Settings):
    spec: Searchlight
    panels: list[Panel]
    left_out: int
