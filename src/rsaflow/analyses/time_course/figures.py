"""Models' scores over time, below the RDMs of a few windows."""

import numpy as np
import pandas as pd

from rsaflow.analyses.time_course.analysis import TimeCoursePage
from rsaflow.study.distance import DISTANCE_LABELS
from rsaflow.viz import style
from rsaflow.viz.page import LEFT, Box, Drawing, Material, Page
from rsaflow.viz.rdms import plot_rdm
from rsaflow.viz.scores import plot_time_course
from rsaflow.viz.style import add_colorbar
from rsaflow.viz.wording import number, p_text, series

SNAPSHOTS, SIDE = 7, 0.76
WIDTH, HEIGHT, BAR = 5.85, 2.1, 0.07


def time_course(material: Material[TimeCoursePage]) -> Drawing:
    rows, peaks = material.rows(part="time_courses"), material.rows(part="time_course_peaks")
    options, colours = material.options, style.palette(rows.model)
    box = Box(LEFT, SIDE + 0.8, WIDTH, HEIGHT + BAR * len(colours))
    legend = {material.labels[model]: colour for model, colour in colours.items()}
    page = material.page(box.bottom + 0.36, legend, panels=2)
    page.row(0, 0, f"{options.title}: RDMs over time")
    _draw_snapshots(page, material)
    page.row(SIDE + 0.5, 0, "Models over time")
    comparator = plot_time_course(rows, legend=False, ax=page.axes(box)).get_ylabel()
    given = series(material.labels[name] for name in options.spec.given)
    caption = (
        f"{options.title} in windows of {options.spec.width_ms:g} ms, every "
        f"{options.spec.step_ms:g} ms. (a) Some windows' RDMs, on one scale, with the conditions "
        f"in their table's order. (b) Each model's {comparator} with each window's RDM"
        f"{f', given {given}' if options.spec.given else ''}. A window is drawn at its end, so "
        "nothing up to 0 ms holds a spike from after the onset. Dotted lines are chance; bars mark "
        f"scores above the dashed thresholds (one-sided p ≤ {material.alpha:g}, corrected over "
        "windows by label permutation). The test treats these units and conditions as fixed. "
        + " ".join(_finding(material.labels[peak.model], peak) for peak in peaks.itertuples())
    )
    return Drawing(page, caption)


def _draw_snapshots(page: Page, material: Material[TimeCoursePage]) -> None:
    with np.load(material.options.rdms) as saved:
        rdms, windows, ids = saved["rdms"], saved["windows_ms"], saved["ids"].tolist()
    shown = np.unique(np.linspace(0, len(rdms) - 1, SNAPSHOTS).round().astype(int))
    matrices = np.where(np.eye(len(ids), dtype=bool), np.nan, rdms[shown])
    values = matrices[~np.isnan(matrices)]
    limits = np.percentile(values, [1, 99]) if values.size else (0, 1)
    places = np.linspace(LEFT, LEFT + WIDTH - SIDE, len(shown))
    for x, matrix, (start, end) in zip(places, matrices, windows[shown], strict=True):
        ax = page.axes(Box(x, 0.28, SIDE, SIDE))
        plot_rdm(pd.DataFrame(matrix, ids), percentiles=False, names=False, colorbar=False, ax=ax)
        ax.images[0].set_clim(*limits)
        ax.set_xlabel(f"{start:g} to {end:g} ms".replace("-", "−"), size=style.SMALL)
    label = style.wrapped(DISTANCE_LABELS[material.table.distance.iloc[0]], 1.05, style.NORMAL - 1)
    add_colorbar(page.axes(Box(LEFT + WIDTH + 0.06, 0.28, 0.055, SIDE)), ax.images[0], label)


def _finding(label: str, peak: pd.Series) -> str:
    if not peak.significant_windows:
        if pd.notna(peak.withheld):
            return f"{label} is not tested in every window, and is significant in none."
        return f"For {label}, no window is significant."
    return (
        f"For {label}, {peak.significant_windows:.0f} of {peak.windows:.0f} windows are "
        f"significant, {peak.significant_before_onset:.0f} of them before the onset; the peak is "
        f"{number(peak.peak_score)} at {peak.peak_end_ms:g} ms ({p_text(peak.peak_p_corrected)})."
    )
