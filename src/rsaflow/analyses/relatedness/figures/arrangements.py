"""Two aligned arrangements, and fibres that join each condition's two places."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.lines import Line2D

from rsaflow.analyses.layouts import arrangement_rows
from rsaflow.inference.single_conditions import row_correlations
from rsaflow.io.results import Row
from rsaflow.viz import style
from rsaflow.viz.axes import add_legend, bare
from rsaflow.viz.page import HEADING, MARGIN, Box, Drawing, Material, grid
from rsaflow.viz.panels import arrangement_panels, share_scale
from rsaflow.viz.rdms import ARRANGEMENT_CAPTION
from rsaflow.viz.tags import SpreadTags
from rsaflow.viz.wording import number
from rsaflow.workflow.drawing import Request

MOST_TAGGED = 8


def tabulate(request: Request) -> list[Row]:
    """Each condition's two places, and its correlation."""
    a, b = request.rdms.values()
    r = dict(zip(request.ids, row_correlations(a.matrix, b.matrix), strict=True))
    return [row | {"r": r[row["id"]]} for row in arrangement_rows(request.rdms, request.seed)]


def draw(material: Material) -> Drawing:
    tables = [material.rows(rdm=name) for name in material.rdms]
    side = 3.4 if len(material.ids) > 12 else 2.2
    top = side + HEADING
    page = material.page(2 * top + 0.05, material.category_legend(), panels=3)
    boxes = list(map(page.title, grid(2, 2, top), material.titles))
    arrangement_panels(page, boxes, tables, material.stimuli)
    box = page.title(Box(MARGIN, top + 0.03, 4.9, top), "Each condition's two places")
    _draw_fibres(bare(page.axes(box)), material, tables)
    stresses = " and ".join(number(rows.stress.iloc[0]) for rows in tables)
    caption = (
        f"Metric multidimensional scaling of {len(material.ids)} conditions in (a) "
        f"{material.titles[0]} and (b) {material.titles[1]}, with stress {stresses}, scaled alike "
        f"and rigidly aligned. {ARRANGEMENT_CAPTION} (c) A fibre joins each condition's two "
        "places. It is thicker the less that condition's dissimilarities correlate between the "
        "two RDMs; the least correlated are shown."
    )
    return Drawing(page, caption)


def _draw_fibres(ax: Axes, material: Material, tables: list[pd.DataFrame]) -> None:
    share_scale([ax], [pd.concat(tables)], 0.2)
    first, second = (rows[["x", "y"]].to_numpy(float) for rows in tables)
    ids, r = material.ids, tables[0].r.to_numpy(float)
    colours, crowd = material.stimuli.colours(ids), min(1, np.sqrt(120 / len(ids)))
    limits = (np.nanmin(r), np.nanmax(r)) if np.isfinite(r).any() else (0, 1)
    widths = np.interp(np.nan_to_num(r, nan=1), (limits[0], limits[1] + 1e-9), (3 * crowd, 0.3))
    fibres = LineCollection(list(np.stack([first, second], axis=1)), colors=colours, zorder=0.9)
    ax.add_collection(fibres).set(linewidth=widths, alpha=0.75, capstyle="round")
    ax.scatter(first[:, 0], first[:, 1], 14 * crowd**2, colours, lw=0)
    ax.scatter(second[:, 0], second[:, 1], 11 * crowd**2, "white", ec=colours, lw=0.7 * crowd)
    lowest = np.argsort(r)[:MOST_TAGGED].tolist()
    SpreadTags(ax, material.stimuli, ids, (first + second) / 2, 0.24, order=lowest)
    key = {}
    for panel, title, fill in zip("ab", material.titles, (style.INK, "white"), strict=True):
        dot = Line2D([], [], ls="", marker="o", ms=3.6, mfc=fill, mec=style.INK, mew=0.7)
        key[style.wrapped(f"({panel}) {title}", 1.55, style.NORMAL)] = dot
    for value, width in zip(limits, (3 * crowd, 0.3), strict=True):
        key[f"r = {number(value)}"] = Line2D([], [], color=style.INK, lw=width)
    add_legend(ax, key, labelspacing=1.2)
