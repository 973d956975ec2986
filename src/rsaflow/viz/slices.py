"""A map in a volume: slices on an anatomical image, and in the template's space a glass brain."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import nibabel as nib
import numpy as np
from matplotlib.cm import ScalarMappable

from rsaflow.arrays import Array, Bools, Floats
from rsaflow.io.brains import read_volumes
from rsaflow.io.nifti import Grid, read_grid
from rsaflow.study.imaging import TEMPLATE, Anatomy
from rsaflow.viz import style
from rsaflow.viz.page import Box, Page
from rsaflow.viz.wording import number

MNI_CODE, GLASS_SHARE, FOOTING = 4, 0.4, 0.18
FADING = 0.5  # the share of the colour scale below which the anatomy shows through


def draw_slices(
    grid: Grid,
    page: Page,
    box: Box,
    values: Floats,
    marked: Bools | None,
    backdrop: Anatomy,
    colours: ScalarMappable,
    peak: Sequence[float] | None,
) -> str:
    """Returns a sentence on what it shows."""
    from nilearn import plotting

    is_mean = "_desc-mean_bold" in (under := backdrop.draw_on or "")
    under = TEMPLATE if grid.space == MNI_CODE and (is_mean or not under) else under
    if peak is None:
        known = np.nan_to_num(values, nan=-np.inf)
        highest = grid.positions(np.flatnonzero(known == known.max()))
        peak = highest[np.linalg.norm(highest - highest.mean(axis=0), axis=1).argmin()].tolist()
    # A plane that would be one voxel wide is left out.
    sides = np.array(grid.shape)[np.argsort(nib.io_orientation(grid.affine)[:, 0])]
    axes = [axis for axis in range(3) if np.delete(sides, axis).min() > 1] or [int(sides.argmin())]
    mode = "ortho" if axes[1:] else "xyz"[axes[0]]
    limit = colours.get_clim()[1]
    look: style.Look = {"cmap": colours.cmap, "vmin": -limit, "vmax": limit}
    look |= {"colorbar": False, "annotate": False, "black_bg": False, "figure": page.figure}
    views = box.inset(right=GLASS_SHARE * box.width * (under == TEMPLATE), bottom=FOOTING)
    slices = plotting.plot_stat_map(
        _image(values, grid),
        _underlay(under) if under else _image(np.isfinite(values), grid),
        [peak[axis] for axis in axes],
        display_mode=mode,
        axes=page.axes(views),
        threshold=1e-12,
        draw_cross=False,
        resampling_interpolation="nearest",
        dim=0,
        transparency=_image(np.clip(np.abs(np.nan_to_num(values)) / limit / FADING, 0, 1), grid),
        transparency_range=[0, 1],
        **look,
    )
    points = grid.positions(np.flatnonzero(np.isfinite(values)))
    for cut in slices.axes.values():
        axis = "xyz".index(cut.direction)
        _to_edges(cut.ax)
        if not under and cut.ax.images:
            cut.ax.images[0].set(cmap="Greys", clim=(0, 4))
        # Every slice reaches as far as the whole map, so that all have one scale.
        plane = np.delete(points, axis, axis=1) if len(points) else np.zeros((1, 2))
        cut.add_object_bounds(np.transpose([plane.min(axis=0), plane.max(axis=0)]).ravel())
        cut.ax.axis(cut.get_object_bounds())
        _outline(cut.ax, grid, marked, axis, peak[axis])
        cut.ax.plot(*np.delete(peak, axis), "o", color="black", ms=3, mew=0.6, mec="white")
        _label(
            cut.ax, f"{'xyz'[axis]} = {number(peak[axis], 0)} mm", "PA" if axis == 0 else "LR", grid
        )
    named = "the MNI152 template" if under == TEMPLATE else "the mean image" if is_mean else ""
    on = f", on {named or 'the anatomical image'}" * bool(under)
    sentence = f"Slices pass through each map's peak (dot){on}; values fade out towards 0."
    if under != TEMPLATE:
        return sentence
    glass = plotting.plot_glass_brain(
        _image(values if marked is None else values * marked, grid),
        display_mode="xz",
        axes=page.axes(box.inset(left=views.width + 0.1, bottom=FOOTING)),
        threshold=1e-12,
        plot_abs=False,
        resampling_interpolation="nearest",
        alpha=0.5,
        **look,
    )
    for cut, ends in zip(glass.axes.values(), ("PA", "LR"), strict=True):
        _to_edges(cut.ax)
        _label(cut.ax, "", ends, grid)
        for patch in cut.ax.patches:
            patch.set_linewidth(0.4 * patch.get_linewidth())
    shown = "largest values" if marked is None else "significant values"
    return f"{sentence} Glass brains show the {shown}."


def _image(values: Array, grid: Grid) -> Any:
    """With a margin of zeros, since nilearn takes ranges and backgrounds from the values."""
    data = np.nan_to_num(values).astype(np.float32).reshape(grid.shape, order="F")
    return nib.Nifti1Image(
        np.pad(data, 1), grid.affine @ nib.affines.from_matvec(np.eye(3), [-1] * 3)
    )


@cache
def _underlay(name: str) -> Any:
    from nilearn.datasets import load_mni152_template

    if name == TEMPLATE:
        return load_mni152_template(1)
    return _image(next(iter(read_volumes(name))), read_grid(name))


def _to_edges(ax: Any) -> None:
    """nilearn draws an image between its outer voxels' centres, which shifts all but the middle."""
    limits = ax.axis()
    for image in ax.images:
        ends, counts = np.reshape(image.get_extent(), (2, 2)), image.get_array().shape[1::-1]
        half = np.diff(ends) / np.maximum(np.array(counts)[:, None] - 1, 1) / 2
        image.set_extent((ends + half * [-1, 1]).ravel())
    ax.axis(limits)


def _outline(ax: Any, grid: Grid, marked: Bools | None, axis: int, place: float) -> None:
    """Along the voxels' edges, which nilearn's contours would cut across."""
    if marked is None or not marked.any():
        return
    size, points = (
        np.linalg.norm(grid.affine[:3, :3], axis=0),
        grid.positions(np.flatnonzero(marked)),
    )
    low, high = (
        np.delete(x, axis) for x in (points.min(0) - size.max(), points.max(0) + size.max())
    )
    across, up = (np.arange(a, b, size.min() / 8) + 1e-3 for a, b in zip(low, high, strict=True))
    plane = np.insert(np.stack(np.meshgrid(across, up), axis=-1), axis, place, axis=-1)
    voxels = np.round(nib.affines.apply_affine(np.linalg.inv(grid.affine), plane)).astype(int)
    inside = ((voxels >= 0) & (voxels < grid.shape)).all(axis=-1)
    numbers = np.ravel_multi_index(tuple(voxels.T), grid.shape, mode="clip", order="F").T
    limits = ax.axis()
    ax.contour(across, up, marked[numbers] & inside, [0.5], colors="black", linewidths=0.6)
    ax.axis(limits)


def _label(ax: Any, text: str, ends: str, grid: Grid) -> None:
    look = {"xycoords": "axes fraction", "textcoords": "offset points", "va": "top", "size": 6}
    ax.annotate(text, (0.5, 0), (0, -3), ha="center", **look)
    for letter, x in zip(ends if grid.space else "", (0.1, 0.9), strict=False):
        ax.annotate(letter, (x, 0), (0, -3), ha="center", color=style.GREY, **look)
