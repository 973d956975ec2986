"""Models' scores as bars under the noise ceiling, with their significant differences."""

import numpy as np

from rsaflow.analyses.model_comparison.analysis import ModelComparison
from rsaflow.study.comparators import COMPARATOR_LABELS, UNCENTRED
from rsaflow.viz import style
from rsaflow.viz.page import Box, Drawing, Material
from rsaflow.viz.scores import plot_model_scores, ranked, score_legend, wins
from rsaflow.viz.wording import number, series

BAR, HEIGHT, WIN_ROW, LONGEST_NAME = 0.42, 2.1, 0.085, 2.0
CORRECTIONS = {"fwe": "family-wise error rate", "fdr": "false discovery rate"}


def model_comparison(material: Material[ModelComparison]) -> Drawing:
    ceiling, alpha = material.rows(part="noise_ceiling").iloc[0], material.alpha
    scores = ranked(material.rows(part="model_scores"), alpha)
    differences, group = material.rows(part="model_differences"), ceiling.subjects > 1
    winners = len(wins(scores, differences, alpha))
    names = [style.shortened(material.labels[n], LONGEST_NAME, style.NORMAL) for n in scores.model]
    step = min(max(BAR, 2.4 / len(names)), 0.8, max((style.WIDTH - 1.3) / len(names), 0.16))
    # Names slant at 45°, so each reaches as far left as down.
    reaches = 0.71 * np.array([style.text_width(name, style.NORMAL) for name in names]) + 0.12
    left = max(0.55, *(reaches - step * (np.arange(len(names)) + 0.5)))
    box = Box(left, 0.34, step * len(names), HEIGHT + WIN_ROW * winners)
    height, width = box.bottom + reaches.max() + 0.08, max(box.right + 0.15, 3.4)
    page = material.page(height, score_legend(scores, group), width=width)
    page.row(0, 0, f"{material.labels[ceiling.rdm]}: tests for new {ceiling.generalises_to}")
    plot_model_scores(
        scores,
        ceiling=(ceiling.lower, ceiling.upper) if group else None,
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
        sentences.append(
            f"Bars are means of {ceiling.subjects:.0f} subjects (circles). The grey band is the "
            f"noise ceiling, {number(ceiling.lower)} to {number(ceiling.upper)}."
        )
    if scores.ceiling_p.notna().any():
        sentences.append("An arrowhead at its lower edge marks a model significantly below it.")
    if ceiling.comparator in UNCENTRED:
        sentences.append("Dotted lines show chance: the score with shuffled condition labels.")
    if winners:
        sentences.append("Each line above joins a model (dot) to those that it beats (ticks).")
    elif scores.withheld.isna().sum() > 1:
        sentences.append("No two models differ significantly.")
    for cause, untested in scores.groupby("withheld").model:
        sentences.append(f"Not tested ({cause}): {series(labels[name] for name in untested)}.")
    for name, parts in material.rows(part="model_weights").groupby("model", sort=False):
        components = series(labels[part] for part in parts.member)
        sentences.append(f"{labels[name]} is a cross-validated weighted sum of {components}.")
    sentences.append(
        f"Error bars and tests generalise to new {ceiling.generalises_to}, with a "
        f"{CORRECTIONS[best.correction]} of {material.alpha:g} in each kind of test."
    )
    return Drawing(page, " ".join(sentences))
