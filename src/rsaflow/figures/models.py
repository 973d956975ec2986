"""Every model's correlation with some RDMs, and its category effect beside theirs."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from rsaflow.figures.panels.pairs import BELOW, padded
from rsaflow.viz import style
from rsaflow.viz.material import Drawing, Material
from rsaflow.viz.page import MARGIN, Box, Page
from rsaflow.viz.wording import SCALES, number, series

ROW, TOP = 0.21, 0.42
SOLID, FAINT = "#4d4d4d", "#c8c8c8"


def draw(material: Material) -> Drawing:
    column, alpha = material.options["category"], material.options["alpha"]
    tables = [material.rows(brain=name).drop_duplicates("model") for name in material.rdms]
    names = [style.shortened(material.labels[name], 1.6, style.NORMAL) for name in tables[0].model]
    colours = style.category_colours(len(tables))
    legend = {f"corrected p ≤ {alpha:g}": SOLID, "not significant": FAINT}
    legend |= dict(zip(material.titles, colours, strict=True)) if column else {}
    height = max(ROW * len(names), 0.5)
    page = material.page(TOP + height + BELOW + 0.08, legend)
    left = MARGIN + max(style.text_width(name, style.NORMAL) for name in names) + 0.08
    for row, name in enumerate(names):
        page.text(left - 0.08, TOP + (row + 0.5) * height / len(names), name, ha="right")
    unit = (page.width - left) / (len(tables) + (1.5 if column else 0))
    limits = _reach(pd.concat(tables), "r", "se")
    for index, (rows, title) in enumerate(zip(tables, material.titles, strict=True)):
        box = Box(left + unit * index, TOP, unit - 0.25, height)
        axes = _panel(page, box, title, rows.r, rows.se, rows.p_holm <= alpha)
        axes.set(xlim=padded(limits), xlabel="r")
    best = (
        f"{material.labels[rows.model[rows.r.idxmax()]]} for {title} (r = {number(rows.r.max())})"
        for rows, title in zip(tables, material.titles, strict=True)
        if rows.r.notna().any()
    )
    caption = (
        f"Pearson's r of {len(names)} model RDMs with {series(material.titles)}, ± 1 bootstrap "
        "standard error. Dark bars are significant by label permutation, with Holm's correction "
        f"over models. Highest: {series(best)}."
    )
    if column:
        box = Box(left + unit * len(tables), TOP, 1.5 * unit - 0.2, height)
        caption += _draw_effects(page, box, material, tables, colours)
    return Drawing(page, caption)


def _draw_effects(
    page: Page, box: Box, material: Material, tables: list[pd.DataFrame], colours: list[str]
) -> str:
    column, alpha, scale = (
        material.options["category"],
        material.options["alpha"],
        SCALES[material.options["scaling"]],
    )
    rows, brains = tables[0], [own.brain_scaled_effect.iloc[0] for own in tables]
    axes = _panel(
        page,
        box,
        f"Category effect: {column}",
        rows.scaled_effect,
        rows.scaled_effect_se,
        rows.effect_p_holm <= alpha,
    )
    for value, colour in zip(brains, colours, strict=True):
        axes.axvline(value, color=colour, lw=1.2)
    limits = padded(np.concatenate([_reach(rows, "scaled_effect", "scaled_effect_se"), brains]))
    axes.set(xlim=limits, xlabel=f"between − within\n({scale})")
    counts = (
        f"{(own.shortfall_p_holm <= alpha).sum()} for {title}"
        for own, title in zip(tables, material.titles, strict=True)
    )
    return (
        f" Right: each model's effect of '{column}' on a common scale ({scale}), with lines at the "
        f"RDMs' own effects. Models whose effect is significantly smaller: {series(counts)}."
    )


def _reach(rows: pd.DataFrame, value: str, error: str) -> np.ndarray:
    return np.concatenate([[0], rows[value], rows[value] - rows[error], rows[value] + rows[error]])


def _panel(
    page: Page, box: Box, title: str, values: pd.Series, errors: pd.Series, significant: pd.Series
) -> Axes:
    heading = style.wrapped(title, box.width + 0.15, style.NORMAL)
    page.text(box.centre[0], box.y - 0.06, heading, ha="center", va="bottom")
    axes = page.axes(box, ylim=(len(values) - 0.5, -0.5), yticks=[])
    axes.spines["left"].set_visible(False)
    axes.xaxis.set_major_locator(MaxNLocator(3, steps=[1, 2, 5, 10]))
    shades = np.where(significant, SOLID, FAINT).tolist()
    axes.barh(
        range(len(values)),
        values.fillna(0),
        0.65,
        color=shades,
        xerr=errors.fillna(0),
        error_kw={"lw": 0.6},
    )
    axes.axvline(0, color=style.INK, lw=0.6)
    return axes
