"""An arrangement of the conditions in the plane."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from rsaflow.rdm import RDM
from rsaflow.viz.axes import axes_or_new, bare
from rsaflow.viz.stimuli import Stimuli, stimuli_for
from rsaflow.viz.tags import SpreadTags

CAPTION = (
    "Dots mark the true places; a picture or label that would hide another is moved a little "
    "along a line, or left out."
)


def plot_arrangement(
    data: RDM | pd.DataFrame,
    stimuli: Stimuli | None = None,
    *,
    side: float = 0,
    seed: int = 0,
    ax: Axes | None = None,
) -> Axes:
    """Draw each condition as a dot, with its picture or label wherever that hides no other.

    Parameters
    ----------
    data : RDM or DataFrame
        An RDM is arranged by metric multidimensional scaling. A data frame holds ready places, in
        a row for each condition with the columns ``id``, ``x`` and ``y``.
    stimuli : Stimuli, optional
        The conditions' labels, category colours and pictures.
    side : float
        Of the pictures, in inches. By default it suits the axes and the number of conditions.
    seed : int
        For the random starts of the scaling.
    ax : Axes, optional
        By default, that of a new figure.

    Returns
    -------
    Axes
        In the units of the places, with x and y on one scale.

    Examples
    --------
    >>> ax = plot_arrangement(rdm, Stimuli.of(rdm.ids, image=files))
    """
    if isinstance(data, RDM):
        from rsaflow.geometry.scaling import arrange  # spares pages the import of numba

        ids, points = list(data.ids), arrange(data, seed)
    else:
        ids, points = list(map(str, data.id)), data[["x", "y"]].to_numpy(float)
    stimuli, ax = stimuli_for(ids, stimuli), bare(axes_or_new(ax))
    area = np.clip(700 / len(ids), 4, 7 if stimuli.pictured(ids) else 14)
    ax.scatter(points[:, 0], points[:, 1], area, stimuli.colours(ids), lw=0, zorder=3)
    x, y = (points.min(axis=0) + points.max(axis=0)) / 2
    half = 0.6 * np.ptp(points, axis=0).max() or 1
    ax.set(xlim=(x - half, x + half), ylim=(y - half, y + half), aspect="equal")
    SpreadTags(ax, stimuli, ids, points, side)
    return ax
