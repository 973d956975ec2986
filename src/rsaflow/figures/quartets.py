"""Four conditions at a time, arranged for two RDMs and joined by rubber bands."""

import numpy as np
import pandas as pd
from matplotlib.collections import PolyCollection

from rsaflow.arrays import Floats
from rsaflow.viz import style
from rsaflow.viz.page import Box, Drawing, Material, grid, panel_width
from rsaflow.viz.panels import share_scale
from rsaflow.viz.rdms import plot_arrangement

TOP = 0.28
TYPICAL_THICKNESS = 0.035


def draw(material: Material) -> Drawing:
    numbers, stimuli = list(material.table.quartet.unique()), material.stimuli
    columns, pictured = 3 if len(numbers) > 2 else 2, stimuli.pictured(material.ids)
    side = panel_width(columns) / 2 - 0.015
    cells, picture = grid(len(numbers), columns, side + 0.1, TOP), 0.25 * side
    legend = {} if pictured else stimuli.legend(material.table.id)
    page = material.page(cells[-1].bottom - 0.06, legend)
    axes, tables, bands = [], [], []
    for cell, number in zip(cells, numbers, strict=True):
        for index, name in enumerate(material.rdms):
            ax = page.axes(Box(cell.x + (side + 0.03) * index, cell.y, side, side))
            if cell.y == TOP:
                title = style.wrapped(material.labels[name], side, style.MEDIUM)
                ax.set_title(title, size=style.MEDIUM, pad=3)
            tables.append(material.rows(part="arrangement", quartet=number, rdm=name))
            bands.append(material.rows(part="band", quartet=number, rdm=name))
            axes.append(plot_arrangement(tables[-1], stimuli, side=picture, ax=ax))
    share_scale(axes, tables, (0.55 if pictured else 0.8) * picture)
    # One factor for the whole figure, so that equal areas are equal dissimilarities throughout.
    typical = TYPICAL_THICKNESS * np.ptp(axes[0].get_xlim()) / side
    factor = typical / (material.rows(part="band").thickness.abs().median() or 1)
    for ax, places, links in zip(axes, tables, bands, strict=True):
        shapes = _bands(places, links, factor)
        ax.add_collection(PolyCollection(shapes, facecolors="#a8a8a8", lw=0, gid="bands"))
    how = "named in the study file" if material.options["quartets"] else "drawn at random"
    caption = (
        f"{len(numbers)} quartet{'s' * (len(numbers) > 1)} of conditions, {how}, each arranged by "
        f"metric multidimensional scaling for {material.titles[0]} (left) and "
        f"{material.titles[1]} (right), scaled alike and rigidly aligned. A grey band's area, its "
        "thickness times its length, is the true dissimilarity on one scale for the whole figure, "
        "so a band thins where the arrangement stretches it."
    )
    return Drawing(page, caption)


def _bands(rows: pd.DataFrame, bands: pd.DataFrame, factor: float) -> list[Floats]:
    places = dict(zip(rows.id, rows[["x", "y"]].to_numpy(float), strict=True))
    shapes = []
    for band in bands[bands.thickness > 0].itertuples():
        start, end = places[band.id], places[band.second]
        along = (end - start) / np.linalg.norm(end - start)
        across = np.array([-along[1], along[0]]) * factor * band.thickness / 2
        shapes.append(np.array([start + across, end + across, end - across, start - across]))
    return shapes
