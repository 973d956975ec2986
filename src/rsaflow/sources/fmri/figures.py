"""One fMRI session on a page: motion, design, timing and where the ROIs lie."""

from collections.abc import Sequence

import nibabel as nib
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba_array
from matplotlib.ticker import MaxNLocator

from rsaflow.arrays import Array
from rsaflow.io.brains import read_maps
from rsaflow.io.nifti import Grid, read_grid
from rsaflow.io.tables import read_table
from rsaflow.sources.fmri.rois import read_voxels
from rsaflow.sources.fmri.settings import QualityPage
from rsaflow.viz import style
from rsaflow.viz.page import Box, Drawing, Material, Page, grid
from rsaflow.viz.style import BLUE, GREY, bare
from rsaflow.viz.tags import tag_text
from rsaflow.viz.wording import number

MOTION_HEIGHT, DESIGN_HEIGHT, ROI_HEIGHT = 1.4, 2.15, 1.2
IN_A_ROW, MOST_ROIS, MOST_NAMED = 5, 20, 16
LEFT = 0.5
OUTER, INNER = style.PALETTE[3], style.ACCENT


def session_quality(material: Material[QualityPage]) -> Drawing:
    rois = material.options.rois[:MOST_ROIS]
    top = MOTION_HEIGHT + DESIGN_HEIGHT
    cells = grid(len(rois), IN_A_ROW, ROI_HEIGHT + 0.35, top + 0.25)
    page = material.page(cells[-1].bottom if rois else top, panels=5)
    thirds = grid(3, 3, DESIGN_HEIGHT, MOTION_HEIGHT)
    sentences = [
        f"Quality control of {material.options.session}.",
        _motion(page, page.row(0, MOTION_HEIGHT, "Head motion"), material.rows(part="motion")),
        _matrix(page, thirds[0], material.options.matrix),
        _conditions(page, thirds[1], material),
        _shifts(page, thirds[2], material.rows(part="onset_shifts")),
    ]
    if rois:
        page.row(top, 0, "ROIs on the mean image")
        voxels, mean = read_grid(material.options.mean), read_maps(material.options.mean)[0]
        chosen = read_voxels(material.options.voxels)
        for at, (box, (label, names)) in enumerate(zip(cells, rois, strict=True)):
            ax, is_atlas = (
                page.axes(box.inset(top=0.3, bottom=0.05)),
                at in material.options.atlases,
            )
            sets = [chosen[name] for name in names]
            sets = sets if is_atlas else [max(sets, key=len), min(sets, key=len)]
            colours = style.PALETTE[:-1] if is_atlas else (OUTER, INNER)
            line = _draw_roi(ax, voxels, mean, sets, colours, is_atlas)
            title = style.shortened(label, box.width + 0.05, style.MEDIUM)
            page.text(box.x, box.y + 0.1, title, style.MEDIUM)
            page.text(box.x, box.y + 0.22, line, style.SMALL, color=GREY)
        sentences.append(
            "(e) Each ROI at its smallest size (orange) and its largest (blue), on the slice that "
            "holds most of the smallest."
            + " An atlas has its parcels in turning colours."
            * bool(material.options.atlases)
        )
    return Drawing(page, " ".join(sentences))


def _motion(page: Page, box: Box, rows: pd.DataFrame) -> str:
    if rows.empty:
        page.text(*box.centre, "The runs table names no motion files.", ha="center", color=GREY)
        return "(a) Motion was not modelled."
    runs = rows.run.to_numpy()
    edges = np.flatnonzero(np.r_[True, rows.volume.to_numpy()[1:] == 1, True])
    axes = page.axes(box.inset(LEFT + 0.06, 0.04, 0.05, 0.34), xlim=(0, len(rows)), xlabel="run")
    named = slice(None, None, -(-len(edges) // 25))
    axes.set_xticks(((edges[1:] + edges[:-1]) / 2)[named], runs[edges[:-1]][named])
    axes.tick_params(axis="x", length=0)
    axes.yaxis.set_major_locator(MaxNLocator(4))
    for start, end in zip(edges[1:-1:2], edges[2::2], strict=True):
        axes.axvspan(start, end, color=style.PALE, lw=0)
    left_out = np.flatnonzero(rows.left_out.to_numpy(bool))
    on_top: style.Look = {"transform": axes.get_xaxis_transform(), "clip_on": False}
    axes.plot(left_out, np.ones(len(left_out)), "|", color=style.ACCENT, ms=4, mew=0.5, **on_top)
    ticks = f" Orange ticks mark the {len(left_out)} volumes left out." * bool(len(left_out))
    if rows.displacement_mm.notna().all():
        axes.plot(rows.displacement_mm.to_numpy(float), color=BLUE, lw=0.4)
        axes.set(ylabel="displacement\n(mm)", ylim=(0, None))
        return f"(a) Framewise displacement.{ticks}"
    for column, colour in zip(rows.filter(like="motion_"), style.PALETTE, strict=False):
        axes.plot(rows[column].to_numpy(float), color=colour, lw=0.4)
    axes.set(ylabel="as in the files")
    return f"(a) The six motion parameters; `motion_format` would give displacements.{ticks}"


def _matrix(page: Page, box: Box, file: str) -> str:
    page.title(box, "Design of the first analysed run")
    table = read_table(file)
    values = table.numbers(range(len(table.header)))
    count, width = sum(name.startswith("condition") for name in table.header), values.shape[1]
    values[:, count:] -= values[:, count:].mean(axis=0)
    reach = np.abs(values).max(axis=0)
    axes = page.axes(box.inset(LEFT, 0.28, 0, 0.5), ylabel="volume")
    scaled = values / np.where(reach > 1e-12, reach, 1)
    axes.imshow(scaled, "RdBu_r", vmin=-1, vmax=1, aspect="auto", interpolation="none")
    axes.axvline(count - 0.5, color=style.INK, lw=0.6)
    axes.set(xticks=[], xlabel=f"{count} conditions | {width - count} nuisance")
    return "(b) Each predictor, scaled to its largest value; red is positive."


def _conditions(page: Page, box: Box, material: Material[QualityPage]) -> str:
    page.title(box, "Trials and collinearity")
    rows, inner = material.rows(part="design"), box.inset(LEFT, 0.28, 0, 0.5)
    places, height = np.arange(len(rows)), (inner.height - 0.14) / 2
    for index, (column, label) in enumerate((("trials", "trials"), ("variance_inflation", "VIF"))):
        half = inner._replace(y=inner.y + index * (height + 0.14), height=height)
        axes = page.axes(half, xlim=(-0.6, len(rows) - 0.4), xticks=[], ylabel=label)
        if len(rows) <= MOST_NAMED:
            axes.bar(places, rows[column], 0.7, color=BLUE, lw=0)
        else:
            axes.stairs(rows[column], np.arange(len(rows) + 1) - 0.5, color=BLUE, fill=True)
        axes.yaxis.set_major_locator(MaxNLocator(3, integer=not index))
    if len(rows) <= MOST_NAMED:
        names = [tag_text(material.stimuli, name, style.SMALL, 0.45) for name in rows.id]
        axes.set_xticks(places, names, rotation=90, size=style.SMALL)
    else:
        axes.set(xlabel=f"{len(rows)} conditions")
    return (
        "(c) Each condition's trials in the analysed runs, and its variance inflation factor "
        f"(VIF), at most {number(rows.variance_inflation.max(), 1)}."
    )


def _shifts(page: Page, box: Box, rows: pd.DataFrame) -> str:
    page.title(box, "Fit against a shift of the onsets")
    shifts, t = rows.shift_s.to_numpy(float), rows.t.to_numpy(float)
    axes = page.axes(box.inset(LEFT, 0.28, 0.08, 0.5), xticks=shifts[4::10])
    axes.set(xlabel="added to every onset (s)", ylabel="t of the best 1% of voxels")
    best = np.nan_to_num(t).argmax()
    axes.axvline(0, color=GREY, lw=0.6)
    axes.plot(shifts, t, color=BLUE)
    axes.plot(shifts[best], t[best], "o", color=style.ACCENT, ms=3)
    axes.update_datalim([(0, 0)])
    return f"(d) The fit of the mean response is best at a shift of {number(shifts[best], 1)} s."


def _draw_roi(
    ax: Axes, voxels: Grid, mean: Array, sets: Sequence[Array], inks: Sequence[str], every: bool
) -> str:
    """The slice with most of the last set of voxels, or of every set. Returns a line about it."""
    orientation = nib.orientations.io_orientation(voxels.affine)
    sizes = nib.affines.voxel_sizes(voxels.affine)[np.argsort(orientation[:, 0])]
    numbers = np.zeros(len(mean), np.intp)
    for at, own in enumerate(sets, 1):
        numbers[own] = at
    image, labels = (
        nib.orientations.apply_orientation(flat.reshape(voxels.shape, order="F"), orientation)
        for flat in (np.nan_to_num(mean, posinf=0, neginf=0), numbers)
    )
    counted = labels >= (1 if every else len(sets))
    across = image.shape.index(1) if 1 in image.shape else 2
    plane = [axis for axis in range(3) if axis != across]
    place = int(counted.sum(axis=tuple(plane)).argmax())
    low, high = np.percentile(image, [1, 99.5])
    grey, shown = (volume.take(place, across).T[::-1] for volume in (image, labels))
    colours = np.repeat(np.clip((grey - low) / (high - low or 1), 0, 1)[..., None], 3, axis=2)
    colours[shown > 0] = to_rgba_array(inks)[(shown[shown > 0] - 1) % len(inks), :3]
    bare(ax).imshow(colours, aspect=sizes[plane[1]] / sizes[plane[0]], interpolation="none")
    ax.set_anchor("NW")
    if voxels.space and across:
        look: style.Look = {"color": "white", "bbox": {"color": "black", "pad": 0.8, "lw": 0}}
        ax.text(0.03, 0.97, "L", size=style.SMALL, va="top", transform=ax.transAxes, **look)
    return f"{counted.take(place, across).sum():,} of {counted.sum():,} voxels here"
