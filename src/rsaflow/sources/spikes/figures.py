"""How many trials each unit has of each condition, and how fast the units fire."""

import matplotlib as mpl
import numpy as np
from matplotlib.cm import ScalarMappable
from matplotlib.colors import ListedColormap, Normalize
from matplotlib.ticker import MaxNLocator

from rsaflow.arrays import Bools, Ints
from rsaflow.io.results import read_rows
from rsaflow.sources.spikes.settings import TrialsPage
from rsaflow.viz import style
from rsaflow.viz.page import MARGIN, Box, Drawing, Material, Page
from rsaflow.viz.style import add_colorbar, round_ticks

MOST_NAMED = 40


def spike_trials(material: Material[TrialsPage]) -> Drawing:
    conditions, units = (material.rows(part=f"spike_{part}") for part in ("conditions", "units"))
    rows = [list(row.values())[1 : len(units) + 1] for row in read_rows(material.options.trials)]
    counts, (title,) = np.array(rows, dtype=int), material.labels.values()
    kept = [part.analysed.to_numpy(bool) for part in (conditions, units)]
    names = material.stimuli.conditions.labels(conditions.id)
    height = float(np.clip(0.1 * len(names), 1.4, 3.6)) if len(names) <= MOST_NAMED else 2.4
    legend = {} if all(map(np.all, kept)) else {"excluded": style.ACCENT}
    page = material.page(height + 0.72, legend, panels=2)
    page.title(Box(MARGIN, 0, 4.9, 0), f"{title}: trials of each condition")
    _draw_counts(page, Box(MARGIN, 0.36, 4.45, height), counts, names, kept)
    page.title(Box(5.25, 0, 1.8, 0), "Mean rates")
    rates = units.rate_hz.dropna().to_numpy(float)
    ax = page.axes(Box(5.62, 0.36, 1.36, height), xlabel="spikes a second", ylabel="units")
    ax.hist(rates, bins=20, range=(0, rates.max() or 1), color=style.GREY)
    ax.set_xlim(left=0)
    round_ticks(ax.yaxis, 5, integer=True)
    start, end = material.options.window_ms
    spread = f"{counts.min()} to {counts.max()}" if np.ptp(counts) else str(counts.max())
    caption = (
        f"Trials and rates of {title}. (a) Recorded trials of each of {len(conditions):,} "
        f"conditions in each of {len(units):,} units: {spread}"
        f"{', with black for none' if not counts.all() else ''}. {kept[0].sum():,} conditions and "
        f"{kept[1].sum():,} units were analysed. (b) The units' mean rates from {start:g} to "
        f"{end:g} ms after onset"
        + (f"; {np.sum(rates == 0):,} never fired." if (rates == 0).any() else ".")
    )
    return Drawing(page, caption)


def _draw_counts(page: Page, box: Box, counts: Ints, names: list[str], kept: list[Bools]) -> None:
    shown = [style.shortened(name, 1.1, style.SMALL) for name in names[: MOST_NAMED + 1]]
    named = len(shown) <= MOST_NAMED
    box = box.inset(left=0.08 + (style.widest(shown, style.SMALL) if named else 0.3))
    fewest, most = counts[counts > 0].min(), counts.max()
    # The fewer the trials, the darker: a shortfall is what should catch the eye.
    shades = mpl.colormaps["Blues"](np.linspace(0.2, 0.85, min(most - fewest + 1, 256))[::-1])
    colours = ListedColormap(shades).with_extremes(under="black")
    scale = ScalarMappable(Normalize(fewest - 0.5, most + 0.5), colours)
    rows, columns = counts.shape
    axes = page.axes(box, xlabel="unit", ylabel="" if named else "condition")
    extent = (0.5, columns + 0.5, rows + 0.5, 0.5)
    axes.imshow(scale.to_rgba(counts), extent=extent, aspect="auto", interpolation="none")
    round_ticks(axes.xaxis, 6, integer=True)
    if named:
        axes.set_yticks(np.arange(1, rows + 1), shown, size=style.SMALL)
    look: style.Look = {"color": style.ACCENT, "ec": style.ACCENT, "lw": 0.5, "clip_on": False}
    beside, above = axes.get_yaxis_transform(), axes.get_xaxis_transform()
    axes.autoscale(False)
    axes.barh(np.flatnonzero(~kept[0]) + 1, 0.012, 1, 1.006, transform=beside, **look)
    axes.bar(np.flatnonzero(~kept[1]) + 1, 0.05 / box.height, 1, 1.01, transform=above, **look)
    bar = Box(box.right + 0.14, box.y, 0.07, min(box.height, 1.4))
    add_colorbar(page.axes(bar), scale, "trials", ticks=MaxNLocator(5, integer=True, min_n_ticks=1))
