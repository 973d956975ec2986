"""Models' scores over time below a few RDMs, their contrasts, and time against time."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.colors import CenteredNorm

from rsaflow.analyses.shuffled import Mapped
from rsaflow.analyses.time_course.settings import TimeCoursePage
from rsaflow.study.comparators import COMPARATOR_LABELS
from rsaflow.study.distance import DISTANCE_LABELS
from rsaflow.viz import style
from rsaflow.viz.page import LEFT, Box, Drawing, Material, Page
from rsaflow.viz.rdms import plot_rdm
from rsaflow.viz.scores import plot_time_course
from rsaflow.viz.style import add_colorbar
from rsaflow.viz.wording import number, p_text, series

SIDE, WIDTH, HEIGHT, BAR, PANEL = 0.76, 5.85, 2.1, 0.07, 1.3
PARTS = ("time_courses", "time_course_peaks")
NO_ONSET = "A bar shows that its stretch holds an effect; its ends are no onset or offset."


def time_course(material: Material[TimeCoursePage]) -> Drawing:
    options, spec = material.options, material.options.spec
    rows, peaks = (_of(material, part, spec.maps[: len(spec.models)]) for part in PARTS)
    colours, is_group = style.palette(rows.model), "subjects" in rows
    box = Box(LEFT, SIDE + 0.8, WIDTH, HEIGHT + BAR * len(colours))
    legend = {material.labels[model]: colour for model, colour in colours.items()}
    page = material.page(
        box.bottom + 0.36, legend | {"noise ceiling": style.FAINT} if is_group else legend, panels=2
    )
    page.row(0, 0, f"{options.title}: RDMs over time")
    _draw_snapshots(page, material)
    page.row(SIDE + 0.5, 0, "Models over time")
    comparator = plot_time_course(rows, legend=False, ax=page.axes(box)).get_ylabel()
    given, width = series(material.labels[name] for name in spec.given), _width(rows)
    if is_group:
        test = (
            f"Lines are means of {rows.subjects.max():.0f} subjects with 95% intervals, and the "
            f"grey band is the noise ceiling. Bars mark one-sided p ≤ {material.alpha:g}, "
            f"corrected over time by cluster-enhanced sign flips. {NO_ONSET}"
        )
        if (least := 1 / peaks.relabellings.max()) > material.alpha:
            test += f" With so few subjects no p can be below {least:.3g}."
    else:
        test = (
            "Dotted lines are chance; bars mark scores above the dashed thresholds (one-sided p ≤ "
            f"{material.alpha:g}, corrected over windows by label permutation). The test treats "
            "these recordings and conditions as fixed."
        )
    sentences = [
        f"{options.title} {f'in windows of {width:g} ms' if width else 'sample by sample'}.",
        "(a) Some of the RDMs, on one scale, with the conditions in their table's order.",
        f"(b) Each model's {comparator} with each RDM{f', given {given}' * bool(spec.given)}.",
        "A window is drawn at its end, so none up to 0 ms reaches past the onset." * bool(width),
        test,
        *(_finding(material.labels[peak.model], peak) for peak in peaks.itertuples()),
    ]
    return Drawing(page, " ".join(filter(None, sentences)))


def time_contrasts(material: Material[TimeCoursePage]) -> Drawing:
    spec, score = material.options.spec, COMPARATOR_LABELS[material.options.spec.comparator]
    kinds: dict[str | None, list[Mapped]] = {}
    for one in spec.maps[len(spec.models) :]:
        kinds.setdefault(one.contrast, []).append(one)
    names = {
        one.model: " − ".join(map(material.labels.__getitem__, one.models)) for one in spec.maps
    }
    page, findings = material.page((PANEL + 0.75) * len(kinds), panels=len(kinds)), list[str]()
    for at, (key, maps) in enumerate(kinds.items()):
        contrast, top = spec.contrasts.get(key or ""), (PANEL + 0.75) * at
        page.row(top, 0, f"{key}: {contrast.phrase}" if contrast else "Differences between models")
        rows, peaks = (_of(material, part, maps) for part in PARTS)
        shown = {model: style.shortened(name, 1.25, style.NORMAL) for model, name in names.items()}
        ax = page.axes(Box(LEFT + 0.05, top + 0.32, WIDTH - 1.1, PANEL))
        plot_time_course(rows.drop(columns=rows.filter(like="ceiling")), labels=shown, ax=ax)
        label = contrast.scale(score) if contrast else f"difference in {score}"
        ax.set_ylabel(style.wrapped(label, PANEL, style.NORMAL))
        titles = (spec.title(one, material.labels) for one in maps)
        findings += map(_finding, titles, peaks.itertuples(), strict=True)
    sentences = [
        f"Contrasts of the models' scores in {material.options.title}, over subjects.",
        "Bands are 95% intervals." * bool(spec.differences),
        f"Bars mark two-sided p ≤ {material.alpha:g}, corrected over time by cluster-enhanced sign "
        f"flips. {NO_ONSET}",
        "Noisier data score lower, so unequal noise alone can give a contrast."
        * bool(spec.contrasts),
    ]
    return Drawing(page, " ".join(filter(None, [*sentences, *findings])))


def time_generalisation(material: Material[TimeCoursePage]) -> Drawing:
    table, page = material.table, material.page(3.5, width=4.2)
    page.row(0, 0, f"{material.options.title}: time against time")
    upper = table.pivot(index="first_ms", columns="second_ms", values=["score", "p_corrected"])
    scores, p = (
        np.fmax(own := upper[name].to_numpy(float), own.T) for name in ("score", "p_corrected")
    )
    times, ax = upper.index.to_numpy(float), page.axes(Box(0.6, 0.3, 2.8, 2.8))
    image = ax.pcolormesh(times, times, scores, cmap="RdBu_r", norm=CenteredNorm(), rasterized=True)
    if (significant := p <= material.alpha).any() and not significant.all():
        ax.contour(times, times, significant, [0.5], colors="black", linewidths=0.6)
    for line in (ax.axhline, ax.axvline):
        line(0, color=style.GREY, lw=0.5)
    ends = np.asarray(image.get_coordinates())[[0, -1], [0, -1], 0]
    ax.set(xlim=ends, ylim=ends, xlabel="time in one half (ms)", ylabel="time in the other (ms)")
    add_colorbar(page.axes(Box(3.5, 0.3, 0.08, 2.8)), image, "Pearson r between the RDMs")
    caption = (
        f"The correlation of the RDMs of {material.options.title} at two times, from independent "
        "halves of the trials, averaged over which half is first. The diagonal is the reliability."
    )
    if (subjects := table.subjects.max()) > 1:
        caption += (
            f" Colours are means of {subjects:.0f} subjects. Outlines mark one-sided p ≤ "
            f"{material.alpha:g}, corrected by cluster-enhanced sign flips."
        )
    return Drawing(page, caption + " Not tested: one subject." * bool(subjects < 2))


def _of(material: Material[TimeCoursePage], part: str, maps: list[Mapped]) -> pd.DataFrame:
    """These all have one contrast, or none."""
    rows = material.rows(part=part)
    contrast = rows.reindex(columns=["contrast"]).contrast.astype(object).fillna("")
    return rows[
        rows.model.isin([one.model for one in maps]) & (contrast == (maps[0].contrast or ""))
    ]


def _width(rows: pd.DataFrame) -> float:
    return round(float((rows.end_ms - rows.start_ms).iloc[0]), 3)


def _draw_snapshots(page: Page, material: Material[TimeCoursePage]) -> None:
    with np.load(material.options.snapshots) as saved:
        rdms, windows, ids = saved["rdms"], saved["windows_ms"], saved["ids"].tolist()
    matrices = np.where(np.eye(len(ids), dtype=bool), np.nan, rdms)
    values = matrices[~np.isnan(matrices)]
    limits = np.percentile(values, [1, 99]) if values.size else (0, 1)
    places = np.linspace(LEFT, LEFT + WIDTH - SIDE, len(rdms))
    for x, matrix, (start, end) in zip(places, matrices, windows, strict=True):
        ax = page.axes(Box(x, 0.28, SIDE, SIDE))
        plot_rdm(pd.DataFrame(matrix, ids), percentiles=False, names=False, colorbar=False, ax=ax)
        ax.images[0].set_clim(*limits)
        times = " to ".join(dict.fromkeys(f"{time:.0f}" for time in (start, end)))
        ax.set_xlabel(f"{times} ms".replace("-", "−"), size=style.SMALL)
    label = style.wrapped(
        DISTANCE_LABELS.get(material.table.distance.iloc[0], "dissimilarity"),
        1.05,
        style.NORMAL - 1,
    )
    add_colorbar(page.axes(Box(LEFT + WIDTH + 0.06, 0.28, 0.055, SIDE)), ax.images[0], label)


def _finding(label: str, peak: Any) -> str:
    if not peak.significant_windows:
        if pd.notna(peak.withheld):
            return f"{label} is not tested in every window, and is significant in none."
        return f"For {label}, no window is significant."
    low, high = (getattr(peak, f"peak_{end}_ms", np.nan) for end in ("low", "high"))
    interval = f"95% interval {number(low, 0)} to {number(high, 0)}; " if pd.notna(low) else ""
    return (
        f"For {label}, {peak.significant_windows:.0f} of {peak.windows:.0f} windows are "
        f"significant, {peak.significant_before_onset:.0f} of them before the onset; the peak is "
        f"{number(peak.peak_score)} at {number(peak.peak_end_ms, 0)} ms "
        f"({interval}{p_text(peak.peak_p_corrected)})."
    )
