"""The consensus trees, with links weighted by how often they occur."""

from collections.abc import Iterator

import numpy as np
from matplotlib.lines import Line2D

from rsaflow.analyses.clusters.figures.verdict import region_sentence, verdict
from rsaflow.geometry.forest import forest_layout
from rsaflow.io.results import Row
from rsaflow.viz.axes import bare
from rsaflow.viz.page import HEADING, Drawing, Material, panel_width
from rsaflow.viz.panels import draw_links, share_scale
from rsaflow.viz.tags import SpreadTags, Tags
from rsaflow.workflow.drawing import Request

WIDEST_SPACING, TALLEST = 0.6, 8.0
THICKEST, LINK = 2.2, "#666666"


def tabulate(request: Request) -> Iterator[Row]:
    """Each condition's place in the consensus forest's drawing, beside its links and region."""
    position = {name: index for index, name in enumerate(request.ids)}
    links = [
        (position[row["id"]], position[row["second"]]) for row in request.results["cluster_links"]
    ]
    points = forest_layout(len(position), np.array(links, dtype=np.intp))
    for name, (x, y) in zip(request.ids, points.tolist(), strict=True):
        yield {"part": "layout", "id": name, "x": x, "y": y}
    yield from request.test_rows()


def draw(material: Material) -> Drawing:
    nodes, links = material.rows(part="layout"), material.rows(part="cluster_links")
    points, ids, stimuli = nodes[["x", "y"]].to_numpy(float), list(nodes.id), material.stimuli
    width, height = np.ptp(points, axis=0) + 1.4
    spacing = min(WIDEST_SPACING, panel_width(1) / width, TALLEST / height)
    bottom, thickest = HEADING + spacing * height, min(THICKEST, 9 * spacing)
    page = material.page(bottom + 0.22, material.category_legend())
    ax = bare(page.axes(page.row(0, bottom, verdict(material))))
    share_scale([ax], [nodes], 0.7 * spacing)
    if len(links):
        widths = 0.15 + thickest * links.frequency.to_numpy(float)
        draw_links(ax, nodes, links, colors=LINK, linewidths=widths, zorder=0.9)
    if stimuli.pictured(ids):
        area, rim = (72 * 0.92 * spacing) ** 2, min(1.1, 3.5 * spacing)
        ax.scatter(nodes.x, nodes.y, area, "white", ec=stimuli.colours(ids), lw=rim)
        Tags(ax, stimuli, ids, points, 0.68 * spacing)
    else:
        ax.scatter(nodes.x, nodes.y, min(40, (45 * spacing) ** 2), stimuli.colours(ids), lw=0)
        SpreadTags(ax, stimuli, ids, points, 0.68 * spacing)
    key = {
        f"in {share:.0%} of forests": Line2D([], [], color=LINK, lw=0.15 + thickest * share)
        for share in (1, 0.5, 0.1)
    }
    page.legend(page.width / 2, bottom + 0.08, key, ncols=3)
    caption = (
        f"The consensus forest of {material.titles[0]}. Each tree is a cluster, and a link is "
        "thicker the more of the region's forests have it; lengths mean nothing. "
        f"{region_sentence(material)}"
    )
    return Drawing(page, caption)
