"""Models' scores as bars under the noise ceiling, or in a grid for several RDMs."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from matplotlib.colors import CenteredNorm

from rsaflow.analyses.model_comparison.settings import ModelComparison
from rsaflow.study.comparators import COMPARATOR_LABELS, UNCENTRED
from rsaflow.viz import style
from rsaflow.viz.page import MARGIN, Box, Drawing, Material
from rsaflow.viz.scores import plot_model_scores, ranked, score_legend, wins
from rsaflow.viz.wording import CORRECTIONS, number, series

BAR, HEIGHT, WIN_ROW, LONGEST_NAME = 0.42, 2.1, 0.085, 2.0
MARK_ROW, MARK_NAMES = 0.13, 0.85
CELL, ROW, CEILINGS, MOST_ROWS = 0.62, 0.3, 1.3, 40
FACTORS = ("subjects", "conditions")


def model_comparison(material: Material[ModelComparison]) -> Drawing:
    ceiling, alpha = material.rows(part="noise_ceiling").iloc[0], material.alpha
    scores = ranked(material.rows(part="model_scores"), alpha)
    differences, group = material.rows(part="model_differences"), ceiling.subjects > 1
    bounded, winners = pd.notna(ceiling.lower), len(wins(scores, differences, alpha))
    names = [style.shortened(material.labels[n], LONGEST_NAME, style.NORMAL) for n in scores.model]
    step = min(max(BAR, 2.4 / len(names)), 0.8, max((style.WIDTH - 1.9) / len(names), 0.16))
    # Names slant at 45°, so each reaches as far left as down.
    reaches = 0.71 * np.array([style.text_width(name, style.NORMAL) for name in names]) + 0.12
    left = max(0.55, *(reaches - step * (np.arange(len(names)) + 0.5)))
    factors = FACTORS * (ceiling.generalises_to not in FACTORS)
    box = Box(left, 0.34 + MARK_ROW * len(factors), step * len(names), HEIGHT + WIN_ROW * winners)
    height = box.bottom + reaches.max() + 0.08
    width = max(box.right + (MARK_NAMES if factors else 0.15), 3.4)
    page = material.page(height, score_legend(scores, bounded), width=width)
    page.row(0, 0, f"{material.labels[ceiling.rdm]}: tests for new {ceiling.generalises_to}")
    for row, factor in enumerate(factors):
        y = 0.34 + MARK_ROW * row
        page.text(box.right + 0.03, y, f"over {factor}", style.MEDIUM)
        for place, p in enumerate(scores[f"p_over_{factor}_corrected"]):
            mark = "●" if p <= alpha else "○" if p > alpha else "–"
            page.text(box.x + step * (place + 0.5), y, mark, style.MEDIUM, ha="center")
    plot_model_scores(
        scores,
        ceiling=(ceiling.lower, ceiling.upper) if bounded else None,
        subjects=material.rows(part="model_subject_scores") if group else None,
        differences=differences,
        labels=dict(zip(scores.model, names, strict=True)),
        alpha=alpha,
        legend=False,
        ax=page.axes(box),
    )

    best, labels = scores.iloc[0], material.labels
    given = [labels[name] for name in material.options.given]
    sentences = [
        f"Models of {labels[ceiling.rdm]}, scored by {COMPARATOR_LABELS[ceiling.comparator]}"
        + (f" given {series(given)}" if given else "")
        + f" on {ceiling.conditions:.0f} conditions, ± 1 standard error.",
        f"Highest: {labels[best.model]} ({number(best.score)}).",
    ]
    if group:
        sentences.append(f"Bars are means of {ceiling.subjects:.0f} subjects (circles).")
    if bounded:
        sentences.append(
            f"The grey band is the noise ceiling, {number(ceiling.lower)} to "
            f"{number(ceiling.upper)}."
        )
    if bounded and material.options.own:
        sentences.append("It bounds shared models: a subject's own can exceed it.")
    if factors:
        sentences.append(
            "A filled circle at the top marks a model that is above chance in new subjects with "
            "these conditions, or in new conditions with these subjects."
        )
    if scores.ceiling_p.notna().any():
        sentences.append(
            "An arrowhead at the band's lower edge marks a model significantly below it."
        )
    if ceiling.comparator in UNCENTRED:
        sentences.append("Dotted lines show chance: the score with shuffled condition labels.")
    if winners:
        sentences.append("Each line above joins a model (dot) to those that it beats (ticks).")
    elif scores.withheld.isna().sum() > 1:
        sentences.append("No two models differ significantly.")
    for name, parts in material.rows(part="model_weights").groupby("model", sort=False):
        components = series(labels[part] for part in parts.member)
        sentences.append(f"{labels[name]} is a cross-validated weighted sum of {components}.")
    sentences += _closing(material, scores)
    return Drawing(page, " ".join(sentences))


def model_grid(material: Material[ModelComparison]) -> Drawing:
    """Each RDM's score with each model, and what it holds for."""
    scores, labels = material.rows(part="model_scores"), material.labels
    best = scores.groupby("rdm", sort=False).score.max()
    rdms, models = (
        best.index[best.index.isin(best.nlargest(MOST_ROWS).index)],
        scores.model.unique(),
    )
    rows, columns = (
        [style.shortened(labels[name], width, style.NORMAL) for name in names]
        for names, width in ((rdms, 1.5), (models, LONGEST_NAME))
    )
    reaches = 0.71 * np.array([style.text_width(name, style.NORMAL) for name in columns]) + 0.12
    left = max(style.widest(rows, style.NORMAL) + 0.2, reaches[0])
    step = max(min(CELL, (style.WIDTH - left - CEILINGS) / len(models)), 0.2)
    left = max(left, *(reaches - step * (np.arange(len(models)) + 0.5)))
    box = Box(left, 0.52, step * len(models), min(ROW, 8 / len(rdms)) * len(rdms))
    page = material.page(box.bottom + reaches.max() + 0.08, width=max(box.right + CEILINGS, 3.9))
    first, ax = scores.iloc[0], page.axes(box)
    both = first.generalises_to not in FACTORS
    page.title(Box(MARGIN, 0, page.width, 0), f"Tests for new {first.generalises_to}", False)
    key = "* above chance" + "; S over subjects alone; C over conditions alone" * both
    page.text(MARGIN, 0.28, key, style.MEDIUM)
    cells = scores.set_index(["rdm", "model"])
    grid = cells.score.unstack().loc[rdms, models].to_numpy(float)
    shades = grid - cells.chance.unstack().loc[rdms, models].to_numpy(float)
    image = ax.pcolormesh(shades, cmap="RdBu_r", norm=CenteredNorm(), edgecolors="white", lw=0.8)
    for (y, x), score in np.ndenumerate(grid):
        cell = cells.loc[rdms[y], models[x]]
        held = (f[0].upper() for f in FACTORS if cell[f"p_over_{f}_corrected"] <= material.alpha)
        significant = bool(cell.p_corrected <= material.alpha)
        marks = "*" * significant + "".join(held) * both
        lines = [number(score)] * (step > 0.33) + [
            "no p" if pd.isna(cell.p) and not marks else marks
        ]
        ink = "white" if abs(shades[y, x]) > 0.6 * np.nanmax(np.abs(shades)) else style.INK
        text = ("\n" if box.height / len(rdms) > 0.25 else " ").join(lines).strip()
        ax.text(x + 0.5, y + 0.5, text, size=style.SMALL + 0.5, c=ink, ha="center", va="center")
    slant = {"rotation": 45, "ha": "right", "rotation_mode": "anchor", **style.LITERAL}
    ax.set_xticks(np.arange(len(models)) + 0.5, columns, size=style.NORMAL, **slant)
    ax.set_yticks(np.arange(len(rdms)) + 0.5, rows, size=style.NORMAL, **style.LITERAL)
    ax.tick_params(length=0)
    ax.spines[:].set_visible(False)
    ax.invert_yaxis()
    ceilings = material.rows(part="noise_ceiling").set_index("rdm").loc[rdms]
    page.text(box.right + 0.35, box.y - 0.08, "noise ceiling", style.MEDIUM, ha="center")
    for y, own in enumerate(ceilings.itertuples()):
        bounds = f"{number(own.lower)} to {number(own.upper)}" if pd.notna(own.lower) else "n/a"
        middle = box.y + box.height * (y + 0.5) / len(rdms)
        page.text(box.right + 0.35, middle, bounds, style.MEDIUM, ha="center")
    scale = page.axes(Box(box.right + 0.75, box.y, 0.07, min(box.height, 1.4)))
    name = "less chance" if first.comparator in UNCENTRED else COMPARATOR_LABELS[first.comparator]
    style.add_colorbar(scale, image, name)
    given = f" given {series(labels[name] for name in material.options.given)}"
    sentences = [
        f"Each model's mean {COMPARATOR_LABELS[first.comparator]} with each RDM"
        f"{given * bool(material.options.given)}. A star marks a score above chance.",
        "S marks one that holds for new subjects with these conditions, and C for new conditions "
        "with these subjects." * both,
        f"These are the {MOST_ROWS} RDMs of {len(best)} with the highest scores."
        * (len(best) > MOST_ROWS),
        *_closing(material, scores),
    ]
    return Drawing(page, " ".join(filter(None, sentences)))


def _closing(material: Material[ModelComparison], scores: pd.DataFrame) -> Iterator[str]:
    pairs, first = material.options.pairs, scores.iloc[0]
    for cause, untested in scores.groupby("withheld").model:
        yield f"Not tested ({cause}): {series(material.labels[n] for n in untested.unique())}."
    for verb, columns in (("differ", pairs.between), ("agree", pairs.within)):
        if columns:
            yield f"Only pairs that {verb} in {series(columns)} count."
    for fate in material.rows(part="noise_ceiling").same_run_pairs.dropna().unique():
        yield f"Pairs of single trials from one run are {fate}."
    yield (
        f"Errors and tests generalise to new {first.generalises_to}, with a "
        f"{CORRECTIONS[first.correction]} of {material.alpha:g} over {first.family} in each kind "
        "of test."
    )
