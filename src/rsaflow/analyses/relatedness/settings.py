"""The figures of two RDMs."""

from typing import Annotated, Literal

from pydantic import Field

from rsaflow.study.base import Distinct, Texts
from rsaflow.study.schema import ByCategory, PairSpec

Region = Literal["first_higher", "second_higher", "similar", "dissimilar"]


class PlainPair(PairSpec):
    kind: Literal["arrangements", "condition_lines", "single_conditions"]


class Scatter(PairSpec, ByCategory):
    kind: Literal["scatter"]


class Quartets(PairSpec):
    kind: Literal["quartets"]
    count: int = Field(default=15, ge=1, le=30)
    quartets: list[Annotated[Texts, Field(min_length=4, max_length=4)]] = Field(
        default=[], max_length=30
    )
    """Lists of four ids, in place of `count` random ones."""


class PairZooms(PairSpec):
    kind: Literal["pair_zooms"]
    regions: Annotated[list[Region], Distinct] = Field(
        default=["first_higher", "similar"], min_length=1
    )
    overview: Annotated[list[Region], Distinct] = Field(default_factory=list)
    """Regions to mark on a plot of all pairs."""
