"""An average-linkage tree, its leaves down the left side."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from rsaflow.arrays import Floats
from rsaflow.rdm import RDM
from rsaflow.viz import style
from rsaflow.viz.axes import axes_or_new, bounds, round_ticks
from rsaflow.viz.rows import mark_categories, name_rows
from rsaflow.viz.stimuli import Stimuli, stimuli_for

STAGGER = 3  # the most columns of pictures


def plot_tree(
    data: RDM | pd.DataFrame, stimuli: Stimuli | None = None, *, ax: Axes | None = None
) -> Axes:
    """Draw a tree. A branch has a category's colour for as long as all its leaves share it.

    Parameters
    ----------
    data : RDM or DataFrame
        An RDM is clustered by average linkage. A data frame holds a ready tree, in a row for each
        condition: its ``id``, its place as a ``leaf``, and the height at which it ``joins_next``.
    stimuli : Stimuli, optional
        The conditions' labels, category colours and pictures.
    ax : Axes, optional
        By default, that of a new figure.

    Returns
    -------
    Axes
        x is the mean dissimilarity at which branches join, and the i-th leaf is at y = i.

    Examples
    --------
    >>> ax = plot_tree(rdm)
    """
    if isinstance(data, RDM):
        from rsaflow.geometry.tree import average_linkage  # spares pages the import of SciPy

        order, joins = average_linkage(data)
        leaves = [data.ids[index] for index in order]
    else:
        rows = data.sort_values("leaf")
        leaves, joins = list(map(str, rows.id)), rows.joins_next.to_numpy(float)[:-1]
    stimuli, ax = stimuli_for(leaves, stimuli), axes_or_new(ax)
    spread = np.ptp(joins) or abs(joins[0]) or 1
    floor = max(joins.min() - 0.12 * spread, 0 if joins.min() >= 0 else -np.inf)
    ax.set(xlim=(floor, joins.max() + 0.03 * spread), ylim=(len(leaves) - 0.5, -0.5), yticks=[])
    ax.set_xlabel("mean dissimilarity")
    ax.spines[["left", "top", "right"]].set_visible(False)
    round_ticks(ax.xaxis, 5)
    if stimuli.colour_by:
        mark_categories(ax, stimuli, leaves)
    name_rows(ax, stimuli, leaves, STAGGER)
    segments, shades = _branches(joins, stimuli.colours(leaves), floor)
    thickness = np.clip(30 * bounds(ax)[3] / len(leaves), 0.25, 0.9)
    ax.add_collection(LineCollection(segments, colors=shades, linewidths=thickness), autolim=False)
    return ax


def _branches(
    joins: Floats, colours: Sequence[str], floor: float
) -> tuple[list[list[tuple[float, float]]], list[str]]:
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
