"""Slices through the peak of each searchlight map."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import matplotlib as mpl
import nibabel as nib
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize
from matplotlib.ticker import MaxNLocator
from nibabel.affines import apply_affine, voxel_sizes

from rsaflow.analyses.searchlight.mapping import Panel, SearchlightPage
from rsaflow.arrays import Bools, Floats
from rsaflow.io.nifti import read_grid, read_maps
from rsaflow.study.comparators import COMPARATOR_LABELS, UNCENTRED
from rsaflow.study.distance import distance_phrase
from rsaflow.viz import style
from rsaflow.viz.page import MARGIN, Box, Drawing, Material
from rsaflow.viz.style import add_colorbar, add_lines, bare
from rsaflow.viz.wording import number, p_text, series

HEADING, FOOTING, GAP, BAR = 0.42, 0.24, 0.2, 0.65
TALLEST = 2.0
COLOURS = mpl.colormaps["RdBu_r"].with_extremes(bad="#c4c4c4")
# For a slice across each axis: the directions at its left and right ends.
ENDS = ("PA", "LR", "LR")


class Slice(NamedTuple):
    """Its first axis runs to the right, and its second upwards."""

    scores: Floats
    significant: Bools
    peak: Floats  # in voxels
    size_mm: Floats
    label: str
    ends: str


def searchlight(material: Material[SearchlightPage]) -> Drawing:
    panels, options = material.options.panels, material.options
    rows = [material.rows(member=one.member, model=one.model).iloc[0] for one in panels]
    views = [list(_slices(one, row, material.alpha)) for one, row in zip(panels, rows, strict=True)]
    across = min(len(views), 3 if max(map(len, views)) == 1 else 1 if len(views) < 4 else 2)
    cell = min((style.WIDTH - BAR - MARGIN) / across, 2.9 * max(map(len, views)))
    tallest = max(cut.size_mm[1] for view in views for cut in view)
    scale = min(
        TALLEST / tallest,
        *((cell - GAP * len(view)) / sum(cut.size_mm[0] for cut in view) for view in views),
    )
    height = HEADING + scale * tallest + FOOTING
    width = MARGIN + across * cell + BAR
    page = material.page(height * -(-len(views) // across), width=width, panels=len(rows))
    limit = max(np.nanmax(np.abs(cut.scores)) for view in views for cut in view) or 1
    colours = ScalarMappable(Normalize(-limit, limit), COLOURS)
    for index, (row, view) in enumerate(zip(rows, views, strict=True)):
        box = Box(MARGIN + cell * (index % across), height * (index // across), cell - GAP, height)
        who = row.member.replace("_ses-", ", session ").replace("sub-", "subject ", 1)
        who = f"{row.subjects:.0f} subjects" if row.member == "group" else who
        page.title(box, f"Model: {material.labels[row.model]}; {who}")
        page.text(box.x, box.y + 0.3, style.shortened(_remark(row), box.width, 6), 6)
        x = box.x
        for cut in view:
            _draw_slice(page.axes(Box(x, box.y + HEADING, *scale * cut.size_mm)), cut, colours)
            x += scale * cut.size_mm[0] + GAP
    label = "mean " * (rows[0].member == "group") + COMPARATOR_LABELS[options.spec.comparator]
    bar = Box(page.width - BAR, HEADING, 0.08, max(scale * tallest, 0.2))
    add_colorbar(page.axes(bar), colours, label, ticks=MaxNLocator(5, symmetric=True))
    return Drawing(page, _caption(material, rows))


def _slices(panel: Panel, row: Any, alpha: float) -> Iterator[Slice]:
    """Cropped to the voxels with a score. A plane that would be one voxel wide is left out."""
    grid, scores = read_grid(panel.score), read_maps(panel.score)[0]
    p = read_maps(panel.pfwe)[0] if panel.pfwe else np.ones_like(scores)
    both = np.column_stack([scores, p]).reshape((*grid.shape, 2), order="F")
    image = nib.as_closest_canonical(nib.Nifti1Image(both, grid.affine))
    values, place = image.get_fdata(), [row.x_mm, row.y_mm, row.z_mm]
    inside = np.argwhere(np.isfinite(values[..., 0]))
    values = values[tuple(map(slice, inside.min(axis=0), inside.max(axis=0) + 1, strict=True))]
    peak = np.round(apply_affine(np.linalg.inv(image.affine), place)) - inside.min(axis=0)
    shape = np.array(values.shape[:3])
    planes = [axis for axis in range(3) if np.delete(shape, axis).min() > 1]
    for axis in planes or [int(shape.argmin())]:
        plane = values.take(int(peak[axis]), axis=axis)
        size = np.delete(shape * voxel_sizes(image.affine), axis)
        label = f"{'xyz'[axis]} = {number(place[axis], 0)} mm"
        ends = ENDS[axis] if grid.space else ""
        scored, significant = plane[..., 0], plane[..., 1] <= alpha
        yield Slice(scored, significant, np.delete(peak, axis), size, label, ends)


def _draw_slice(ax: Axes, cut: Slice, colours: ScalarMappable) -> None:
    look: style.Look = {"origin": "lower", "aspect": "auto", "interpolation": "none"}
    bare(ax).imshow(colours.to_rgba(cut.scores.T), **look)
    for axis, along in enumerate(((0, 1), (1, 0))):
        edges = np.argwhere(np.diff(cut.significant, axis=axis, prepend=False, append=False)) - 0.5
        add_lines(ax, edges, edges + along, color="k", lw=0.7, capstyle="projecting", clip_on=False)
    ax.plot(*cut.peak, "o", color="black", ms=3, mew=0.6, mec="white", clip_on=False)
    ax.set_xlabel(cut.label, size=6, labelpad=3.5)
    for letter, x, side in zip(cut.ends, (0, 1), ("left", "right"), strict=False):
        look = {"xycoords": "axes fraction", "textcoords": "offset points", "color": style.GREY}
        ax.annotate(letter, (x, 0), (0, -3.5), size=6, ha=side, va="top", **look)


def _tested(row: Any) -> bool:
    return row.member == "group" and pd.isna(row.withheld)


def _remark(row: Any) -> str:
    peak = f"peak {number(row.peak_score)}"
    if not _tested(row):
        return f"{peak}; not tested"
    count = f"{row.significant_voxels:,.0f} of {row.voxels:,} voxels significant"
    return f"{peak}, corrected {p_text(row.p_fwe)}; {count}"


def _caption(material: Material[SearchlightPage], rows: list[Any]) -> str:
    options, first = material.options, rows[0]
    given = series(material.labels[name] for name in options.spec.given)
    given = f" (given {given})" if options.spec.given else ""
    parts = [
        f"Searchlight: the {COMPARATOR_LABELS[options.spec.comparator]}{given} between each model "
        f"and the RDM of a sphere of radius {first.radius_mm:g} mm, whose patterns were compared "
        f"by {distance_phrase(options.spec.distance, options.spec.noise)}.",
        "Slices pass through each map's peak (dot); grey has no score.",
    ]
    if first.member == "group":
        parts.append(f"Colours are means over {first.subjects:.0f} subjects.")
    if tested := [row for row in rows if _tested(row)]:
        flips = tested[0].flips
        parts.append(
            f"A tested map's peak is its highest t. Black outlines mark p ≤ {material.alpha:g}, "
            f"one-sided, corrected over voxels and models by the highest t in each of {flips:,.0f} "
            "sign flips of the subjects."
        )
        if first.comparator in UNCENTRED:
            parts.append("A cosine is above 0 wherever conditions differ, whatever the model.")
        if 1 / flips > material.alpha:
            parts.append(f"With so few flips no p can be below {1 / flips:.3g}.")
    if first.member != "group":
        parts.append("Not tested: a map of one subject.")
    if (design := max(abs(row.design_score) for row in rows)) > 0:
        parts.append(f"The measured noise alone would score up to ±{number(design)}.")
    if options.left_out:
        parts.append(f"{options.left_out} more maps are in the table and in NIfTI files.")
    return " ".join(parts)
