"""NIfTI images, with sizes of space in millimetres and of time in seconds."""

import math
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import nibabel as nib
import numpy as np
from isal import igzip, isal_zlib
from nibabel.filebasedimages import ImageFileError
from nibabel.spatialimages import HeaderDataError

from rsaflow.arrays import Array, Bools, Floats
from rsaflow.errors import InputError, about, listing
from rsaflow.io.files import FilePath, replacing

MILLIMETRES = {"meter": 1000.0, "micron": 0.001}
SECONDS = {"sec": 1.0, "msec": 0.001, "usec": 1e-6}
MOST_VOXELS = 2**27  # 512³: an anatomical image at half a millimetre
MOST_VALUES = 2**33
GZIP_ERRORS = (EOFError, zlib.error, isal_zlib.error)
UNREADABLE: tuple[Any, ...] = (OSError, ValueError, ImageFileError, HeaderDataError, *GZIP_ERRORS)


@dataclass(frozen=True)
class Grid:
    """Where an image's voxels are. Voxels are numbered as stored, the first axis fastest."""

    shape: tuple[int, ...]
    affine: Floats  # voxel indices → mm
    space: int  # the NIfTI transform code; 0 means that left and right are unknown

    def matches(self, other: "Grid") -> bool:
        return self.shape == other.shape and np.allclose(self.affine, other.affine, atol=1e-3)

    def x_mm(self) -> Floats:
        """Each voxel's position on the axis from the subject's left to right."""
        indices = np.indices(self.shape).reshape(3, -1, order="F")
        return self.affine[0, :3] @ indices + self.affine[0, 3]


@contextmanager
def _readable(path: FilePath) -> Iterator[None]:
    try:
        yield
    except UNREADABLE as e:
        reason = str(e).splitlines()[0]
        raise InputError(
            f"{path}: this cannot be read as NIfTI ({reason}). If it is cut short or damaged, "
            "copy it again."
        ) from None


def _open(path: FilePath) -> Any:
    with _readable(path):
        image = nib.load(path)
    if not isinstance(image, nib.Nifti1Image) or image.ndim not in (3, 4):
        raise InputError(f"{path}: this must be a 3-D or 4-D image in a .nii or .nii.gz file.")
    if math.prod(image.shape[:3]) > MOST_VOXELS or math.prod(image.shape) > MOST_VALUES:
        raise InputError(
            f"{path}: its shape {image.shape} is past the limit of {MOST_VOXELS:,} voxels and "
            f"{MOST_VALUES:,} values. Crop it to the part that you analyse."
        )
    return image


def read_shape(path: FilePath) -> tuple[int, ...]:
    return _open(path).shape


def read_grid(path: FilePath) -> Grid:
    image = _open(path)
    affine = image.affine.copy()
    affine[:3] *= MILLIMETRES.get(image.header.get_xyzt_units()[0], 1.0)
    space = int(image.header["sform_code"] or image.header["qform_code"])
    return Grid(image.shape[:3], affine, space)


def require_same_grid(path: str, reference: str) -> None:
    if not read_grid(path).matches(read_grid(reference)):
        raise InputError(
            f"{path}: its voxels are not where those of {reference} are. Realign a session's "
            "runs, and its localizer, onto one grid first."
        )


def read_time_axis(path: FilePath) -> tuple[int, float, float, bool]:
    """A run's volumes, the header's step and offset in seconds, and whether it names a unit."""
    image = _open(path)
    if image.ndim != 4 or image.shape[3] < 2:
        raise InputError(f"{path}: a run must be a 4-D image, and this has shape {image.shape}.")
    unit = image.header.get_xyzt_units()[1]
    # Through its shortest decimal, so that a stored 1.97 stays 1.97.
    step, offset = (
        float(str(value)) * SECONDS.get(unit, 1.0)
        for value in (image.header["pixdim"][4], image.header["toffset"])
    )
    return image.shape[3], step, offset, unit in SECONDS


@contextmanager
def _stored(path: FilePath) -> Iterator[Any]:
    """The image's array proxy. ISA-L inflates several times as fast as nibabel's zlib."""
    image = _open(path)
    with _readable(path):
        if not str(path).lower().endswith(".gz"):
            yield image.dataobj
            return
        with igzip.open(path) as stream:
            yield type(image).from_stream(stream).dataobj
            stream.read()  # gzip checks its checksum only at the end


def count_volumes(path: FilePath) -> int:
    return math.prod(read_shape(path)[3:])


def read_volumes(path: FilePath) -> Iterator[Array]:
    """One at a time, for a file too large to hold."""
    with _stored(path) as stored:
        for volume in np.ndindex(stored.shape[3:]):
            yield stored[..., *volume]


def read_stored(path: FilePath) -> tuple[Array, float, float]:
    """(volumes, voxels) in the file's own type, and the slope and intercept that scale them."""
    with _stored(path) as stored:
        values = stored.get_unscaled()
    series = np.asarray(values).reshape(math.prod(stored.shape[:3]), -1, order="F").T
    return series, float(stored.slope), float(stored.inter)


def read_maps(path: FilePath) -> Array:
    """(volumes, voxels)."""
    values, slope, intercept = read_stored(path)
    return values if (slope, intercept) == (1, 0) else values * slope + intercept


def read_mask(
    file: FilePath, grid: Grid, threshold: float | None = None, labels: Sequence[int] = ()
) -> Bools:
    """A mask on the data's grid, resampled to it by nearest neighbour if need be."""
    values, stored = np.nan_to_num(read_maps(file)), read_grid(file)
    if len(values) > 1:
        raise InputError(f"{file}: a mask must be one volume, and this has {len(values)}.")
    with about(file):
        inside = _inside(values[0], threshold, labels)
    if not stored.matches(grid):
        from nibabel.processing import resample_from_to  # imports SciPy, which is slow

        volume = inside.reshape(stored.shape, order="F").astype(np.uint8)
        image = nib.Nifti1Image(volume, stored.affine)
        moved = resample_from_to(image, (grid.shape, grid.affine), order=0, mode="grid-constant")
        inside = np.asarray(moved.dataobj).ravel(order="F") > 0
    if not inside.any():
        raise InputError(
            f"{file}: no voxel of this mask lies on the runs' grid. Check that it is not empty, "
            "and that it is in the same space as the runs."
        )
    return inside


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


def write_image(
    path: FilePath, values: Array, grid: Grid, description: str = "", tr: float | None = None
) -> None:
    """Write (voxels,) or (volumes, voxels) as gzipped NIfTI."""
    data = values.T.reshape(grid.shape + values.shape[:-1], order="F")
    image = nib.Nifti1Image(data.view(np.uint8) if data.dtype == bool else data, grid.affine)
    image.set_sform(grid.affine, code=grid.space)
    image.header.set_xyzt_units("mm", "sec" if tr else None)
    image.header["descrip"] = description
    if tr:
        image.header["pixdim"][4] = tr
    with (
        replacing(path) as partial,
        partial.open("wb") as raw,
        igzip.IGzipFile(filename="", mode="wb", compresslevel=1, fileobj=raw, mtime=0) as stream,
    ):
        image.to_stream(stream)
