"""Each subject's value as a point, in small panels."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from rsaflow.viz import style
from rsaflow.viz.page import Box, Material, Page, grid

MOST_PANELS, HEIGHT = 16, 1.95
REMARK = 0.12  # the height of a line above a panel
POINT: style.Look = {"s": 7, "c": "white", "ec": style.INK, "lw": 0.4, "zorder": 3}


def panels(
    material: Material,
    title: str,
    count: int,
    remarks: int,
    legend: dict[str, str],
    columns: int = 4,
) -> tuple[Page, list[Box]]:
    """A page just wide enough for so many panels, each with room for lines of remarks."""
    boxes = grid(max(count, columns), columns, HEIGHT + REMARK * remarks, top=0.22)[:count]
    width = max(max(box.right for box in boxes) + 0.06, 3.4)
    page = material.page(boxes[-1].bottom, legend, width=width, panels=count)
    page.title(Box(0.06, 0, width - 0.12, 0), title, lettered=False)
    shift = (width - 0.06 - max(box.right for box in boxes)) / 2
    return page, [box._replace(x=box.x + shift) for box in boxes]


def panel(page: Page, box: Box, title: str, remarks: Sequence[str], label: str) -> Axes:
    box, indent = page.title(box, title), 0.16 * page.lettered
    for line, remark in enumerate(remarks):
        text = style.shortened(remark, box.width - 0.16, style.MEDIUM)
        page.text(box.x + indent, box.y + 0.04 + REMARK * line, text, style.MEDIUM)
    ax = page.axes(box.inset(left=0.47, top=0.04 + REMARK * len(remarks), bottom=0.4))
    ax.set_ylabel(label, **style.LITERAL)
    ax.axhline(0, color=style.GREY, lw=style.RULE, zorder=1)
    style.round_ticks(ax.yaxis, 5)
    return ax


def draw_subjects(
    ax: Axes, values: pd.DataFrame, names: Sequence[str], joined: Sequence[int]
) -> None:
    """A column of (subjects, sets) at each x, with its mean. Lines join the `joined` columns."""
    offsets = 0.36 * ((np.arange(len(values)) * 0.618034) % 1 - 0.5)
    x = np.arange(values.shape[1]) + offsets[:, None]
    heights, joined = values.to_numpy(float), list(joined)
    if len(joined) > 1:
        ax.plot(x[:, joined].T, heights[:, joined].T, color=style.GREY, lw=0.35, zorder=2)
    ax.scatter(x, heights, **POINT)
    places = np.arange(values.shape[1])
    ax.hlines(values.mean(), places - 0.3, places + 0.3, style.BLUE, lw=1.4, zorder=4)
    room = style.bounds(ax)[2] / len(places) - 0.02
    short = [style.wrapped(name, room, style.MEDIUM) for name in names]
    ax.set_xticks(places, short, size=style.MEDIUM, **style.LITERAL)
    ax.set_xlim(-0.5, len(places) - 0.5)
