"""Masks on the grid of the data, and whether the two are in one space at all."""

from collections.abc import Sequence
from itertools import product

import numpy as np

from rsaflow.arrays import Array, Bools
from rsaflow.errors import InputError, about, listing
from rsaflow.io.brains import AnyGrid, described, read_grid, read_maps
from rsaflow.io.files import FilePath
from rsaflow.io.nifti import RAW, Grid
from rsaflow.io.surfaces import Structure, Surface, is_annotation

SCANNER, TEMPLATE_CODES = 1, {3: "Talairach", 4: "MNI", 5: "a template's"}
ANATOMICAL = {"t1w", "t2w", "anat", "individual", "fsnative"}
OWN_SPACES = {*ANATOMICAL, RAW, "func", "boldref", "run", "orig", "native", "scanner", "epi"}


def read_mask(
    file: FilePath,
    grid: AnyGrid,
    threshold: float | None = None,
    labels: Sequence[int] = (),
    same_space: bool = False,
) -> Bools:
    """A mask on the data's grid."""
    stored, inside = _as_stored(file, threshold, labels)
    with about(file):
        inside = placed(inside.view(np.uint8), stored, grid, same_space) > 0
    if not inside.any():
        raise InputError(
            f"{file}: no voxel of this mask lies on the runs' grid. Check that it is not empty, "
            "and that it is in the same space as the runs."
        )
    return inside


def placed(labels: Array, stored: AnyGrid, grid: AnyGrid, same_space: bool = False) -> Array:
    """Whole numbers on the data's grid, by nearest neighbour if need be; 0 where there are none."""
    if isinstance(stored, Grid) and isinstance(grid, Grid):
        _require_placed(stored, grid)
    elif type(stored) is not type(grid):
        raise InputError(
            f"this has {described(stored)}, and the data have {described(grid)}. Give a volume for "
            "volumes, and GIFTI, CIFTI or an annotation for surfaces."
        )
    if not same_space and (spaces := other_space(stored, grid)):
        raise InputError(
            f"this is in {spaces[0]} space, and the data are in {spaces[1]} space. Transform "
            "it to theirs. If it is there already, say so: {file: …, same_space: true} for a "
            "mask, or {atlas: …, same_space: true}."
        )
    if stored.matches(grid):
        return labels
    if isinstance(stored, Surface) and isinstance(grid, Surface):
        return _on_surface(labels, stored, grid)
    assert isinstance(stored, Grid) and isinstance(grid, Grid)
    from nibabel import Nifti1Image
    from nibabel.processing import resample_from_to  # imports SciPy, which is slow

    image = Nifti1Image(labels.reshape(stored.shape, order="F"), stored.affine)
    moved = resample_from_to(image, (grid.shape, grid.affine), order=0, mode="grid-constant")
    return np.asarray(moved.dataobj).ravel(order="F")


def counterparts(stored: Sequence[Structure], data: Surface) -> dict[Structure, Structure]:
    """For each structure of the data, the one among another file's that is the same."""
    sheets = [own for own in data.structures if own.vertices]
    if len(stored) == len(sheets) == 1 and not (stored[0].name and sheets[0].name):
        found = {sheets[0]: stored[0]}
    elif not all(structure.name for structure in (*stored, *sheets)):
        raise InputError(
            f"this has {Surface(stored)}, and the data have {data}, so one of them does not say "
            "which hemisphere it is. Name its file with hemi-L or hemi-R, or give both with {hemi}."
        )
    else:
        found = {a: b for a, b in product(data.structures, stored) if a.name == b.name}
    if not found or any(own.vertices != other.vertices for own, other in found.items()):
        raise InputError(
            f"this has {Surface(stored)}, and the data have {data}. Give one "
            + ("with the same number of vertices." if found else "of the data's hemisphere.")
        )
    return found


def _on_surface(labels: Array, stored: Surface, data: Surface) -> Array:
    result, here, there = np.zeros(data.size, labels.dtype), dict(data.parts), dict(stored.parts)
    for own, other in counterparts(stored.structures, data).items():
        if not own.vertices and not (data.volume and data.volume.matches(stored.volume)):
            raise InputError(f"the voxels of its {own.name} are on another grid than the data's.")
        _, ours, theirs = np.intersect1d(own.numbers, other.numbers, return_indices=True)
        result[here[own]][ours] = labels[there[other]][theirs]
    return result


def share_outside(
    file: FilePath, grid: AnyGrid, threshold: float | None = None, labels: Sequence[int] = ()
) -> float:
    """Of a mask's voxels: those beyond the data's field of view."""
    if read_grid(file).matches(grid):
        return 0
    stored, inside = _as_stored(file, threshold, labels)
    return float(np.mean(beyond(stored, grid, inside)))


def beyond(stored: AnyGrid, grid: AnyGrid, chosen: Bools) -> Bools:
    """For each chosen voxel of one grid, whether the other does not reach it."""
    if isinstance(stored, Grid) and isinstance(grid, Grid):
        inverse = np.linalg.inv(grid.affine)
        at = stored.positions(np.flatnonzero(chosen)) @ inverse[:3, :3].T + inverse[:3, 3]
        return ((at < -0.5) | (np.subtract(grid.shape, 0.5) < at)).any(axis=1)
    return placed(np.ones(grid.size, np.uint8), grid, stored, same_space=True)[chosen] == 0


def other_space(mask: AnyGrid, data: AnyGrid) -> tuple[str, str] | None:
    """What to call the space of each, if their names or transform codes say that they differ."""
    names = [grid.named.casefold() for grid in (mask, data)]
    own = [name in OWN_SPACES for name in names]
    if all(names):
        # A session's anatomy shares its scanner coordinates with the raw runs.
        unmoved = all(own) and (RAW in names or len({name in ANATOMICAL for name in names}) == 1)
        shorter, longer = sorted(names, key=len)
        return None if unmoved or longer.startswith(shorter) else (mask.named, data.named)
    # Programs set the code as they please, and one grid in two spaces would be a coincidence.
    if mask.matches(data) or isinstance(mask, Surface) or isinstance(data, Surface):
        return None
    template = mask.named * (not own[0]) if mask.named else TEMPLATE_CODES.get(mask.space)
    if template and (own[1] or (not data.named and data.space == SCANNER)):
        return template, data.named or "scanner"
    if own[0] and data.space in TEMPLATE_CODES:
        return mask.named, TEMPLATE_CODES[data.space]
    return None


def _require_placed(mask: Grid, data: Grid) -> None:
    """Headers that cannot say where their voxels are must at least be alike."""
    advice = "Save the mask again with the header of the image that it was drawn on."
    if mask.matches(data):
        if not (mask.space and mask.fault) or mask.fault == data.fault:
            return
    elif data.fault and not mask.fault:
        raise InputError(
            f"the data's header {data.fault}, so no mask can be placed on them by position. Give "
            "a mask with the data's shape and header."
        )
    if mask.fault:
        raise InputError(f"its header {mask.fault}, so its voxels could be anywhere. {advice}")
    linear, origin = mask.affine[:3, :3], mask.affine[:3, 3]
    blank = not origin.any() and np.array_equal(linear, np.diag(np.abs(np.diag(linear))))
    if blank and mask.shape == data.shape and not np.allclose(_box(mask), _box(data), atol=0.01):
        raise InputError(
            "it has the data's shape, but its header has lost their position: its transform has "
            f"no origin and no rotation. {advice}"
        )


def _box(grid: Grid) -> Array:
    corners = np.array([*product(*((0, side - 1) for side in grid.shape), [1])]) @ grid.affine.T
    return np.sort(corners, axis=0)


def _as_stored(
    file: FilePath, threshold: float | None, labels: Sequence[int]
) -> tuple[AnyGrid, Bools]:
    values = np.nan_to_num(read_maps(file))
    values = np.maximum(values, 0) if is_annotation(file) and not labels else values
    if len(values) > 1:
        raise InputError(f"{file}: a mask must be one volume, and this has {len(values)}.")
    stored = read_grid(file)
    with about(file):
        return stored, _inside(values[0], threshold, labels)


def _inside(values: Array, threshold: float | None, labels: Sequence[int]) -> Bools:
    if threshold is not None:
        if not values.min() < threshold <= values.max():
            raise InputError(
                f"its values run from {values.min():g} to {values.max():g}, so `threshold: "
                f"{threshold:g}` would keep all voxels or none."
            )
        return values >= np.result_type(values, np.float32).type(threshold)
    if labels:
        whole = np.round(values)
        if not np.allclose(values, whole, rtol=0, atol=0.05):
            raise InputError(
                "its values are not whole numbers, so it is no atlas. Use `threshold`."
            )
        if absent := np.setdiff1d(labels, whole).tolist():
            raise InputError(f"no voxel has the label {listing(absent)}. Check `labels`.")
        return np.isin(whole, labels)
    inside = np.abs(values) > 1e-6 * np.abs(values).max()
    if not np.allclose(values[inside], values.max(), rtol=1e-3):
        raise InputError(
            "this mask has several values besides 0. Say which count: {file: …, threshold: 0.5} "
            "for probabilities, or {file: …, labels: [7, 8]} for an atlas."
        )
    return inside
