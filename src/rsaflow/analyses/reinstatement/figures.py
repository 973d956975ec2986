"""Each subject's same-item minus different-item similarity."""

from rsaflow.analyses.reinstatement.analysis import Reinstatement
from rsaflow.viz import style
from rsaflow.viz.page import Drawing, Material
from rsaflow.viz.subjects import MOST_PANELS, draw_subjects, panel, panels
from rsaflow.viz.wording import CORRECTIONS, p_text, series

MOST_REMARKS = 7


def reinstatement(material: Material[Reinstatement]) -> Drawing:
    tests, points = (
        material.rows(part="reinstatement"),
        material.rows(part="reinstatement_subjects"),
    )
    smallest = tests.fillna({"p": 2}).groupby("rdm", sort=False).p.min()
    rdms, spec = (
        smallest.index[smallest.index.isin(smallest.nsmallest(MOST_PANELS).index)],
        material.options,
    )
    levels = list(tests.level[tests.tails == 1].unique())
    lines = min(tests.level.nunique(), MOST_REMARKS)
    title = f"Same-item minus different-item similarity across {spec.between}"
    page, boxes = panels(
        material, title, len(rdms), lines, {"mean": style.BLUE}, columns=2 if levels[1:] else 4
    )
    for box, rdm in zip(boxes, rdms, strict=True):
        own = tests[tests.rdm == rdm].head(lines)
        remarks = [
            f"{t.level.replace(' - ', ' − ')}: {p_text(t.p_corrected)}" for t in own.itertuples()
        ]
        ax = panel(page, box, material.labels[rdm], remarks, "same − different")
        values = points[points.rdm == rdm].pivot(index="member", columns="level", values="estimate")
        draw_subjects(ax, values.reindex(columns=levels), levels, range(1, len(levels)))
    first = tests.iloc[0]
    caption = (
        f"{title}, in each of {tests.subjects.max():.0f} subjects: how much closer the two trials "
        "of one item are than those of different items, in units of the RDM's distance."
        + f" Different items agree in {series(spec.kinds)}."
        * bool(spec.kinds)
        + f" Pairs from one run are {'kept' if spec.same_run else 'left out, if runs are known'}."
        " Tests are over subjects: one-sided, and two-sided for a difference, with a "
        f"{CORRECTIONS[first.correction]} of {material.alpha:g} over {first.family}."
        + f" These are the {MOST_PANELS} RDMs with the smallest p."
        * (len(smallest) > MOST_PANELS)
    )
    return Drawing(page, caption)
