"""Two sets of conditions in two RDMs: their arrangements, and which RDM spreads each more."""

import math
from collections.abc import Iterator

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from rsaflow.analyses.categories.sets import set_members
from rsaflow.analyses.categories.settings import SetContrast
from rsaflow.analyses.layouts import arrangement_rows
from rsaflow.io.results import Row
from rsaflow.viz import style
from rsaflow.viz.axes import padded, round_ticks, rows_above
from rsaflow.viz.page import Drawing, Material, grid
from rsaflow.viz.panels import arrangement_panels
from rsaflow.viz.stimuli import Stimuli
from rsaflow.viz.wording import SCALES, p_text, series
from rsaflow.workflow.drawing import Request

TOP = 3.0


def tabulate(request: Request[SetContrast]) -> Iterator[Row]:
    """The arrangements of two sets, the lines between them, and the tests."""
    members = set_members(
        request.conditions, request.options.category, request.options.sets, request.ids
    )
    rows = arrangement_rows(
        {name: rdm.select(members) for name, rdm in request.rdms.items()}, request.seed
    )
    yield from ({"part": "arrangement", **row, "set": members[row["id"]]} for row in rows)
    first = np.array(list(members.values())) == request.options.sets[0]
    for name in request.rdms:
        points = np.array([(row["x"], row["y"]) for row in rows if row["rdm"] == name])
        means = points[first].mean(axis=0), points[~first].mean(axis=0)
        residuals = points - np.where(first[:, None], *means)
        # Fisher's discriminant; the small ridge is for sets that lie on a line.
        normal = np.linalg.solve(residuals.T @ residuals + 1e-6 * np.eye(2), means[0] - means[1])
        x, y = (means[0] + means[1]) / 2
        yield {
            "part": "boundary",
            "rdm": name,
            "x": x,
            "y": y,
            "angle": math.atan2(normal[0], -normal[1]),
        }
    yield from request.test_rows()


def draw(material: Material[SetContrast]) -> Drawing:
    sets, chosen = material.options.sets, material.scaling
    a, b = material.titles
    stimuli = Stimuli(material.stimuli.conditions, material.options.category)
    tables = [material.rows(part="arrangement", rdm=name) for name in material.rdms]
    colours = [stimuli.palette[name] for name in sets]
    page = material.page(TOP + 2.3, dict(zip(sets, colours, strict=True)), panels=2)
    left, right = grid(2, 2, TOP)
    boxes = [page.title(left, a), page.title(right, b, lettered=False)]
    axes = arrangement_panels(page, boxes, tables, stimuli)
    for name, ax in zip(material.rdms, axes, strict=True):
        line = material.rows(part="boundary", rdm=name).iloc[0]
        ax.axline((line.x, line.y), slope=np.tan(line.angle), color=style.GREY, ls="--")
    page.row(TOP + 0.05, 0, f"Mean dissimilarity within each set: {a} − {b}")
    scalings = sorted(SCALES, key=lambda scaling: scaling != chosen)
    for scaling, box in zip(scalings, grid(4, 4, 1.6, TOP + 0.52), strict=True):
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
