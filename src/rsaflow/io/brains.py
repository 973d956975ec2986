"""Images of the brain as flat rows of values, whether they are volumes or surfaces."""

import math
from collections.abc import Iterable, Sequence

from rsaflow.arrays import Array
from rsaflow.errors import InputError
from rsaflow.io import nifti, surfaces
from rsaflow.io.files import SURFACE_SUFFIXES, FilePath
from rsaflow.io.nifti import Grid
from rsaflow.io.paths import HEMI
from rsaflow.io.surfaces import Surface, read_surface

AnyGrid = Grid | Surface


def is_surface(path: FilePath) -> bool:
    return str(path).lower().endswith(SURFACE_SUFFIXES)


def ending(path: FilePath) -> str:
    """Of the maps that are written in this file's form."""
    if surfaces.is_cifti(path):
        return ".dscalar.nii"
    return f".{HEMI}" * (HEMI in str(path)) + ".func.gii" if is_surface(path) else ".nii.gz"


def read_grid(path: FilePath) -> AnyGrid:
    if HEMI in str(path) and not is_surface(path):
        raise InputError(f"{path}: {HEMI} is for GIFTI files and FreeSurfer's annotations.")
    return read_surface(path)[0] if is_surface(path) else nifti.read_grid(path)


def count_volumes(path: FilePath) -> int:
    return read_surface(path)[1] if is_surface(path) else math.prod(nifti.read_shape(path)[3:])


def described(grid: AnyGrid) -> str:
    if isinstance(grid, Surface):
        return str(grid)
    return f"a volume of {' × '.join(map(str, grid.shape))} voxels"


def require_same_grid(
    path: str,
    reference: str,
    advice: str = "Realign a session's runs, and its localizer, onto one grid first.",
) -> None:
    own, other = read_grid(path), read_grid(reference)
    if isinstance(own, Grid) and isinstance(other, Grid):
        if not own.matches(other):
            raise InputError(f"{path}: its voxels are not where those of {reference} are. {advice}")
    elif not own.matches(other) or ending(path) != ending(reference):
        raise InputError(
            f"{path}: this has {described(own)}, and {reference} has {described(other)}. Give "
            "files of one format, with the same vertices of the same mesh."
        )


def read_time_axis(path: FilePath) -> tuple[int, float, float, bool]:
    """A run's volumes, the header's step and offset in seconds, and whether it is just 1."""
    if not is_surface(path):
        return nifti.read_time_axis(path)
    if (volumes := count_volumes(path)) < 2:
        raise InputError(f"{path}: a run must be a series of maps, and this has one.")
    step, start = surfaces.read_clock(path)
    return volumes, step, start, step == 1


def read_stored(path: FilePath) -> tuple[Array, float, float]:
    """(volumes, voxels) in the file's own type, and the slope and intercept that scale them."""
    return (surfaces.read_values(path), 1, 0) if is_surface(path) else nifti.read_stored(path)


def read_maps(path: FilePath) -> Array:
    """(volumes, voxels)."""
    values, slope, intercept = read_stored(path)
    return values if (slope, intercept) == (1, 0) else values * slope + intercept


def read_volumes(path: FilePath) -> Iterable[Array]:
    return surfaces.read_values(path) if is_surface(path) else nifti.read_volumes(path)


def write_maps(
    path: FilePath, values: Array, grid: AnyGrid, description: str = "", names: Sequence[str] = ()
) -> None:
    """Write (voxels,) or (maps, voxels). Only the formats of surfaces keep the maps' names."""
    if isinstance(grid, Surface):
        surfaces.write_surface(path, values, grid, description, names)
    else:
        nifti.write_image(path, values, grid, description)
