"""What the plots do alike to their axes."""

from collections.abc import Mapping
from typing import Any, Literal

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.cm import ScalarMappable
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.legend import Legend
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike

from rsaflow.arrays import Floats
from rsaflow.viz.style import LITERAL, NORMAL, PALE, font_size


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
