"""The one style of all figures, and what plots do alike to their axes. In inches and points."""

import inspect
from collections.abc import Iterable, Mapping
from functools import cache
from typing import Any, Literal

import matplotlib as mpl
import matplotlib.style
import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.cm import ScalarMappable
from matplotlib.collections import LineCollection
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.legend import Legend
from matplotlib.patches import Patch
from matplotlib.textpath import text_to_path
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike

from rsaflow.arrays import Floats
from rsaflow.viz import fonts

WIDTH = 7.1  # 180 mm: two columns of a journal
DPI = 300
SMALL, MEDIUM, NORMAL, TITLE = 5.5, 6.5, 7.0, 8.0
RULE = 0.6  # the thickness of ticks and axes
INK, GREY, PALE = "#222222", "#8c8c8c", "#ececec"
# Okabe and Ito's colours, then two of Tol's; all are distinct to colour-blind readers.
PALETTE = (
    *("#d55e00", "#0072b2", "#e69f00", "#56b4e9", "#009e73", "#cc79a7"),
    *("#332288", "#d4c400", "#882255", "#000000"),
)
ACCENT, BLUE, FAINT = PALETTE[0], PALETTE[1], "#c8c8c8"
Look = dict[str, Any]  # keyword arguments for an artist
# For users' words: a $ is a $, and a ligature would put a second copy of the font in a PDF.
LITERAL: Look = {"parse_math": False, "fontfeatures": ["-liga"]}

RC = {
    "font.family": fonts.OWN,
    "font.enable_last_resort": False,  # embedding it would slow every PDF
    "font.size": NORMAL,
    "text.hinting": "no_hinting",  # slow, and of no use at this resolution
    "text.parse_math": False,  # a $ in a user's label is a $
    "pdf.fonttype": 42,  # text stays editable
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.linewidth": RULE,
    "axes.labelpad": 2.5,
    "axes.formatter.useoffset": False,
    "lines.linewidth": 0.8,
    "axes.titlesize": NORMAL,
    "axes.titlepad": 4,
    "legend.borderpad": 0,
    "legend.borderaxespad": 0,
    "legend.handletextpad": 0.5,
    **{f"{axis}tick.labelsize": NORMAL - 1 for axis in "xy"},
    **{f"{axis}tick.major.size": 2.5 for axis in "xy"},
    **{f"{axis}tick.major.width": RULE for axis in "xy"},
    **{f"{axis}tick.major.pad": 1.5 for axis in "xy"},
}


SHARED_DOCS = {
    "stimuli": "stimuli : Stimuli, optional\n    The conditions' labels, colours and pictures.",
    "ax_and_returns": "ax : Axes, optional\n    By default, a new one.\n\nReturns\n-------\nAxes",
}


def fill_doc[Plot](plot: Plot) -> Plot:
    """Put the descriptions that all plots share into a docstring."""
    plot.__doc__ = inspect.cleandoc(plot.__doc__ or "") % SHARED_DOCS
    return plot


def use_style() -> None:
    matplotlib.style.use(["default", "seaborn-v0_8-ticks", RC])


def font_size(size: float) -> float:
    """A size of this style, in proportion to the font size in force."""
    return size * mpl.rcParams["font.size"] / NORMAL


def palette(names: Iterable[str]) -> dict[str, str]:
    """A colour for each distinct name."""
    distinct = list(dict.fromkeys(names))
    if len(distinct) <= len(PALETTE):
        return dict(zip(distinct, PALETTE, strict=False))
    ramp = mpl.colormaps["viridis"]
    return {name: to_hex(ramp(index / (len(distinct) - 1))) for index, name in enumerate(distinct)}


@cache
def text_width(text: str, size: float) -> float:
    font = FontProperties(family=list(fonts.families(text)), size=size)
    return 1.03 * text_to_path.get_text_width_height_descent(text, font, ismath=False)[0] / 72


def widest(texts: Iterable[str], size: float) -> float:
    return max((text_width(line, size) for text in texts for line in text.split("\n")), default=0)


def shortened(text: str, width: float, size: float) -> str:
    """The text on one line, with its middle left out if it is wider than `width`."""
    text = short = " ".join(text.split())
    keep = min(len(text), 200)
    while keep > 2 and text_width(short, size) > width:
        keep -= 1
        short = f"{text[: keep - keep // 3]}…{text[len(text) - keep // 3 :]}"
    return short


def wrapped(text: str, width: float, size: float, lines: int = 2) -> str:
    """The text broken at spaces to fit `width`, and shortened if that takes too many lines."""
    rows = [""]
    for word in text.split():
        joined = f"{rows[-1]} {word}".strip()
        if rows[-1] and len(rows) < lines and text_width(joined, size) > width:
            rows.append(word)
        else:
            rows[-1] = joined
    return "\n".join(shortened(row, width, size) for row in rows)


def axes_or_new(ax: Axes | None) -> Axes:
    if ax is None:
        import matplotlib.pyplot as plt  # slow, and it chooses a backend

        return plt.subplots(layout="constrained")[1]
    return ax


def to_inches(ax: Axes, points: ArrayLike) -> Floats:
    """Where data points now lie, from the figure's bottom left corner."""
    return ax.transData.transform(np.asarray(points, float)) / ax.figure.dpi


def bounds(ax: Axes) -> tuple[float, float, float, float]:
    """The x, y, width and height of the axes, in those inches."""
    return ax.bbox.transformed(ax.figure.dpi_scale_trans.inverted()).bounds


def padded(*values: ArrayLike, share: float = 0.04) -> tuple[float, float]:
    """Limits that hold all the finite values, with a share of their range to spare."""
    known = np.concatenate([np.asarray(part, float).ravel() for part in values])
    known = known[np.isfinite(known)]
    low, high = (known.min(), known.max()) if known.size else (0, 1)
    room = share * (high - low) or 0.05 * abs(high) or 0.5
    return float(low - room), float(high + room)


def round_ticks(axis: Axis, most: int | Literal["auto"] = "auto", integer: bool = False) -> None:
    axis.set_major_locator(MaxNLocator(most, steps=[1, 2, 5, 10], integer=integer))


def bare(ax: Axes, colour: str = PALE) -> Axes:
    """Take the ticks and the frame off an axes."""
    ax.set(xticks=[], yticks=[], facecolor=colour)
    ax.spines[:].set_visible(False)
    return ax


def rows_above(ax: Axes, count: int) -> tuple[Floats, float]:
    """Make room for rows of marks above the y scale. Returns their heights, and their spacing."""
    low, high = ax.get_ylim()
    step = 0.04 * (high - low)
    ax.set_yticks([tick for tick in ax.get_yticks() if low <= tick <= high])
    ax.spines["left"].set_bounds(low, high)
    ax.spines[["top", "right"]].set_visible(False)
    ax.set_ylim(low, high + step * (count + 0.5))
    return high + step * np.arange(count, 0, -1), step


def add_lines(ax: Axes, starts: Floats, ends: Floats, **look: Any) -> None:
    ax.add_collection(LineCollection(list(np.stack([starts, ends], axis=1)), **look), autolim=False)


def add_colorbar(cax: Axes, scale: ScalarMappable, label: str, **look: Any) -> None:
    bar = cax.figure.colorbar(scale, cax, **look)
    bar.set_label(label, size=font_size(NORMAL - 1), labelpad=2, **LITERAL)
    cax.spines["outline"].set_visible(False)


def add_legend(parent: Axes | Figure, entries: Mapping[str, Any], **look: Any) -> Legend:
    """A legend of labels and their colours or artists; by default, right of the axes."""
    keys = [Patch(color=key, lw=0) if isinstance(key, str) else key for key in entries.values()]
    look = {"loc": "upper left", "bbox_to_anchor": (1.04, 1), "frameon": False, **look}
    legend = parent.legend(keys, list(entries), **look)
    for text in legend.get_texts():
        text.set(**LITERAL)
    return legend
