"""Maps on the brain, drawn by nilearn: a row of views for each, and its colour scale."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass

import matplotlib as mpl
import numpy as np
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize
from matplotlib.ticker import MaxNLocator

from rsaflow.arrays import Bools, Floats
from rsaflow.io.brains import AnyGrid
from rsaflow.io.meshes import read_drawn
from rsaflow.io.nifti import Grid
from rsaflow.io.surfaces import Surface
from rsaflow.study.imaging import Anatomy
from rsaflow.viz import style
from rsaflow.viz.page import MARGIN, Box, Material, Page
from rsaflow.viz.slices import draw_slices
from rsaflow.viz.surfaces import draw_surfaces

HEADING, HEIGHT, FLAT_HEIGHT, BAR = 0.4, 1.35, 2.4, 0.62
COLOURS = mpl.colormaps["RdBu_r"]


@dataclass(frozen=True)
class BrainMap:
    title: str
    remark: str
    scale: str  # what its values are
    grid: AnyGrid
    values: Floats  # NaN where there is none
    backdrop: Anatomy
    marked: Bools | None = None  # where it is significant, if it was tested
    peak: Sequence[float] | None = None  # in mm; by default, that of its highest value


def draw_brains(material: Material, maps: Sequence[BrainMap]) -> tuple[Page, str]:
    """The page, and a sentence on its views. Maps of one kind of value share their colours."""
    grid, backdrop = maps[0].grid, maps[0].backdrop
    meshes = read_drawn(backdrop, grid).values() if isinstance(grid, Surface) else ()
    height = FLAT_HEIGHT if any(mesh.is_flat for mesh in meshes) else HEIGHT
    page, views = material.page((HEADING + height) * len(maps), panels=len(maps)), []
    for row, one in enumerate(maps):
        box = Box(
            MARGIN, (HEADING + height) * row, page.width - MARGIN - BAR - 0.05, HEADING + height
        )
        page.title(box, one.title)
        page.text(box.x, box.y + 0.3, style.shortened(one.remark, box.width, 6), 6)
        alike = (other.values for other in maps if other.scale == one.scale)
        limit = max(np.abs(np.nan_to_num(values)).max() for values in alike) or 1
        colours = ScalarMappable(Normalize(-limit, limit), COLOURS)
        shown = page, box.inset(top=HEADING), one.values, one.marked, one.backdrop, colours
        # nilearn remarks on NaN, on empty maps and on how it resamples.
        with warnings.catch_warnings(action="ignore"):
            if isinstance(one.grid, Grid):
                views.append(draw_slices(one.grid, *shown, one.peak))
            else:
                views.append(draw_surfaces(one.grid, *shown))
        bar = Box(page.width - BAR + 0.05, box.y + HEADING + 0.05, 0.07, HEIGHT - 0.25)
        label = style.wrapped(one.scale, HEIGHT, style.NORMAL - 1)
        style.add_colorbar(page.axes(bar), colours, label, ticks=MaxNLocator(5, symmetric=True))
    return page, " ".join(dict.fromkeys(views))
