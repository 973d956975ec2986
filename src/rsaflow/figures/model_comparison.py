"""Models' scores as bars under the noise ceiling, with their significant differences."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from rsaflow.figures.panels.pairs import padded
from rsaflow.study.comparators import COMPARATOR_LABELS, UNCENTRED
from rsaflow.viz import style
from rsaflow.viz.material import Drawing, Material
from rsaflow.viz.page import Box, Page
from rsaflow.viz.wording import number, series

BAR, HEIGHT, TITLE, WING, LONGEST_NAME = 0.42, 2.1, 0.3, 0.085, 2.0
SOLID, FAINT, UNTESTED, CEILING = "#4a90bf", "#c5dcec", "#f0d9a8", "#dcdcdc"
REASONS = {
    "shared data": "may share noise with the data",
    "design": "favoured by the order or number of trials alone",
    "one condition": "resting on one condition",
}
CORRECTIONS = {"fwe": "family-wise error rate", "fdr": "false discovery rate"}


def draw(material: Material) -> Drawing:
    scores = material.rows(part="model_scores").sort_values("score", ascending=False, kind="stable")
    ceiling, alpha = material.rows(part="noise_ceiling").iloc[0], material.options["alpha"]
    places = {name: place for place, name in enumerate(scores.model)}
    wings = _wings(material, places)
    names = [style.shortened(material.labels[name], LONGEST_NAME, style.NORMAL) for name in places]
    step = min(max(BAR, 2.4 / len(names)), 0.8, max((style.WIDTH - 1.3) / len(names), 0.16))
    # Names slant at 45°, so each reaches as far left as down.
    reaches = 0.71 * np.array([style.text_width(name, style.NORMAL) for name in names]) + 0.12
    left = max(0.55, *(reaches - step * (np.arange(len(names)) + 0.5)))
    box = Box(left, TITLE + WING * len(wings) + 0.08, step * len(names), HEIGHT)

    tested = scores.basis == "independent"
    colours = np.where(tested, np.where(scores.p_corrected <= alpha, SOLID, FAINT), UNTESTED)
    kinds = {"above chance": SOLID, "not significant": FAINT, "untested": UNTESTED}
    legend = {label: colour for label, colour in kinds.items() if colour in colours}
    legend |= {"noise ceiling": CEILING} if ceiling.subjects > 1 else {}
    page = material.page(box.bottom + reaches.max() + 0.08, legend, max(box.right + 0.15, 3.4))
    title = f"{material.labels[ceiling.rdm]}: tests for new {ceiling.generalises_to}"
    page.title(Box(0.06, 0, page.width - 0.1, TITLE), title)
    axes = _bars(page, box, material, scores, ceiling, colours.tolist())
    axes.set_xticks(
        range(len(names)), names, rotation=45, ha="right", rotation_mode="anchor", size=style.NORMAL
    )
    for row, (better, worse) in enumerate(wings.items()):
        y = TITLE + WING * (row + 0.3)
        start, *ends = box.x + step * (np.array([better, *worse]) + 0.5)
        ticks = [[(x, y), (x, y + 0.5 * WING)] for x in ends]
        page.lines([[(start, y), (max(ends), y)], *ticks], style.INK, 0.6, capstyle="projecting")
        page.dots(np.array([[start, y]]), style.INK, 9)
    return Drawing(page, _caption(material, scores, ceiling, bool(wings)))


def _wings(material: Material, places: Mapping[str, int]) -> dict[int, list[int]]:
    """For each bar that beats others, those others."""
    rows = material.rows(part="model_differences")
    couples = sorted(
        sorted((places[row.a], places[row.b]))
        for row in rows[rows.p_corrected <= material.options["alpha"]].itertuples()
    )
    wings: dict[int, list[int]] = {}
    for better, worse in couples:
        wings.setdefault(better, []).append(worse)
    return wings


def _bars(
    page: Page,
    box: Box,
    material: Material,
    scores: pd.DataFrame,
    ceiling: pd.Series,
    colours: Sequence[str],
) -> Axes:
    places, errors = np.arange(len(scores)), scores.se.fillna(0)
    subjects = material.rows(part="model_subject_scores")
    reach = [[0], scores.score - errors, scores.score + errors, subjects.score]
    reach += [[ceiling.lower, ceiling.upper]] if ceiling.subjects > 1 else []
    label = COMPARATOR_LABELS[ceiling.comparator]
    limits = padded(np.concatenate(reach))
    axes = page.axes(box, xlim=(-0.5, len(scores) - 0.5), ylim=limits, ylabel=label)
    axes.yaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
    axes.bar(places, scores.score, 0.7, color=colours, lw=0, zorder=2)
    axes.errorbar(places, scores.score, errors, fmt="none", color=style.INK, lw=0.9, zorder=4)
    axes.axhline(0, color=style.INK, lw=0.6, zorder=3)
    if ceiling.comparator in UNCENTRED:
        axes.hlines(scores.chance, places - 0.35, places + 0.35, style.INK, ":", lw=0.8, zorder=3)
    if ceiling.subjects > 1:
        axes.axhspan(ceiling.lower, ceiling.upper, color=CEILING, lw=0, zorder=0)
        below = places[scores.ceiling_p_corrected <= material.options["alpha"]]
        axes.plot(below, [ceiling.lower] * len(below), ls="", marker=7, ms=4.5, color=style.INK)
        offsets = np.linspace(0.1, 0.3, int(ceiling.subjects))
        for place, name in enumerate(scores.model):
            own = subjects.score[subjects.model == name]
            axes.scatter(place + offsets, own, s=4, c="white", ec=style.INK, lw=0.35, zorder=5)
    return axes


def _caption(material: Material, scores: pd.DataFrame, ceiling: pd.Series, wings: bool) -> str:
    best, labels = scores.iloc[0], material.labels
    given = [labels[name] for name in material.options["given"]]
    sentences = [
        f"Models of {labels[ceiling.rdm]}, scored by {COMPARATOR_LABELS[ceiling.comparator]}"
        + (f" given {series(given)}" if given else "")
        + f" on {ceiling.conditions:.0f} conditions, ± 1 standard error.",
        f"Highest: {labels[best.model]} ({number(best.score)}).",
    ]
    if ceiling.subjects > 1:
        sentences.append(
            f"Bars are means of {ceiling.subjects:.0f} subjects (circles). The grey band is the "
            f"noise ceiling, {number(ceiling.lower)} to {number(ceiling.upper)}."
        )
    if scores.ceiling_p.notna().any():
        sentences.append("An arrowhead at its lower edge marks a model significantly below it.")
    if ceiling.comparator in UNCENTRED:
        sentences.append("Dotted lines show chance: the score with shuffled condition labels.")
    if wings:
        sentences.append("Each line above joins a model (dot) to those that it beats (ticks).")
    elif (scores.basis == "independent").sum() > 1:
        sentences.append("No two models differ significantly.")
    for basis, reason in REASONS.items():
        if untested := [labels[name] for name in scores.model[scores.basis == basis]]:
            sentences.append(f"Not tested ({reason}): {series(untested)}.")
    for name, parts in material.rows(part="model_weights").groupby("model", sort=False):
        components = series(labels[part] for part in parts.member)
        sentences.append(f"{labels[name]} is a cross-validated weighted sum of {components}.")
    sentences.append(
        f"Error bars and tests generalise to new {ceiling.generalises_to}, with a "
        f"{CORRECTIONS[best.correction]} of {material.options['alpha']:g} in each kind of test."
    )
    return " ".join(sentences)
