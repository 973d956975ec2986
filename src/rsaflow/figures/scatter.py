"""Every pair's dissimilarity in two RDMs, and their correlation in each subset of pairs."""

from itertools import product

import numpy as np

from rsaflow.figures.panels import bars
from rsaflow.figures.panels.pairs import BELOW, LEFT, draw_pairs, pair_axes
from rsaflow.viz import style
from rsaflow.viz.material import Drawing, Material
from rsaflow.viz.page import MARGIN, Box
from rsaflow.viz.wording import number, p_text, series

SIDE, TURNS = 2.9, 10
BASES = {
    "independent": "",
    "disjoint halves": (
        " Both come from the same runs, so the scatter is descriptive; r and p are taken across "
        "disjoint halves of the runs."
    ),
    "shared data": " They share data, and so noise: r is descriptive and has no p.",
    "shared design": " Their runs share an order of trials, so r is descriptive and has no p.",
}


def draw(material: Material) -> Drawing:
    table, conditions, column = (
        material.table,
        material.stimuli.conditions,
        material.options["category"],
    )
    levels = conditions.levels(column) if column else []
    colours = {
        f"within {level}": own
        for level, own in zip(levels, style.category_colours(len(levels)), strict=True)
    }
    colours = {"between": style.GREY, **colours} if levels else {}
    labels = np.array(
        conditions.values(column, material.ids) if column else [""] * len(material.ids)
    )
    first, second = (labels[own] for own in np.triu_indices(len(labels), 1))
    subsets = np.where(first == second, np.char.add("within ", first), "between")
    subsets[(first == "") | (second == "")] = ""
    if levels and (subsets == "").any():
        colours = {"": "#d0d0d0", **colours}
    legend = {
        _name(subset): colour for subset, colour in colours.items() if (subsets == subset).any()
    }
    page = material.page(0.3 + max(SIDE, bars.ROW * len(table)) + BELOW, legend)

    page.title(Box(MARGIN, 0, 3.4, 0), f"{table.pairs.iloc[0]:,} pairs of conditions", "a")
    axes = pair_axes(page, Box(LEFT, 0.3, SIDE, SIDE), material)
    x, y = (rdm.pairs for rdm in material.rdms.values())
    # The subsets take turns, so that none lies on top of the others.
    for turn, (subset, colour) in product(
        range(TURNS), (colours or {"": style.PALETTE[1]}).items()
    ):
        own = np.flatnonzero(subsets == subset)[turn::TURNS]
        draw_pairs(axes, x[own], y[own], colour, len(x))

    box = Box(
        LEFT + SIDE + 0.25,
        0.3,
        page.width - LEFT - SIDE - 0.25 - MARGIN,
        min(SIDE, 0.72 * len(table)),
    )
    box = box._replace(height=max(box.height, bars.ROW * len(table)))
    page.title(box._replace(y=0), "Correlation between the RDMs", "b")
    remarks = [f"r = {number(row.r)}, {p_text(row.p)}" for row in table.itertuples()]
    shades = [colours.get(subset, "#555555") for subset in table.subset]
    names = [_name(subset) for subset in table.subset]
    bars.draw_bars(
        page, box, names, table.r.to_numpy(float), table.se.to_numpy(float), remarks, shades, "r"
    )
    whole = table.iloc[0]
    tested = ", with one-sided p values from permuting condition labels"
    tested += " (inside each category, for the subsets)" if levels else ""
    caption = (
        f"(a) Each dot is a pair of the {whole.conditions} conditions, at its dissimilarity in "
        f"{series(material.titles)}. (b) Pearson's r, ± 1 bootstrap standard error"
        f"{tested if np.isfinite(whole.p) else ''}. Over all pairs, "
        f"{remarks[0]}.{BASES[whole.basis]}"
    )
    return Drawing(page, caption)


def _name(subset: str) -> str:
    return {"all": "all pairs", "between": "between categories", "": "no category"}.get(
        subset, subset
    )
