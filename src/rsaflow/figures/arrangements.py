"""Two aligned arrangements, and fibres that join each condition's two places."""

import numpy as np

from rsaflow.figures.panels import arrangement
from rsaflow.figures.panels.grid import grid, letter
from rsaflow.viz import style
from rsaflow.viz.material import Drawing, Material
from rsaflow.viz.page import MARGIN, Box, Page
from rsaflow.viz.placement import tag_points
from rsaflow.viz.wording import number

MOST_TAGGED = 8


def draw(material: Material) -> Drawing:
    tables = [material.rows(rdm=name) for name in material.rdms]
    side = 3.4 if len(material.ids) > 12 else 2.2
    boxes, top = grid(2, 2, side + 0.24)
    page = material.page(2 * top + 0.05, material.category_legend())
    for index, box in enumerate(boxes):
        page.title(box, material.titles[index], letter(index, 3))
    arrangement.draw_arrangements(
        page, [box.inset(top=0.24) for box in boxes], tables, material.stimuli
    )
    page.title(Box(MARGIN, top + 0.03, 5, 0), "Each condition's two places", "c")
    _draw_fibres(page, Box(MARGIN, top + 0.27, 4.9, side), material)
    stresses = " and ".join(number(rows.stress.iloc[0]) for rows in tables)
    caption = (
        f"Metric multidimensional scaling of {len(material.ids)} conditions in (a) "
        f"{material.titles[0]} and (b) {material.titles[1]}, with stress {stresses}, scaled alike "
        f"and rigidly aligned. {arrangement.CAPTION} (c) A fibre joins each condition's two "
        "places. It is thicker the less that condition's dissimilarities correlate between the "
        "two RDMs; the least correlated are shown."
    )
    return Drawing(page, caption)


def _draw_fibres(page: Page, box: Box, material: Material) -> None:
    tables = [material.rows(rdm=name) for name in material.rdms]
    points = [rows[["x", "y"]].to_numpy(float) for rows in tables]
    (to_page,) = arrangement.fit([np.vstack(points)], [box], 0.2)
    first, second = (to_page.transform(own) for own in points)
    ids, r = material.ids, tables[0].r.to_numpy(float)
    colours, crowd = material.stimuli.colours(ids), min(1, np.sqrt(120 / len(ids)))
    limits = (np.nanmin(r), np.nanmax(r)) if np.isfinite(r).any() else (0, 1)
    widths = np.interp(np.nan_to_num(r, nan=1), (limits[0], limits[1] + 1e-9), (3 * crowd, 0.3))
    page.fill(box, style.PALE)
    page.lines(np.stack([first, second], axis=1), colours, widths, alpha=0.75, capstyle="round")
    page.dots(first, colours, 14 * crowd**2)
    page.dots(second, "white", 11 * crowd**2, edgecolors=colours, lw=0.7 * crowd)
    lowest = np.argsort(r)[:MOST_TAGGED].tolist()
    tag_points(page, material.stimuli, ids, (first + second) / 2, box, 0.24, order=lowest)
    x, y = box.right + 0.2, box.y + 0.15
    for title, fill in zip(material.titles, (style.INK, "white"), strict=True):
        page.dots(np.array([[x + 0.1, y]]), fill, 13, edgecolors=style.INK, lw=0.7)
        page.text(x + 0.3, y, style.wrapped(title, page.width - x - 0.36, style.NORMAL))
        y += 0.3
    for value, width in zip(limits, (3 * crowd, 0.3), strict=True):
        page.lines([[(x, y), (x + 0.2, y)]], style.INK, width)
        page.text(x + 0.3, y, f"r = {number(value)}")
        y += 0.2
