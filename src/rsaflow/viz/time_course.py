"""Models' scores over time."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from rsaflow.study.comparators import COMPARATOR_LABELS
from rsaflow.viz import style
from rsaflow.viz.axes import add_legend, axes_or_new, rows_above


def plot_time_course(
    scores: pd.DataFrame,
    *,
    labels: Mapping[str, str] | None = None,
    legend: bool = True,
    ax: Axes | None = None,
) -> Axes:
    """Draw each model's score against the end of its window.

    Parameters
    ----------
    scores : DataFrame
        A row for each ``model`` and ``end_ms``, with its ``score``, as in
        ``stats/time_courses.tsv``. Optional: ``chance`` (dotted), ``threshold`` (dashed),
        ``significant`` (bars above the lines) and ``comparator``.
    labels : mapping, optional
        What to call the models.
    legend : bool
        Name the models beside the axes.
    ax : Axes, optional
        By default, that of a new figure.

    Returns
    -------
    Axes
        x is in milliseconds.

    Examples
    --------
    >>> ax = plot_time_course(pd.read_table("stats/time_courses.tsv"))
    """
    ax, colours, times = axes_or_new(ax), style.palette(scores.model), np.unique(scores.end_ms)
    step = np.diff(times).min() if len(times) > 1 else 1
    courses = {model: scores[scores.model == model].sort_values("end_ms") for model in colours}
    ax.axvline(0, color=style.INK, lw=0.5)
    for model, rows in courses.items():
        if "chance" in rows:
            ax.plot(rows.end_ms, rows.chance, color=style.GREY, lw=0.5, ls=":")
        if "threshold" in rows:
            ax.plot(rows.end_ms, rows.threshold, color=colours[model], lw=0.5, ls="--", alpha=0.7)
        ax.plot(rows.end_ms, rows.score, color=colours[model], lw=1.2, gid=str(model))
    comparator: Any = scores.comparator.iloc[0] if "comparator" in scores else ""
    ax.set_xlim(times[0] - step, times[-1] + step)
    ax.set_xlabel("end of the window (ms after stimulus onset)")
    ax.set_ylabel(COMPARATOR_LABELS.get(comparator, "score"))
    if "significant" in scores:
        heights, spacing = rows_above(ax, len(courses))
        for y, (model, rows) in zip(heights, courses.items(), strict=True):
            starts, colour = rows.end_ms[rows.significant.eq(True)] - step / 2, colours[model]
            ax.barh(y, step, 0.6 * spacing, starts, color=colour, edgecolor=colour, lw=0.2)
    if legend:
        add_legend(ax, {(labels or {}).get(model, model): colours[model] for model in colours})
    return ax
