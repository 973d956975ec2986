"""The figures of categories: their effect, their discriminant, and two sets contrasted."""

import math
from collections.abc import Iterator

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from rsaflow.analyses.categories.analysis import CategoryFigure, SetContrast, set_members
from rsaflow.analyses.layouts import arrangement_rows
from rsaflow.io.results import Row
from rsaflow.viz import panels, style
from rsaflow.viz.page import BELOW, Box, Drawing, Material, grid
from rsaflow.viz.panels import BAR_ROW, THINNED, bar_panel, draw_strip
from rsaflow.viz.stimuli import Stimuli
from rsaflow.viz.style import padded, round_ticks, rows_above
from rsaflow.viz.wording import SCALES, number, p_text, series
from rsaflow.workflow.drawing import Request

MOST_IN_CAPTION = 4
DENSITIES = 1.05
NEEDS = "It needs all pairs, two separate members of each category, and centroids that differ."
ARRANGEMENTS = 3.0


def category_effect(material: Material[CategoryFigure]) -> Drawing:
    """Between-category minus within-category dissimilarity, and its differences between RDMs."""
    column, scaling = material.options.category, material.scaling
    effects = material.rows(part="category_effects").set_index("rdm").loc[list(material.rdms)]
    differences = material.rows(part="category_differences", scaling=scaling)
    heights = [BAR_ROW * len(rows) + 0.7 for rows in (effects, differences) if len(rows)]
    page = material.page(sum(heights), width=5.6, panels=len(heights))
    box = page.row(0, heights[0], f"Category effect: {column}")
    remarks = [f"{number(row.effect, 3)}, {p_text(row.p)}" for row in effects.itertuples()]
    label = "between − within (dissimilarity)"
    bar_panel(page, box, effects.effect, material.titles, remarks, errors=effects.se, label=label)
    caption = (
        f"Mean dissimilarity between the categories of '{column}' minus that within them, ± 1 "
        "standard error from the stratified bootstrap, with one-sided p values from permuting "
        "category labels. Each RDM is in its own units."
    )
    if len(effects) <= MOST_IN_CAPTION:
        results = zip(material.titles, remarks, strict=True)
        caption += "".join(f" {title}: {text}." for title, text in results)
    if len(differences):
        box = page.row(heights[0], heights[1], "Differences between RDMs")
        rows, digits = list(differences.itertuples()), 1 if scaling == "percentiles" else 3
        names = [f"{material.labels[row.a]} − {material.labels[row.b]}" for row in rows]
        remarks = [f"{number(row.difference, digits)}, {p_text(row.p)}" for row in rows]
        look = {"colours": style.GREY, "label": f"difference in effect ({SCALES[scaling]})"}
        bar_panel(page, box, differences.difference, names, remarks, errors=differences.se, **look)
        caption = (
            f"(a) {caption} (b) Differences in that effect on a common scale ({SCALES[scaling]}), "
            "± 1 standard error, with two-sided bootstrap p values."
        )
    return Drawing(page, caption)


def discriminant(material: Material[CategoryFigure]) -> Drawing:
    """Conditions along the leave-one-out discriminant between two categories."""
    colours = style.palette(material.stimuli.conditions.levels(material.options.category))
    strip = panels.strip_height(material.stimuli, material.ids)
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
    import seaborn as sns  # slow, and no other figure needs it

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


def set_contrast_table(request: Request[SetContrast]) -> Iterator[Row]:
    """The arrangements of two sets, the lines between them, and the tests."""
    options, seed = request.options, request.seed
    members = set_members(request.conditions, options.category, options.sets, request.ids)
    rows = arrangement_rows({name: rdm.select(members) for name, rdm in request.rdms.items()}, seed)
    yield from ({"part": "arrangement", **row, "set": members[row["id"]]} for row in rows)
    first = np.array(list(members.values())) == options.sets[0]
    for name in request.rdms:
        points = np.array([(row["x"], row["y"]) for row in rows if row["rdm"] == name])
        means = points[first].mean(axis=0), points[~first].mean(axis=0)
        residuals = points - np.where(first[:, None], *means)
        # Fisher's discriminant; the small ridge is for sets that lie on a line.
        normal = np.linalg.solve(residuals.T @ residuals + 1e-6 * np.eye(2), means[0] - means[1])
        (x, y), angle = (means[0] + means[1]) / 2, math.atan2(normal[0], -normal[1])
        yield {"part": "boundary", "rdm": name, "x": x, "y": y, "angle": angle}
    yield from request.test_rows()


def set_contrast(material: Material[SetContrast]) -> Drawing:
    """Two sets of conditions in two RDMs: their arrangements, and which RDM spreads each more."""
    sets, chosen = material.options.sets, material.scaling
    a, b = material.titles
    stimuli = Stimuli(material.stimuli.conditions, material.options.category)
    tables = [material.rows(part="arrangement", rdm=name) for name in material.rdms]
    colours = [stimuli.palette[name] for name in sets]
    page = material.page(ARRANGEMENTS + 2.3, dict(zip(sets, colours, strict=True)), panels=2)
    left, right = grid(2, 2, ARRANGEMENTS)
    boxes = [page.title(left, a), page.title(right, b, lettered=False)]
    axes = panels.arrangement_panels(page, boxes, tables, stimuli)
    for name, ax in zip(material.rdms, axes, strict=True):
        line = material.rows(part="boundary", rdm=name).iloc[0]
        ax.axline((line.x, line.y), slope=np.tan(line.angle), color=style.GREY, ls="--")
    page.row(ARRANGEMENTS + 0.05, 0, f"Mean dissimilarity within each set: {a} − {b}")
    scalings = sorted(SCALES, key=lambda scaling: scaling != chosen)
    for scaling, box in zip(scalings, grid(4, 4, 1.6, ARRANGEMENTS + 0.52), strict=True):
        ax = page.axes(box.inset(left=0.36, bottom=0.08))
        ax.set_title(SCALES[scaling], weight="bold" if scaling == chosen else "normal", pad=6)
        _draw_contrast(ax, material.rows(part="set_contrasts", scaling=scaling), colours)
    rows = material.rows(part="set_contrasts", scaling=chosen)
    caption = (
        f"(a) Aligned arrangements of the {series(sets)}, with a dashed linear discriminant "
        f"between the two sets. (b) The mean dissimilarity within each set in {a} minus that in "
        f"{b}, ± 1 standard error from the stratified bootstrap, under four ways to put the RDMs "
        f"on one scale. One-sided p values ask whether {a} spreads the {sets[0]} more, whether "
        f"{b} spreads the {sets[1]} more, and whether the two bars differ. For the chosen scale "
        f"({SCALES[chosen]}), {series(map(p_text, rows.p))}. These allow for the small number of "
        "conditions. The plain share of bootstrap draws, which rejects too often, gives "
        f"{series(map(p_text, rows.p_percentile))}."
    )
    return Drawing(page, caption)


def _draw_contrast(ax: Axes, rows: pd.DataFrame, colours: list[str]) -> None:
    values = rows.difference.to_numpy(float)[:2] * (1, -1)
    errors, (*each, both) = np.nan_to_num(rows.se.to_numpy(float)[:2]), map(p_text, rows.p)
    ax.bar([0, 1], np.nan_to_num(values), 0.6, color=colours, yerr=errors, error_kw={"lw": 0.7})
    ax.axhline(0, color=style.INK, lw=0.6)
    ax.set(xlim=(-0.5, 1.5), ylim=padded(0, values - errors, values + errors, share=0.06))
    ax.set_xticks([0, 1], each)
    ax.tick_params("x", length=0)
    ax.spines["bottom"].set_visible(False)
    round_ticks(ax.yaxis, 4)
    (_, _, y, end), step = rows_above(ax, 4)
    ax.plot([0, 0, 1, 1], [end, y, y, end], color=style.INK, lw=0.5)
    ax.text(0.5, y + step / 2, both, size=style.NORMAL - 1, ha="center", va="bottom")
