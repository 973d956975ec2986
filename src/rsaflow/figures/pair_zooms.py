"""Close-ups of the scatter of pairs, each pair shown by its two conditions."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.patches import Rectangle

from rsaflow.figures.panels.grid import letter
from rsaflow.figures.panels.pairs import BELOW, LEFT, draw_pairs, padded, pair_axes
from rsaflow.viz import style
from rsaflow.viz.material import Drawing, Material
from rsaflow.viz.page import MARGIN, Box, Page
from rsaflow.viz.placement import draw_tag, place, tag_size
from rsaflow.viz.wording import series

SIDE, OVERVIEW = 0.25, 2.5
TITLES = {
    "first_higher": "More dissimilar in {0} than in {1}",
    "second_higher": "More dissimilar in {1} than in {0}",
    "similar": "Most similar in both",
    "dissimilar": "Most dissimilar in both",
}


def draw(material: Material) -> Drawing:
    regions, overview = material.options["regions"], bool(material.options["overview"])
    tall = 3.5 if len(material.rows(region=regions[0])) > 10 else 1.8
    panel, count = 0.3 + tall + BELOW, len(regions) + overview
    page = material.page(panel * len(regions) + overview * (0.3 + OVERVIEW + BELOW))
    parts = []
    for index, region in enumerate(regions):
        title = TITLES[region].format(*material.titles)
        page.title(Box(MARGIN, index * panel, 6.9, 0), title, letter(index, count))
        rows = material.rows(region=region)
        shown = _draw_zoom(
            page,
            Box(LEFT + 0.05, index * panel + 0.3, page.width - LEFT - 0.25, tall),
            material,
            rows,
        )
        parts.append(f"{title[0].lower()}{title[1:]} ({shown} of the {len(rows)} most extreme)")
    if overview:
        page.title(
            Box(MARGIN, panel * len(regions), 6.9, 0),
            "All pairs, and where the regions lie",
            letter(count - 1, count),
        )
        _draw_overview(
            page, Box(LEFT + 0.05, panel * len(regions) + 0.3, OVERVIEW + 0.4, OVERVIEW), material
        )
    caption = (
        f"Close-ups of the pairs' dissimilarities in {series(material.titles)}, "
        f"with a pair's two conditions side by side on or near its dot: {series(parts)}. Pairs are "
        "ranked with each RDM in its own standard deviations."
    )
    return Drawing(page, caption)


def _limits(rows: pd.DataFrame) -> dict[str, tuple[float, float]]:
    return {f"{axis}lim": padded(rows[axis].to_numpy(float), 0.1) for axis in "xy"}


def _draw_zoom(page: Page, box: Box, material: Material, rows: pd.DataFrame) -> int:
    stimuli, limits = material.stimuli, _limits(rows)
    axes = pair_axes(page, box, material, **limits)
    x, y = (rdm.pairs for rdm in material.rdms.values())
    near = (
        (x > limits["xlim"][0])
        & (x < limits["xlim"][1])
        & (y > limits["ylim"][0])
        & (y < limits["ylim"][1])
    )
    draw_pairs(axes, x[near], y[near], "#bbbbbb", max(int(near.sum()), 1500))
    points = page.locate(axes, rows[["x", "y"]].to_numpy(float))
    page.dots(points, style.INK, 5)
    pairs = list(zip(rows.id, rows.second, strict=True))
    halves = np.array([[tag_size(stimuli, name, SIDE) for name in pair] for pair in pairs])
    sizes = np.column_stack(
        [halves[:, :, 0].sum(axis=1) + 0.06, halves[:, :, 1].max(axis=1) + 0.03]
    )
    centres = place(points, sizes, box.inset(0.02, 0, 0, 0.02), (0.55, 0.4))
    for pair, point, centre, size, own in zip(pairs, points, centres, sizes, halves, strict=True):
        if not np.isnan(centre[0]):
            page.lines([[point, centre]], style.INK, 0.3)
            card = Box(*(centre - size / 2), *size).inset(0.01, 0.01, 0.01, 0.01)
            page.fill(card, style.PALE, zorder=4)
            draw_tag(page, stimuli, pair[0], card.x + own[0, 0] / 2, centre[1], SIDE)
            draw_tag(page, stimuli, pair[1], card.right - own[1, 0] / 2, centre[1], SIDE)
            if pair[0] not in stimuli.files:
                x = card.x + own[0, 0] + 0.02
                page.lines([[(x, card.y), (x, card.bottom)]], style.GREY, 0.4, zorder=4.5)
    return int(np.isfinite(centres[:, 0]).sum())


def _draw_overview(page: Page, box: Box, material: Material) -> None:
    x, y = (rdm.pairs for rdm in material.rdms.values())
    limits = {
        region: _limits(material.rows(region=region)) for region in material.options["overview"]
    }
    spans = {
        key: padded(np.concatenate([values, *(own[key] for own in limits.values())]), 0.02)
        for key, values in (("xlim", x), ("ylim", y))
    }
    axes = pair_axes(page, box, material, **spans)
    draw_pairs(axes, x, y, style.GREY, len(x))
    for index, (region, own) in enumerate(limits.items()):
        look: dict[str, Any] = {
            "color": style.PALETTE[(0, 1, 4, 5)[index]],
            "ls": "-" if region in material.options["regions"] else ":",
        }
        (left, right), (low, high) = own["xlim"], own["ylim"]
        axes.add_patch(
            Rectangle((left, low), right - left, high - low, fill=False, lw=1, zorder=3, **look)
        )
        place_y = box.y + 0.2 + 0.32 * index
        page.lines(
            [[(box.right + 0.25, place_y), (box.right + 0.5, place_y)]],
            look["color"],
            1,
            linestyles=look["ls"],
        )
        page.text(
            box.right + 0.58,
            place_y,
            style.wrapped(
                TITLES[region].format(*material.titles), page.width - box.right - 0.7, style.NORMAL
            ),
        )
