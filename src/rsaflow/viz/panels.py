"""Plots fitted, with all that is written beside them, into boxes of a page."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from rsaflow.arrays import Floats
from rsaflow.rdm import RDM
from rsaflow.viz import style
from rsaflow.viz.page import BELOW, Box, Page
from rsaflow.viz.rdms import STAGGER, plot_arrangement, plot_rdm, plot_tree
from rsaflow.viz.scores import plot_bars
from rsaflow.viz.stimuli import Stimuli
from rsaflow.viz.style import bare, bounds
from rsaflow.viz.tags import SpreadTags, mark_room, name_room, picture_side, spread_order

BAR_ROW = 0.27
THINNED = " Those that would hide others are left out."


def rdm_name_room(width: float, height: float, stimuli: Stimuli, rdm: RDM | pd.DataFrame) -> float:
    """The width of the rows' names; 0 if the matrix that they leave is too small to have any."""
    ids = rdm.ids if isinstance(rdm, RDM) else list(rdm.index)
    room = name_room(stimuli, ids, min(width, height))
    return room if name_room(stimuli, ids, min(width - room, height) - mark_room(stimuli)) else 0


def rdm_panel(
    page: Page, box: Box, rdm: RDM | pd.DataFrame, stimuli: Stimuli, colorbar: bool = True
) -> None:
    """The largest matrix that fits at the box's top right. A colour bar needs 0.36 inches below."""
    marks, names = mark_room(stimuli), rdm_name_room(box.width, box.height, stimuli, rdm)
    side = min(box.width - names, box.height) - marks
    ax = page.axes(Box(box.right - side, box.y + marks, side, side))
    plot_rdm(rdm, stimuli, names=bool(names), colorbar=colorbar, ax=ax)


def tree_panel(page: Page, box: Box, rows: pd.DataFrame, stimuli: Stimuli) -> None:
    """The axis needs 0.3 inches below the box."""
    left = mark_room(stimuli) + name_room(stimuli, list(rows.id), box.height, STAGGER)
    plot_tree(rows, stimuli, ax=page.axes(box.inset(left)))


def arrangement_panels(
    page: Page, boxes: Sequence[Box], tables: Sequence[pd.DataFrame], stimuli: Stimuli
) -> list[Axes]:
    """Tables of id, x and y, all on one scale."""
    side = picture_side(boxes[0].width * boxes[0].height, max(map(len, tables)))
    axes = [page.axes(box) for box in boxes]
    for ax, rows in zip(axes, tables, strict=True):
        plot_arrangement(rows, stimuli, side=side, ax=ax)
    share_scale(axes, tables, 0.7 * side if stimuli.pictured(tables[0].id) else 0.2)
    return axes


def share_scale(axes: Sequence[Axes], tables: Sequence[pd.DataFrame], margin: float) -> None:
    """Centre each table's x and y in its axes, on the largest scale that leaves the margin."""
    places = [rows[["x", "y"]].to_numpy(float) for rows in tables]
    lows, highs = (np.array([end(points, axis=0) for points in places]) for end in (np.min, np.max))
    sizes = np.array([bounds(ax)[2:] for ax in axes])
    per_inch = ((highs - lows) / (sizes - 2 * margin)).max() or 1
    for ax, middle, half in zip(axes, (lows + highs) / 2, per_inch * sizes / 2, strict=True):
        xlim, ylim = np.column_stack([middle - half, middle + half])
        ax.set(xlim=xlim, ylim=ylim)


def link_ends(places: pd.DataFrame, links: pd.DataFrame) -> tuple[Floats, Floats]:
    """The places (id, x, y) of each link's `id`, and those of its `second`."""
    points = places.set_index("id")[["x", "y"]]
    return points.loc[links.id].to_numpy(float), points.loc[links.second].to_numpy(float)


def bar_panel(
    page: Page, box: Box, values: pd.Series, names: list[str], remarks: list[str], **look: Any
) -> None:
    """The box holds the names, the remarks and the axis too."""
    names = [style.wrapped(name, 0.36 * box.width, style.MEDIUM) for name in names]
    left, right = (style.widest(texts, style.MEDIUM) + 0.09 for texts in (names, remarks))
    ax = page.axes(box.inset(left, 0.04, right, BELOW))
    plot_bars(values, names, remarks=remarks, ax=ax, **look)


def pair_names(titles: Sequence[str], box: Box) -> list[str]:
    """Two RDMs' titles, short enough for the axis labels of `plot_pairs`."""
    return [style.shortened(titles[axis], box[2 + axis] - 0.45, style.NORMAL) for axis in (0, 1)]


def strip_height(stimuli: Stimuli, ids: Sequence[str]) -> float:
    return float(np.clip(len(ids) * (0.021 if stimuli.pictured(ids) else 0.04), 0.6, 1.9))


def draw_strip(ax: Axes, stimuli: Stimuli, ids: Sequence[str], values: Floats) -> bool:
    """Conditions at their values of x, spread out along y. Says whether any found no room."""
    bare(ax).set_ylim(-1, 1)
    known = np.flatnonzero(np.isfinite(values))
    ranked = known[np.argsort(values[known], kind="stable")]
    # The extremes are placed first, so they are never left out.
    order = list(dict.fromkeys([*ranked[:3], *ranked[-3:], *known[spread_order(len(known))]]))
    points = np.column_stack([np.nan_to_num(values), np.zeros(len(ids))])
    side, reach = float(np.clip(1.9 / np.sqrt(len(ids)), 0.16, 0.3)), (0, bounds(ax)[3] / 2)
    tags = SpreadTags(ax, stimuli, ids, points, side, reach=reach, order=order, leaders=False)
    return len(tags.layout.ids) < len(ids)
