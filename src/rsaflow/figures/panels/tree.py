"""An average-linkage tree, its leaves down the left side."""

from collections.abc import Sequence

import numpy as np
from matplotlib.colors import to_rgba_array
from matplotlib.ticker import MaxNLocator

from rsaflow.arrays import Floats
from rsaflow.figures.panels.matrix import GAP, MARK, WIDEST_LABEL
from rsaflow.figures.panels.ruler import draw_ruler
from rsaflow.viz import style
from rsaflow.viz.page import Box, Page
from rsaflow.viz.stimuli import Stimuli

PICTURE_SIDES = (0.13, 0.3)


def draw_tree(page: Page, box: Box, leaves: Sequence[str], joins: Floats, stimuli: Stimuli) -> None:
    """`joins` are the heights at which each leaf meets the next. The axis needs 0.3 inches."""
    step = box.height / len(leaves)
    rows = box.y + step * (np.arange(len(leaves)) + 0.5)
    if stimuli.pictured(leaves):
        left = _draw_pictures(page, box, leaves, rows, stimuli)
    else:
        left = _draw_labels(page, box, leaves, rows, stimuli)
    colours = stimuli.colours(leaves)
    if stimuli.colour_by:
        page.raster(Box(left, box.y, MARK, box.height), to_rgba_array(colours)[:, None])
        left += MARK + GAP
    spread = np.ptp(joins) or abs(joins[0]) or 1
    floor = max(joins.min() - 0.12 * spread, 0 if joins.min() >= 0 else -np.inf)
    limits = (floor, joins.max() + 0.03 * spread)
    box = box.inset(left - box.x)
    page.lines([[(box.x, box.bottom), (box.right, box.bottom)]], style.INK, style.RULE)
    draw_ruler(page, box, limits, MaxNLocator(4).tick_values(*limits), "mean dissimilarity")
    segments, shades = _branches(joins, colours, floor)
    places = (np.array(segments) - (floor, -0.5)) * (box.width / np.ptp(limits), step) + box[:2]
    page.lines(places, shades, np.clip(30 * step, 0.25, 0.9))


def _draw_pictures(
    page: Page, box: Box, leaves: Sequence[str], rows: Floats, stimuli: Stimuli
) -> float:
    """Stagger the pictures in up to three columns, if they then fit. Returns their right edge."""
    step = box.height / len(leaves)
    columns = int(np.ceil(PICTURE_SIDES[0] / step))
    if columns > 3:
        return box.x
    side = min(columns * step, PICTURE_SIDES[1])
    right = box.x + columns * side + 0.03
    xs = box.x + side * (np.arange(len(leaves)) % columns + 0.5)
    for name, x, y in zip(leaves, xs, rows, strict=True):
        if name in stimuli.files:
            page.paste(stimuli.thumbnail(name, side), x, y)
    page.lines(
        [[(x + side / 2, y), (right, y)] for x, y in zip(xs, rows, strict=True)], "#cccccc", 0.3
    )
    return right


def _draw_labels(
    page: Page, box: Box, leaves: Sequence[str], rows: Floats, stimuli: Stimuli
) -> float:
    if box.height / len(leaves) < style.SMALL / 72:
        return box.x
    labels = [
        style.shortened(own, WIDEST_LABEL, style.SMALL) for own in stimuli.conditions.labels(leaves)
    ]
    right = box.x + max(style.text_width(label, style.SMALL) for label in labels)
    for label, y in zip(labels, rows, strict=True):
        page.text(right, y, label, style.SMALL, ha="right")
    return right + 0.03


def _branches(
    joins: Floats, colours: Sequence[str], floor: float
) -> tuple[list[list[tuple[float, float]]], list[str]]:
    """A branch has its category's colour for as long as all its leaves share it."""
    # Each branch is kept under its first and its last leaf: first, last, row, height, colour.
    ends = {leaf: (leaf, leaf, float(leaf), floor, colour) for leaf, colour in enumerate(colours)}
    segments, shades = [], []
    for gap in np.argsort(joins, kind="stable").tolist():
        upper, lower, height = ends[gap], ends[gap + 1], float(joins[gap])
        middle = (upper[2] + lower[2]) / 2
        for _, _, row, base, colour in (upper, lower):
            segments.append([(base, row), (height, row), (height, middle)])
            shades.append(colour)
        shared = upper[4] if upper[4] == lower[4] else style.GREY
        ends[upper[0]] = ends[lower[1]] = (upper[0], lower[1], middle, height, shared)
    return segments, shades
