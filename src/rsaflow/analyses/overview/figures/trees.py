"""Average-linkage trees side by side."""

import numpy as np

from rsaflow.analyses.layouts import tree_rows
from rsaflow.io.results import Row
from rsaflow.viz.page import Drawing, Material, grid
from rsaflow.viz.panels import tree_panel
from rsaflow.viz.wording import series
from rsaflow.workflow.drawing import Request


def tabulate(request: Request) -> list[Row]:
    """The leaves and joins of each tree."""
    return tree_rows(request.rdms)


def draw(material: Material) -> Drawing:
    count, leaves = len(material.rdms), len(material.ids)
    tall = np.clip(leaves * (0.25 if material.stimuli.pictured(material.ids) else 0.11), 1.2, 8)
    boxes = grid(count, 2 if count <= 2 else 3, tall + 0.62)
    page = material.page(boxes[-1].bottom, material.category_legend(), panels=count)
    for name, cell in zip(material.rdms, boxes, strict=True):
        box = page.title(cell, material.labels[name]).inset(0, 0.06, 0.12, 0.32)
        tree_panel(page, box, material.rows(rdm=name), material.stimuli)
    caption = (
        f"Average-linkage trees of {leaves} conditions in {series(material.titles)}. Two branches "
        "join at the mean dissimilarity between their conditions."
    )
    if material.stimuli.colour_by:
        caption += " A branch is coloured while all its conditions are of one category."
    return Drawing(page, caption)
