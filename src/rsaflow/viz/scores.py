"""Plots of scores: as level bars, under the noise ceiling, and over time."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from rsaflow.study.comparators import COMPARATOR_LABELS, UNCENTRED
from rsaflow.viz import style
from rsaflow.viz.style import INK, LITERAL, RULE, add_legend, axes_or_new, fill_doc, padded

COLOURS = {"above chance": "#4a90bf", "not significant": "#c5dcec", "untested": "#f0d9a8"}
CEILING = "#dcdcdc"
OPTIONAL = ["se", "p_corrected", "ceiling_p_corrected", "chance", "comparator"]


@fill_doc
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
    %(ax_and_returns)s
        Bar i is at y = i.

    Examples
    --------
    >>> ax = plot_bars([0.4, 0.1], ["IT", "V1"], errors=[0.05, 0.04], label="r")
    """
    ax, lengths, size = axes_or_new(ax), np.asarray(values, float), style.font_size(style.MEDIUM)
    rows, reach = np.arange(len(lengths)), np.nan_to_num(np.asarray(errors, float))
    ax.barh(rows, np.nan_to_num(lengths), 0.62, color=colours, lw=0)
    if errors is not None:
        ax.errorbar(lengths, rows, xerr=reach, fmt="none", color=INK, lw=0.7)
    ax.axvline(0, color=INK, lw=RULE)
    ax.set(xlim=padded(0, lengths - reach, lengths + reach), ylim=(len(rows) - 0.5, -0.5))
    ax.set_xlabel(label, **LITERAL)
    style.round_ticks(ax.xaxis, 4)
    ax.set_yticks(rows if len(names) else [], names, size=size, **LITERAL)
    ax.tick_params("y", length=0, pad=4)
    ax.spines[["left", "top", "right"]].set_visible(False)
    beside = {"xycoords": ax.get_yaxis_transform(), "textcoords": "offset points", **LITERAL}
    for row, remark in zip(rows, remarks, strict=bool(len(remarks))):
        ax.annotate(remark, (1, row), (6, 0), size=size, va="center", **beside)
    return ax


@fill_doc
def plot_model_scores(
    scores: pd.DataFrame,
    *,
    ceiling: tuple[float, float] | None = None,
    subjects: pd.DataFrame | None = None,
    differences: pd.DataFrame | None = None,
    labels: Mapping[str, str] | None = None,
    alpha: float = 0.05,
    legend: bool = True,
    ax: Axes | None = None,
) -> Axes:
    """Draw the models' scores in one comparison as bars, the highest first.

    Parameters
    ----------
    scores : DataFrame
        A row for each ``model``, with its ``score``, as in ``stats/model_scores.tsv``. Optional:
        ``se``, ``p_corrected``, ``ceiling_p_corrected``, ``basis``, ``comparator``, ``chance``.
    ceiling : (float, float), optional
        The bounds of the noise ceiling. An arrowhead marks a model significantly below it.
    subjects : DataFrame, optional
        A ``model`` and a ``score`` for each subject and model, drawn as circles.
    differences : DataFrame, optional
        Models ``a`` and ``b``, and their ``p_corrected``. A line joins each model (dot) to those
        that it beats (ticks).
    labels : mapping, optional
        What to call the models.
    alpha : float
        The highest significant p.
    legend : bool
        Name the colours beside the axes.
    %(ax_and_returns)s
        The i-th best model is at x = i.

    Examples
    --------
    >>> ax = plot_model_scores(pd.DataFrame({"model": ["V1", "animacy"], "score": [0.1, 0.4]}))
    """
    ax, rows = axes_or_new(ax), ranked(scores, alpha)
    places, errors, comparator = np.arange(len(rows)), rows.se.fillna(0), rows.comparator.iloc[0]
    ax.bar(places, rows.score, 0.7, color=rows.verdict.map(COLOURS), lw=0, zorder=2)
    ax.errorbar(places, rows.score, errors, fmt="none", color=INK, lw=0.9, zorder=4)
    ax.axhline(0, color=INK, lw=RULE, zorder=3)
    if comparator in UNCENTRED:
        ax.hlines(rows.chance, places - 0.35, places + 0.35, INK, ":", lw=0.8, zorder=3)
    if ceiling:
        ax.axhspan(*ceiling, color=CEILING, lw=0, zorder=0)
        below = places[rows.ceiling_p_corrected <= alpha]
        ax.plot(below, [ceiling[0]] * len(below), ls="", marker=7, ms=4.5, color=INK)
    if subjects is not None:
        for place, model in enumerate(rows.model):
            circles = subjects.score[subjects.model == model]
            x = place + np.linspace(0.1, 0.3, len(circles))
            ax.scatter(x, circles, s=4, c="white", ec=INK, lw=0.35, zorder=5)
    extremes = [*(ceiling or ()), *(() if subjects is None else subjects.score)]
    limits = padded(0, rows.score - errors, rows.score + errors, extremes)
    ax.set(xlim=(-0.5, len(rows) - 0.5), ylim=limits)
    ax.set_ylabel(COMPARATOR_LABELS.get(comparator, "score"))
    style.round_ticks(ax.yaxis, 6)
    names = [(labels or {}).get(model, model) for model in rows.model]
    slant = {"rotation": 45, "ha": "right", "rotation_mode": "anchor", "size": "medium", **LITERAL}
    ax.set_xticks(places, names, **slant)
    if differences is not None and (beaten := wins(rows, differences, alpha)):
        heights, step = style.rows_above(ax, len(beaten))
        for y, (better, worse) in zip(heights, beaten.items(), strict=True):
            ax.plot([better, max(worse)], [y, y], "o-", markevery=[0], ms=2.5, color=INK, lw=RULE)
            ax.vlines(worse, y - step / 2, y, INK, lw=RULE)
    if legend:
        add_legend(ax, score_legend(rows, bool(ceiling)))
    return ax


def ranked(scores: pd.DataFrame, alpha: float) -> pd.DataFrame:
    """The highest first, with every optional column, and with the `verdict` on each."""
    rows = scores.reindex(columns=scores.columns.union(OPTIONAL))
    tested = rows.withheld.isna() if "withheld" in rows else rows.p_corrected.notna()
    outcome = np.where(rows.p_corrected <= alpha, "above chance", "not significant")
    rows["verdict"] = np.where(tested, outcome, "untested")
    return rows.sort_values("score", ascending=False, kind="stable")


def wins(rows: pd.DataFrame, differences: pd.DataFrame, alpha: float) -> dict[int, list[int]]:
    """For the place of each ranked model that beats others, the places of those others."""
    places = {model: place for place, model in enumerate(rows.model)}
    significant = differences[differences.p_corrected <= alpha].itertuples()
    beaten: dict[int, list[int]] = {}
    for better, worse in sorted(sorted((places[row.a], places[row.b])) for row in significant):
        beaten.setdefault(better, []).append(worse)
    return beaten


def score_legend(rows: pd.DataFrame, ceiling: bool) -> dict[str, str]:
    shown = {verdict: colour for verdict, colour in COLOURS.items() if verdict in set(rows.verdict)}
    return shown | ({"noise ceiling": CEILING} if ceiling else {})


@fill_doc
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
        ``significant`` (bars above the lines), ``low`` and ``high`` (a band), ``lower_ceiling``
        and ``upper_ceiling`` (a grey band) and ``comparator``.
    labels : mapping, optional
        What to call the models.
    legend : bool
        Name the models beside the axes.
    %(ax_and_returns)s
        x is in milliseconds.

    Examples
    --------
    >>> ax = plot_time_course(pd.read_table("stats/time_courses.tsv"))
    """
    ax, colours, times = axes_or_new(ax), style.palette(scores.model), np.unique(scores.end_ms)
    step = np.diff(times).min() if len(times) > 1 else 1
    courses = {model: scores[scores.model == model].sort_values("end_ms") for model in colours}
    ax.axvline(0, color=INK, lw=0.5)
    if "lower_ceiling" in (first := next(iter(courses.values()))):
        bounds = first[["end_ms", "lower_ceiling", "upper_ceiling"]].to_numpy(float).T
        ax.fill_between(*bounds, color=style.FAINT, alpha=0.6, lw=0)
    for model, rows in courses.items():
        if "low" in rows:
            bounds = rows[["end_ms", "low", "high"]].to_numpy(float).T
            ax.fill_between(*bounds, color=colours[model], alpha=0.18, lw=0)
        if "chance" in rows:
            ax.plot(rows.end_ms, rows.chance, color=style.GREY, lw=0.5, ls=":")
        if "threshold" in rows:
            ax.plot(
                rows.end_ms,
                rows.threshold.astype(float),
                color=colours[model],
                lw=0.5,
                ls="--",
                alpha=0.7,
            )
        ax.plot(rows.end_ms, rows.score, color=colours[model], lw=1.2, gid=str(model))
    comparator: Any = scores.comparator.iloc[0] if "comparator" in scores else ""
    ax.set_xlim(times[0] - step, times[-1] + step)
    sampled = "start_ms" in scores and (scores.start_ms == scores.end_ms).all()
    ax.set_xlabel(f"{'time' if sampled else 'end of the window'} (ms after stimulus onset)")
    ax.set_ylabel(COMPARATOR_LABELS.get(comparator, "score"))
    if "significant" in scores:
        heights, spacing = style.rows_above(ax, len(courses))
        for y, (model, rows) in zip(heights, courses.items(), strict=True):
            starts, colour = rows.end_ms[rows.significant.eq(True)] - step / 2, colours[model]
            ax.barh(y, step, 0.6 * spacing, starts, color=colour, edgecolor=colour, lw=0.2)
    if legend:
        add_legend(ax, {(labels or {}).get(model, model): colours[model] for model in colours})
    return ax
