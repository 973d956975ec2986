"""The consensus trees, with links weighted by how often they occur."""

import numpy as np

from rsaflow.figures.panels.arrangement import fit
from rsaflow.figures.verdict import region_sentence, verdict
from rsaflow.viz import style
from rsaflow.viz.material import Drawing, Material
from rsaflow.viz.page import MARGIN, Box
from rsaflow.viz.placement import draw_tag, tag_points

WIDEST_SPACING, TALLEST = 0.6, 8.0
THICKEST = 2.2


def draw(material: Material) -> Drawing:
    nodes, links, stimuli = (
        material.rows(part="layout"),
        material.rows(part="cluster_links"),
        material.stimuli,
    )
    points, ids = nodes[["x", "y"]].to_numpy(float), list(nodes.id)
    extent, width = np.ptp(points, axis=0) + 1.4, style.WIDTH - 2 * MARGIN
    spacing = min(WIDEST_SPACING, width / extent[0], TALLEST / extent[1])
    box = Box(MARGIN, 0.24, width, spacing * extent[1])
    page = material.page(box.bottom + 0.22, material.category_legend())
    page.title(box._replace(y=0), verdict(material))
    page.fill(box, style.PALE)
    places = fit([points], [box], 0.7 * spacing)[0].transform(points)
    thickest = min(THICKEST, 9 * spacing)
    if len(links):
        position = dict(zip(ids, places, strict=True))
        segments = [(position[row.id], position[row.second]) for row in links.itertuples()]
        page.lines(segments, "#666666", 0.15 + thickest * links.frequency.to_numpy(float))
    side = 0.68 * spacing
    if stimuli.pictured(ids):
        page.dots(
            places,
            "white",
            (72 * 0.92 * spacing) ** 2,
            edgecolors=stimuli.colours(ids),
            lw=min(1.1, 3.5 * spacing),
        )
        for name, (x, y) in zip(ids, places, strict=True):
            draw_tag(page, stimuli, name, x, y, side)
    else:
        page.dots(places, stimuli.colours(ids), min(40, (45 * spacing) ** 2))
        tag_points(page, stimuli, ids, places, box, side)
    for index, share in enumerate((1, 0.5, 0.1)):
        x, y = page.width / 2 - 2.1 + 1.5 * index, box.bottom + 0.13
        page.lines([[(x, y), (x + 0.25, y)]], "#666666", 0.15 + thickest * share)
        page.text(x + 0.3, y, f"in {share:.0%} of forests")
    caption = (
        f"The consensus forest of {material.titles[0]}. Each tree is a cluster, and a link is "
        "thicker the more of the region's forests have it; lengths mean nothing. "
        f"{region_sentence(material)}"
    )
    return Drawing(page, caption)
