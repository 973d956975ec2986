"""The study file's `clustering`, its figures."""

from typing import Annotated, Literal

from pydantic import Field

from rsaflow.study.base import Distinct, OneOrMore, Section, StudyKeys, Texts
from rsaflow.study.schema import FigureSpec, Resamples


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


class Keys(StudyKeys):
    clustering: Clustering = Clustering()


class ClusterFigure(FigureSpec):
    kind: Literal["cluster_sweep", "cluster_forest", "cluster_scores", "cluster_comparison"]
    rdms: Annotated[Texts, Field(min_length=1, max_length=1)]
