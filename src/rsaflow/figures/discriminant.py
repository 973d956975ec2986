"""Conditions along the leave-one-out discriminant between two categories."""

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes

from rsaflow.figures.panels.grid import letter
from rsaflow.figures.panels.pairs import BELOW, padded
from rsaflow.figures.panels.strip import draw_strip, strip_height, thinning
from rsaflow.viz import style
from rsaflow.viz.material import Drawing, Material
from rsaflow.viz.page import MARGIN, Box
from rsaflow.viz.wording import number, p_text, series

DENSITIES = 1.05


def draw(material: Material) -> Drawing:
    column = material.options["category"]
    levels = material.stimuli.conditions.levels(column)
    colours = dict(zip(levels, style.category_colours(2), strict=True))
    strip = strip_height(material.stimuli, material.ids)
    panel = 0.28 + strip + DENSITIES + BELOW
    page = material.page(panel * len(material.rdms), colours)
    results, shown, totals = [], [], []
    for index, name in enumerate(material.rdms):
        box = Box(0.5, index * panel + 0.28, page.width - 0.7, strip)
        tests, rows = (
            material.rows(part="discriminants", rdm=name),
            material.rows(part="projections", rdm=name),
        )
        defined = len(tests) and np.isfinite(rows.projection).all()
        result = (
            f"t = {number(tests.t.iloc[0], 1)}, {p_text(tests.p.iloc[0])}"
            if defined
            else "not defined"
        )
        results.append(f"{material.labels[name]}: {result}")
        page.title(
            Box(MARGIN, index * panel, 6.9, 0), results[-1], letter(index, len(material.rdms))
        )
        if not defined:
            page.text(
                *box.centre,
                "It needs all pairs, two separate members of each category, "
                "and centroids that differ.",
                ha="center",
            )
            continue
        axes = page.axes(box._replace(y=box.bottom, height=DENSITIES))
        _draw_distributions(axes, rows, tests.iloc[0], colours)
        shown.append(
            draw_strip(page, box, axes, list(rows.id), rows.projection.to_numpy(), material.stimuli)
        )
        totals.append(len(rows))
    caption = (
        f"Each condition projected on the line between the centroids of {series(levels)}, computed "
        "without it or its twins, in units of the centroids' distance. From the top of each panel: "
        f"the conditions, their dots, and density estimates.{thinning(shown, totals)} Thin ticks "
        "mark the leave-one-out centroids, and thick lines the category means ± 1 standard error. "
        f"p is from permuting the category labels. {'. '.join(results)}."
    )
    return Drawing(page, caption)


def _draw_distributions(
    axes: Axes, rows: pd.DataFrame, test: pd.Series, colours: dict[str, str]
) -> None:
    limits = padded(np.concatenate([rows.projection, [-0.5, 0.5]]), 0.08)
    sns.kdeplot(
        rows,
        x="projection",
        hue="level",
        palette=colours,
        common_norm=False,
        fill=True,
        alpha=0.15,
        lw=0.8,
        legend=False,
        warn_singular=False,
        ax=axes,
    )
    peak = axes.get_ylim()[1]
    jitter = np.arange(len(rows)) * (np.sqrt(5) - 1) / 2 % 1
    axes.scatter(
        rows.projection,
        peak * (1.2 + 0.4 * jitter),
        np.clip(600 / len(rows), 2, 12),
        rows.level.map(colours),
        lw=0,
    )
    for which, centroid in (("first", 0.5), ("second", -0.5)):
        colour, mean = colours[test[which]], test[f"mean_{which}"]
        axes.plot([mean, mean], [0, 1.1 * peak], color=colour, lw=1.8, solid_capstyle="butt")
        axes.errorbar(
            mean,
            peak * (0.95 + centroid / 8),
            xerr=np.nan_to_num(test[f"se_{which}"]),
            color=colour,
            lw=0.8,
            capsize=1.5,
        )
        axes.plot([centroid, centroid], [0, 0.25 * peak], color=colour, lw=0.6)
    axes.set(
        xlim=limits,
        ylim=(0, 1.72 * peak),
        yticks=[],
        ylabel="density",
        xlabel="projection (centroid distances)",
    )
    axes.spines["left"].set_visible(False)
