"""Reading text, and writing files that are either whole or absent."""

import errno
import os
import re
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NoReturn

from rsaflow.errors import InputError

FilePath = str | Path
IMAGE_SUFFIXES = (".png", ".jpg", ".jpeg", ".tif", ".tiff", ".bmp", ".gif", ".webp")
CIFTI_SUFFIXES = (".dtseries.nii", ".dscalar.nii", ".dlabel.nii")
SURFACE_SUFFIXES = (*CIFTI_SUFFIXES, ".gii", ".gii.gz", ".annot")
VOLUME_SUFFIXES = (".nii", ".nii.gz", ".hdr", ".img", ".hdr.gz", ".img.gz", ".mgz", ".mgh")
BRAIN_SUFFIXES = (*VOLUME_SUFFIXES, *SURFACE_SUFFIXES)
POINTERS = (b"/annex/objects/", b"version https://git-lfs")
# The files that this process has written, which a job lists in the ledger of results.
written: list[Path] = []


def read_text(path: FilePath) -> str:
    try:
        return Path(path).read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(f"{path}: this is not UTF-8 text. Save it as 'CSV UTF-8'.") from None
    except OSError as error:
        require_content(path)
        raise InputError(f"{path}: {error.strerror}. Check the path.") from None


def require_content(path: FilePath) -> None:
    """Refuse what DataLad, git-annex and Git LFS leave in place of a file until it is fetched."""
    file, fetch = Path(path), "Fetch it with `datalad get`, `git annex get` or `git lfs pull`."
    if file.is_symlink() and not file.exists():
        target = str(file.readlink())
        advice = fetch if "annex" in target else "Mend the link."
        raise InputError(f"{path}: this is a broken link, to {target}. {advice}")
    if file.is_file() and file.stat().st_size < 400 and file.read_bytes().startswith(POINTERS):
        raise InputError(f"{path}: this only points to its content, which is not here. {fetch}")


def with_companions(path: str) -> list[str]:
    """An Analyze or NIfTI pair is named by one of its files, and read from all."""
    pair = re.fullmatch(r"(.*)\.(?:hdr|img)(\.gz)?", path)
    others = [f"{pair[1]}.{end}{pair[2] or ''}" for end in ("hdr", "img", "mat")] if pair else []
    return [path, *(file for file in others if file != path and Path(file).is_file())]


@contextmanager
def replacing(path: FilePath) -> Iterator[Path]:
    """Yield a hidden path to write to, which takes the place of `path` once it is complete."""
    target = Path(path)
    target.parent.mkdir(parents=True, exist_ok=True)
    partial = target.with_name(f".{target.name}.{os.getpid()}.partial")
    try:
        yield partial
        partial.replace(target)
        written.append(target)
    except (OSError, RuntimeError) as error:
        # HDF5 fails again as it closes the file, and then gives the number only in its text.
        quoted = re.search(r"errno = (\d+)", str(error))
        number = int(quoted[1]) if quoted else getattr(error, "errno", 0)
        if number not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise
        raise InputError(
            f"{path}: this could not be written ({os.strerror(number)}). Make room, and run again."
        ) from None
    finally:
        partial.unlink(missing_ok=True)


def require_writable(folder: FilePath) -> None:
    try:
        Path(folder).mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryFile(dir=folder, buffering=0) as probe:
            probe.write(bytes(2**16))
    except OSError as error:
        raise InputError(
            f"{folder}: nothing can be written here ({error.strerror}). Make room or allow it, or "
            "start rsaflow from another folder: results go below the one that it starts in."
        ) from None


def save_arrays(path: FilePath, arrays: Mapping[str, Any]) -> None:
    import numpy as np  # the command starts without it

    with replacing(path) as partial, partial.open("wb") as stream:
        np.savez_compressed(stream, allow_pickle=False, **arrays)


def write_text(path: FilePath, text: str) -> None:
    with replacing(path) as partial:
        partial.write_text(text, encoding="utf-8")


def refuse_unreadable(path: str | Path, kind: str, error: Exception, advice: str) -> NoReturn:
    """What a reader raised, as a message; unless the file has no content to read."""
    require_content(path)
    reason = (str(error) or type(error).__name__).splitlines()[0]
    raise InputError(f"{path}: this cannot be read as {kind} ({reason}). {advice}") from None
