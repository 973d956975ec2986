"""Each RDM's split-half reliability, beside its correlation with the design's imprint."""

import numpy as np

from rsaflow.figures.panels.bars import SIZE
from rsaflow.viz import style
from rsaflow.viz.material import Drawing, Material
from rsaflow.viz.page import MARGIN, Box
from rsaflow.viz.wording import number

ROW = 0.22
TITLES = {"split_half_r": "Split-half reliability", "design_r": "Predicted by the design alone"}


def draw(material: Material) -> Drawing:
    table, names = material.table, list(material.labels)
    columns = [name for name in TITLES if name == "split_half_r" or table[name].notna().any()]
    texts = [style.shortened(material.labels[name], 2.3, SIZE) for name in names]
    left = MARGIN + max(style.text_width(text, SIZE) for text in texts) + 0.1
    page = material.page(ROW * len(names) + 0.7, width=left + 2.3 * len(columns))
    rows = table.group.map({name: row for row, name in enumerate(names)}).to_numpy(float)
    group = (table.level == "group").to_numpy()
    subjects = (table.level == "subject").to_numpy()
    subjects = subjects & (np.bincount(rows.astype(int), subjects)[rows.astype(int)] > 1)
    for index, column in enumerate(columns):
        box = Box(left + 2.3 * index, 0.3, 1.8, ROW * len(names))
        page.title(
            box._replace(y=0, width=2.2), TITLES[column], "ab"[index] if len(columns) > 1 else ""
        )
        r = table[column].to_numpy(float)
        lowest = min(-0.05, np.nan_to_num(r).min() - 0.05)
        axes = page.axes(
            box, xlim=(lowest, 1.02), ylim=(len(names) - 0.5, -0.5), yticks=[], xlabel="r"
        )
        axes.spines["left"].set_visible(False)
        axes.barh(rows[group], np.nan_to_num(r[group]), 0.62, color=style.PALETTE[3 - index], lw=0)
        axes.scatter(r[subjects], rows[subjects], s=5, c=style.INK, lw=0, zorder=3)
        axes.axvline(0, color=style.INK, lw=0.6)
        for row, value in zip(rows[group], r[group], strict=True):
            page.text(box.right + 0.36, box.y + ROW * (row + 0.5), number(value), SIZE, ha="right")
    for row, text in enumerate(texts):
        page.text(left - 0.06, 0.3 + ROW * (row + 0.5), text, SIZE, ha="right")
    caption = (
        "The correlation between the RDMs from two disjoint halves of the runs or trials, without "
        "correction for halving; n/a where there are too few."
    )
    if len(columns) > 1:
        caption = (
            f"(a) {caption} (b) The correlation of each fMRI RDM with that which white noise would "
            "give under the same design."
        )
    dots = " Bars are the group RDMs and dots the subjects." * bool(subjects.any())
    return Drawing(page, caption + dots)
