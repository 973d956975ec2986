"""Category marks, and labels or pictures, beside an axes that has a row for each condition."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.ticker import Locator
from matplotlib.transforms import ScaledTranslation

from rsaflow.viz import style
from rsaflow.viz.axes import bounds, to_inches
from rsaflow.viz.stimuli import Stimuli
from rsaflow.viz.tags import Layout, Tags, tag_text

MARK, GAP, PAD = 0.045, 0.015, 0.03
WIDEST_LABEL, SMALLEST_PICTURE, LARGEST_PICTURE = 0.7, 0.12, 0.3


def mark_room(stimuli: Stimuli) -> float:
    return MARK + GAP if stimuli.colour_by else 0


def name_room(stimuli: Stimuli, ids: Sequence[str], height: float, stagger: int = 1) -> float:
    """The inches that `name_rows` takes on a page, beyond the marks; 0 if the rows are too thin."""
    step = height / len(ids)
    if stimuli.pictured(ids):
        columns, side = _picture_columns(step)
        return columns * side + PAD if columns <= stagger else 0
    labels = (tag_text(stimuli, name, style.SMALL, WIDEST_LABEL) for name in ids)
    return style.widest(labels, style.SMALL) + PAD if step >= style.SMALL / 72 else 0


def mark_categories(ax: Axes, stimuli: Stimuli, ids: Sequence[str], above: bool = False) -> None:
    """A strip of the categories' colours, left of the rows or above the columns."""
    colours, away = np.array(stimuli.colours(ids)), GAP + MARK / 2
    edges = np.flatnonzero(np.r_[True, colours[1:] != colours[:-1], True])
    ends = np.column_stack([edges[:-1], edges[1:]]) - 0.5
    runs = np.dstack([ends, np.ones_like(ends)] if above else [np.zeros_like(ends), ends])
    along = ax.get_xaxis_transform() if above else ax.get_yaxis_transform()
    shift = ScaledTranslation(
        0 if above else -away, away if above else 0, ax.figure.dpi_scale_trans
    )
    strip = LineCollection(list(runs), colors=colours[edges[:-1]], linewidths=72 * MARK)
    strip.set(transform=along + shift, capstyle="butt", clip_on=False, in_layout=False)
    strip.set_antialiased(False)  # or else seams show between the colours
    ax.add_collection(strip, autolim=False)


def name_rows(ax: Axes, stimuli: Stimuli, ids: Sequence[str], stagger: int = 1) -> None:
    """Labels, or pictures in up to `stagger` columns, for as long as the rows have room."""
    if stimuli.pictured(ids):
        _RowPictures(ax, stimuli, ids, stagger)
        return
    size = style.font_size(style.SMALL)
    ax.yaxis.set_major_locator(_LegibleRows(len(ids), size))

    def label(y: float, _: object) -> str:
        row = round(y)
        return tag_text(stimuli, ids[row], size, WIDEST_LABEL) if 0 <= row < len(ids) else ""

    ax.yaxis.set_major_formatter(label)
    ax.tick_params("y", length=0, labelsize=size, pad=72 * (mark_room(stimuli) + PAD))


def _picture_columns(step: float) -> tuple[int, float]:
    columns = int(np.ceil(SMALLEST_PICTURE / step))
    return columns, min(columns * step, LARGEST_PICTURE)


def _rows_in_view(ax: Axes, count: int) -> tuple[list[int], float]:
    """Their numbers, and their height in inches."""
    low, high = sorted(ax.get_ylim())
    return [row for row in range(count) if low <= row <= high], bounds(ax)[3] / (high - low)


class _LegibleRows(Locator):
    def __init__(self, count: int, size: float) -> None:
        self.count, self.size = count, size

    def __call__(self) -> list[int]:
        axis: Any = self.axis
        rows, step = _rows_in_view(axis.axes, self.count)
        if step < self.size / 72:
            return []
        for tick in axis.get_major_ticks(len(rows)):  # new ticks do not inherit these settings
            tick.label1.set(**style.LITERAL)
        return rows


class _RowPictures(Tags):
    def __init__(self, ax: Axes, stimuli: Stimuli, ids: Sequence[str], stagger: int) -> None:
        super().__init__(ax, stimuli, ids, np.c_[np.zeros(len(ids)), range(len(ids))], 0)
        self.stagger = stagger
        self.set_in_layout(True)

    def lay_out(self) -> Layout:
        rows, step = _rows_in_view(self.ax, len(self.ids))
        columns, side = _picture_columns(step)
        rows = [r for r in rows if columns <= self.stagger and self.ids[r] in self.stimuli.files]
        edge = bounds(self.ax)[0] - mark_room(self.stimuli)
        centres = to_inches(self.ax, self.points[rows])
        centres[:, 0] = edge - PAD - side * (columns - np.array(rows) % columns - 0.5)
        leaders = [[(x + side / 2, y), (edge, y)] for x, y in centres if columns > 1]
        return Layout([self.ids[row] for row in rows], centres, side, leaders)
