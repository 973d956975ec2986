"""Axes on which each pair of conditions is a dot: one RDM against another."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from rsaflow.arrays import Floats
from rsaflow.viz import style
from rsaflow.viz.material import Material
from rsaflow.viz.page import Box, Page

LEFT, BELOW = 0.55, 0.42  # room for the ticks and labels


def padded(values: Floats, share: float = 0.04) -> tuple[float, float]:
    known = values[np.isfinite(values)]
    low, high = (known.min(), known.max()) if known.size else (0, 1)
    room = share * (high - low) or 0.05 * abs(high) or 0.5
    return float(low - room), float(high + room)


def pair_axes(page: Page, box: Box, material: Material, **limits: Any) -> Axes:
    a, b = material.rdms.values()
    axes = page.axes(box, **{"xlim": padded(a.pairs), "ylim": padded(b.pairs), **limits})
    for axis, title, room in zip((axes.xaxis, axes.yaxis), material.titles, box[2:], strict=True):
        axis.set_label_text(style.shortened(f"{title}: dissimilarity", room + 0.2, style.NORMAL))
        axis.set_major_locator(MaxNLocator(5 if room > 2 else 4, steps=[1, 2, 5, 10]))
    return axes


def draw_pairs(axes: Axes, x: Floats, y: Floats, colour: Any, crowd: int) -> None:
    """Dots sized for a plot that holds `crowd` of them in all."""
    size, alpha = np.clip(110 / np.sqrt(crowd), 0.6, 4), np.clip(45 / np.sqrt(crowd), 0.2, 0.9)
    axes.plot(x, y, "o", ms=size, mew=0, color=colour, alpha=alpha, rasterized=crowd > 1000)
