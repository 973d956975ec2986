"""Equal panels in rows."""

import math

from rsaflow.viz.page import MARGIN, Box
from rsaflow.viz.style import WIDTH

GUTTER = 0.14
LETTERS = "abcdefghijklmnopqrstuvwxyz"


def panel_width(columns: int) -> float:
    return (WIDTH - 2 * MARGIN - GUTTER * (columns - 1)) / columns


def grid(count: int, columns: int, height: float) -> tuple[list[Box], float]:
    """The panels' boxes, titles included, and their total height. A short first row is centred."""
    width = panel_width(columns)
    left = MARGIN + max(columns - count, 0) * (width + GUTTER) / 2
    boxes = [
        Box(left + (width + GUTTER) * (i % columns), height * (i // columns), width, height)
        for i in range(count)
    ]
    return boxes, height * math.ceil(count / columns)


def letter(index: int, count: int) -> str:
    return LETTERS[index] if 1 < count <= len(LETTERS) else ""
