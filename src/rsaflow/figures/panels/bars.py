"""Level bars with error bars, named on the left and annotated on the right."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from rsaflow.arrays import Floats
from rsaflow.figures.panels.pairs import padded
from rsaflow.viz import style
from rsaflow.viz.page import Box, Page

ROW = 0.27
SIZE = style.NORMAL - 0.5


def draw_bars(
    page: Page,
    box: Box,
    names: Sequence[str],
    values: Floats,
    errors: Floats,
    remarks: Sequence[str],
    colours: Sequence[str] | str,
    label: str,
) -> Axes:
    """The box holds the names and remarks too; the axis needs 0.36 inches below it."""
    texts = [style.wrapped(name, 0.36 * box.width, SIZE) for name in names]
    left = max(style.text_width(line, SIZE) for text in texts for line in text.split("\n")) + 0.08
    right = max(style.text_width(remark, SIZE) for remark in remarks) + 0.1
    inner = box.inset(left=left, right=right)
    reach = np.concatenate([[0], values, values - errors, values + errors])
    axes = page.axes(
        inner, xlim=padded(reach), ylim=(len(names) - 0.5, -0.5), yticks=[], xlabel=label
    )
    axes.spines["left"].set_visible(False)
    axes.xaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
    rows = np.arange(len(names))
    axes.barh(rows, np.nan_to_num(values), 0.62, color=colours, lw=0)
    axes.errorbar(values, rows, xerr=np.nan_to_num(errors), fmt="none", color=style.INK, lw=0.7)
    axes.axvline(0, color=style.INK, lw=0.6)
    for row, (text, remark) in enumerate(zip(texts, remarks, strict=True)):
        y = box.y + (row + 0.5) * box.height / len(names)
        page.text(inner.x - 0.06, y, text, SIZE, ha="right", linespacing=1.05)
        page.text(inner.right + 0.08, y, remark, SIZE)
    return axes
