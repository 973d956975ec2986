"""A contrast of models' scores, with each subject's point and the noise ceilings."""

import numpy as np

from rsaflow.analyses.model_comparison.settings import ContrastPage
from rsaflow.io.results import Row
from rsaflow.study.comparators import COMPARATOR_LABELS
from rsaflow.viz import style
from rsaflow.viz.page import Drawing, Material
from rsaflow.viz.scores import CEILING
from rsaflow.viz.subjects import MOST_PANELS, POINT, draw_subjects, panel, panels
from rsaflow.viz.wording import CORRECTIONS, number, p_text
from rsaflow.workflow.drawing import Request


def model_contrast_table(request: Request[ContrastPage]) -> list[Row]:
    return [row for row in request.test_rows() if row["contrast"] == request.options.name]


def model_contrast(material: Material[ContrastPage]) -> Drawing:
    spec, labels = material.options.contrast, material.labels
    every, points = (
        material.rows(part="model_contrasts"),
        material.rows(part="model_contrast_scores"),
    )
    tests = every.loc[every.p.fillna(2).nsmallest(MOST_PANELS).index].sort_index()
    first, several = tests.iloc[0], every.rdm.nunique() > 1
    sides = spec.rdms or spec.sessions or spec.groups or []
    names = [labels[side] if spec.rdms else side for side in sides]
    kind = "session" if spec.sessions else spec.column
    said = (f"{kind} {name}" if name.isdecimal() and kind else name for name in names)
    what = " − ".join(said) or f"Scores against {spec.column}"
    title = what if spec.rdms or several else f"{labels[first.rdm]}: {what}"
    legend = {"mean" if sides else "least squares": style.BLUE, "noise ceiling": CEILING}
    page, boxes = panels(material, title, len(tests), 2 + several, legend)
    limits = style.padded(0, points.score, tests.filter(like="_ceiling_").to_numpy(float))
    for box, test in zip(boxes, tests.itertuples(), strict=True):
        sign = "Δ" if sides else "r"
        remarks = [
            *([labels[test.rdm]] if several else []),
            f"{sign} = {number(test.estimate)}, {p_text(test.p_corrected)}",
            f"relative: {number(test.relative_estimate)}, {p_text(test.relative_p_corrected)}",
        ]
        ax = panel(page, box, labels[test.model], remarks, COMPARATOR_LABELS[test.comparator])
        own = points[(points.rdm == test.rdm) & (points.model == test.model)]
        if sides:
            values = own.pivot(index="member", columns="side", values="score")[sides]
            draw_subjects(ax, values, names, [] if spec.groups else [0, 1])
            for x, end in enumerate("ab"):
                bounds = (getattr(test, f"{edge}_ceiling_{end}") for edge in ("lower", "upper"))
                ax.fill_between([x - 0.4, x + 0.4], *bounds, color=CEILING, lw=0, zorder=0)
        else:
            ax.scatter(own.covariate, own.score, **POINT)
            ends = np.array([own.covariate.min(), own.covariate.max()])
            ax.plot(ends, np.polyval(np.polyfit(own.covariate, own.score, 1), ends), c=style.BLUE)
            ax.axhspan(test.lower_ceiling_a, test.upper_ceiling_a, color=CEILING, lw=0, zorder=0)
            ax.set_xlabel(style.shortened(spec.column or "", 1.2, style.NORMAL), **style.LITERAL)
            style.round_ticks(ax.xaxis, 4)
        ax.set_ylim(limits)
    caption = (
        f"Each subject's {COMPARATOR_LABELS[first.comparator]} with each model. {title}. The first "
        f"test is {first.test}, on the scores as they are, which noise lowers. The relative one "
        "takes each score as a share of what the subjects' agreement allows, so unequal noise "
        "alone does not make it significant. Both are two-sided, with a "
        f"{CORRECTIONS[first.correction]} of {material.alpha:g} over {first.family}."
        + f" These are the {MOST_PANELS} smallest p values."
        * (len(every) > MOST_PANELS)
    )
    return Drawing(page, caption)
