"""Between-category minus within-category dissimilarity, and its differences between RDMs."""

from rsaflow.analyses.categories.settings import CategoryFigure
from rsaflow.viz import style
from rsaflow.viz.page import Drawing, Material
from rsaflow.viz.panels import BAR_ROW, bar_panel
from rsaflow.viz.wording import SCALES, number, p_text

MOST_IN_CAPTION = 4


def draw(material: Material[CategoryFigure]) -> Drawing:
    column, scaling = material.options.category, material.scaling
    effects = material.rows(part="category_effects").set_index("rdm").loc[list(material.rdms)]
    differences = material.rows(part="category_differences", scaling=scaling)
    heights = [BAR_ROW * len(rows) + 0.7 for rows in (effects, differences) if len(rows)]
    page = material.page(sum(heights), width=5.6, panels=len(heights))
    box = page.row(0, heights[0], f"Category effect: {column}")
    remarks = [f"{number(row.effect, 3)}, {p_text(row.p)}" for row in effects.itertuples()]
    label = "between − within (dissimilarity)"
    bar_panel(page, box, effects.effect, material.titles, remarks, errors=effects.se, label=label)
    caption = (
        f"Mean dissimilarity between the categories of '{column}' minus that within them, ± 1 "
        "standard error from the stratified bootstrap, with one-sided p values from permuting "
        "category labels. Each RDM is in its own units."
    )
    if len(effects) <= MOST_IN_CAPTION:
        results = zip(material.titles, remarks, strict=True)
        caption += "".join(f" {title}: {text}." for title, text in results)
    if len(differences):
        box = page.row(heights[0], heights[1], "Differences between RDMs")
        rows, digits = list(differences.itertuples()), 1 if scaling == "percentiles" else 3
        names = [f"{material.labels[row.a]} − {material.labels[row.b]}" for row in rows]
        remarks = [f"{number(row.difference, digits)}, {p_text(row.p)}" for row in rows]
        look = {"colours": style.GREY, "label": f"difference in effect ({SCALES[scaling]})"}
        bar_panel(page, box, differences.difference, names, remarks, errors=differences.se, **look)
        caption = (
            f"(a) {caption} (b) Differences in that effect on a common scale ({SCALES[scaling]}), "
            "± 1 standard error, with two-sided bootstrap p values."
        )
    return Drawing(page, caption)
