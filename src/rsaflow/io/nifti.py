"""NIfTI, Analyze and FreeSurfer volumes, with sizes in millimetres and times in seconds."""

import math
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import nibabel as nib
import numpy as np
from isal import igzip, isal_zlib
from nibabel.filebasedimages import ImageFileError
from nibabel.spatialimages import HeaderDataError

from rsaflow.arrays import Array, Floats, Ints
from rsaflow.errors import InputError, listing
from rsaflow.io.files import CIFTI_SUFFIXES, FilePath, refuse_unreadable, replacing
from rsaflow.io.paths import entities

RAW = "raw"  # the space of a run that is named as in a raw BIDS data set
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
    named: str = ""  # the space that the file's name gives
    fault: str = ""  # why the header cannot place the voxels, to follow "its header"

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    def matches(self, other: object) -> bool:
        if not isinstance(other, Grid):
            return False
        return self.shape == other.shape and np.allclose(self.affine, other.affine, atol=1e-3)

    def positions(self, voxels: Ints) -> Floats:
        """(voxels, 3) in mm."""
        indices = np.column_stack(np.unravel_index(voxels, self.shape, order="F"))
        return indices @ self.affine[:3, :3].T + self.affine[:3, 3]


@contextmanager
def readable(path: FilePath, kind: str = "NIfTI", faults: Any = UNREADABLE) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except faults as e:
        refuse_unreadable(path, kind, e, "If it is cut short or damaged, copy it again.")


def _open(path: FilePath) -> Any:
    with readable(path):
        image: Any = nib.load(path)
    if isinstance(image, nib.Cifti2Image):
        raise InputError(
            f"{path}: this is CIFTI, which is read if it is dense and its name ends in "
            f"{listing(CIFTI_SUFFIXES)}."
        )
    if isinstance(image, nib.MGHImage) and image.shape[1:3] == (1, 1):
        raise InputError(f"{path}: this holds vertices. Convert it to GIFTI, with mri_convert.")
    # AFNI lists its estimates along the fifth axis.
    is_volume = isinstance(image, nib.AnalyzeImage | nib.MGHImage) and image.ndim >= 3
    if not is_volume or sum(side > 1 for side in image.shape[3:]) > 1:
        raise InputError(
            f"{path}: this must be a 3-D or 4-D image in a .nii or .nii.gz file, or in a pair of "
            ".hdr and .img files; or a surface in a .gii or .dtseries.nii file."
        )
    if math.prod(image.shape[:3]) > MOST_VOXELS or math.prod(image.shape) > MOST_VALUES:
        raise InputError(
            f"{path}: its shape {image.shape} is past the limit of {MOST_VOXELS:,} voxels and "
            f"{MOST_VALUES:,} values. Crop it to the part that you analyse."
        )
    return image


def read_shape(path: FilePath) -> tuple[int, ...]:
    return tuple(map(int, _open(path).shape))


def read_grid(path: FilePath) -> Grid:
    image, named = _open(path), entities(path)
    affine, header = image.affine.copy(), image.header
    if isinstance(image, nib.MGHImage):
        return Grid(read_shape(path)[:3], affine, 1, named.get("space", "fsnative"))
    affine[:3] *= MILLIMETRES.get(_units(image)[0], 1.0)
    if "sform_code" in header:
        space = int(header["sform_code"] or header["qform_code"])
    else:  # SPM keeps an Analyze image's position in a .mat file
        space = 2 * Path(image.file_map["mat"].filename).is_file()
    raw = {"sub", "task"} <= set(named) and "desc" not in named and space < 3
    raw &= bool(re.search(r"_bold\.nii(\.gz)?$", str(path)))
    name = named.get("space") or named.get("tpl") or RAW * raw
    return Grid(image.shape[:3], affine, space, name, _fault(image, space))


def _fault(image: Any, space: int) -> str:
    header = image.header
    if not space:
        return "has no transform (neither sform nor qform)"
    if not np.isfinite(image.affine).all() or not (hand := np.linalg.det(image.affine)):
        return "has a transform that is empty or flat"
    both = header.get("sform_code", 0) and header["qform_code"]
    if both and hand * (header["pixdim"][0] or 1) < 0:  # the qform's handedness
        return "has an sform and a qform that disagree on left and right"
    return ""


def _units(image: Any) -> tuple[str, str]:
    return image.header.get_xyzt_units() if "xyzt_units" in image.header else ("", "")


def read_time_axis(path: FilePath) -> tuple[int, float, float, bool]:
    """A run's volumes, the header's step and offset in seconds, and whether it is just 1."""
    image = _open(path)
    if image.ndim < 4 or image.shape[3] < 2:
        raise InputError(f"{path}: a run must be a 4-D image, and this has shape {image.shape}.")
    if isinstance(image, nib.MGHImage):
        return int(image.shape[3]), float(image.header["tr"]) / 1000, 0, False
    unit = _units(image)[1]
    # Through its shortest decimal, so that a stored 1.97 stays 1.97.
    step, offset = (
        float(str(value)) * SECONDS.get(unit, 1.0)
        for value in (image.header["pixdim"][4], image.header.get("toffset", 0))
    )
    return image.shape[3], step, offset, bool(image.header["pixdim"][4] == 1)


@contextmanager
def _stored(path: FilePath) -> Iterator[Any]:
    """The image's array proxy. ISA-L inflates several times as fast as nibabel's zlib."""
    image = _open(path)
    with readable(path):
        if not str(path).lower().endswith(".nii.gz"):
            yield image.dataobj
            return
        with igzip.open(path) as stream:
            yield type(image).from_stream(stream).dataobj
            stream.read()  # gzip checks its checksum only at the end


def read_volumes(path: FilePath) -> Iterator[Array]:
    """Flat, and one at a time, for a file too large to hold."""
    with _stored(path) as stored:
        for volume in np.ndindex(stored.shape[3:]):
            yield stored[..., *volume].ravel(order="F")


def read_stored(path: FilePath) -> tuple[Array, float, float]:
    """(volumes, voxels) in the file's own type, and the slope and intercept that scale them."""
    with _stored(path) as stored:
        values = stored.get_unscaled()
    series = np.asarray(values).reshape(math.prod(stored.shape[:3]), -1, order="F").T
    return series, float(stored.slope), float(stored.inter)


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
