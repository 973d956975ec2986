"""Places for rectangles near points, spread or thinned so that none hides another."""

import numpy as np

from rsaflow.arrays import Bools, Floats

MOST_PLACED = 400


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
    kept_clear = taken if obstacles is None else _squares(obstacles, 0.05)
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
                kept_clear = np.vstack([kept_clear, _squares(np.linspace(point, spots[0], 6), 0)])
    return centres


def _squares(centres: Floats, side: float) -> Floats:
    return np.hstack([centres, np.full(centres.shape, side)])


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
