"""Average-linkage trees side by side."""

import numpy as np

from rsaflow.figures.panels.grid import grid, letter
from rsaflow.figures.panels.tree import draw_tree
from rsaflow.viz.material import Drawing, Material
from rsaflow.viz.wording import series


def draw(material: Material) -> Drawing:
    count, leaves = len(material.rdms), len(material.ids)
    tall = float(
        np.clip(leaves * (0.25 if material.stimuli.pictured(material.ids) else 0.11), 1.2, 8)
    )
    boxes, height = grid(count, 2 if count <= 2 else 3, tall + 0.62)
    page = material.page(height, material.category_legend())
    for index, (name, box) in enumerate(zip(material.rdms, boxes, strict=True)):
        page.title(box, material.labels[name], letter(index, count))
        rows = material.rows(rdm=name).sort_values("leaf")
        draw_tree(
            page,
            box.inset(0, 0.3, 0.12, 0.32),
            list(rows.id),
            rows.joins_next.to_numpy()[:-1],
            material.stimuli,
        )
    caption = (
        f"Average-linkage trees of {leaves} conditions in {series(material.titles)}. Two branches "
        "join at the mean dissimilarity between their conditions."
    )
    if material.stimuli.colour_by:
        caption += " A branch is coloured while all its conditions are of one category."
    return Drawing(page, caption)
