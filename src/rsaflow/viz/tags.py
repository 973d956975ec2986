"""Conditions' pictures or labels on an axes or beside its rows, in inches and hiding no other."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.collections import LineCollection
from matplotlib.text import Text
from matplotlib.ticker import Locator
from matplotlib.transforms import Bbox, ScaledTranslation
from PIL import Image

from rsaflow.arrays import Bools, Floats
from rsaflow.viz import style
from rsaflow.viz.fonts import in_force
from rsaflow.viz.stimuli import Stimuli
from rsaflow.viz.style import bounds, to_inches

WIDEST_LABEL, MOST_PLACED = 0.9, 400
# Keeps a label legible where it lies over lines.
BACKING = {"facecolor": style.PALE, "alpha": 0.85, "linewidth": 0, "pad": 0.4}
LABEL = {"ha": "center", "va": "center", "color": style.INK, "bbox": BACKING, **style.LITERAL}
MARK, GAP, PAD = 0.045, 0.015, 0.03
WIDEST_ROW_LABEL, SMALLEST_PICTURE, LARGEST_PICTURE = 0.7, 0.12, 0.3


class Layout(NamedTuple):
    """In inches from the figure's bottom left corner."""

    ids: Sequence[str]
    centres: Floats
    side: float
    leaders: Sequence[Any] = ()


def tag_text(stimuli: Stimuli, name: str, size: float, width: float = WIDEST_LABEL) -> str:
    return style.shortened(stimuli.conditions.labels([name])[0], width * size / style.SMALL, size)


def tag_size(stimuli: Stimuli, name: str, side: float, size: float) -> tuple[float, float]:
    """The room for a condition's picture of this side, or else its label of this font size."""
    if name in stimuli.files:
        return side, side
    return style.text_width(tag_text(stimuli, name, size), size) + 0.03, 1.25 * size / 72


class Tags(Artist):
    """Tags centred on data points. They are laid out anew whenever the axes change."""

    zorder = 5

    def __init__(
        self, ax: Axes, stimuli: Stimuli, ids: Sequence[str], points: Floats, side: float
    ) -> None:
        super().__init__()
        self.ax, self.stimuli, self.ids, self.points, self.side = ax, stimuli, ids, points, side
        self.size = style.font_size(style.SMALL)
        self._layouts: dict[bytes, Layout] = {}
        ax.add_artist(self).set(clip_on=False, in_layout=False)

    def lay_out(self) -> Layout:
        return Layout(self.ids, to_inches(self.ax, self.points), self.side)

    @property
    def layout(self) -> Layout:
        view = np.r_[np.round(bounds(self.ax), 6), self.ax.viewLim.bounds].tobytes()
        if view not in self._layouts:
            self._layouts = {view: self.lay_out()}
        return self._layouts[view]

    def get_window_extent(self, renderer: RendererBase | None = None) -> Bbox:
        ids, centres, side, _ = self.layout
        if not len(ids):
            return Bbox.null()
        corners = [centres.min(axis=0) - side / 2, centres.max(axis=0) + side / 2]
        return Bbox(np.array(corners) * self.ax.figure.dpi)

    def draw(self, renderer: RendererBase) -> None:
        if not self.get_visible():
            return
        ids, centres, side, leaders = self.layout
        parts: list[Artist] = [LineCollection(leaders, colors=style.GREY, linewidths=0.3)]
        for name, (x, y) in zip(ids, centres, strict=True):
            if name not in self.stimuli.files:
                text = tag_text(self.stimuli, name, self.size)
                parts.append(Text(x, y, text, size=self.size, family=in_force(text), **LABEL))
        for part in parts:
            part.set(figure=self.ax.figure, transform=self.ax.figure.dpi_scale_trans)
            part.draw(renderer)
        if pictured := [index for index, name in enumerate(ids) if name in self.stimuli.files]:
            self._draw_pictures(renderer, [ids[i] for i in pictured], centres[pictured], side)

    def _draw_pictures(
        self, renderer: RendererBase, ids: list[str], centres: Floats, side: float
    ) -> None:
        """As one layer at the output's resolution: far faster than an artist for each."""
        zoom = renderer.get_image_magnification()
        dpi = self.ax.figure.dpi * zoom
        images = [self.stimuli.thumbnail(name, max(round(side * dpi), 1)) for name in ids]
        sizes = np.array([image.size for image in images])
        corners = np.round(centres * (dpi, -dpi) - sizes / 2).astype(int)
        start, end = corners.min(axis=0), (corners + sizes).max(axis=0)
        layer = Image.new("RGBA", (end - start).tolist())
        for image, corner in zip(images, (corners - start).tolist(), strict=True):
            layer.alpha_composite(image, corner)
        pen = renderer.new_gc()
        renderer.draw_image(pen, start[0] / zoom, -end[1] / zoom, np.asarray(layer)[::-1].copy())
        pen.restore()


class SpreadTags(Tags):
    """Tags at or near their points, left out where they would hide others.

    Those early in `order` choose first, and none moves farther than `reach`. Without a `side`,
    pictures are sized to the axes. With `leaders`, a line joins a moved tag to its point.
    """

    def __init__(
        self,
        ax: Axes,
        stimuli: Stimuli,
        ids: Sequence[str],
        points: Floats,
        side: float = 0,
        *,
        reach: tuple[float, float] | None = None,
        order: Sequence[int] | None = None,
        leaders: bool = True,
    ) -> None:
        super().__init__(ax, stimuli, ids, points, side)
        self.order = spread_order(len(ids)) if order is None else list(order[:MOST_PLACED])
        self.reach, self.leaders = reach, leaders

    def lay_out(self) -> Layout:
        x, y, width, height = bounds(self.ax)
        points, pictured = to_inches(self.ax, self.points), self.stimuli.pictured(self.ids)
        side = self.side or picture_side(width * height, len(points))
        order = [i for i in self.order if self.ax.bbox.contains(*points[i] * self.ax.figure.dpi)]
        sizes = np.array([tag_size(self.stimuli, name, side, self.size) for name in self.ids])
        reach = (0.8 * side,) * 2 if pictured else (sizes[order, 0].max(initial=0) / 2 + 0.2, 0.35)
        # Tags without leaders stand exactly at their x, even if that takes them past the edge.
        inset = 0.01 if self.leaders else -0.15
        room = (x + inset, y + 0.01, width - 2 * inset, height - 0.02)
        obstacles = points if self.leaders and not pictured else None
        centres = place(points[order], sizes[order], room, self.reach or reach, obstacles)
        found = ~np.isnan(centres[:, 0])
        shown, centres = np.array(order, int)[found], centres[found]
        ids, starts = [self.ids[index] for index in shown], points[shown]
        # A picture may have a clear border, so its leader runs on to the centre.
        halves = sizes[shown] / 2 * np.c_[[name not in self.stimuli.files for name in ids]]
        leaders = np.stack([starts, np.clip(starts, centres - halves, centres + halves)], axis=1)
        moved = np.ptp(leaders, axis=1).any(axis=1) & self.leaders
        return Layout(ids, centres, side, list(leaders[moved]))


def picture_side(area: float, count: int) -> float:
    return float(np.clip(0.58 * np.sqrt(area / count), 0.13, 0.42))


def place(
    points: Floats,
    sizes: Floats,
    box: tuple[float, float, float, float],
    reach: tuple[float, float],
    obstacles: Floats | None = None,
) -> Floats:
    """Centres for (width, height) rectangles, each as near its point as is free; NaN if none is.

    Earlier points have the first choice. Nothing moves by more than `reach` along x and y, leaves
    the box (x, y, width, height), or covers one of the points in `obstacles`; with those, the
    lines from the points to their rectangles stay clear too.
    """
    count = 21 if all(reach) else 121
    steps = [np.linspace(far, -far, count if far else 1) for far in reach]
    half = np.array(box[2:]) / 2
    offsets = np.stack(np.meshgrid(*steps), axis=-1).reshape(-1, 2)
    offsets = offsets[np.argsort(np.hypot(*offsets.T), kind="stable")]
    taken = np.empty((0, 4))  # x, y, width, height
    kept_clear = taken if obstacles is None else np.c_[obstacles, np.full(obstacles.shape, 0.05)]
    centres = np.full(points.shape, np.nan)
    for index, (point, size) in enumerate(zip(points, sizes, strict=True)):
        spots = point + offsets
        inside = np.abs(spots - box[:2] - half) <= half - size / 2 + 1e-9
        spots = spots[inside[:, 0] & inside[:, 1]]
        spots = spots[~_overlap(spots, size, np.vstack([taken, kept_clear]))]
        if obstacles is not None:
            leaders = point + (spots - point) * np.linspace(0.1, 0.9, 6)[:, None, None]
            spots = spots[~np.any([_overlap(part, np.zeros(2), taken) for part in leaders], axis=0)]
        if len(spots):
            centres[index] = spots[0]
            taken = np.vstack([taken, [*spots[0], *size]])
            if obstacles is not None:
                leader = np.linspace([*point, 0, 0], [*spots[0], 0, 0], 6)
                kept_clear = np.vstack([kept_clear, leader])
    return centres


def _overlap(spots: Floats, size: Floats, others: Floats) -> Bools:
    if not len(spots):
        return np.zeros(0, dtype=bool)
    clearance = (others[:, 2:] + size) / 2
    low, high = others[:, :2] - clearance, others[:, :2] + clearance
    x, y = spots.T
    near = ((high > (x.min(), y.min())) & (low < (x.max(), y.max()))).all(axis=1)
    (left, top), (right, bottom) = low[near].T[..., None] + 1e-9, high[near].T[..., None] - 1e-9
    return ((x > left) & (x < right) & (y > top) & (y < bottom)).any(axis=0)


def spread_order(count: int) -> list[int]:
    """An order that samples a list evenly, so that thinning favours no part of it."""
    return np.argsort(np.arange(count) * (np.sqrt(5) - 1) / 2 % 1)[:MOST_PLACED].tolist()


def mark_room(stimuli: Stimuli) -> float:
    return MARK + GAP if stimuli.colour_by else 0


def name_room(stimuli: Stimuli, ids: Sequence[str], height: float, stagger: int = 1) -> float:
    """The inches that `name_rows` takes on a page, beyond the marks; 0 if the rows are too thin."""
    step = height / len(ids)
    if stimuli.pictured(ids):
        columns, side = _picture_columns(step)
        return columns * side + PAD if columns <= stagger else 0
    labels = (tag_text(stimuli, name, style.SMALL, WIDEST_ROW_LABEL) for name in ids)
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
        return tag_text(stimuli, ids[row], size, WIDEST_ROW_LABEL) if 0 <= row < len(ids) else ""

    ax.yaxis.set_major_formatter(label)
    ax.tick_params("y", labelfontfamily=in_force("".join(stimuli.conditions.labels(ids))))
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
