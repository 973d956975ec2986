"""How well each category of each hypothesis matches a part of the consensus forest."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from rsaflow.analyses.clusters.figures.verdict import region_sentence, verdict
from rsaflow.viz import style
from rsaflow.viz.page import BELOW, MARGIN, Box, Drawing, Material
from rsaflow.viz.scores import plot_bars
from rsaflow.viz.tags import Tags
from rsaflow.viz.wording import number, p_text

ROW, SUMMARY = 0.19, 0.3
NAMES, BARS, MOST_PICTURES = 1.75, 2.5, 9


def draw(material: Material) -> Drawing:
    scores, alpha = material.rows(part="cluster_scores"), material.alpha
    groups = list(scores.groupby("hypothesis", sort=False)) if len(scores) else []
    legend = {f"corrected p ≤ {alpha:g}": style.BLUE, "not significant": style.FAINT}
    legend = legend | {"chance (tick)": style.INK} if groups else {}
    page = material.page(0.2 + SUMMARY * len(groups) + ROW * len(scores) + BELOW, legend)
    page.row(0, 0, verdict(material))
    top, summaries = 0.2, []
    for hypothesis, rows in groups:
        significant = rows.p_holm <= alpha
        summaries.append(
            f"{hypothesis.capitalize()}: {significant.sum()} of {len(rows)} significant, "
            f"mean score {number(rows.score.mean())} (chance {number(rows.chance.mean())})"
        )
        page.text(MARGIN, top + SUMMARY - 0.1, summaries[-1], weight="bold")
        box, last = Box(NAMES, top + SUMMARY, BARS, ROW * len(rows)), hypothesis == groups[-1][0]
        short = [style.shortened(name, NAMES - 0.55, style.NORMAL) for name in rows.set]
        ax = plot_bars(
            rows.score,
            [f"{name} ({size:.0f})" for name, size in zip(short, rows["size"], strict=True)],
            remarks=[p_text(p) for p in rows.p_holm],
            colours=np.where(significant, style.BLUE, style.FAINT).tolist(),
            label="overlap with the best subtree" * last,
            ax=page.axes(box),
        )
        ax.plot(rows.chance, range(len(rows)), "|", color=style.INK, ms=8, mew=1)
        ax.set(xlim=(0, 1), xticks=np.linspace(0, 1, 6))
        ax.tick_params(labelbottom=last)
        _draw_members(ax, material, rows)
        top = box.bottom
    if not groups:
        remark = "There is no category column and no image to test."
        page.text(page.width / 2, 0.4, remark, ha="center")
    caption = (
        f"Categories in the consensus forest of {material.titles[0]}. A score is 1 if a category "
        "forms a subtree by itself. Chance and p come from random sets of the same size that keep "
        "twins together, with Holm's correction over all categories. Sizes are in brackets. "
        f"{''.join(f'{line}. ' for line in summaries)}{region_sentence(material)}"
    )
    return Drawing(page, caption)


def _draw_members(ax: Axes, material: Material, rows: pd.DataFrame) -> None:
    """A sample of each category's pictures, right of its bar."""
    for y, row in enumerate(rows.itertuples()):
        members = material.rows(part="cluster_sets", hypothesis=row.hypothesis, set=row.set).id
        pictured = [name for name in members if name in material.stimuli.files]
        sample = np.linspace(0, len(pictured) - 1, min(len(pictured), MOST_PICTURES)).astype(int)
        x = 1 + (1 + (ROW + 0.02) * np.arange(len(sample))) / BARS
        points = np.column_stack([x, np.full(len(x), y)])
        Tags(ax, material.stimuli, [pictured[index] for index in sample], points, ROW - 0.01)
