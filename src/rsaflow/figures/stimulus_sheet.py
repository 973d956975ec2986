"""All the conditions, with marks on those excluded or singled out."""

import math

import numpy as np

from rsaflow.viz import style
from rsaflow.viz.material import Drawing, Material
from rsaflow.viz.page import MARGIN, PICTURES, Box
from rsaflow.viz.wording import series


def draw(material: Material) -> Drawing:
    table, stimuli = material.table, material.stimuli
    columns = min(len(table), max(12, math.ceil(np.sqrt(0.8 * len(table)))))
    cell = min((style.WIDTH - 2 * MARGIN) / columns, 1.0)
    left = (style.WIDTH - columns * cell) / 2
    page = material.page(MARGIN + cell * math.ceil(len(table) / columns), stimuli.legend(table.id))
    for index, (row, colour) in enumerate(
        zip(table.itertuples(), stimuli.colours(table.id), strict=True)
    ):
        box = Box(
            left + cell * (index % columns),
            MARGIN + cell * (index // columns),
            0.96 * cell,
            0.96 * cell,
        )
        page.fill(box, style.PALE)
        if stimuli.colour_by:
            page.fill(box.inset(top=0.91 * cell), colour)
        x, y = box.centre[0], box.y + 0.455 * cell
        if row.id in stimuli.files:
            page.paste(stimuli.thumbnail(row.id, 0.86 * cell), x, y)
        else:
            label = style.shortened(stimuli.conditions.labels([row.id])[0], 0.9 * cell, style.SMALL)
            page.text(x, y, label, style.SMALL, ha="center")
        if row.excluded:
            corner = np.array([[box.right - 0.15 * cell, box.y + 0.15 * cell]])
            page.dots(
                corner,
                "#f0e442",
                330 * cell**2,
                marker="*",
                edgecolors=style.INK,
                lw=0.4,
                zorder=PICTURES + 1,
            )
        if isinstance(row.mark, str):
            size = max(style.SMALL, 17 * cell)
            page.text(
                box.x + 0.03 * cell,
                box.y + 0.04 * cell,
                row.mark[0].upper(),
                size,
                color="#c00000",
                weight="bold",
                va="top",
            )
    caption = f"The {len(table)} conditions, in the order of the conditions table."
    if table.excluded.any():
        lacking = [
            material.labels[name] for name, rdm in material.rdms.items() if len(rdm) < len(table)
        ]
        caption += f" A yellow star marks the {table.excluded.sum()} left out of {series(lacking)}."
    for mark, count in table["mark"].value_counts(sort=False).items():
        caption += f" A red {mark[0].upper()} marks the {count} labelled '{mark}'."
    return Drawing(page, caption)
