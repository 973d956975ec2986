"""The study file's `model_tests`, their figure."""

from typing import Annotated, Literal

from pydantic import Field

from rsaflow.study.base import Section, StudyKeys, Texts
from rsaflow.study.schema import ByCategory


class ModelTests(Section):
    against: Texts | None = None
    """The RDMs that the models should explain; by default, every other group RDM."""
    also: Texts = Field(default_factory=list)
    """Other RDMs to test as models."""


class Keys(StudyKeys):
    model_tests: ModelTests = ModelTests()


class Models(ByCategory):
    """Every model against these RDMs."""

    kind: Literal["models"]
    rdms: Annotated[Texts, Field(min_length=1, max_length=3)]
