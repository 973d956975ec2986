"""Models' scores as bars under the noise ceiling, with their significant differences."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from rsaflow.study.comparators import COMPARATOR_LABELS, UNCENTRED
from rsaflow.viz.axes import add_legend, axes_or_new, padded, round_ticks, rows_above
from rsaflow.viz.style import INK, LITERAL, RULE

COLOURS = {"above chance": "#4a90bf", "not significant": "#c5dcec", "untested": "#f0d9a8"}
CEILING = "#dcdcdc"
OPTIONAL = ["se", "p_corrected", "ceiling_p_corrected", "chance", "comparator"]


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
    ax : Axes, optional
        By default, that of a new figure.

    Returns
    -------
    Axes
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
    round_ticks(ax.yaxis, 6)
    names = [(labels or {}).get(model, model) for model in rows.model]
    slant = {"rotation": 45, "ha": "right", "rotation_mode": "anchor", "size": "medium", **LITERAL}
    ax.set_xticks(places, names, **slant)
    if differences is not None and (beaten := wins(rows, differences, alpha)):
        heights, step = rows_above(ax, len(beaten))
        for y, (better, worse) in zip(heights, beaten.items(), strict=True):
            ax.plot([better, max(worse)], [y, y], "o-", markevery=[0], ms=2.5, color=INK, lw=RULE)
            ax.vlines(worse, y - step / 2, y, INK, lw=RULE)
    if legend:
        add_legend(ax, score_legend(rows, bool(ceiling)))
    return ax


def ranked(scores: pd.DataFrame, alpha: float) -> pd.DataFrame:
    """The highest first, with every optional column, and with the `verdict` on each."""
    rows = scores.reindex(columns=scores.columns.union(OPTIONAL))
    tested = rows.basis == "independent" if "basis" in rows else rows.p_corrected.notna()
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
