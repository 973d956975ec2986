"""Every model's correlation with some RDMs, and its category effect beside theirs."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from rsaflow.analyses.model_tests.analysis import Models
from rsaflow.viz import style
from rsaflow.viz.page import BELOW, MARGIN, Box, Drawing, Material, Page
from rsaflow.viz.scores import plot_bars
from rsaflow.viz.style import padded
from rsaflow.viz.wording import SCALES, number, series

ROW, TOP = 0.21, 0.42
SOLID = "#4d4d4d"


def models(material: Material[Models]) -> Drawing:
    column, alpha = material.options.category, material.alpha
    tables = [material.rows(brain=name).drop_duplicates("model") for name in material.rdms]
    names = [style.shortened(material.labels[name], 1.6, style.NORMAL) for name in tables[0].model]
    colours = list(style.palette(material.rdms).values())
    legend = {f"corrected p ≤ {alpha:g}": SOLID, "not significant": style.FAINT}
    legend |= dict(zip(material.titles, colours, strict=True)) if column else {}
    height = max(ROW * len(names), 0.5)
    page = material.page(TOP + height + BELOW + 0.08, legend)
    left = MARGIN + style.widest(names, style.MEDIUM) + 0.08
    unit = (page.width - left) / (len(tables) + (1.5 if column else 0))
    limits = padded(0, *(rows.r + sign * rows.se.fillna(0) for rows in tables for sign in (-1, 1)))
    titled = list(zip(tables, material.titles, strict=True))
    for index, (rows, title) in enumerate(titled):
        ax = _panel(page, Box(left + unit * index, TOP, unit - 0.25, height), title)
        shades, shown = _shades(rows.p_holm, alpha), [] if index else names
        plot_bars(rows.r, shown, errors=rows.se, colours=shades, label="r", ax=ax)
        ax.set_xlim(limits)
    best = (
        f"{material.labels[rows.model[rows.r.idxmax()]]} for {title} (r = {number(rows.r.max())})"
        for rows, title in titled
        if rows.r.notna().any()
    )
    caption = (
        f"Pearson's r of {len(names)} model RDMs with {series(material.titles)}, ± 1 bootstrap "
        "standard error. Dark bars are significant by label permutation, with Holm's correction "
        f"over models. Highest: {series(best)}."
    )
    if column:
        box = Box(left + unit * len(tables), TOP, 1.5 * unit - 0.2, height)
        ax = _panel(page, box, f"Category effect: {column}")
        first, scale = tables[0], SCALES[material.scaling]
        shades = _shades(first.effect_p_holm, alpha)
        plot_bars(first.scaled_effect, errors=first.scaled_effect_se, colours=shades, ax=ax)
        brains = [rows.brain_scaled_effect.iloc[0] for rows in tables]
        for value, colour in zip(brains, colours, strict=True):
            ax.axvline(value, color=colour, lw=1.2)
        ax.set(xlim=padded(ax.get_xlim(), brains), xlabel=f"between − within\n({scale})")
        counts = (f"{(rows.shortfall_p_holm <= alpha).sum()} for {title}" for rows, title in titled)
        caption += (
            f" Right: each model's effect of '{column}' on a common scale ({scale}), with lines at "
            "the RDMs' own effects. Models whose effect is significantly smaller: "
            f"{series(counts)}."
        )
    return Drawing(page, caption)


def _shades(p: pd.Series, alpha: float) -> list[str]:
    return np.where(p <= alpha, SOLID, style.FAINT).tolist()


def _panel(page: Page, box: Box, title: str) -> Axes:
    return page.axes(box, title=style.wrapped(title, box.width + 0.15, style.NORMAL))
