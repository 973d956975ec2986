"""RDMs side by side."""

from collections.abc import Sequence

from rsaflow.arrays import Floats
from rsaflow.figures.panels.grid import grid, letter, panel_width
from rsaflow.figures.panels.matrix import draw_matrix, draw_percentile_bar, matrix_height
from rsaflow.viz.material import Drawing, Material
from rsaflow.viz.page import Page
from rsaflow.viz.wording import number, series


def draw(material: Material) -> Drawing:
    page = draw_matrices(material, [(rdm.matrix, rdm.ids) for rdm in material.rdms.values()])
    spans = (
        f"{material.labels[row.rdm]} ({number(row.lowest)} to {number(row.highest)})"
        for row in material.table.itertuples()
    )
    caption = (
        f"Dissimilarities between {len(material.ids)} conditions in {series(spans)}. Each matrix "
        "is coloured by its own percentiles."
    )
    return Drawing(page, caption)


def draw_matrices(material: Material, matrices: Sequence[tuple[Floats, Sequence[str]]]) -> Page:
    columns = 2 if len(matrices) in (1, 2, 4) else 3
    side = max(matrix_height(panel_width(columns), ids, material.stimuli) for _, ids in matrices)
    boxes, height = grid(len(matrices), columns, side + 0.64)
    page = material.page(height, material.category_legend())
    for index, (box, (matrix, ids)) in enumerate(zip(boxes, matrices, strict=True)):
        page.title(box, material.titles[index], letter(index, len(boxes)))
        draw_percentile_bar(
            page, draw_matrix(page, box.inset(top=0.24, bottom=0.4), matrix, ids, material.stimuli)
        )
    return page
