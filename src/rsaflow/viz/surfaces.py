"""A map on a surface: each hemisphere from both sides, or flat."""

from typing import Any

import numpy as np
from matplotlib.cm import ScalarMappable
from mpl_toolkits.mplot3d.proj3d import proj_transform

from rsaflow.arrays import Bools, Floats
from rsaflow.io.meshes import Mesh, read_drawn
from rsaflow.io.surfaces import LEFT, RIGHT, Structure, Surface
from rsaflow.study.imaging import Anatomy
from rsaflow.viz.page import Box, Page

FOOTING, GAP = 0.18, 0.1
# For each view, the directions that point right and up on the page.
FROM_LEFT, FROM_RIGHT = ((0, -1, 0), (0, 0, 1)), ((0, 1, 0), (0, 0, 1))
FROM_ABOVE, FROM_BELOW = ((1, 0, 0), (0, 1, 0)), ((1, 0, 0), (0, -1, 0))
VIEWS = {
    LEFT: {"left, lateral": FROM_LEFT, "left, medial": FROM_RIGHT},
    RIGHT: {"right, medial": FROM_LEFT, "right, lateral": FROM_RIGHT},
}
AROUND = {"from above": FROM_ABOVE, "from behind": ((1, 0, 0), (0, 0, 1)), "from below": FROM_BELOW}


def draw_surfaces(
    surface: Surface,
    page: Page,
    box: Box,
    values: Floats,
    marked: Bools | None,
    backdrop: Anatomy,
    colours: ScalarMappable,
) -> str:
    """Returns a sentence on what it shows."""
    meshes, places = read_drawn(backdrop, surface), dict(surface.parts)
    views = [
        (structure, label, _turned(mesh, np.array(axes)))
        for structure, mesh in meshes.items()
        for label, axes in _views(structure, mesh).items()
    ]
    sizes = np.array([mesh.extent[:2] for *_, mesh in views])
    room = box.width - GAP * (len(views) - 1)
    sizes *= min(room / sizes[:, 0].sum(), (box.height - FOOTING) / sizes[:, 1].max())
    x = box.x + (room - sizes[:, 0].sum()) / 2
    for (structure, label, mesh), (width, height) in zip(views, sizes, strict=True):
        own, inside = np.full(structure.vertices, np.nan), np.zeros(structure.vertices, dtype=bool)
        own[structure.numbers] = values[places[structure]]
        inside[structure.numbers] = False if marked is None else marked[places[structure]]
        side, middle = max(width, height), box.y + (box.height - FOOTING) / 2
        square = Box(x + (width - side) / 2, middle - side / 2, side, side)
        _draw(page.axes(square, projection="3d", proj_type="ortho"), mesh, own, inside, colours)
        page.text(x + width / 2, box.bottom - FOOTING / 2, label, 6, ha="center")
        x += width + GAP
    deep = " Subcortical voxels are in the files, and are not drawn." * bool(surface.volume)
    return f"Grey has no value.{deep}"


def _views(structure: Structure, mesh: Mesh) -> dict[str, Any]:
    if mesh.is_flat:
        axes = np.delete(np.eye(3), mesh.extent.argmin(), axis=0)
        return {f"{structure.name.removeprefix('Cortex').lower()}, flat".strip(", "): axes}
    return VIEWS.get(structure.name, AROUND)


def _turned(mesh: Mesh, axes: Floats) -> Mesh:
    """So that the view is from above."""
    return Mesh(mesh.points @ np.vstack([axes, np.cross(*axes)]).T, mesh.triangles)


def _draw(ax: Any, mesh: Mesh, values: Floats, marked: Bools, colours: ScalarMappable) -> None:
    from nilearn.plotting import plot_surf

    corners = mesh.points[mesh.triangles]
    normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    facing = np.abs(normals[:, 2]) / (np.linalg.norm(normals, axis=1) + 1e-300)
    plot_surf((mesh.points.copy(), mesh.triangles), view=(90, -90), axes=ax, colorbar=False)
    _fill(ax, corners.reshape(-1, 3) - mesh.points.mean(axis=0))
    # nilearn's own colours have no light and no outline.
    means, edge = (
        values[mesh.triangles].mean(axis=1),
        np.ptp(1 * marked[mesh.triangles], axis=1) > 0,
    )
    faces = np.where(np.isnan(means)[:, None], 0.72, colours.to_rgba(means)[:, :3])
    faces *= (0.55 + 0.45 * facing)[:, None] * ~edge[:, None]
    (drawn,) = ax.collections
    drawn.set(facecolor=faces, edgecolor=faces, linewidth=0.1, rasterized=True, clip_on=False)


def _fill(ax: Any, points: Floats) -> None:
    """Make the longer side of what is seen as long as the axes."""
    middle, half = (
        (points.min(axis=0) + points.max(axis=0)) / 2,
        np.ptp(points[:, :2], axis=0).max() / 2,
    )
    ax.set(**{f"{axis}lim": (at - half, at + half) for axis, at in zip("xyz", middle, strict=True)})
    ax.set(facecolor="none")
    ax.set_box_aspect((1, 1, 1))
    ends, *_ = proj_transform(middle[0] + half * np.array([-1, 1]), [0, 0], [0, 0], ax.get_proj())
    ax.set_box_aspect((1, 1, 1), zoom=ax.viewLim.width / np.ptp(ends))
