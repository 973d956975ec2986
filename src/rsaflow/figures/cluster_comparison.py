"""D-MST's clusters beside those of average linkage and k-means, on one arrangement."""

import numpy as np

from rsaflow.figures.panels import arrangement
from rsaflow.figures.panels.grid import grid, letter
from rsaflow.figures.verdict import region_sentence, verdict
from rsaflow.viz import style
from rsaflow.viz.material import Drawing, Material
from rsaflow.viz.wording import number

# Tol's muted colours and changing shapes, so that clusters are not taken for categories.
COLOURS = ("#332288", "#44aa99", "#999933", "#882255", "#88ccee", "#117733", "#aa4499")
MARKERS = "s^Dvo"


def draw(material: Material) -> Drawing:
    places, links = material.rows(part="arrangement"), material.rows(part="cluster_links")
    cells, height = grid(4, 2, 3.2 if len(places) > 12 else 2.2)
    boxes = [cell.inset(top=0.24) for cell in cells]
    page = material.page(height, material.category_legend())
    page.title(cells[0], verdict(material), "a")
    (first,) = arrangement.draw_arrangements(page, boxes[:1], [places], material.stimuli)
    points = first.transform(places[["x", "y"]].to_numpy(float)) - boxes[0].centre
    methods = material.rows(part="clusters").groupby("method", sort=False)
    for index, (method, rows) in enumerate(methods, start=1):
        own, labels = points + boxes[index].centre, rows.cluster.to_numpy(int) - 1
        agreement = f" (agreement {number(rows.adjusted_rand.iloc[0])})" if index > 1 else ""
        page.title(cells[index], method + agreement, letter(index, 4))
        page.fill(boxes[index], style.PALE)
        if index == 1 and len(links):
            position = dict(zip(places.id, own, strict=True))
            page.lines([(position[row.id], position[row.second]) for row in links.itertuples()])
        for label in np.unique(labels):
            area = np.clip(1500 / len(own), 4, 24)
            page.dots(
                own[labels == label],
                COLOURS[label % len(COLOURS)],
                area,
                marker=MARKERS[label % len(MARKERS)],
            )
    caption = (
        f"(a) The arrangement of {material.titles[0]}; the legend is for this panel. (b–d) The "
        "same points coloured by cluster: D-MST's consensus with its links, and average linkage "
        "and k-means at the same number of clusters. Agreement is the adjusted Rand index with "
        f"D-MST. {region_sentence(material)}"
    )
    return Drawing(page, caption)
