"""The part of the study file that describes supplied RDMs."""

from typing import Literal

from pydantic import Field

from rsaflow.sources.supplied.settings import ReadySource
from rsaflow.study.base import Key, StudyKeys


class ReadyRdm(ReadySource):
    similarities: bool = False
    """The values are similarities, to be subtracted from the diagonal's value."""
    asymmetric: bool = False
    """The two triangles are separate estimates, to be averaged."""
    triangle: Literal["upper", "lower"] = "upper"
    """For a vector: the triangle that it lists row by row. `pdist` gives the upper."""


class Keys(StudyKeys):
    rdms: dict[Key, ReadyRdm] = Field(default_factory=dict)
