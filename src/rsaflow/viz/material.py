"""What a figure is drawn from, and what drawing it gives."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from rsaflow.io.files import FilePath, write_text
from rsaflow.rdm import RDM
from rsaflow.viz.page import Page
from rsaflow.viz.stimuli import Stimuli
from rsaflow.viz.style import WIDTH


@dataclass(frozen=True)
class Material:
    table: pd.DataFrame  # the table behind the figure, as saved
    rdms: Mapping[str, RDM]  # in the order shown
    labels: Mapping[str, str]
    stimuli: Stimuli
    simulated: bool
    options: Mapping[str, Any] = field(default_factory=dict)

    def rows(self, **equal: object) -> pd.DataFrame:
        """The table's rows that have these values."""
        return self.table[(self.table.reindex(columns=list(equal)) == pd.Series(equal)).all(axis=1)]

    @property
    def titles(self) -> list[str]:
        return [self.labels[name] for name in self.rdms]

    @property
    def ids(self) -> tuple[str, ...]:
        return next(iter(self.rdms.values())).ids

    def page(
        self,
        height: float,
        legend: Mapping[str, str] | None = None,
        width: float = WIDTH,
        panels: int = 1,
    ) -> Page:
        return Page(height, self.simulated, legend, width, panels)

    def category_legend(self) -> dict[str, str]:
        ids = [name for rdm in self.rdms.values() for name in rdm.ids]
        return self.stimuli.legend(ids or self.stimuli.conditions.ids)


@dataclass(frozen=True)
class Drawing:
    page: Page
    caption: str

    def save(
        self, png: FilePath, pdf: FilePath | None, caption: FilePath, note: str | None = None
    ) -> None:
        self.page.save(png, pdf)
        parts = ["Simulated data." if self.page.simulated else "", self.caption, note]
        write_text(caption, " ".join(filter(None, parts)) + "\n")
