"""Between-category minus within-category dissimilarity, and its differences between RDMs."""

from rsaflow.figures.panels import bars
from rsaflow.viz import style
from rsaflow.viz.material import Drawing, Material
from rsaflow.viz.page import MARGIN, Box
from rsaflow.viz.wording import SCALES, number, p_text

MOST_IN_CAPTION = 4


def draw(material: Material) -> Drawing:
    column, scaling = material.options["category"], material.options["scaling"]
    effects = material.rows(part="category_effects").set_index("rdm").loc[list(material.rdms)]
    differences = material.rows(part="category_differences", scaling=scaling)
    heights = [bars.ROW * len(rows) + 0.7 if len(rows) else 0 for rows in (effects, differences)]
    page = material.page(sum(heights), width=5.6)
    box = Box(MARGIN, 0, page.width - 2 * MARGIN, heights[0])
    page.title(box, f"Category effect: {column}", "a" if len(differences) else "")
    remarks = [f"{number(row.effect, 3)}, {p_text(row.p)}" for row in effects.itertuples()]
    values, errors = effects.effect.to_numpy(float), effects.se.to_numpy(float)
    label = "between − within (dissimilarity)"
    bars.draw_bars(
        page,
        box.inset(top=0.28, bottom=0.42),
        material.titles,
        values,
        errors,
        remarks,
        style.PALETTE[1],
        label,
    )
    caption = (
        f"Mean dissimilarity between the categories of '{column}' minus that within them, ± 1 "
        "standard error from the stratified bootstrap, with one-sided p values from permuting "
        "category labels. Each RDM is in its own units."
    )
    if "withheld" in material.table:
        caption += " There is no p where the categories have unequal numbers of trials."
    if len(effects) <= MOST_IN_CAPTION:
        results = zip(material.titles, remarks, strict=True)
        caption += "".join(f" {title}: {text}." for title, text in results)
    if len(differences):
        box = box._replace(y=heights[0], height=heights[1])
        page.title(box, "Differences between RDMs", "b")
        names = [
            f"{material.labels[row.a]} − {material.labels[row.b]}"
            for row in differences.itertuples()
        ]
        remarks = [
            f"{number(row.difference, 1 if scaling == 'percentiles' else 3)}, {p_text(row.p)}"
            for row in differences.itertuples()
        ]
        values, errors = differences.difference.to_numpy(float), differences.se.to_numpy(float)
        label = f"difference in effect ({SCALES[scaling]})"
        bars.draw_bars(
            page,
            box.inset(top=0.28, bottom=0.42),
            names,
            values,
            errors,
            remarks,
            style.GREY,
            label,
        )
        caption = (
            f"(a) {caption} (b) Differences in that effect on a common scale ({SCALES[scaling]}), "
            "± 1 standard error, with two-sided bootstrap p values."
        )
    return Drawing(page, caption)
