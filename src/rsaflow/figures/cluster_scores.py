"""How well each category of each hypothesis matches a part of the consensus forest."""

import numpy as np
import pandas as pd

from rsaflow.figures.panels.pairs import BELOW
from rsaflow.figures.verdict import region_sentence, verdict
from rsaflow.viz import style
from rsaflow.viz.material import Drawing, Material
from rsaflow.viz.page import MARGIN, Box, Page
from rsaflow.viz.wording import number, p_text

ROW, HEADING = 0.19, 0.3
LEFT, BARS, MOST_PICTURES = 1.75, 2.5, 9
SOLID, FAINT = style.PALETTE[1], "#c8c8c8"


def draw(material: Material) -> Drawing:
    scores, alpha = material.rows(part="cluster_scores"), material.options["alpha"]
    groups = list(scores.groupby("hypothesis", sort=False)) if len(scores) else []
    height = 0.2 + HEADING * len(groups) + ROW * len(scores)
    legend = {
        f"corrected p ≤ {alpha:g}": SOLID,
        "not significant": FAINT,
        "chance (tick)": style.INK,
    }
    page = material.page(height + BELOW, legend if groups else {})
    page.title(Box(MARGIN, 0, 6.9, 0), verdict(material))
    top, summaries = 0.2, []
    for index, (hypothesis, rows) in enumerate(groups):
        significant = rows.p_holm <= alpha
        summaries.append(
            f"{hypothesis.capitalize()}: {significant.sum()} of {len(rows)} significant, "
            f"mean score {number(rows.score.mean())} (chance {number(rows.chance.mean())})"
        )
        page.text(MARGIN, top + HEADING - 0.1, summaries[-1], weight="bold")
        box = Box(LEFT, top + HEADING, BARS, ROW * len(rows))
        axes = page.axes(box, xlim=(0, 1), ylim=(len(rows) - 0.5, -0.5), yticks=[])
        axes.barh(
            range(len(rows)), rows.score, 0.65, color=np.where(significant, SOLID, FAINT).tolist()
        )
        axes.plot(rows.chance, range(len(rows)), "|", color=style.INK, ms=8, mew=1)
        if index == len(groups) - 1:
            axes.set_xlabel("overlap with the best subtree")
        else:
            axes.tick_params(labelbottom=False)
        _annotate(page, box, material, rows)
        top = box.bottom
    if not groups:
        page.text(
            page.width / 2, 0.4, "There is no category column and no image to test.", ha="center"
        )
    caption = (
        f"Categories in the consensus forest of {material.titles[0]}. A score is 1 if a category "
        "forms a subtree by itself. Chance and p come from random sets of the same size that keep "
        "twins together, with Holm's correction over all categories. Sizes are in brackets. "
        f"{''.join(f'{own}. ' for own in summaries)}{region_sentence(material)}"
    )
    return Drawing(page, caption)


def _annotate(page: Page, box: Box, material: Material, rows: pd.DataFrame) -> None:
    for index, row in enumerate(rows.itertuples()):
        y = box.y + ROW * (index + 0.5)
        name = style.shortened(row.set, LEFT - 0.55, style.NORMAL)
        page.text(box.x - 0.06, y, f"{name} ({row.size:.0f})", ha="right")
        page.text(box.right + 0.1, y, p_text(row.p_holm), style.NORMAL - 0.5)
        members = material.rows(part="cluster_sets", hypothesis=row.hypothesis, set=row.set).id
        pictured = [own for own in members if own in material.stimuli.files]
        sample = np.linspace(0, len(pictured) - 1, min(len(pictured), MOST_PICTURES)).astype(int)
        for place, own in enumerate(pictured[at] for at in sample):
            page.paste(
                material.stimuli.thumbnail(own, ROW - 0.01),
                box.right + 1.0 + (ROW + 0.02) * place,
                y,
            )
