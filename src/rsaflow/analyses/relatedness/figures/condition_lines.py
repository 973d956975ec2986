"""Each condition's row of one RDM against its row of another, with a fitted line."""

from collections.abc import Iterator

import numpy as np
from matplotlib.cm import ScalarMappable
from matplotlib.collections import LineCollection
from matplotlib.colors import LinearSegmentedColormap, Normalize

from rsaflow.inference.single_conditions import row_correlations
from rsaflow.io.results import Row
from rsaflow.viz.axes import add_colorbar, padded
from rsaflow.viz.page import BELOW, LEFT, Box, Drawing, Material
from rsaflow.viz.panels import pair_names
from rsaflow.viz.rdms import label_pair_axes
from rsaflow.viz.tags import SpreadTags
from rsaflow.viz.wording import number, series
from rsaflow.workflow.drawing import Request

LOW_TO_HIGH = LinearSegmentedColormap.from_list(
    "low to high", ["#a83200", "#e69f00", "#9cc9e0", "#0072b2", "#1b2a6b"]
)


def tabulate(request: Request) -> Iterator[Row]:
    """The ends of each condition's least-squares line."""
    a, b = request.rdms.values()
    for index, r in enumerate(row_correlations(a.matrix, b.matrix)):
        row: Row = {
            "id": a.ids[index],
            "r": r,
            **dict.fromkeys(["x_low", "y_low", "x_high", "y_high"]),
        }
        if not np.isnan(r):
            used = ~np.isnan(a.matrix[index] + b.matrix[index]) & (np.arange(len(a)) != index)
            x, y = a.matrix[index, used], b.matrix[index, used]
            ends = y.mean() + r * y.std() / x.std() * (np.array([x.min(), x.max()]) - x.mean())
            row |= {"x_low": x.min(), "y_low": ends[0], "x_high": x.max(), "y_high": ends[1]}
        yield row


def draw(material: Material) -> Drawing:
    table = material.table.dropna(subset="r").sort_values("r", ascending=False, kind="stable")
    a, b = material.rdms.values()
    box = Box(LEFT, 0.12, 5.75, 5.2 if len(a) > 12 else 3.4)
    page = material.page(box.bottom + BELOW)
    starts, ends = (table[[f"x_{end}", f"y_{end}"]].to_numpy(float) for end in ("low", "high"))
    xlim = padded(a.pairs, share=0.12)[0], padded(a.pairs)[1]
    ax = page.axes(box, xlim=xlim, ylim=padded(b.pairs, starts[:, 1], ends[:, 1]))
    label_pair_axes(ax, pair_names(material.titles, box))
    scale = ScalarMappable(Normalize(*padded(table.r, share=0.01)), LOW_TO_HIGH)
    colours = LOW_TO_HIGH(scale.norm(table.r.to_numpy(float)))
    size, alpha = np.sqrt(np.clip(200 / len(a), 0.4, 12)), np.clip(35 / len(a), 0.15, 0.8)
    # Dots of one colour are stamped, which is many times faster than a scatter of all colours.
    for row, colour in zip(table.index, colours, strict=True):
        x, y = (np.delete(rdm.matrix[row], row) for rdm in (a, b))
        ax.plot(x, y, "o", ms=size, mew=0, color=colour, alpha=alpha, zorder=1, rasterized=True)
    lines = list(np.stack([starts, ends], axis=1))
    ax.add_collection(LineCollection(lines, colors=colours, lw=np.clip(70 / len(a), 0.3, 1.2)))
    if len(table):
        ax.scatter(starts[:, 0], starts[:, 1], 6, colours, lw=0, zorder=3)
        ids, lowest_first = list(table.id), range(len(table))[::-1]
        SpreadTags(ax, material.stimuli, ids, starts, 0.23, reach=(0.4, 0.4), order=lowest_first)
    bar = Box(box.right + 0.15, box.y + box.height / 4, 0.1, box.height / 2)
    add_colorbar(page.axes(bar), scale, "the condition's correlation, r")
    lowest = table.iloc[::-1].head(2)
    names = material.stimuli.conditions.labels(lowest.id)
    named = (f"'{name}' (r = {number(r)})" for name, r in zip(names, lowest.r, strict=True))
    caption = (
        f"For each of {len(table)} conditions, its dissimilarities to the others in "
        f"{material.titles[0]} against those in {material.titles[1]}, with a least-squares line "
        "over their range and the condition shown at or near the line's left end, where there is "
        "room. Colours run from blue for the highest correlation to red for the lowest, drawn in "
        f"that order. Lowest: {series(named)}."
    )
    return Drawing(page, caption)
