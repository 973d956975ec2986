"""Each condition's correlation between two RDMs, against two null distributions."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from rsaflow.figures.panels.pairs import BELOW, LEFT, padded
from rsaflow.figures.panels.strip import draw_strip, strip_height, thinning
from rsaflow.viz import style
from rsaflow.viz.material import Drawing, Material
from rsaflow.viz.page import MARGIN, Box
from rsaflow.viz.wording import number

HISTOGRAM = 0.95


def draw(material: Material) -> Drawing:
    rows = material.rows(part="single_conditions")
    ids, r, limits = list(rows.id), rows.r.to_numpy(float), rows.iloc[0]
    strip = strip_height(material.stimuli, ids)
    panel = 0.28 + strip + HISTOGRAM + BELOW + 0.05
    page = material.page(
        2 * panel, {"observed": style.ACCENT, "under the null hypothesis": "#c4c4c4"}
    )
    panels = [
        (
            "Which conditions correlate above zero?",
            "relabelled",
            {limits.threshold: style.INK, limits.bonferroni: style.GREY},
        ),
        (
            "Do they differ? (descriptive)",
            "shuffled",
            {limits.lower_than: style.INK, limits.higher_than: style.INK},
        ),
    ]
    shown = []
    for index, (title, null, thresholds) in enumerate(panels):
        box = Box(LEFT, index * panel + 0.28, page.width - LEFT - 0.2, strip)
        page.title(Box(MARGIN, index * panel, 6, 0), title, "ab"[index])
        nulls = material.rows(part=null)
        span = np.concatenate([r, list(thresholds), nulls.bin[nulls["count"] > 0]])
        axes = page.axes(box._replace(y=box.bottom + 0.05, height=HISTOGRAM))
        _draw_histograms(axes, nulls, material.rows(part="observed"))
        label = style.shortened(
            f"r between {material.titles[0]} and {material.titles[1]}", box.width, style.NORMAL
        )
        axes.set(xlim=padded(span, 0.06), xlabel=label, ylabel="conditions")
        for value, colour in thresholds.items():
            if np.isfinite(value):
                x = page.locate(axes, [value, 0])[0]
                page.lines(
                    [[(x, box.y), (x, box.bottom + 0.05 + HISTOGRAM)]], colour, 0.8, linestyles="--"
                )
        shown.append(draw_strip(page, box, axes, ids, r, material.stimuli))
    return Drawing(page, _caption(material, rows, thinning(shown, [len(ids)] * 2)))


def _draw_histograms(axes: Axes, nulls: pd.DataFrame, observed: pd.DataFrame) -> None:
    centres = observed.bin.to_numpy()
    axes.plot(
        centres, nulls["count"].to_numpy().reshape(-1, len(centres)).T, color="#c4c4c4", lw=0.3
    )
    axes.plot(centres, observed["count"], color=style.ACCENT, lw=1.3)
    axes.set_ylim(bottom=0)
    axes.yaxis.set_major_locator(MaxNLocator(3, integer=True))


def _caption(material: Material, rows: pd.DataFrame, thinned: str) -> str:
    limits = rows.iloc[0]
    if limits.basis.startswith("shared"):
        first = f"No condition is tested, because of the RDMs' {limits.basis}."
    else:
        first = (
            f"{rows.significant.sum()} exceed the permutation threshold for a family-wise error of "
            f"{material.options['alpha']:g} (black, {number(limits.threshold)}), and "
            f"{rows.above_bonferroni.sum()} the Bonferroni threshold under normality (grey, "
            f"{number(limits.bonferroni)}), which is descriptive."
        )
    halves = " from disjoint halves of the runs" if limits.basis == "disjoint halves" else ""
    return (
        f"{len(rows)} conditions, placed by the correlation of their dissimilarities in "
        f"{material.titles[0]} and {material.titles[1]}{halves}, above their histogram.{thinned} "
        f"(a) Grey histograms come from permuted condition labels. {first} (b) Grey histograms "
        f"come from shuffling the pairs of values among the pairs of conditions. "
        f"{rows.lower.sum()} conditions lie below {number(limits.lower_than)} and "
        f"{rows.higher.sum()} above {number(limits.higher_than)}. This shuffle flags conditions "
        "far too often when none differs, so it is descriptive and decides nothing."
    )
