"""A level scale drawn on the page itself, at a fraction of the cost of a pair of axes."""

from collections.abc import Sequence

import numpy as np
from matplotlib.ticker import ScalarFormatter

from rsaflow.viz import style
from rsaflow.viz.page import Box, Page

SIZE = style.NORMAL - 1


def draw_ruler(
    page: Page, box: Box, limits: tuple[float, float], ticks: Sequence[float], label: str
) -> None:
    """Ticks, numbers and a label below a box whose left and right edges stand for `limits`."""
    ticks = [tick for tick in ticks if limits[0] <= tick <= limits[1]]
    formatter = ScalarFormatter()
    formatter.create_dummy_axis()
    formatter.axis.set_view_interval(*limits)  # type: ignore[union-attr]
    xs, end = np.interp(ticks, limits, (box.x, box.right)), box.bottom + style.TICK / 72
    page.lines([[(x, box.bottom), (x, end)] for x in xs], style.INK, style.RULE)
    for x, text in zip(xs, formatter.format_ticks(ticks), strict=True):
        page.text(x, end + 1.5 / 72, text, SIZE, ha="center", va="top")
    if factor := formatter.get_offset():
        label = f"{label} (× {factor})"
    page.text(box.centre[0], end + (SIZE + 3.7) / 72, label, SIZE, ha="center", va="top")
