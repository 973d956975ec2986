"""The figures that compare two RDMs pair by pair."""

import math
from collections.abc import Iterator
from itertools import combinations

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.patches import Rectangle

from rsaflow.analyses.layouts import arrangement_rows
from rsaflow.analyses.relatedness.analysis import PairZooms, Quartets, Scatter
from rsaflow.engine.causes import ACROSS_HALVES
from rsaflow.io.results import Row
from rsaflow.viz import style
from rsaflow.viz.page import BELOW, LEFT, MARGIN, Box, Drawing, Material, Page, grid, panel_width
from rsaflow.viz.panels import BAR_ROW, bar_panel, link_ends, pair_names, share_scale
from rsaflow.viz.rdms import BETWEEN, pair_subsets, plot_arrangement, plot_pairs
from rsaflow.viz.stimuli import Stimuli
from rsaflow.viz.style import add_legend, bounds, padded, to_inches
from rsaflow.viz.tags import Tags, place, tag_size
from rsaflow.viz.wording import number, p_text, series
from rsaflow.workflow.drawing import Request

SIDE = 2.9
SUBSETS = {"all": "all pairs", "between": BETWEEN}
HALVES = (
    " Both come from the same runs, so the scatter is descriptive; r and p are taken across "
    "disjoint halves of the runs."
)
PICTURE, OVERVIEW, REACH = 0.25, 2.5, (0.55, 0.4)
REGIONS = {
    "first_higher": "More dissimilar in {0} than in {1}",
    "second_higher": "More dissimilar in {1} than in {0}",
    "similar": "Most similar in both",
    "dissimilar": "Most dissimilar in both",
}
PAIRS_A_REGION = 40
TOP = 0.28
TYPICAL_THICKNESS = 0.035


def scatter(material: Material[Scatter]) -> Drawing:
    """Every pair's dissimilarity in two RDMs, and their correlation in each subset of pairs."""
    table, (a, b) = material.table, material.rdms.values()
    stimuli = Stimuli(material.stimuli.conditions, material.options.category or "")
    colours = pair_subsets(stimuli, material.ids)[1]
    page = material.page(0.3 + max(SIDE, BAR_ROW * len(table)) + BELOW, colours, panels=2)
    page.title(Box(MARGIN, 0, 3.4, 0), f"{table.pairs.iloc[0]:,} pairs of conditions")
    box = Box(LEFT, 0.3, SIDE, SIDE)
    names = pair_names(material.titles, box)
    plot_pairs(a, b, stimuli, names=names, legend=False, ax=page.axes(box))

    height = 0.3 + max(min(SIDE, 0.72 * len(table)), BAR_ROW * len(table)) + BELOW
    box = Box(0, 0, page.width, height).inset(left=box.right + 0.25, right=MARGIN)
    box = page.title(box, "Correlation between the RDMs")
    remarks = [f"r = {number(row.r)}, {p_text(row.p)}" for row in table.itertuples()]
    names = [SUBSETS.get(subset, subset) for subset in table.subset]
    shades = [colours.get(name, "#555555") for name in names]
    bar_panel(page, box, table.r, names, remarks, errors=table.se, colours=shades, label="r")
    whole = table.iloc[0]
    tested = ", with one-sided p values from permuting condition labels"
    tested += " (inside each category, for the subsets)" if stimuli.palette else ""
    caption = (
        f"(a) Each dot is a pair of the {whole.conditions} conditions, at its dissimilarity in "
        f"{series(material.titles)}. (b) Pearson's r, ± 1 bootstrap standard error"
        f"{tested if np.isfinite(whole.p) else ''}. Over all pairs, "
        f"{remarks[0]}.{HALVES if whole.basis == ACROSS_HALVES else ''}"
    )
    return Drawing(page, caption)


def pair_zooms_table(request: Request[PairZooms]) -> Iterator[Row]:
    """The most extreme pairs of each region, with both RDMs in standard deviations."""
    a, b = request.rdms.values()
    rows, columns = np.nonzero(np.triu(~np.isnan(a.matrix + b.matrix), 1))
    x, y = a.matrix[rows, columns], b.matrix[rows, columns]
    zx, zy = ((side - side.mean()) / (side.std() or 1) for side in (x, y))
    scores = {
        "first_higher": zx - zy,
        "second_higher": zy - zx,
        "similar": -np.maximum(zx, zy),
        "dissimilar": np.minimum(zx, zy),
    }
    count = min(PAIRS_A_REGION, max(len(x) // 4, 3))
    for region, score in scores.items():
        for rank, at in enumerate(np.argsort(-score, kind="stable")[:count], start=1):
            pair = {"id": a.ids[rows[at]], "second": a.ids[columns[at]], "x": x[at], "y": y[at]}
            yield {"region": region, "rank": rank, **pair}


def pair_zooms(material: Material[PairZooms]) -> Drawing:
    """Close-ups of the scatter of pairs, each pair shown by its two conditions."""
    regions, overview = material.options.regions, bool(material.options.overview)
    tall = 3.5 if len(material.rows(region=regions[0])) > 10 else 1.8
    panel = 0.3 + tall + BELOW
    bottom, count = panel * len(regions), len(regions) + overview
    page = material.page(bottom + overview * (0.3 + OVERVIEW + BELOW), panels=count)
    parts = []
    for index, region in enumerate(regions):
        title, rows = REGIONS[region].format(*material.titles), material.rows(region=region)
        box = page.row(index * panel, panel, title).inset(LEFT, 0.06, 0.14, BELOW)
        shown = _draw_zoom(_pairs_panel(page, box, material), material.stimuli, rows)
        parts.append(f"{title[0].lower()}{title[1:]} ({shown} of the {len(rows)} most extreme)")
    if overview:
        page.row(bottom, 0, "All pairs, and where the regions lie")
        box = Box(MARGIN + LEFT, bottom + 0.3, OVERVIEW + 0.4, OVERVIEW)
        _draw_regions(_pairs_panel(page, box, material), material)
    caption = (
        f"Close-ups of the pairs' dissimilarities in {series(material.titles)}, "
        f"with a pair's two conditions side by side on or near its dot: {series(parts)}. Pairs are "
        "ranked with each RDM in its own standard deviations."
    )
    return Drawing(page, caption)


def _pairs_panel(page: Page, box: Box, material: Material) -> Axes:
    (a, b), names = material.rdms.values(), pair_names(material.titles, box)
    return plot_pairs(a, b, names=names, colour=style.GREY, ax=page.axes(box))


def _limits(rows: pd.DataFrame) -> list[tuple[float, float]]:
    return [padded(rows[axis], share=0.1) for axis in "xy"]


def _draw_zoom(ax: Axes, stimuli: Stimuli, rows: pd.DataFrame) -> int:
    """A card for each pair that finds room. Returns how many did."""
    ax.axis(np.ravel(_limits(rows)).tolist())
    ax.lines[0].set(ms=2.5, color="#bbbbbb", alpha=0.9)  # a close-up has room for larger dots
    ax.scatter(rows.x, rows.y, 5, style.INK, lw=0, zorder=3)
    points, pairs = to_inches(ax, rows[["x", "y"]]), rows[["id", "second"]].to_numpy()
    halves = np.array(
        [[tag_size(stimuli, n, PICTURE, style.SMALL) for n in pair] for pair in pairs]
    )
    cards = np.column_stack([halves[..., 0].sum(axis=1) + 0.04, halves[..., 1].max(axis=1) + 0.01])
    x, y, width, height = bounds(ax)
    centres = place(points, cards + 0.02, (x + 0.02, y + 0.02, width - 0.02, height - 0.02), REACH)
    shown, inches = np.flatnonzero(np.isfinite(centres[:, 0])), ax.figure.dpi_scale_trans
    for index in shown:
        ends, corner = np.array([points[index], centres[index]]), centres[index] - cards[index] / 2
        ax.plot(*ends.T, color=style.INK, lw=0.3, transform=inches)
        card = Rectangle(corner, *cards[index], color=style.PALE, lw=0, transform=inches, zorder=4)
        ax.add_artist(card)
        if pairs[index, 0] not in stimuli.files:
            divide = corner + np.array([halves[index, 0, 0] + 0.02, 0])
            ends = np.array([divide, divide + cards[index] * (0, 1)])
            ax.plot(*ends.T, color=style.GREY, lw=0.4, transform=inches, zorder=4.5)
    tags = centres[:, None] + (cards[:, None] - halves) / 2 * [(-1, 0), (1, 0)]
    in_data = (inches - ax.transData).transform(tags[shown].reshape(-1, 2))
    Tags(ax, stimuli, pairs[shown].ravel(), in_data, PICTURE)
    return len(shown)


def _draw_regions(ax: Axes, material: Material[PairZooms]) -> None:
    key = {}
    for region, shade in zip(material.options.overview, (0, 1, 4, 5), strict=False):
        (left, right), (low, high) = _limits(material.rows(region=region))
        x, y = [left, right, right, left, left], [low, low, high, high, low]
        dashes = "-" if region in material.options.regions else ":"
        title = style.wrapped(REGIONS[region].format(*material.titles), 3, style.NORMAL)
        (key[title],) = ax.plot(x, y, color=style.PALETTE[shade], lw=1, ls=dashes)
    ax.autoscale()
    add_legend(ax, key, labelspacing=1.2)


def quartets_table(request: Request[Quartets]) -> Iterator[Row]:
    """Each quartet's arrangements and rubber bands."""
    for quartet, ids in enumerate(request.options.quartets or _random_quartets(request), start=1):
        rdms = {name: rdm.select(ids) for name, rdm in request.rdms.items()}
        rows = arrangement_rows(rdms, request.seed, by_spread=True)
        yield from ({"part": "arrangement", "quartet": quartet, **row} for row in rows)
        for name, rdm in rdms.items():
            points = [(row["x"], row["y"]) for row in rows if row["rdm"] == name]
            for i, j in combinations(range(len(ids)), 2):
                length, value = math.dist(points[i], points[j]), rdm.matrix[i, j]
                thickness = value / length if length > 1e-6 else None
                pair = {"quartet": quartet, "rdm": name, "id": ids[i], "second": ids[j]}
                band = {"dissimilarity": value, "length": length, "thickness": thickness}
                yield {"part": "band", **pair, **band}


def _random_quartets(request: Request[Quartets]) -> list[list[str]]:
    rng, size = np.random.default_rng(request.seed), min(4, len(request.ids))
    chosen: dict[tuple[int, ...], None] = {}
    while len(chosen) < min(request.options.count, math.comb(len(request.ids), size)):
        chosen[tuple(sorted(rng.choice(len(request.ids), size, replace=False).tolist()))] = None
    return [[request.ids[index] for index in quartet] for quartet in chosen]


def quartets(material: Material[Quartets]) -> Drawing:
    """Four conditions at a time, arranged for two RDMs and joined by rubber bands."""
    numbers, stimuli = list(material.table.quartet.unique()), material.stimuli
    columns, pictured = 3 if len(numbers) > 2 else 2, stimuli.pictured(material.ids)
    side = panel_width(columns) / 2 - 0.015
    cells, picture = grid(len(numbers), columns, side + 0.1, TOP), 0.25 * side
    legend = {} if pictured else stimuli.legend(material.table.id)
    page = material.page(cells[-1].bottom - 0.06, legend)
    axes, tables, bands = [], [], []
    for cell, quartet in zip(cells, numbers, strict=True):
        for index, name in enumerate(material.rdms):
            ax = page.axes(Box(cell.x + (side + 0.03) * index, cell.y, side, side))
            if cell.y == TOP:
                title = style.wrapped(material.labels[name], side, style.MEDIUM)
                ax.set_title(title, size=style.MEDIUM, pad=3)
            tables.append(material.rows(part="arrangement", quartet=quartet, rdm=name))
            bands.append(material.rows(part="band", quartet=quartet, rdm=name))
            axes.append(plot_arrangement(tables[-1], stimuli, side=picture, ax=ax))
    share_scale(axes, tables, (0.55 if pictured else 0.8) * picture)
    # One factor for the whole figure, so that equal areas are equal dissimilarities throughout.
    typical = TYPICAL_THICKNESS * np.ptp(axes[0].get_xlim()) / side
    factor = typical / (material.rows(part="band").thickness.abs().median() or 1)
    for ax, places, links in zip(axes, tables, bands, strict=True):
        drawn = links[links.thickness > 0]
        start, end = link_ends(places, drawn)
        along = (end - start) / np.linalg.norm(end - start, axis=1, keepdims=True)
        across = along[:, ::-1] * (-1, 1) * factor * drawn[["thickness"]].to_numpy(float) / 2
        shapes = list(np.stack([start + across, end + across, end - across, start - across], 1))
        ax.add_collection(PolyCollection(shapes, facecolors="#a8a8a8", lw=0, gid="bands"))
    how = "named in the study file" if material.options.quartets else "drawn at random"
    caption = (
        f"{len(numbers)} quartet{'s' * (len(numbers) > 1)} of conditions, {how}, each arranged by "
        f"metric multidimensional scaling for {material.titles[0]} (left) and "
        f"{material.titles[1]} (right), scaled alike and rigidly aligned. A grey band's area, its "
        "thickness times its length, is the true dissimilarity on one scale for the whole figure, "
        "so a band thins where the arrangement stretches it."
    )
    return Drawing(page, caption)
