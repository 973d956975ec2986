"""An ROI on a slice of the mean image."""

from collections.abc import Sequence

import nibabel as nib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb

from rsaflow.arrays import Array
from rsaflow.io.nifti import Grid
from rsaflow.viz import style
from rsaflow.viz.axes import bare

OUTER, INNER = style.PALETTE[3], style.ACCENT


def draw_roi(ax: Axes, grid: Grid, mean: Array, masks: Sequence[Array]) -> str:
    """The slice with most of the smallest mask, over the largest. Returns a line about it."""
    orientation = nib.orientations.io_orientation(grid.affine)
    sizes = np.linalg.norm(grid.affine[:3, :3], axis=0)[np.argsort(orientation[:, 0])]
    by_size = sorted(masks, key=np.sum)
    image, inner, outer = (
        nib.orientations.apply_orientation(flat.reshape(grid.shape, order="F"), orientation)
        for flat in (np.nan_to_num(mean, posinf=0, neginf=0), by_size[0], by_size[-1])
    )
    across = image.shape.index(1) if 1 in image.shape else 2
    plane = [axis for axis in range(3) if axis != across]
    place = int(inner.sum(axis=tuple(plane)).argmax())
    low, high = np.percentile(image, [1, 99.5])
    grey, inner, outer = (volume.take(place, across).T[::-1] for volume in (image, inner, outer))
    colours = np.repeat(np.clip((grey - low) / (high - low or 1), 0, 1)[..., None], 3, axis=2)
    colours[outer], colours[inner] = to_rgb(OUTER), to_rgb(INNER)
    bare(ax).imshow(colours, aspect=sizes[plane[1]] / sizes[plane[0]], interpolation="none")
    ax.set_anchor("NW")
    if grid.space and across:
        look: style.Look = {"color": "white", "bbox": {"color": "black", "pad": 0.8, "lw": 0}}
        ax.text(0.03, 0.97, "L", size=style.SMALL, va="top", transform=ax.transAxes, **look)
    return f"{inner.sum():,} of {by_size[0].sum():,} voxels here"
