"""Four conditions at a time, arranged for two RDMs and joined by rubber bands."""

import numpy as np
import pandas as pd
from matplotlib.collections import PolyCollection
from matplotlib.transforms import Affine2D

from rsaflow.arrays import Floats
from rsaflow.figures.panels.arrangement import fit
from rsaflow.figures.panels.grid import grid, panel_width
from rsaflow.viz import style
from rsaflow.viz.material import Drawing, Material
from rsaflow.viz.page import Box
from rsaflow.viz.placement import tag_points

HEADING = 0.28
TYPICAL_THICKNESS = 0.035


def draw(material: Material) -> Drawing:
    numbers, names = list(material.table.quartet.unique()), list(material.rdms)
    columns = 3 if len(numbers) > 2 else 2
    side = panel_width(columns) / 2 - 0.015
    cells, height = grid(len(numbers), columns, side + 0.1)
    legend = (
        {}
        if material.stimuli.pictured(material.ids)
        else material.stimuli.legend(material.table.id)
    )
    page = material.page(HEADING + height - 0.06, legend)
    panels = [
        (Box(cell.x + (side + 0.03) * index, HEADING + cell.y, side, side), number, name)
        for cell, number in zip(cells, numbers, strict=True)
        for index, name in enumerate(names)
    ]
    tables = [
        material.rows(part="arrangement", quartet=number, rdm=name) for _, number, name in panels
    ]
    picture = 0.25 * side
    maps = fit(
        [rows[["x", "y"]].to_numpy(float) for rows in tables],
        [box for box, _, _ in panels],
        (0.55 if material.stimuli.pictured(material.ids) else 0.8) * picture,
    )
    # One factor for the whole figure, so that equal areas are equal dissimilarities throughout.
    factor = TYPICAL_THICKNESS / (material.rows(part="band").thickness.abs().median() or 1)
    for (box, number, name), rows, to_page in zip(panels, tables, maps, strict=True):
        page.fill(box, style.PALE)
        if box.y == HEADING:
            title = style.wrapped(material.labels[name], side, style.NORMAL - 0.5)
            page.text(
                box.centre[0], HEADING - 0.04, title, style.NORMAL - 0.5, ha="center", va="bottom"
            )
        bands = _bands(rows, material.rows(part="band", quartet=number, rdm=name), to_page, factor)
        collection = PolyCollection(bands, facecolors="#a8a8a8", lw=0, zorder=1, gid="bands")
        page.ink.add_collection(collection, autolim=False)
        places, ids = to_page.transform(rows[["x", "y"]].to_numpy(float)), list(rows.id)
        page.dots(places, material.stimuli.colours(ids), 14)
        reach = (1.1 * picture,) * 2 if material.stimuli.pictured(ids) else None
        tag_points(page, material.stimuli, ids, places, box, picture, reach=reach)
    how = "named in the study file" if material.options["quartets"] else "drawn at random"
    caption = (
        f"{len(numbers)} quartet{'s' * (len(numbers) > 1)} of conditions, {how}, each arranged by "
        f"metric multidimensional scaling for {material.titles[0]} (left) and "
        f"{material.titles[1]} (right), scaled alike and rigidly aligned. A grey band's area, its "
        "thickness times its length, is the true dissimilarity on one scale for the whole figure, "
        "so a band thins where the arrangement stretches it."
    )
    return Drawing(page, caption)


def _bands(
    rows: pd.DataFrame, bands: pd.DataFrame, to_page: Affine2D, factor: float
) -> list[Floats]:
    places = dict(zip(rows.id, to_page.transform(rows[["x", "y"]].to_numpy(float)), strict=True))
    shapes = []
    for band in bands[bands.thickness > 0].itertuples():
        start, end = places[band.id], places[band.second]
        along = (end - start) / np.linalg.norm(end - start)
        across = np.array([-along[1], along[0]]) * factor * band.thickness / 2
        shapes.append(np.array([start + across, end + across, end - across, start - across]))
    return shapes
