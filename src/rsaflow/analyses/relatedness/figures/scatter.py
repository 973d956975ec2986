"""Every pair's dissimilarity in two RDMs, and their correlation in each subset of pairs."""

import numpy as np

from rsaflow.analyses.relatedness.settings import Scatter
from rsaflow.engine.causes import ACROSS_HALVES
from rsaflow.viz.page import BELOW, LEFT, MARGIN, Box, Drawing, Material
from rsaflow.viz.panels import BAR_ROW, bar_panel, pair_names
from rsaflow.viz.rdms import BETWEEN, pair_subsets, plot_pairs
from rsaflow.viz.stimuli import Stimuli
from rsaflow.viz.wording import number, p_text, series

SIDE = 2.9
SUBSETS = {"all": "all pairs", "between": BETWEEN}
HALVES = (
    " Both come from the same runs, so the scatter is descriptive; r and p are taken across "
    "disjoint halves of the runs."
)


def draw(material: Material[Scatter]) -> Drawing:
    table, (a, b) = material.table, material.rdms.values()
    stimuli = Stimuli(material.stimuli.conditions, material.options.category or "")
    colours = pair_subsets(stimuli, material.ids)[1]
    page = material.page(0.3 + max(SIDE, BAR_ROW * len(table)) + BELOW, colours, panels=2)
    page.title(Box(MARGIN, 0, 3.4, 0), f"{table.pairs.iloc[0]:,} pairs of conditions")
    box = Box(LEFT, 0.3, SIDE, SIDE)
    names = pair_names(material.titles, box)
    plot_pairs(a, b, stimuli, names=names, legend=False, ax=page.axes(box))

    height = 0.3 + max(min(SIDE, 0.72 * len(table)), BAR_ROW * len(table)) + BELOW
    box = Box(0, 0, page.width, height).inset(left=box.right + 0.25, right=MARGIN)
    box = page.title(box, "Correlation between the RDMs")
    remarks = [f"r = {number(row.r)}, {p_text(row.p)}" for row in table.itertuples()]
    names = [SUBSETS.get(subset, subset) for subset in table.subset]
    shades = [colours.get(name, "#555555") for name in names]
    bar_panel(page, box, table.r, names, remarks, errors=table.se, colours=shades, label="r")
    whole = table.iloc[0]
    tested = ", with one-sided p values from permuting condition labels"
    tested += " (inside each category, for the subsets)" if stimuli.palette else ""
    caption = (
        f"(a) Each dot is a pair of the {whole.conditions} conditions, at its dissimilarity in "
        f"{series(material.titles)}. (b) Pearson's r, ± 1 bootstrap standard error"
        f"{tested if np.isfinite(whole.p) else ''}. Over all pairs, "
        f"{remarks[0]}.{HALVES if whole.basis == ACROSS_HALVES else ''}"
    )
    return Drawing(page, caption)
