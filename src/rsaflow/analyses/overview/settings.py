"""The figures that show RDMs as they are, and the settings of the jobs that draw triptychs."""

from typing import Annotated, Literal

from pydantic import Field

from rsaflow.study.base import Text, Texts
from rsaflow.study.figures import FigureSpec
from rsaflow.workflow.settings import Settings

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


class Triptychs(Settings):
    labels: dict[str, str]
    individual: bool  # of subjects and sessions
    colour_by: str
    seed: int


def triptych_files(folder: str, name: str, individual: bool) -> dict[str, str]:
    """Individuals' are for checking the data; `figures.draw` gives any of them as a PDF."""
    stem = f"{'subjects/' * individual}triptych_{name}"
    ends = ("png", "txt") if individual else ("png", "txt", "pdf")
    return {"tsv": f"{folder}/stats/{stem}.tsv"} | {
        end: f"{folder}/figures/{stem}.{end}" for end in ends
    }
