"""The figures that compare two RDMs condition by condition."""

from collections.abc import Iterator
from itertools import product

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import LinearSegmentedColormap, Normalize
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from rsaflow.analyses.layouts import arrangement_rows
from rsaflow.engine.causes import ACROSS_HALVES
from rsaflow.io.results import Row
from rsaflow.viz import panels, style
from rsaflow.viz.page import BELOW, HEADING, LEFT, MARGIN, Box, Drawing, Material, grid
from rsaflow.viz.panels import THINNED, pair_names, share_scale
from rsaflow.viz.rdms import ARRANGEMENT_CAPTION, label_pair_axes
from rsaflow.viz.style import add_colorbar, add_legend, add_lines, bare, padded
from rsaflow.viz.tags import SpreadTags
from rsaflow.viz.wording import number, series
from rsaflow.workflow.drawing import Request

MOST_TAGGED = 8
LOW_TO_HIGH = ("#a83200", "#e69f00", "#9cc9e0", "#0072b2", "#1b2a6b")
HISTOGRAM = 0.95
NULLS = {
    "relabelled": "Which conditions correlate above zero?",
    "shuffled": "Do they differ? (descriptive)",
}


def _correlations(request: Request) -> dict[str, float]:
    from rsaflow.inference.single_conditions import row_correlations  # slow to import

    a, b = request.rdms.values()
    return dict(zip(request.ids, row_correlations(a.matrix, b.matrix), strict=True))


def arrangements_table(request: Request) -> list[Row]:
    """Each condition's two places, and its correlation."""
    r = _correlations(request)
    return [row | {"r": r[row["id"]]} for row in arrangement_rows(request.rdms, request.seed)]


def arrangements(material: Material) -> Drawing:
    """Two aligned arrangements, and fibres that join each condition's two places."""
    tables = [material.rows(rdm=name) for name in material.rdms]
    side = 3.4 if len(material.ids) > 12 else 2.2
    top = side + HEADING
    page = material.page(2 * top + 0.05, material.category_legend(), panels=3)
    boxes = list(map(page.title, grid(2, 2, top), material.titles, strict=True))
    panels.arrangement_panels(page, boxes, tables, material.stimuli)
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
    add_lines(
        ax, first, second, colors=colours, lw=widths, alpha=0.75, capstyle="round", zorder=0.9
    )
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


def condition_lines_table(request: Request) -> Iterator[Row]:
    """The ends of each condition's least-squares line."""
    a, b = request.rdms.values()
    for index, (name, r) in enumerate(_correlations(request).items()):
        row: Row = {"id": name, "r": r, **dict.fromkeys(["x_low", "y_low", "x_high", "y_high"])}
        if not np.isnan(r):
            used = ~np.isnan(a.matrix[index] + b.matrix[index]) & (np.arange(len(a)) != index)
            x, y = a.matrix[index, used], b.matrix[index, used]
            ends = y.mean() + r * y.std() / x.std() * (np.array([x.min(), x.max()]) - x.mean())
            row |= {"x_low": x.min(), "y_low": ends[0], "x_high": x.max(), "y_high": ends[1]}
        yield row


def condition_lines(material: Material) -> Drawing:
    """Each condition's row of one RDM against its row of another, with a fitted line."""
    table = material.table.dropna(subset="r").sort_values("r", ascending=False, kind="stable")
    a, b = material.rdms.values()
    box = Box(LEFT, 0.12, 5.75, 5.2 if len(a) > 12 else 3.4)
    page = material.page(box.bottom + BELOW)
    starts, ends = (table[[f"x_{end}", f"y_{end}"]].to_numpy(float) for end in ("low", "high"))
    xlim = padded(a.pairs, share=0.12)[0], padded(a.pairs)[1]
    ax = page.axes(box, xlim=xlim, ylim=padded(b.pairs, starts[:, 1], ends[:, 1]))
    label_pair_axes(ax, pair_names(material.titles, box))
    ramp = LinearSegmentedColormap.from_list("low to high", LOW_TO_HIGH)
    scale = ScalarMappable(Normalize(*padded(table.r, share=0.01)), ramp)
    colours = scale.to_rgba(table.r.to_numpy(float))
    size, alpha = np.sqrt(np.clip(200 / len(a), 0.4, 12)), np.clip(35 / len(a), 0.15, 0.8)
    # Dots of one colour are stamped, which is many times faster than a scatter of all colours.
    for row, colour in zip(table.index, colours, strict=True):
        x, y = (np.delete(rdm.matrix[row], row) for rdm in (a, b))
        ax.plot(x, y, "o", ms=size, mew=0, color=colour, alpha=alpha, zorder=1, rasterized=True)
    add_lines(ax, starts, ends, colors=colours, lw=np.clip(70 / len(a), 0.3, 1.2))
    if len(table):
        ax.scatter(starts[:, 0], starts[:, 1], 6, colours, lw=0, zorder=3)
        ids, lowest_first = list(table.id), range(len(table))[::-1]
        SpreadTags(ax, material.stimuli, ids, starts, 0.23, reach=(0.4, 0.4), order=lowest_first)
    bar = Box(box.right + 0.15, box.y + box.height / 4, 0.1, box.height / 2)
    add_colorbar(page.axes(bar), scale, "the condition's correlation, r")
    lowest = table.iloc[::-1].head(2)
    names = material.stimuli.conditions.labels(lowest.id)
    named = (f"'{name}' (r = {number(r)})" for name, r in zip(names, lowest.r, strict=True))
    caption = (
        f"For each of {len(table)} conditions, its dissimilarities to the others in "
        f"{material.titles[0]} against those in {material.titles[1]}, with a least-squares line "
        "over their range and the condition shown at or near the line's left end, where there is "
        "room. Colours run from blue for the highest correlation to red for the lowest, drawn in "
        f"that order. Lowest: {series(named)}."
    )
    return Drawing(page, caption)


def single_conditions(material: Material) -> Drawing:
    """Each condition's correlation between two RDMs, against two null distributions."""
    rows, observed = material.rows(part="single_conditions"), material.rows(part="observed")
    ids, r, limits = list(rows.id), rows.r.to_numpy(float), rows.iloc[0]
    strip = panels.strip_height(material.stimuli, ids)
    panel = 0.28 + strip + HISTOGRAM + BELOW + 0.05
    legend = {"observed": style.ACCENT, "under the null hypothesis": style.FAINT}
    page, thinned = material.page(2 * panel, legend, panels=2), False
    label = style.shortened(f"r between {' and '.join(material.titles)}", 6.3, style.NORMAL)
    thresholds = {
        "relabelled": {limits.threshold: style.INK, limits.bonferroni: style.GREY},
        "shuffled": {limits.lower_than: style.INK, limits.higher_than: style.INK},
    }
    for index, (null, title) in enumerate(NULLS.items()):
        page.row(index * panel, panel, title)
        box = Box(LEFT, index * panel + 0.28, page.width - LEFT - 0.2, strip)
        nulls = material.rows(part=null)
        xlim = padded(r, list(thresholds[null]), nulls.bin[nulls["count"] > 0], share=0.06)
        above = page.axes(box, xlim=xlim)
        ax = page.axes(box._replace(y=box.bottom + 0.05, height=HISTOGRAM), xlim=xlim, xlabel=label)
        counts = np.reshape(nulls["count"], (-1, len(observed))).T
        ax.plot(observed.bin.to_numpy(), counts, color=style.FAINT, lw=0.3)
        ax.plot(observed.bin, observed["count"], color=style.ACCENT, lw=1.3)
        ax.set(ylim=(0, None), ylabel="conditions")
        ax.yaxis.set_major_locator(MaxNLocator(3, integer=True))
        for part, (value, colour) in product((above, ax), thresholds[null].items()):
            part.axvline(value, color=colour, ls="--")
        thinned |= panels.draw_strip(above, material.stimuli, ids, r)
    if pd.notna(limits.withheld):
        first = "No condition is tested."
    else:
        first = (
            f"{rows.significant.sum()} are significant at a family-wise error of {material.alpha:g}"
            f", for which they must exceed {number(limits.threshold)} (black), and "
            f"{rows.above_bonferroni.sum()} exceed the Bonferroni threshold under normality (grey, "
            f"{number(limits.bonferroni)}), which is descriptive."
        )
    halves = " from disjoint halves of the runs" if limits.basis == ACROSS_HALVES else ""
    caption = (
        f"{len(rows)} conditions, placed by the correlation of their dissimilarities in "
        f"{material.titles[0]} and {material.titles[1]}{halves}, above their histogram."
        f"{THINNED * thinned} (a) Grey histograms come from permuted condition labels. {first} (b) "
        "Grey histograms come from shuffling the pairs of values among the pairs of conditions. "
        f"{rows.lower.sum()} conditions lie below {number(limits.lower_than)} and "
        f"{rows.higher.sum()} above {number(limits.higher_than)}. This shuffle flags conditions "
        "far too often when none differs, so it is descriptive and decides nothing."
    )
    return Drawing(page, caption)
