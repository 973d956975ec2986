"""RDMs side by side."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from rsaflow.io.results import Row
from rsaflow.rdm import RDM
from rsaflow.viz.page import HEADING, Drawing, Material, Page, grid, panel_width
from rsaflow.viz.panels import rdm_name_room, rdm_panel
from rsaflow.viz.wording import number, series
from rsaflow.workflow.drawing import Request


def tabulate(request: Request) -> list[Row]:
    """The range of each RDM."""
    rows = []
    for name, rdm in request.rdms.items():
        low, median, high = np.nanquantile(rdm.pairs, [0, 0.5, 1])
        rows.append(
            {"rdm": name, "conditions": len(rdm), "lowest": low, "median": median, "highest": high}
        )
    return rows


def draw(material: Material) -> Drawing:
    page = draw_matrices(material, list(material.rdms.values()))
    spans = (
        f"{material.labels[row.rdm]} ({number(row.lowest)} to {number(row.highest)})"
        for row in material.table.itertuples()
    )
    caption = (
        f"Dissimilarities between {len(material.ids)} conditions in {series(spans)}. Each matrix "
        "is coloured by its own percentiles."
    )
    return Drawing(page, caption)


def draw_matrices(material: Material, matrices: Sequence[RDM | pd.DataFrame]) -> Page:
    columns = 2 if len(matrices) in (1, 2, 4) else 3
    width, stimuli = panel_width(columns), material.stimuli
    side = width - min(rdm_name_room(width, width, stimuli, matrix) for matrix in matrices)
    boxes = grid(len(matrices), columns, HEADING + side + 0.4)
    page = material.page(boxes[-1].bottom, material.category_legend(), panels=len(boxes))
    for box, title, matrix in zip(boxes, material.titles, matrices, strict=True):
        rdm_panel(page, page.title(box, title).inset(bottom=0.4), matrix, stimuli)
    return page
