"""Pictures and labels at data points, spread or thinned so that none hides another."""

from collections.abc import Sequence

import numpy as np

from rsaflow.arrays import Bools, Floats
from rsaflow.viz import style
from rsaflow.viz.page import Box, Page
from rsaflow.viz.stimuli import Stimuli

MOST_PLACED = 400
WIDEST_LABEL = 0.9
# Keeps a label legible where it lies over lines.
BACKING = {"facecolor": style.PALE, "alpha": 0.85, "linewidth": 0, "pad": 0.4}


def place(
    points: Floats,
    sizes: Floats,
    box: Box,
    reach: tuple[float, float],
    obstacles: Floats | None = None,
) -> Floats:
    """Centres for (width, height) rectangles, each as near its point as is free; NaN if none is.

    Earlier points have the first choice. Nothing moves by more than `reach` along x and y, leaves
    the box, or covers one of the points in `obstacles`; with those, the lines from the points to
    their rectangles stay clear too.
    """
    steps = [
        np.linspace(-far, far, count if far else 1)
        for far, count in zip(reach, _step_counts(reach), strict=True)
    ]
    offsets = np.stack(np.meshgrid(*steps), axis=-1).reshape(-1, 2)
    offsets = offsets[np.argsort(np.hypot(*offsets.T), kind="stable")]
    taken = np.empty((0, 4))  # x, y, width, height
    kept_clear = taken if obstacles is None else _squares(obstacles, 0.05)
    centres = np.full(points.shape, np.nan)
    for index, (point, size) in enumerate(zip(points, sizes, strict=True)):
        spots = point + offsets
        inside = np.abs(spots - box.centre) <= (np.array(box[2:]) - size) / 2 + 1e-9
        spots = spots[inside[:, 0] & inside[:, 1]]
        spots = spots[~_overlap(spots, size, np.vstack([taken, kept_clear]))]
        if obstacles is not None:
            leaders = point + (spots - point) * np.linspace(0.1, 0.9, 6)[:, None, None]
            spots = spots[~np.any([_overlap(own, np.zeros(2), taken) for own in leaders], axis=0)]
        if len(spots):
            centres[index] = spots[0]
            taken = np.vstack([taken, [*spots[0], *size]])
            if obstacles is not None:
                kept_clear = np.vstack([kept_clear, _squares(np.linspace(point, spots[0], 6), 0)])
    return centres


def _squares(centres: Floats, side: float) -> Floats:
    return np.hstack([centres, np.full(centres.shape, side)])


def _overlap(spots: Floats, size: Floats, others: Floats) -> Bools:
    if not len(spots):
        return np.zeros(0, dtype=bool)
    low, high = (
        others[:, :2] - (others[:, 2:] + size) / 2,
        others[:, :2] + (others[:, 2:] + size) / 2,
    )
    x, y = spots.T
    near = ((high > (x.min(), y.min())) & (low < (x.max(), y.max()))).all(axis=1)
    (left, top), (right, bottom) = low[near].T[..., None] + 1e-9, high[near].T[..., None] - 1e-9
    return ((x > left) & (x < right) & (y > top) & (y < bottom)).any(axis=0)


def _step_counts(reach: tuple[float, float]) -> tuple[int, int]:
    return (21, 21) if all(reach) else (121, 121)


def spread_order(count: int) -> list[int]:
    """An order that samples a list evenly, so that thinning favours no part of it."""
    return np.argsort(np.arange(count) * (np.sqrt(5) - 1) / 2 % 1)[:MOST_PLACED].tolist()


def tag_text(stimuli: Stimuli, name: str) -> str:
    return style.shortened(stimuli.conditions.labels([name])[0], WIDEST_LABEL, style.SMALL)


def tag_size(stimuli: Stimuli, name: str, side: float) -> tuple[float, float]:
    """The room that a condition's picture or label needs."""
    if name in stimuli.files:
        return side, side
    return style.text_width(tag_text(stimuli, name), style.SMALL) + 0.03, style.line_height(
        style.SMALL
    )


def draw_tag(page: Page, stimuli: Stimuli, name: str, x: float, y: float, side: float) -> None:
    if name in stimuli.files:
        page.paste(stimuli.thumbnail(name, side), x, y)
    else:
        page.text(x, y, tag_text(stimuli, name), style.SMALL, ha="center", bbox=BACKING)


def tag_points(
    page: Page,
    stimuli: Stimuli,
    ids: Sequence[str],
    points: Floats,
    box: Box,
    side: float,
    *,
    reach: tuple[float, float] | None = None,
    order: Sequence[int] | None = None,
    leaders: bool = True,
) -> list[int]:
    """Draw each condition's picture or label at or near its point. Returns which were drawn."""
    order = list(spread_order(len(ids)) if order is None else order[:MOST_PLACED])
    sizes = np.array([tag_size(stimuli, ids[index], side) for index in order])
    pictured = stimuli.pictured(ids)
    if reach is None:
        reach = (0.8 * side,) * 2 if pictured else (sizes[:, 0].max() / 2 + 0.2, 0.35)
    centres = place(points[order], sizes, box, reach, None if pictured or not leaders else points)
    shown, segments = [], []
    for index, centre, size in zip(order, centres, sizes, strict=True):
        if not np.isnan(centre[0]):
            draw_tag(page, stimuli, ids[index], centre[0], centre[1], side)
            shown.append(index)
            edge = (
                centre
                if ids[index] in stimuli.files
                else np.clip(points[index], centre - size / 2, centre + size / 2)
            )
            if (edge != points[index]).any():
                segments.append([points[index], edge])
    if leaders:
        page.lines(segments, widths=0.3)
    return shown
