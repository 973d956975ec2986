"""All the conditions, with marks on those excluded or singled out."""

import math

import numpy as np

from rsaflow.analyses.overview.settings import StimulusSheet
from rsaflow.io.results import Row
from rsaflow.viz import style
from rsaflow.viz.axes import bare
from rsaflow.viz.page import MARGIN, Box, Drawing, Material
from rsaflow.viz.tags import Tags, tag_text
from rsaflow.viz.wording import series
from rsaflow.workflow.drawing import Request

STAR: style.Look = {"marker": "*", "ec": style.INK, "lw": 0.4, "zorder": Tags.zorder + 1}
LETTER: style.Look = {"c": "#c00000", "weight": "bold", "va": "top", "zorder": Tags.zorder + 1}


def tabulate(request: Request[StimulusSheet]) -> list[Row]:
    """Which conditions are excluded or marked."""
    conditions, column = request.conditions, request.options.marks
    marks = conditions.values(column) if column else [""] * len(conditions.ids)
    present = [set(rdm.ids) for rdm in request.rdms.values()]
    return [
        {"id": name, "excluded": any(name not in ids for ids in present), "mark": mark or None}
        for name, mark in zip(conditions.ids, marks, strict=True)
    ]


def draw(material: Material[StimulusSheet]) -> Drawing:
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
        lacking = [
            material.labels[name] for name, rdm in material.rdms.items() if len(rdm) < len(table)
        ]
        caption += f" A yellow star marks the {table.excluded.sum()} left out of {series(lacking)}."
    for mark, count in table["mark"].value_counts(sort=False).items():
        caption += f" A red {mark[0].upper()} marks the {count} labelled '{mark}'."
    return Drawing(page, caption)
