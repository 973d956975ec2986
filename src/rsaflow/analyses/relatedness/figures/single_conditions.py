"""Each condition's correlation between two RDMs, against two null distributions."""

from itertools import product

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from rsaflow.engine.causes import ACROSS_HALVES
from rsaflow.viz import style
from rsaflow.viz.axes import padded
from rsaflow.viz.page import BELOW, LEFT, Box, Drawing, Material
from rsaflow.viz.panels import THINNED, draw_strip, strip_height
from rsaflow.viz.wording import number

HISTOGRAM = 0.95
TITLES = {
    "relabelled": "Which conditions correlate above zero?",
    "shuffled": "Do they differ? (descriptive)",
}


def draw(material: Material) -> Drawing:
    rows = material.rows(part="single_conditions")
    ids, r, limits = list(rows.id), rows.r.to_numpy(float), rows.iloc[0]
    strip = strip_height(material.stimuli, ids)
    panel = 0.28 + strip + HISTOGRAM + BELOW + 0.05
    legend = {"observed": style.ACCENT, "under the null hypothesis": style.FAINT}
    page, thinned = material.page(2 * panel, legend, panels=2), False
    label = style.shortened(f"r between {' and '.join(material.titles)}", 6.3, style.NORMAL)
    thresholds = {
        "relabelled": {limits.threshold: style.INK, limits.bonferroni: style.GREY},
        "shuffled": {limits.lower_than: style.INK, limits.higher_than: style.INK},
    }
    for index, (null, title) in enumerate(TITLES.items()):
        page.row(index * panel, panel, title)
        box = Box(LEFT, index * panel + 0.28, page.width - LEFT - 0.2, strip)
        nulls = material.rows(part=null)
        xlim = padded(r, list(thresholds[null]), nulls.bin[nulls["count"] > 0], share=0.06)
        above = page.axes(box, xlim=xlim)
        ax = page.axes(box._replace(y=box.bottom + 0.05, height=HISTOGRAM), xlim=xlim, xlabel=label)
        _draw_histograms(ax, nulls, material.rows(part="observed"))
        for part, (value, colour) in product((above, ax), thresholds[null].items()):
            part.axvline(value, color=colour, ls="--")
        thinned |= draw_strip(above, material.stimuli, ids, r)
    return Drawing(page, _caption(material, rows, THINNED * thinned))


def _draw_histograms(axes: Axes, nulls: pd.DataFrame, observed: pd.DataFrame) -> None:
    centres = observed.bin.to_numpy()
    axes.plot(centres, np.reshape(nulls["count"], (-1, len(centres))).T, color=style.FAINT, lw=0.3)
    axes.plot(centres, observed["count"], color=style.ACCENT, lw=1.3)
    axes.set(ylim=(0, None), ylabel="conditions")
    axes.yaxis.set_major_locator(MaxNLocator(3, integer=True))


def _caption(material: Material, rows: pd.DataFrame, thinned: str) -> str:
    limits = rows.iloc[0]
    if pd.notna(limits.withheld):
        first = "No condition is tested."
    else:
        first = (
            f"{rows.significant.sum()} exceed the permutation threshold for a family-wise error of "
            f"{material.alpha:g} (black, {number(limits.threshold)}), and "
            f"{rows.above_bonferroni.sum()} the Bonferroni threshold under normality (grey, "
            f"{number(limits.bonferroni)}), which is descriptive."
        )
    halves = " from disjoint halves of the runs" if limits.basis == ACROSS_HALVES else ""
    return (
        f"{len(rows)} conditions, placed by the correlation of their dissimilarities in "
        f"{material.titles[0]} and {material.titles[1]}{halves}, above their histogram.{thinned} "
        f"(a) Grey histograms come from permuted condition labels. {first} (b) Grey histograms "
        f"come from shuffling the pairs of values among the pairs of conditions. "
        f"{rows.lower.sum()} conditions lie below {number(limits.lower_than)} and "
        f"{rows.higher.sum()} above {number(limits.higher_than)}. This shuffle flags conditions "
        "far too often when none differs, so it is descriptive and decides nothing."
    )
