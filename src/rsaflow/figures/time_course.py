"""Models' scores over time, below the RDMs of a few windows."""

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize

from rsaflow.study.comparators import COMPARATOR_LABELS
from rsaflow.viz import style
from rsaflow.viz.material import Drawing, Material
from rsaflow.viz.page import MARGIN, Box, Page
from rsaflow.viz.wording import number, p_text, series

SNAPSHOTS, SIDE = 7, 0.76
LEFT, WIDTH, HEIGHT, BAR = 0.55, 5.85, 2.1, 0.07


def draw(material: Material) -> Drawing:
    rows, peaks = material.rows(part="time_courses"), material.rows(part="time_course_peaks")
    options, models = material.options, list(peaks.model)
    colours = dict(zip(models, style.category_colours(len(models)), strict=True))
    top = SIDE + 0.85 + BAR * len(models)
    page = material.page(top + HEIGHT + 0.36, {material.labels[n]: colours[n] for n in models})
    page.title(Box(MARGIN, 0, 6.9, 0), f"{options['title']}: RDMs over time", "a")
    _draw_snapshots(page, material)
    page.title(Box(MARGIN, SIDE + 0.5, 6.9, 0), "Models over time", "b")
    comparator = COMPARATOR_LABELS[rows.comparator.iloc[0]]
    axes = page.axes(
        Box(LEFT, top, WIDTH, HEIGHT),
        xlabel="end of the window (ms after stimulus onset)",
        ylabel=comparator,
        xlim=(rows.end_ms.min() - options["step_ms"], rows.end_ms.max() + options["step_ms"]),
    )
    bars = page.axes(Box(LEFT, top - BAR * len(models) - 0.03, WIDTH, BAR * len(models)))
    bars.set(xlim=axes.get_xlim(), ylim=(len(models) - 0.5, -0.5))
    bars.set_axis_off()
    axes.axvline(0, color=style.INK, lw=0.5)
    for index, (model, colour) in enumerate(colours.items()):
        own = rows[rows.model == model]
        _draw_course(axes, own, colour)
        ends = own.end_ms[own.significant.astype(bool)]
        step = options["step_ms"]
        bars.barh(index, step, 0.6, ends - step / 2, color=colour, edgecolor=colour, lw=0.2)
    given = series(material.labels[name] for name in options["given"])
    caption = (
        f"{options['title']} in windows of {options['width_ms']:g} ms, every "
        f"{options['step_ms']:g} ms. (a) Some windows' RDMs, on one scale, with the conditions in "
        f"their table's order. (b) Each model's {comparator} with each window's RDM"
        f"{f', given {given}' if options['given'] else ''}. A window is drawn at its end, so "
        "nothing up to 0 ms holds a spike from after the onset. Dotted lines are chance; bars mark "
        f"scores above the dashed thresholds (one-sided p ≤ {options['alpha']:g}, corrected over "
        "windows by label permutation). The test treats these units and conditions as fixed. "
        + " ".join(_finding(material.labels[own.model], own) for own in peaks.itertuples())
    )
    return Drawing(page, caption)


def _draw_course(axes: Axes, rows: pd.DataFrame, colour: str) -> None:
    axes.plot(rows.end_ms, rows.chance, color=style.GREY, lw=0.5, ls=":")
    axes.plot(rows.end_ms, rows.threshold, color=colour, lw=0.5, ls="--", alpha=0.7)
    axes.plot(rows.end_ms, rows.score, color=colour, lw=1.2)


def _draw_snapshots(page: Page, material: Material) -> None:
    with np.load(material.options["rdms"]) as saved:
        rdms, windows, ids = saved["rdms"], saved["windows_ms"], saved["ids"].tolist()
    shown = np.unique(np.linspace(0, len(rdms) - 1, SNAPSHOTS).round().astype(int))
    matrices = np.where(np.eye(len(ids), dtype=bool), np.nan, rdms[shown])
    values = matrices[~np.isnan(matrices)]
    limits = np.percentile(values, [1, 99]) if values.size else (0, 1)
    colours = mpl.colormaps[style.DISSIMILARITY_MAP].with_extremes(bad="white")
    scale = ScalarMappable(Normalize(*limits), colours)
    places = np.linspace(LEFT, LEFT + WIDTH - SIDE, len(shown))
    blend = "none" if len(ids) <= SIDE * style.DPI else "auto"
    for x, matrix, (start, end) in zip(places, matrices, windows[shown], strict=True):
        page.raster(Box(x, 0.28, SIDE, SIDE), scale.to_rgba(matrix), interpolation=blend)
        label = f"{start:g} to {end:g} ms".replace("-", "−")
        page.text(x + SIDE / 2, SIDE + 0.37, label, style.SMALL, ha="center")
    label = style.wrapped(material.options["distance"], 1.05, style.NORMAL - 1)
    page.colour_bar(Box(LEFT + WIDTH + 0.06, 0.28, 0.055, SIDE), scale, label)


def _finding(label: str, peak: pd.Series) -> str:
    if not peak.significant_windows:
        return f"For {label}, no window is significant."
    return (
        f"For {label}, {peak.significant_windows:.0f} of {peak.windows:.0f} windows are "
        f"significant, {peak.significant_before_onset:.0f} of them before the onset; the peak is "
        f"{number(peak.peak_score)} at {peak.peak_end_ms:g} ms ({p_text(peak.peak_p_corrected)})."
    )
