"""Level bars, named on the left and annotated on the right."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from rsaflow.viz import style
from rsaflow.viz.axes import axes_or_new, padded, round_ticks

SIZE = style.NORMAL - 0.5


def plot_bars(
    values: ArrayLike,
    names: Sequence[str] = (),
    *,
    errors: ArrayLike | None = None,
    remarks: Sequence[str] = (),
    colours: Sequence[str] | str = style.BLUE,
    label: str = "",
    ax: Axes | None = None,
) -> Axes:
    """Draw a level bar for each value, from the top down.

    Parameters
    ----------
    values : array of shape (bars,)
        NaN leaves a row empty.
    names, remarks : sequences of str, of length bars, optional
        Written left and right of the axes.
    errors : array of shape (bars,), optional
        How far the error bars reach on either side.
    colours : str, or a sequence of length bars
    label : str
        Of the x axis.
    ax : Axes, optional
        By default, that of a new figure.

    Returns
    -------
    Axes
        Bar i is at y = i.

    Examples
    --------
    >>> ax = plot_bars([0.4, 0.1], ["IT", "V1"], errors=[0.05, 0.04], label="r")
    """
    ax, lengths, size = axes_or_new(ax), np.asarray(values, float), style.font_size(SIZE)
    rows, reach = np.arange(len(lengths)), np.nan_to_num(np.asarray(errors, float))
    ax.barh(rows, np.nan_to_num(lengths), 0.62, color=colours, lw=0)
    if errors is not None:
        ax.errorbar(lengths, rows, xerr=reach, fmt="none", color=style.INK, lw=0.7)
    ax.axvline(0, color=style.INK, lw=style.RULE)
    ax.set(xlim=padded(0, lengths - reach, lengths + reach), ylim=(len(rows) - 0.5, -0.5))
    ax.set_xlabel(label, **style.LITERAL)
    round_ticks(ax.xaxis, 4)
    ax.set_yticks(rows if len(names) else [], names, size=size, **style.LITERAL)
    ax.tick_params("y", length=0, pad=4)
    ax.spines[["left", "top", "right"]].set_visible(False)
    beside = {"xycoords": ax.get_yaxis_transform(), "textcoords": "offset points", **style.LITERAL}
    for row, remark in zip(rows, remarks, strict=bool(len(remarks))):
        ax.annotate(remark, (1, row), (6, 0), size=size, va="center", **beside)
    return ax
