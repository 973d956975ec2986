"""The part of the study file that says what to draw."""

from typing import Annotated, ClassVar, Literal

from pydantic import Field

from rsaflow.study.base import Key, Section, Text, Texts


class FigureSpec(Section):
    """An analysis derives each of its kinds of figure from this, and adds a literal `kind`."""

    # Whether its RDMs are cut to the conditions that all of them have.
    in_common: ClassVar[bool] = False
    kind: str
    rdms: Texts = Field(default_factory=list)
    note: Text | None = None
    """Added to the caption."""

    @property
    def columns(self) -> list[str]:
        """Those of the conditions table that it shows."""
        return []


class PairSpec(FigureSpec):
    in_common = True
    rdms: Annotated[Texts, Field(min_length=2, max_length=2)]


class ByCategory(FigureSpec):
    """A figure that shows the tests of a column."""

    category: Text | None = None

    @property
    def columns(self) -> list[str]:
        return [self.category] if self.category else []


class Figures(Section):
    colour_by: Text | None = None
    """The category column that colours the conditions; by default, the first of `categories`."""
    triptychs: Literal["all", "group", "none"] = "all"
    """Which RDMs get a triptych: those of subjects and sessions too, or only the groups'."""
    draw: dict[Key, FigureSpec] | None = None
    """Figures by file name, in place of the default ones."""
    unavailable: dict[Key, Text] = Field(default_factory=dict)
    """Figures that cannot be drawn, each with the reason that the report gives."""
