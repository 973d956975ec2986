"""The study file as a whole."""

import re
from typing import Annotated, Literal, Self

from pydantic import (
    BeforeValidator,
    Field,
    NonNegativeInt,
    PositiveFloat,
    field_validator,
    model_validator,
)

from rsaflow.sources.fmri.settings import Fmri
from rsaflow.sources.patterns.settings import Patterns
from rsaflow.sources.rdms.settings import ReadyRdm
from rsaflow.sources.spikes.settings import Spikes
from rsaflow.study.base import Distinct, Key, OneOrMore, Section, Text, Texts
from rsaflow.study.claims import Claim
from rsaflow.study.figures import Figures
from rsaflow.study.model_comparison import ModelComparison
from rsaflow.study.searchlight import Searchlight
from rsaflow.study.time_courses import TimeCourse

Level = Annotated[int, Field(ge=0, le=255)]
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


class Images(Section):
    degrees: PositiveFloat = 2.9
    """The images' width as a visual angle."""
    background: tuple[Level, Level, Level] | None = None
    """Red, green and blue; by default, from the alpha channel or the border."""
    pixels: int = Field(default=175, ge=16, le=1024)
    """The longer side to which the models scale each image."""
    prototypes: Text | None = None
    """A folder of photographs, none a stimulus, for HMAX's prototypes."""


class ModelTests(Section):
    against: Texts | None = None
    """The RDMs that the models should explain; by default, every other group RDM."""
    also: Texts = Field(default_factory=list)
    """Other RDMs to test as models."""


class Clustering(Section):
    rdms: Texts = Field(default_factory=list)
    """The RDMs to cluster by D-MST."""
    depths: Annotated[list[Annotated[int, Field(ge=2, le=20)]], OneOrMore, Distinct] = Field(
        default=[2, 3, 4, 5, 6, 7, 8, 9], min_length=1
    )
    """The values of d_max."""
    runs: int = Field(default=50, ge=2, le=1000)
    """Runs of the solver for each setting."""
    coarseness: float = Field(default=1, ge=0.1, le=20)
    """A factor on the steps of λ."""
    surrogates: int = Field(default=39, ge=19, le=999)
    """Structureless data sets of each shape."""
    draws: Resamples = 1_000_000
    """Random sets for each category's test."""


def _all_or_list(value: object) -> object:
    return "all" if value == ["all"] else value


class Study(Section):
    name: Text
    """Results go to results/<name>."""
    title: Text | None = None
    """The report's heading; by default, the name."""
    description: Text | None = None
    """A paragraph below it, with any credits for the data."""
    conditions: Text
    """A table of id, and optionally image, twin, label and category columns."""
    fmri: Fmri | None = None
    spikes: dict[Key, Spikes] = Field(default_factory=dict)
    patterns: dict[Key, Patterns] = Field(default_factory=dict)
    rdms: dict[Key, ReadyRdm] = Field(default_factory=dict)
    models: Annotated[Literal["all"] | Texts, BeforeValidator(_all_or_list)] = Field(
        default_factory=list
    )
    """Image models to compute from the conditions' images."""
    images: Images = Images()
    model_tests: ModelTests = ModelTests()
    model_comparisons: dict[Key, ModelComparison] = Field(default_factory=dict)
    """Group inference on which models explain an RDM, with its noise ceiling."""
    searchlights: dict[Key, Searchlight] = Field(default_factory=dict)
    """Maps of how well models explain the RDM around each voxel."""
    time_courses: dict[Key, TimeCourse] = Field(default_factory=dict)
    """How well models explain a spike source's RDM in sliding windows."""
    compare: Annotated[list[tuple[Text, Text]], Distinct] = Field(default_factory=list)
    """Pairs of RDMs to test against each other."""
    categories: Texts | None = None
    """Columns of the conditions table to test; by default, those with 2 to 10 categories."""
    labels: dict[Text, Text] = Field(default_factory=dict)
    """What figures call a source or an RDM."""
    seed: NonNegativeInt = 0
    inference: Inference = Inference()
    clustering: Clustering = Clustering()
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
        if not (self.fmri or self.spikes or self.patterns or self.rdms or self.models):
            raise ValueError(
                "there is no source. Add `fmri`, `spikes`, `patterns`, `rdms` or `models`."
            )
        if self.dataset == "demo" and not self.simulated:
            raise ValueError("the demo's data is simulated, so `simulated` must be true.")
        return self
