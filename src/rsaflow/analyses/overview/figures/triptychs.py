"""A row of RDM, arrangement and tree for each RDM."""

from rsaflow.analyses.layouts import triptych_rows
from rsaflow.io.results import Row
from rsaflow.viz import style
from rsaflow.viz.page import MARGIN, Box, Drawing, Material
from rsaflow.viz.panels import arrangement_panels, rdm_panel, tree_panel
from rsaflow.viz.rdms import ARRANGEMENT_CAPTION
from rsaflow.viz.wording import number, series
from rsaflow.workflow.drawing import Request


def tabulate(request: Request) -> list[Row]:
    """Each RDM's arrangement and tree."""
    return triptych_rows(request.rdms, request.seed)


def draw(material: Material) -> Drawing:
    stimuli, rdms = material.stimuli, list(material.rdms.values())
    # Without pictures, the names of a few conditions need room beside the matrix.
    named = not stimuli.pictured(rdms[0].ids) and len(rdms[0]) <= 24
    compact = len(rdms) > 3 and not (named and len(rdms[0]) > 16)  # so that five rows fit a page
    side = 1.62 if compact else 2.27
    page = material.page((side + 0.29) * len(rdms) + 0.34 * compact, material.category_legend())
    tables = [material.rows(rdm=name) for name in material.rdms]
    matrix_side = side if compact else 1.95
    matrix_width = matrix_side + (0.5 if named else 0.02)
    boxes = [
        Box(MARGIN + matrix_width + 0.1, (side + 0.29) * row + 0.24, 2.3 if named else 2.9, side)
        for row in range(len(rdms))
    ]
    for (name, rdm), rows, box in zip(material.rdms.items(), tables, boxes, strict=True):
        page.title(Box(MARGIN, box.y - 0.24, 5.2, 0), material.labels[name])
        fit = f"{len(rdm)} conditions, stress {number(rows.stress.iloc[0])}"
        right = page.width - MARGIN
        page.text(right, box.y - 0.08, fit, style.NORMAL - 1, ha="right", va="baseline")
        square = Box(MARGIN, box.y, matrix_width, matrix_side)
        rdm_panel(page, square, rdm, stimuli, colorbar=not compact or box is boxes[-1])
        room = Box(box.right + 0.1, box.y, page.width - box.right - 0.25, side - 0.3)
        tree_panel(page, room, rows, stimuli)
    arrangement_panels(page, boxes, tables, stimuli)
    together = " The arrangements are scaled alike and rigidly aligned." if len(rdms) > 1 else ""
    caption = (
        f"{series(material.titles)}. Left: the RDM, coloured by "
        "percentile. Middle: metric multidimensional scaling, in which distance stands for "
        f"dissimilarity.{together} {ARRANGEMENT_CAPTION} Right: the average-linkage tree."
    )
    return Drawing(page, caption)
