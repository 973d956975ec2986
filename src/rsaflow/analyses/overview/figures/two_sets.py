"""Dissimilarities between two independent estimates of the patterns."""

from itertools import product

import pandas as pd

from rsaflow.analyses.overview.figures.matrices import draw_matrices
from rsaflow.io.results import Row
from rsaflow.viz.page import Drawing, Material
from rsaflow.viz.wording import series
from rsaflow.workflow.drawing import Request


def tabulate(request: Request) -> list[Row]:
    """Every cell of each matrix."""
    rows = []
    for name, stack in request.stacks.items():
        matrix, ids = stack.two_sets_matrix()
        cells = zip(product(ids, ids), matrix.flat, strict=True)
        rows += [{"rdm": name, "id": a, "second": b, "value": value} for (a, b), value in cells]
    return rows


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
