"""Close-ups of the scatter of pairs, each pair shown by its two conditions."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.patches import Rectangle

from rsaflow.analyses.relatedness.settings import PairZooms
from rsaflow.io.results import Row
from rsaflow.viz import style
from rsaflow.viz.axes import add_legend, bounds, padded, to_inches
from rsaflow.viz.page import BELOW, LEFT, MARGIN, Box, Drawing, Material, Page
from rsaflow.viz.panels import pair_names
from rsaflow.viz.placement import place
from rsaflow.viz.rdms import plot_pairs
from rsaflow.viz.stimuli import Stimuli
from rsaflow.viz.tags import Tags, tag_size
from rsaflow.viz.wording import series
from rsaflow.workflow.drawing import Request

SIDE, OVERVIEW, REACH = 0.25, 2.5, (0.55, 0.4)
TITLES = {
    "first_higher": "More dissimilar in {0} than in {1}",
    "second_higher": "More dissimilar in {1} than in {0}",
    "similar": "Most similar in both",
    "dissimilar": "Most dissimilar in both",
}
PAIRS_A_REGION = 40


def tabulate(request: Request[PairZooms]) -> Iterator[Row]:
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
            yield {
                "region": region,
                "rank": rank,
                "id": a.ids[rows[at]],
                "second": a.ids[columns[at]],
                "x": x[at],
                "y": y[at],
            }


def draw(material: Material[PairZooms]) -> Drawing:
    regions, overview = material.options.regions, bool(material.options.overview)
    tall = 3.5 if len(material.rows(region=regions[0])) > 10 else 1.8
    panel = 0.3 + tall + BELOW
    bottom, count = panel * len(regions), len(regions) + overview
    page = material.page(bottom + overview * (0.3 + OVERVIEW + BELOW), panels=count)
    parts = []
    for index, region in enumerate(regions):
        title, rows = TITLES[region].format(*material.titles), material.rows(region=region)
        box = page.row(index * panel, panel, title).inset(LEFT, 0.06, 0.14, BELOW)
        shown = _draw_zoom(_scatter(page, box, material), material.stimuli, rows)
        parts.append(f"{title[0].lower()}{title[1:]} ({shown} of the {len(rows)} most extreme)")
    if overview:
        page.row(bottom, 0, "All pairs, and where the regions lie")
        box = Box(MARGIN + LEFT, bottom + 0.3, OVERVIEW + 0.4, OVERVIEW)
        _draw_regions(_scatter(page, box, material), material)
    caption = (
        f"Close-ups of the pairs' dissimilarities in {series(material.titles)}, "
        f"with a pair's two conditions side by side on or near its dot: {series(parts)}. Pairs are "
        "ranked with each RDM in its own standard deviations."
    )
    return Drawing(page, caption)


def _scatter(page: Page, box: Box, material: Material[PairZooms]) -> Axes:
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
    halves = np.array([[tag_size(stimuli, n, SIDE, style.SMALL) for n in pair] for pair in pairs])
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
    Tags(ax, stimuli, pairs[shown].ravel(), in_data, SIDE)
    return len(shown)


def _draw_regions(ax: Axes, material: Material[PairZooms]) -> None:
    key = {}
    for region, shade in zip(material.options.overview, (0, 1, 4, 5), strict=False):
        (left, right), (low, high) = _limits(material.rows(region=region))
        x, y = [left, right, right, left, left], [low, low, high, high, low]
        dashes = "-" if region in material.options.regions else ":"
        title = style.wrapped(TITLES[region].format(*material.titles), 3, style.NORMAL)
        (key[title],) = ax.plot(x, y, color=style.PALETTE[shade], lw=1, ls=dashes)
    ax.autoscale()
    add_legend(ax, key, labelspacing=1.2)
