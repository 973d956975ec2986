"""The figures that show RDMs as they are."""

from typing import Annotated, Literal

from pydantic import Field

from rsaflow.study.base import Text, Texts
from rsaflow.study.schema import FigureSpec

Several = Annotated[Texts, Field(min_length=1, max_length=12)]


class StimulusSheet(FigureSpec):
    """All conditions, with a star on those that any of the RDMs lacks."""

    kind: Literal["stimulus_sheet"]
    marks: Text | None = None
    """A column whose values mark conditions with their first letter."""

    @property
    def columns(self) -> list[str]:
        return [self.marks] if self.marks else []


class SideBySide(FigureSpec):
    in_common = True
    kind: Literal["matrices", "trees"]
    rdms: Several


class Stacked(FigureSpec):
    kind: Literal["triptychs", "two_sets"]
    rdms: Several
