"""Dissimilarities between two independent estimates of the patterns."""

import pandas as pd

from rsaflow.figures.matrices import draw_matrices
from rsaflow.viz.page import Drawing, Material
from rsaflow.viz.wording import series


def draw(material: Material) -> Drawing:
    matrices = []
    for name in material.rdms:
        rows = material.rows(rdm=name)
        ids = rows.id.unique()
        matrices.append(pd.DataFrame(rows.value.to_numpy().reshape(len(ids), -1), ids))
    caption = (
        f"{series(material.titles)}: the patterns of one half of the data (rows) against those of "
        "the other half (columns). The diagonal compares two estimates of the same condition, "
        "so it shows how much dissimilarity noise alone gives."
    )
    return Drawing(draw_matrices(material, matrices), caption)
