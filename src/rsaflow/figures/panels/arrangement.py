"""An arrangement of the conditions in the plane, on equal axes."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.transforms import Affine2D

from rsaflow.arrays import Floats
from rsaflow.viz.page import Box, Page
from rsaflow.viz.placement import tag_points
from rsaflow.viz.stimuli import Stimuli
from rsaflow.viz.style import PALE

CAPTION = (
    "Dots mark the true places; a picture or label that would hide another is moved a little "
    "along a line, or left out."
)


def picture_side(box: Box, count: int) -> float:
    return float(np.clip(0.58 * np.sqrt(box.width * box.height / count), 0.13, 0.42))


def fit(arrangements: Sequence[Floats], boxes: Sequence[Box], margin: float) -> list[Affine2D]:
    """Maps that centre each arrangement in its box, all on the largest scale that fits."""
    scale = min(
        np.min((np.array(box[2:]) - 2 * margin) / np.maximum(np.ptp(points, axis=0), 1e-100))
        for points, box in zip(arrangements, boxes, strict=True)
    )
    middles = [(points.min(axis=0) + points.max(axis=0)) / 2 for points in arrangements]
    return [
        Affine2D().translate(-x, -y).scale(scale, -scale).translate(*box.centre)
        for (x, y), box in zip(middles, boxes, strict=True)
    ]


def draw_arrangements(
    page: Page,
    boxes: Sequence[Box],
    tables: Sequence[pd.DataFrame],
    stimuli: Stimuli,
    margin: float | None = None,
) -> list[Affine2D]:
    """Draw tables of id, x and y on one scale, and return the maps from them to the page."""
    side = picture_side(boxes[0], max(map(len, tables)))
    pictured = stimuli.pictured(tables[0].id)
    arrangements = [rows[["x", "y"]].to_numpy(float) for rows in tables]
    maps = fit(arrangements, boxes, margin or (0.7 * side if pictured else 0.2))
    for box, points, rows, to_page in zip(boxes, arrangements, tables, maps, strict=True):
        places, ids = to_page.transform(points), list(rows.id)
        page.fill(box, PALE)
        page.dots(places, stimuli.colours(ids), np.clip(700 / len(ids), 4, 7 if pictured else 14))
        tag_points(page, stimuli, ids, places, box.inset(0.01, 0.01, 0.01, 0.01), side)
    return maps
