"""Four conditions at a time, arranged for two RDMs and joined by rubber bands."""

import math
from collections.abc import Iterator
from itertools import combinations

import numpy as np
import pandas as pd
from matplotlib.collections import PolyCollection

from rsaflow.analyses.layouts import arrangement_rows
from rsaflow.analyses.relatedness.settings import Quartets
from rsaflow.arrays import Floats
from rsaflow.geometry.alignment import equal_spreads
from rsaflow.io.results import Row
from rsaflow.viz import style
from rsaflow.viz.page import Box, Drawing, Material, grid, panel_width
from rsaflow.viz.panels import share_scale
from rsaflow.viz.rdms import plot_arrangement
from rsaflow.workflow.drawing import Request

TOP = 0.28
TYPICAL_THICKNESS = 0.035


def tabulate(request: Request[Quartets]) -> Iterator[Row]:
    """Each quartet's arrangements and rubber bands."""
    for number, ids in enumerate(request.options.quartets or _random_quartets(request), start=1):
        rdms = {name: rdm.select(ids) for name, rdm in request.rdms.items()}
        rows = arrangement_rows(rdms, request.seed, equal_spreads)
        yield from ({"part": "arrangement", "quartet": number, **row} for row in rows)
        for name, rdm in rdms.items():
            points = [(row["x"], row["y"]) for row in rows if row["rdm"] == name]
            for i, j in combinations(range(len(ids)), 2):
                length, value = math.dist(points[i], points[j]), rdm.matrix[i, j]
                band = {
                    "dissimilarity": value,
                    "length": length,
                    "thickness": value / length if length > 1e-6 else None,
                }
                yield {
                    "part": "band",
                    "quartet": number,
                    "rdm": name,
                    "id": ids[i],
                    "second": ids[j],
                    **band,
                }


def _random_quartets(request: Request[Quartets]) -> list[list[str]]:
    rng, size = np.random.default_rng(request.seed), min(4, len(request.ids))
    chosen: dict[tuple[int, ...], None] = {}
    while len(chosen) < min(request.options.count, math.comb(len(request.ids), size)):
        chosen[tuple(sorted(rng.choice(len(request.ids), size, replace=False).tolist()))] = None
    return [[request.ids[index] for index in quartet] for quartet in chosen]


def draw(material: Material[Quartets]) -> Drawing:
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
    how = "named in the study file" if material.options.quartets else "drawn at random"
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
