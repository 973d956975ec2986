"""Conditions along the leave-one-out discriminant between two categories."""

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes

from rsaflow.analyses.categories.settings import CategoryFigure
from rsaflow.errors import InputError
from rsaflow.io.results import Row
from rsaflow.viz import style
from rsaflow.viz.axes import padded
from rsaflow.viz.page import BELOW, Box, Drawing, Material
from rsaflow.viz.panels import THINNED, draw_strip, strip_height
from rsaflow.viz.wording import number, p_text, series
from rsaflow.workflow.drawing import Request

DENSITIES = 1.05
NEEDS = "It needs all pairs, two separate members of each category, and centroids that differ."


def tabulate(request: Request[CategoryFigure]) -> list[Row]:
    """The discriminant tests and their projections."""
    column = request.options.category
    if len(levels := request.conditions.levels(column)) != 2:
        raise InputError(
            f"a discriminant needs 2 categories, and column '{column}' has {len(levels)}."
        )
    return request.test_rows()


def draw(material: Material[CategoryFigure]) -> Drawing:
    colours = style.palette(material.stimuli.conditions.levels(material.options.category))
    strip = strip_height(material.stimuli, material.ids)
    panel = 0.28 + strip + DENSITIES + BELOW
    page = material.page(panel * len(material.rdms), colours, panels=len(material.rdms))
    results, thinned = [], False
    for index, name in enumerate(material.rdms):
        box = Box(0.5, index * panel + 0.28, page.width - 0.7, strip)
        tests = material.rows(part="discriminants", rdm=name)
        rows = material.rows(part="projections", rdm=name)
        defined = len(tests) and np.isfinite(rows.projection).all()
        result = f"t = {number(tests.t.iloc[0], 1)}, {p_text(tests.p.iloc[0])}" if defined else ""
        results.append(f"{material.labels[name]}: {result or 'not defined'}")
        page.row(index * panel, panel, results[-1])
        if not defined:
            page.text(*box.centre, NEEDS, ha="center")
            continue
        ax = page.axes(box._replace(y=box.bottom, height=DENSITIES))
        _draw_distributions(ax, rows, tests.iloc[0], colours)
        above = page.axes(box, xlim=ax.get_xlim())
        thinned |= draw_strip(above, material.stimuli, list(rows.id), rows.projection.to_numpy())
    caption = (
        f"Each condition projected on the line between the centroids of {series(colours)}, "
        "computed without it or its twins, in units of the centroids' distance. From the top of "
        f"each panel: the conditions, their dots, and density estimates.{THINNED * thinned} Thin "
        "ticks mark the leave-one-out centroids, and thick lines the category means ± 1 standard "
        f"error. p is from permuting the category labels. {'. '.join(results)}."
    )
    return Drawing(page, caption)


def _draw_distributions(
    ax: Axes, rows: pd.DataFrame, test: pd.Series, colours: dict[str, str]
) -> None:
    look = {"palette": colours, "fill": True, "alpha": 0.15, "lw": 0.8, "legend": False, "ax": ax}
    sns.kdeplot(rows, x="projection", hue="level", common_norm=False, warn_singular=False, **look)
    peak, area = ax.get_ylim()[1], np.clip(600 / len(rows), 2, 12)
    jitter = np.arange(len(rows)) * (np.sqrt(5) - 1) / 2 % 1
    ax.scatter(rows.projection, peak * (1.2 + 0.4 * jitter), area, rows.level.map(colours), lw=0)
    for which, centroid in (("first", 0.5), ("second", -0.5)):
        colour, mean = colours[test[which]], test[f"mean_{which}"]
        error, height = np.nan_to_num(test[f"se_{which}"]), peak * (0.95 + centroid / 8)
        ax.vlines([mean, centroid], 0, [1.1 * peak, 0.25 * peak], colour, lw=[1.8, 0.6])
        ax.errorbar(mean, height, xerr=error, color=colour, lw=0.8, capsize=1.5)
    ax.set(xlim=padded(rows.projection, -0.5, 0.5, share=0.08), ylim=(0, 1.72 * peak), yticks=[])
    ax.set(xlabel="projection (centroid distances)", ylabel="density")
    ax.spines["left"].set_visible(False)
