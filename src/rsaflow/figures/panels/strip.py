"""Conditions placed along an axis, their pictures spread out above it."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes

from rsaflow.arrays import Floats
from rsaflow.viz.page import Box, Page
from rsaflow.viz.placement import spread_order, tag_points
from rsaflow.viz.stimuli import Stimuli
from rsaflow.viz.style import PALE


def strip_height(stimuli: Stimuli, ids: Sequence[str]) -> float:
    return float(np.clip(len(ids) * (0.021 if stimuli.pictured(ids) else 0.04), 0.6, 1.9))


def draw_strip(
    page: Page, box: Box, axes: Axes, ids: Sequence[str], values: Floats, stimuli: Stimuli
) -> int:
    """Returns how many found room. The extremes are placed first, so they are never left out."""
    page.fill(box, PALE)
    known = np.flatnonzero(np.isfinite(values))
    if not known.size:
        return 0
    ranked = known[np.argsort(values[known], kind="stable")]
    order = list(dict.fromkeys([*ranked[:3], *ranked[-3:], *known[spread_order(len(known))]]))
    points = page.locate(axes, np.column_stack([np.nan_to_num(values), np.zeros(len(ids))]))
    points[:, 1] = box.centre[1]
    side = float(np.clip(1.9 / np.sqrt(len(ids)), 0.16, 0.3))
    room = box.inset(-0.45, 0, -0.12, 0)
    return len(
        tag_points(
            page,
            stimuli,
            ids,
            points,
            room,
            side,
            reach=(0, box.height / 2),
            order=order,
            leaders=False,
        )
    )


def thinning(shown: Sequence[int], totals: Sequence[int]) -> str:
    return " Those that would hide others are left out." if list(shown) != list(totals) else ""
