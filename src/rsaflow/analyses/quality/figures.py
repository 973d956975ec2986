"""Each RDM's split-half reliability, beside its correlation with the RDM of its noise."""

from rsaflow.viz import style
from rsaflow.viz.page import MARGIN, Box, Drawing, Material
from rsaflow.viz.scores import plot_bars
from rsaflow.viz.style import round_ticks
from rsaflow.viz.wording import number

ROW = 0.22
TITLES = {"split_half_r": "Split-half reliability", "design_r": "Predicted by the noise alone"}


def reliability(material: Material) -> Drawing:
    names = list(material.labels)
    table = material.table[material.table.group.isin(names)]
    columns = [name for name in TITLES if name == "split_half_r" or table[name].notna().any()]
    texts = [style.shortened(material.labels[name], 2.3, style.MEDIUM) for name in names]
    left = MARGIN + style.widest(texts, style.MEDIUM) + 0.1
    height, width = ROW * len(names), left + 2.3 * len(columns)
    page = material.page(height + 0.7, width=width, panels=len(columns))
    groups = table[table.level == "group"].set_index("group").reindex(names)
    subjects = table[table.level == "subject"]
    subjects = subjects[subjects.group.duplicated(keep=False)]
    for index, column in enumerate(columns):
        box = page.title(Box(left + 2.3 * index, 0, 2.2, height + 0.3), TITLES[column])
        r, ax = groups[column], page.axes(box.inset(top=0.06, right=0.4))
        remarks, colour = [number(value) for value in r], style.PALETTE[3 - index]
        plot_bars(r, [] if index else texts, remarks=remarks, colours=colour, label="r", ax=ax)
        ax.scatter(subjects[column], subjects.group.map(names.index), 5, style.INK, lw=0, zorder=3)
        ax.set_xlim(min(0, table[column].fillna(0).min()) - 0.05, 1.02)
        round_ticks(ax.xaxis, 6)
    caption = (
        "The correlation between the RDMs from two disjoint halves of the runs or trials, without "
        "correction for halving; n/a where there are too few."
    )
    if len(columns) > 1:
        caption = (
            f"(a) {caption} (b) The correlation of each RDM that is not cross-validated with the "
            "RDM that its noise alone would give."
        )
    dots = " Bars are the group RDMs and dots the subjects." * bool(len(subjects))
    return Drawing(page, caption + dots)
