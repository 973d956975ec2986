"""A page laid out in inches from its top left corner."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from string import ascii_lowercase
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.legend import Legend
from matplotlib.text import Text
from matplotlib.transforms import Affine2D
from PIL import Image

from rsaflow.io.files import FilePath, replacing, write_text
from rsaflow.rdm import RDM
from rsaflow.viz import fonts, style
from rsaflow.viz.stimuli import Stimuli
from rsaflow.viz.style import ACCENT, DPI, NORMAL, TITLE, WIDTH, add_legend

MARGIN, GUTTER = 0.06, 0.14
HEADING = 0.24  # room for a title
LEFT, BELOW = 0.55, 0.42  # room for ticks and an axis label
STAMP_HEIGHT, LEGEND_ROW = 0.16, 0.15
MOST_IN_LEGEND = 30


class Box(NamedTuple):
    x: float
    y: float
    width: float
    height: float

    @property
    def right(self) -> float:
        return self.x + self.width

    @property
    def bottom(self) -> float:
        return self.y + self.height

    @property
    def centre(self) -> tuple[float, float]:
        return self.x + self.width / 2, self.y + self.height / 2

    def inset(self, left: float = 0, top: float = 0, right: float = 0, bottom: float = 0) -> Box:
        x, y, width, height = self
        return Box(x + left, y + top, width - left - right, height - top - bottom)


def panel_width(columns: int) -> float:
    return (WIDTH - 2 * MARGIN - GUTTER * (columns - 1)) / columns


def grid(count: int, columns: int, height: float, top: float = 0) -> list[Box]:
    """Equal boxes in rows across a page of full width. A short first row is centred."""
    width = panel_width(columns)
    left = MARGIN + max(columns - count, 0) * (width + GUTTER) / 2
    return [
        Box(left + (width + GUTTER) * (i % columns), top + height * (i // columns), width, height)
        for i in range(count)
    ]


class Page:
    """A body of the given height, with a legend below it and, if simulated, a stamp above.

    With several `panels`, the titles are lettered in turn. A page puts the style into rcParams.
    """

    def __init__(
        self,
        height: float,
        simulated: bool,
        legend: Mapping[str, str] | None = None,
        width: float = WIDTH,
        panels: int = 1,
    ) -> None:
        style.use_style()
        entries = legend if legend and len(legend) <= MOST_IN_LEGEND else {}
        labels = [style.shortened(label, 2.0, NORMAL) for label in entries]
        rows = _legend_rows(labels, width - 2 * MARGIN)
        bottom = height + LEGEND_ROW * rows + MARGIN
        self.width, self.simulated = width, simulated
        self.figure = Figure(figsize=(width, bottom + STAMP_HEIGHT * simulated), dpi=DPI)
        self._canvas = FigureCanvasAgg(self.figure)
        self._upwards = Affine2D().scale(1, -1).translate(0, bottom)
        self._inches = self._upwards + self.figure.dpi_scale_trans
        self.lettered = 1 < panels <= len(ascii_lowercase)
        self._letters = iter(ascii_lowercase[:panels] * self.lettered)
        if simulated:
            self.text(width - MARGIN, -0.07, "SIMULATED DATA", ha="right", c=ACCENT, weight="bold")
        if entries:
            squares = {"handlelength": 0.8, "handleheight": 0.8, "labelspacing": 0.4}
            columns = math.ceil(len(entries) / rows)
            key = self.legend(width / 2, height + 0.03, entries, ncols=columns, **squares)
            for text, label in zip(key.get_texts(), labels, strict=True):
                text.set_text(label)

    def axes(self, box: Box, **settings: Any) -> Axes:
        x, y = self._upwards.transform((box.x, box.bottom))
        place = np.array([x, y, box.width, box.height]) / np.tile(self.figure.get_size_inches(), 2)
        return self.figure.add_axes(tuple(place), **settings)

    def text(self, x: float, y: float, text: str, size: float = NORMAL, **look: Any) -> None:
        look = {"va": "center", "transform": self._inches, **style.LITERAL, **look}
        self.figure.text(x, y, text, size=size, **look)

    def title(self, box: Box, text: str, lettered: bool = True) -> Box:
        """Write a title on one line at the top left of a box, and return the rest of the box."""
        line, y = box, box.y + 0.16
        if lettered and (letter := next(self._letters, "")):
            self.text(box.x, y, letter, TITLE + 1, weight="bold", va="baseline")
            line = box.inset(left=0.16)
        self.text(line.x, y, style.shortened(text, line.width, TITLE), TITLE, va="baseline")
        return box.inset(top=HEADING)

    def row(self, top: float, height: float, title: str) -> Box:
        """Title a band across the page, and return the rest of the band."""
        return self.title(Box(MARGIN, top, self.width - 2 * MARGIN, height), title)

    def legend(self, x: float, y: float, entries: Mapping[str, Any], **look: Any) -> Legend:
        """A legend that hangs from a point."""
        at = {"loc": "upper center", "bbox_to_anchor": (x, y), "bbox_transform": self._inches}
        return add_legend(self.figure, entries, **at | look)

    def save(self, png: FilePath, pdf: FilePath | None) -> None:
        for text in self.figure.findobj(Text):
            if not text.get_text().isascii():
                text.set_fontfamily(fonts.in_force(text.get_text()))
        self._canvas.draw()
        # The page is opaque, and `savefig` would spend time on compressing its alpha channel.
        image = Image.fromarray(np.asarray(self._canvas.buffer_rgba())).convert("RGB")
        with replacing(png) as partial:
            image.save(partial, "PNG", dpi=(DPI, DPI), compress_level=2)
        if pdf:
            with replacing(pdf) as partial:
                self.figure.savefig(partial, format="pdf", dpi=DPI, metadata={"CreationDate": None})


def _legend_rows(labels: list[str], width: float) -> int:
    """The fewest rows in which the legend's columns fit the width."""
    for rows in range(1, len(labels)):
        columns = np.array_split(labels, math.ceil(len(labels) / rows))
        if sum(style.widest(column, NORMAL) + 0.32 for column in columns) <= width + 0.2:
            return rows
    return len(labels)


@dataclass(frozen=True)
class Material[Options = Any]:
    table: pd.DataFrame  # the table behind the figure, as saved
    rdms: Mapping[str, RDM]  # in the order shown
    labels: Mapping[str, str]
    stimuli: Stimuli
    simulated: bool
    options: Options  # the figure's own settings
    alpha: float = 0.05
    scaling: str = "percentiles"

    def rows(self, **equal: object) -> pd.DataFrame:
        """The table's rows that have these values."""
        return self.table[(self.table.reindex(columns=list(equal)) == pd.Series(equal)).all(axis=1)]

    @property
    def titles(self) -> list[str]:
        return [self.labels[name] for name in self.rdms]

    @property
    def ids(self) -> tuple[str, ...]:
        return next(iter(self.rdms.values())).ids

    def page(self, height: float, legend: Mapping[str, str] | None = None, **layout: Any) -> Page:
        return Page(height, self.simulated, legend, **layout)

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
