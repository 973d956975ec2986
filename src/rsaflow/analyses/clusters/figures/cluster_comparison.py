"""D-MST's clusters beside those of average linkage and k-means, on one arrangement."""

import numpy as np

from rsaflow.analyses.clusters.figures.verdict import region_sentence, verdict
from rsaflow.analyses.layouts import arrangement_rows
from rsaflow.io.results import Row
from rsaflow.viz import style
from rsaflow.viz.axes import bare
from rsaflow.viz.page import Drawing, Material, grid
from rsaflow.viz.panels import arrangement_panels, draw_links
from rsaflow.viz.wording import number
from rsaflow.workflow.drawing import Request

# Tol's muted colours and changing shapes, so that clusters are not taken for categories.
COLOURS = ("#332288", "#44aa99", "#999933", "#882255", "#88ccee", "#117733", "#aa4499")
MARKERS = "s^Dvo"


def tabulate(request: Request) -> list[Row]:
    """One arrangement, and the clusters that each method finds in it."""
    places = [
        {"part": "arrangement", **row} for row in arrangement_rows(request.rdms, request.seed)
    ]
    return places + request.test_rows()


def draw(material: Material) -> Drawing:
    places, links = material.rows(part="arrangement"), material.rows(part="cluster_links")
    cells = grid(4, 2, 3.2 if len(places) > 12 else 2.2)
    page = material.page(cells[-1].bottom, material.category_legend(), panels=4)
    box = page.title(cells[0], verdict(material))
    (first,) = arrangement_panels(page, [box], [places], material.stimuli)
    points, area = places.set_index("id")[["x", "y"]], np.clip(1500 / len(places), 4, 24)
    methods = material.rows(part="clusters").groupby("method", sort=False)
    for index, (method, rows) in enumerate(methods, start=1):
        agreement = f" (agreement {number(rows.adjusted_rand.iloc[0])})" if index > 1 else ""
        box = page.title(cells[index], method + agreement)
        ax = bare(page.axes(box, xlim=first.get_xlim(), ylim=first.get_ylim()))
        if index == 1 and len(links):
            draw_links(ax, places, links, colors=style.GREY, linewidths=0.4)
        for cluster, members in points.groupby(rows.cluster.to_numpy(int) - 1):
            colour, marker = COLOURS[cluster % len(COLOURS)], MARKERS[cluster % len(MARKERS)]
            ax.scatter(members.x, members.y, area, colour, marker=marker, lw=0, zorder=3)
    caption = (
        f"(a) The arrangement of {material.titles[0]}; the legend is for this panel. (b–d) The "
        "same points coloured by cluster: D-MST's consensus with its links, and average linkage "
        "and k-means at the same number of clusters. Agreement is the adjusted Rand index with "
        f"D-MST. {region_sentence(material)}"
    )
    return Drawing(page, caption)
