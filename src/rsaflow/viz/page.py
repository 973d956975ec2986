"""A figure laid out in inches from its top left corner."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.cm import ScalarMappable
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from numpy.typing import ArrayLike
from PIL import Image

from rsaflow.arrays import Floats
from rsaflow.io.files import FilePath, replacing
from rsaflow.viz import style
from rsaflow.viz.pictures import Pictures
from rsaflow.viz.style import DPI, NORMAL, TITLE, WIDTH

MARGIN = 0.06
STAMP_HEIGHT, LEGEND_ROW = 0.16, 0.15
MOST_IN_LEGEND = 30
PICTURES = 5  # their z-order: above lines and dots, below text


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

    def inset(self, left: float = 0, top: float = 0, right: float = 0, bottom: float = 0) -> "Box":
        return Box(
            self.x + left, self.y + top, self.width - left - right, self.height - top - bottom
        )


class Page:
    """A body of the given height, with a legend below it and, if simulated, a stamp above."""

    def __init__(
        self,
        height: float,
        simulated: bool,
        legend: Mapping[str, str] | None = None,
        width: float = WIDTH,
    ) -> None:
        style.use_style()
        entries = legend if legend and len(legend) <= MOST_IN_LEGEND else {}
        rows = _legend_rows(entries, width)
        self.width, self.simulated = width, simulated
        self._top = -STAMP_HEIGHT if simulated else 0.0
        self._bottom = height + LEGEND_ROW * len(rows) + MARGIN
        self.figure = Figure(figsize=(width, self._bottom - self._top), dpi=DPI)
        self.ink = self.figure.add_axes((0, 0, 1, 1), zorder=2)
        self.ink.set(xlim=(0, width), ylim=(self._bottom, self._top), autoscale_on=False)
        self.ink.set_axis_off()
        self._pictures = Pictures()
        self.ink.add_artist(self._pictures).set_zorder(PICTURES)
        if simulated:
            self.text(
                width - MARGIN,
                -0.07,
                "SIMULATED DATA",
                ha="right",
                color=style.ACCENT,
                weight="bold",
            )
        for number, row in enumerate(rows):
            x, y = (
                (width - sum(room for _, _, room in row)) / 2 + 0.1,
                height + LEGEND_ROW * (number + 0.55),
            )
            for label, colour, room in row:
                self.fill(Box(x, y - 0.04, 0.08, 0.08), colour)
                self.text(x + 0.12, y, label)
                x += room

    def axes(self, box: Box, **settings: Any) -> Axes:
        height = self._bottom - self._top
        corner = (box.x / self.width, (self._bottom - box.bottom) / height)
        axes = self.figure.add_axes((*corner, box.width / self.width, box.height / height))
        axes.set(**settings)
        return axes

    def locate(self, axes: Axes, points: ArrayLike) -> Floats:
        """Where on the page these data points of an axes are. Its limits must be set."""
        return (axes.transData + self.ink.transData.inverted()).transform(np.asarray(points, float))

    def text(self, x: float, y: float, text: str, size: float = NORMAL, **look: Any) -> None:
        look = {"va": "center", "zorder": PICTURES + 1, **look}
        # A ligature would put a second copy of the font in the PDF.
        self.ink.text(x, y, text, size=size, fontfeatures=["-liga"], **look)

    def title(self, box: Box, text: str, letter: str = "") -> None:
        """A title on one line at the top left of a box, after the panel's letter."""
        indent = 0.16 if letter else 0
        if letter:
            self.text(box.x, box.y + 0.16, letter, TITLE + 1, weight="bold", va="baseline")
        self.text(
            box.x + indent,
            box.y + 0.16,
            style.shortened(text, box.width - indent, TITLE),
            TITLE,
            va="baseline",
        )

    def fill(self, box: Box, colour: str, zorder: float = 0) -> None:
        self.ink.add_artist(
            Rectangle(box[:2], box.width, box.height, color=colour, lw=0, zorder=zorder)
        )

    def lines(
        self, segments: Any, colours: Any = style.GREY, widths: Any = 0.4, **look: Any
    ) -> None:
        collection = LineCollection(
            segments, colors=colours, linewidths=widths, **{"zorder": 1, **look}
        )
        self.ink.add_collection(collection, autolim=False)

    def dots(self, points: Floats, colours: Any, area: Any, **look: Any) -> None:
        self.ink.scatter(
            points[:, 0], points[:, 1], s=area, c=colours, **{"lw": 0, "zorder": 3, **look}
        )

    def raster(self, box: Box, colours: ArrayLike, **look: Any) -> None:
        extent = (box.x, box.right, box.bottom, box.y)
        self.ink.imshow(colours, extent=extent, aspect="auto", **{"interpolation": "none", **look})

    def colour_bar(self, box: Box, scale: ScalarMappable, label: str, **look: Any) -> None:
        orientation = "horizontal" if box.width > box.height else "vertical"
        bar = self.figure.colorbar(scale, cax=self.axes(box), orientation=orientation, **look)
        bar.set_label(label, size=NORMAL - 1, labelpad=2)
        bar.ax.spines["outline"].set_visible(False)

    def paste(self, image: Image.Image, x: float, y: float) -> None:
        """Centre an RGBA image, of `DPI` pixels an inch, on a point."""
        self._pictures.add(image, x, y)

    def save(self, png: FilePath, pdf: FilePath | None) -> None:
        canvas = FigureCanvasAgg(self.figure)
        canvas.draw()
        # The page is opaque, and `savefig` would spend time on compressing its alpha channel.
        image = Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")
        with replacing(png) as partial:
            image.save(partial, "PNG", dpi=(DPI, DPI), compress_level=2)
        if pdf:
            with replacing(pdf) as partial:
                self.figure.savefig(partial, format="pdf", dpi=DPI, metadata={"CreationDate": None})


def _legend_rows(legend: Mapping[str, str], width: float) -> list[list[tuple[str, str, float]]]:
    rows: list[list[tuple[str, str, float]]] = []
    for label, colour in legend.items():
        text = style.shortened(label, 2.0, NORMAL)
        room = 0.3 + style.text_width(text, NORMAL)
        if not rows or sum(used for _, _, used in rows[-1]) + room > width - 2 * MARGIN:
            rows.append([])
        rows[-1].append((text, colour, room))
    return rows
