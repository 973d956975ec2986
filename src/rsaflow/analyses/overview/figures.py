"""The figures that show conditions and RDMs as they are."""

import math
from collections.abc import Iterator, Sequence
from itertools import product

import numpy as np
import pandas as pd

from rsaflow.analyses.layouts import tree_rows, triptych_rows
from rsaflow.analyses.overview.settings import StimulusSheet
from rsaflow.io.results import Row
from rsaflow.rdm import RDM
from rsaflow.viz import style
from rsaflow.viz.page import HEADING, MARGIN, Box, Drawing, Material, Page, grid, panel_width
from rsaflow.viz.panels import arrangement_panels, rdm_name_room, rdm_panel, tree_panel
from rsaflow.viz.rdms import ARRANGEMENT_CAPTION
from rsaflow.viz.style import bare
from rsaflow.viz.tags import Tags, tag_text
from rsaflow.viz.wording import number, series
from rsaflow.workflow.drawing import Request

STAR: style.Look = {"marker": "*", "ec": style.INK, "lw": 0.4, "zorder": Tags.zorder + 1}
LETTER: style.Look = {"c": "#c00000", "weight": "bold", "va": "top", "zorder": Tags.zorder + 1}


def stimulus_sheet_table(request: Request[StimulusSheet]) -> list[Row]:
    """Which conditions are excluded or marked."""
    conditions, column = request.conditions, request.options.marks
    marks = conditions.values(column) if column else [""] * len(conditions.ids)
    present = [set(rdm.ids) for rdm in request.rdms.values()]
    return [
        {"id": name, "excluded": any(name not in ids for ids in present), "mark": mark or None}
        for name, mark in zip(conditions.ids, marks, strict=True)
    ]


def stimulus_sheet(material: Material[StimulusSheet]) -> Drawing:
    """All the conditions, with marks on those excluded or singled out."""
    table, stimuli = material.table, material.stimuli
    columns = min(len(table), max(12, math.ceil(np.sqrt(0.8 * len(table)))))
    cell = min((style.WIDTH - 2 * MARGIN) / columns, 1.0)
    lines = math.ceil(len(table) / columns)
    page = material.page(MARGIN + cell * lines, stimuli.legend(table.id))
    box = Box((page.width - columns * cell) / 2, MARGIN, columns * cell, lines * cell)
    ax = bare(page.axes(box, xlim=(0, columns), ylim=(lines, 0)), "white")
    y, x = np.divmod(np.arange(len(table)), columns)
    ax.bar(x, 0.96, 0.96, y, align="edge", color=style.PALE, lw=0)
    if stimuli.colour_by:
        ax.bar(x, 0.05, 0.96, y + 0.91, align="edge", color=stimuli.colours(table.id), lw=0)
    centres, pictured = np.column_stack([x + 0.48, y + 0.455]), table.id.isin(list(stimuli.files))
    Tags(ax, stimuli, list(table.id[pictured]), centres[pictured], 0.86 * cell)
    for name, centre in zip(table.id[~pictured], centres[~pictured], strict=True):
        label = tag_text(stimuli, name, style.SMALL, 0.9 * cell)
        ax.annotate(label, centre, size=style.SMALL, ha="center", va="center")
    excluded = table.excluded.to_numpy(bool)
    ax.scatter(x[excluded] + 0.81, y[excluded] + 0.15, 330 * cell**2, "#f0e442", **STAR)
    for index in np.flatnonzero(table["mark"].notna()):
        letter, size = table["mark"].iloc[index][0].upper(), max(style.SMALL, 17 * cell)
        ax.text(x[index] + 0.03, y[index] + 0.04, letter, size=size, **LETTER)
    caption = f"The {len(table)} conditions, in the order of the conditions table."
    if table.excluded.any():
        lacking = (material.labels[n] for n, rdm in material.rdms.items() if len(rdm) < len(table))
        caption += f" A yellow star marks the {table.excluded.sum()} left out of {series(lacking)}."
    for mark, count in table["mark"].value_counts(sort=False).items():
        caption += f" A red {mark[0].upper()} marks the {count} labelled '{mark}'."
    return Drawing(page, caption)


def matrices_table(request: Request) -> Iterator[Row]:
    """The range of each RDM."""
    for name, rdm in request.rdms.items():
        low, mid, high = np.nanquantile(rdm.pairs, [0, 0.5, 1])
        yield {"rdm": name, "conditions": len(rdm), "lowest": low, "median": mid, "highest": high}


def matrices(material: Material) -> Drawing:
    """RDMs side by side."""
    page = _matrix_page(material, list(material.rdms.values()))
    spans = (
        f"{material.labels[row.rdm]} ({number(row.lowest)} to {number(row.highest)})"
        for row in material.table.itertuples()
    )
    caption = (
        f"Dissimilarities between {len(material.ids)} conditions in {series(spans)}. Each matrix "
        "is coloured by its own percentiles."
    )
    return Drawing(page, caption)


def _matrix_page(material: Material, shown: Sequence[RDM | pd.DataFrame]) -> Page:
    columns = 2 if len(shown) in (1, 2, 4) else 3
    width, stimuli = panel_width(columns), material.stimuli
    side = width - min(rdm_name_room(width, width, stimuli, matrix) for matrix in shown)
    boxes = grid(len(shown), columns, HEADING + side + 0.4)
    page = material.page(boxes[-1].bottom, material.category_legend(), panels=len(boxes))
    for box, title, matrix in zip(boxes, material.titles, shown, strict=True):
        rdm_panel(page, page.title(box, title).inset(bottom=0.4), matrix, stimuli)
    return page


def two_sets_table(request: Request) -> Iterator[Row]:
    """Every cell of each matrix."""
    for name, stack in request.stacks.items():
        matrix, ids = stack.two_sets_matrix()
        for (a, b), value in zip(product(ids, ids), matrix.flat, strict=True):
            yield {"rdm": name, "id": a, "second": b, "value": value}


def two_sets(material: Material) -> Drawing:
    """Dissimilarities between two independent estimates of the patterns."""
    shown = []
    for name in material.rdms:
        rows = material.rows(rdm=name)
        ids = rows.id.unique()
        shown.append(pd.DataFrame(rows.value.to_numpy().reshape(len(ids), -1), ids))
    caption = (
        f"{series(material.titles)}: the patterns of one half of the data (rows) against those of "
        "the other half (columns). The diagonal compares two estimates of the same condition, "
        "so it shows how much dissimilarity noise alone gives."
    )
    return Drawing(_matrix_page(material, shown), caption)


def trees_table(request: Request) -> list[Row]:
    """The leaves and joins of each tree."""
    return tree_rows(request.rdms)


def trees(material: Material) -> Drawing:
    """Average-linkage trees side by side."""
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


def triptychs_table(request: Request) -> list[Row]:
    """Each RDM's arrangement and tree."""
    return triptych_rows(request.rdms, request.seed)


def triptychs(material: Material) -> Drawing:
    """A row of RDM, arrangement and tree for each RDM."""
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
