"""The keys of the study file that belong to no one source or analysis."""

import re
from typing import Annotated, Literal, Self

from pydantic import (
    Field,
    NonNegativeInt,
    field_validator,
    model_validator,
)

from rsaflow.study.base import Distinct, Section, Text, Texts
from rsaflow.study.claims import Claim
from rsaflow.study.figures import Figures

Resamples = Annotated[int, Field(ge=19, le=1_000_000)]


class Inference(Section):
    permutations: Resamples = 10_000
    """Relabellings for each permutation test."""
    bootstraps: Resamples = 10_000
    """Draws for each bootstrap."""
    single_condition_permutations: Annotated[int, Field(ge=19, le=20_000)] = 1000
    """Relabellings for the family-wise tests of single conditions."""
    alpha: float = Field(default=0.05, gt=0, le=0.2)
    """Their family-wise error rate."""
    scaling: Literal["percentiles", "raw", "z", "mean"] = "percentiles"
    """The common scale on which figures compare two RDMs. The tables hold all four."""


class Study(Section):
    name: Text
    """Results go to results/<name>."""
    title: Text | None = None
    """The report's heading; by default, the name."""
    description: Text | None = None
    """A paragraph below it, with any credits for the data."""
    conditions: Text
    """A table of id, and optionally image, twin, label and category columns."""
    compare: Annotated[list[tuple[Text, Text]], Distinct] = Field(default_factory=list)
    """Pairs of RDMs to test against each other."""
    categories: Texts | None = None
    """Columns of the conditions table to test; by default, those with 2 to 10 categories."""
    labels: dict[Text, Text] = Field(default_factory=dict)
    """What figures call a source or an RDM."""
    seed: NonNegativeInt = 0
    inference: Inference = Inference()
    figures: Figures = Figures()
    claims: list[Claim] = Field(default_factory=list)
    """Published claims, each with the checks that decide it."""
    simulated: bool = False
    """Mark every figure and table as made from simulated data."""
    dataset: Literal["demo", "haxby2001", "kriegeskorte2008", "zhang2011"] | None = None
    """A shipped data set, whose files appear in the folder that paths call {imported}."""

    @field_validator("name")
    @classmethod
    def _names_a_folder(cls, name: str) -> str:
        if not re.fullmatch(r"\w[\w .-]{0,99}", name):
            raise ValueError("it names a folder: use letters, digits, spaces, '.', '-' and '_'.")
        return name

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.dataset == "demo" and not self.simulated:
            raise ValueError("the demo's data is simulated, so `simulated` must be true.")
        return self
