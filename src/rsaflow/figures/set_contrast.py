"""Two sets of conditions in two RDMs: their arrangements, and which RDM spreads each more."""

import numpy as np
import pandas as pd
from matplotlib.ticker import MaxNLocator

from rsaflow.figures.panels import arrangement
from rsaflow.figures.panels.grid import grid
from rsaflow.figures.panels.pairs import padded
from rsaflow.viz import style
from rsaflow.viz.material import Drawing, Material
from rsaflow.viz.page import MARGIN, Box, Page
from rsaflow.viz.stimuli import Stimuli
from rsaflow.viz.wording import SCALES, p_text, series


def draw(material: Material) -> Drawing:
    sets, chosen = material.options["sets"], material.options["scaling"]
    (a, b), stimuli = (
        material.titles,
        Stimuli(material.stimuli.conditions, material.options["category"]),
    )
    tables = [material.rows(part="arrangement", rdm=name) for name in material.rdms]
    colours = [stimuli.legend(tables[0].id)[name] for name in sets]
    boxes, top = grid(2, 2, 3.0)
    page = material.page(top + 2.3, dict(zip(sets, colours, strict=True)))
    panels = [box.inset(top=0.24) for box in boxes]
    maps = arrangement.draw_arrangements(page, panels, tables, stimuli)
    for name, box, panel, to_page in zip(material.rdms, boxes, panels, maps, strict=True):
        page.title(box, material.labels[name], "a" if box is boxes[0] else "")
        line = material.rows(part="boundary", rdm=name).iloc[0]
        _draw_boundary(page, panel, to_page.transform((line.x, line.y)), line.angle)
    page.title(
        Box(MARGIN, top + 0.05, 6.9, 0), f"Mean dissimilarity within each set: {a} − {b}", "b"
    )
    scalings = sorted(SCALES, key=lambda scaling: scaling != chosen)
    for scaling, box in zip(scalings, grid(4, 4, 1.6)[0], strict=True):
        rows = material.rows(part="set_contrasts", scaling=scaling)
        page.text(
            box.centre[0] + 0.18,
            top + 0.42,
            SCALES[scaling],
            ha="center",
            weight="bold" if scaling == chosen else "normal",
        )
        _draw_contrast(page, box._replace(y=top + 0.55).inset(left=0.36), rows, colours)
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


def _draw_boundary(page: Page, box: Box, point: np.ndarray, angle: float) -> None:
    points = point + np.linspace(-5, 5, 2001)[:, None] * (np.cos(angle), -np.sin(angle))
    inside = points[(np.abs(points - box.centre) < np.array(box[2:]) / 2).all(axis=1)]
    page.lines([inside[[0, -1]]], style.GREY, 0.8, linestyles="--")


def _draw_contrast(page: Page, box: Box, rows: pd.DataFrame, colours: list[str]) -> None:
    values, errors = (
        rows.difference.to_numpy(float)[:2] * (1, -1),
        np.nan_to_num(rows.se.to_numpy(float)[:2]),
    )
    limits = padded(np.concatenate([[0], values - errors, values + errors]), 0.06)
    axes = page.axes(box.inset(top=0.22, bottom=0.12), xlim=(-0.5, 1.5), ylim=limits, xticks=[])
    axes.spines["bottom"].set_visible(False)
    axes.yaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
    axes.bar([0, 1], np.nan_to_num(values), 0.6, color=colours, yerr=errors, error_kw={"lw": 0.7})
    axes.axhline(0, color=style.INK, lw=0.6)
    left, right, y = box.x + box.width / 4, box.right - box.width / 4, box.y + 0.14
    page.lines([[(left, y + 0.04), (left, y), (right, y), (right, y + 0.04)]], style.INK, 0.5)
    places = [(left, box.bottom - 0.04), (right, box.bottom - 0.04), (box.centre[0], y - 0.07)]
    for (x, y), p in zip(places, rows.p, strict=True):
        page.text(x, y, p_text(p), style.NORMAL - 1, ha="center")
