"""An RDM, coloured by percentile, with category marks."""

from collections.abc import Sequence

import matplotlib as mpl
import numpy as np
from matplotlib.colors import to_rgba_array

from rsaflow.arrays import Floats
from rsaflow.figures.panels.ruler import draw_ruler
from rsaflow.viz import style
from rsaflow.viz.page import Box, Page
from rsaflow.viz.stimuli import Stimuli

MARK, GAP = 0.045, 0.015
WIDEST_LABEL = 0.7


def matrix_height(width: float, ids: Sequence[str], stimuli: Stimuli) -> float:
    """How tall the matrix is, marks included, in a box of this width."""
    return width - _name_room(width, width, ids, stimuli)


def _name_room(width: float, height: float, ids: Sequence[str], stimuli: Stimuli) -> float:
    """The width of the rows' pictures or labels; 0 if the rows are too thin to have any."""
    if stimuli.pictured(ids):
        room, thinnest = min(0.3, width / (len(ids) + 2)), 0.11
    else:
        room = max(style.text_width(label, style.SMALL) for label in _labels(ids[:60], stimuli))
        thinnest = style.SMALL / 72
    side = min(width - room - 0.03, height) - MARK - GAP
    return room + 0.03 if side / len(ids) >= thinnest else 0


def _labels(ids: Sequence[str], stimuli: Stimuli) -> list[str]:
    return [
        style.shortened(own, WIDEST_LABEL, style.SMALL) for own in stimuli.conditions.labels(ids)
    ]


def draw_matrix(page: Page, box: Box, matrix: Floats, ids: Sequence[str], stimuli: Stimuli) -> Box:
    """Draw the largest square that fits at the box's top right, and return it."""
    marks = MARK + GAP if stimuli.colour_by else 0
    room, pictured = _name_room(box.width, box.height, ids, stimuli), stimuli.pictured(ids)
    side = min(box.width - room, box.height) - marks
    square = Box(box.right - side, box.y + marks, side, side)
    colours = mpl.colormaps[style.DISSIMILARITY_MAP].with_extremes(bad="white")
    blend = "none" if len(ids) <= side * style.DPI else "auto"
    page.raster(square, colours(_percentiles(matrix), bytes=True), interpolation=blend)
    if marks:
        strip = to_rgba_array(stimuli.colours(ids))
        page.raster(Box(square.x, box.y, side, MARK), strip[None])
        page.raster(Box(square.x - marks, square.y, MARK, side), strip[:, None])
    for row, name in enumerate(ids if room else ()):
        x, y = square.x - marks - 0.03, square.y + (row + 0.5) * side / len(ids)
        if not pictured:
            page.text(x, y, _labels([name], stimuli)[0], style.SMALL, ha="right")
        elif name in stimuli.files:
            page.paste(
                stimuli.thumbnail(name, min(room - 0.03, side / len(ids))), x - room / 2 + 0.015, y
            )
    return square


def draw_percentile_bar(page: Page, square: Box) -> None:
    """The colour bar below a matrix; it needs 0.36 inches."""
    bar = Box(square.x + 0.1 * square.width, square.bottom + 0.05, 0.8 * square.width, 0.055)
    page.raster(bar, mpl.colormaps[style.DISSIMILARITY_MAP](np.arange(256), bytes=True)[None])
    draw_ruler(page, bar, (0, 100), [0, 50, 100], "dissimilarity (percentile)")


def _percentiles(matrix: Floats) -> Floats:
    """From 0 to 1 among the pairs; ties share their mean rank."""
    pairs = np.sort(matrix[~np.eye(len(matrix), dtype=bool) & ~np.isnan(matrix)])
    values, places = np.unique(matrix, return_inverse=True)
    ranks = (np.searchsorted(pairs, values, "left") + np.searchsorted(pairs, values, "right")) / 2
    return np.where(
        np.isnan(matrix), np.nan, ranks[places].reshape(matrix.shape) / max(len(pairs), 1)
    )
