"""Reading text, and writing files that are either whole or absent."""

import errno
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from rsaflow.errors import InputError

FilePath = str | Path
IMAGE_SUFFIXES = (".png", ".jpg", ".jpeg", ".tif", ".tiff", ".bmp", ".gif", ".webp")


def read_text(path: FilePath) -> str:
    try:
        return Path(path).read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(f"{path}: this is not UTF-8 text. Save it as 'CSV UTF-8'.") from None
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}. Check the path.") from None


@contextmanager
def replacing(path: FilePath) -> Iterator[Path]:
    """Yield a hidden path to write to, which takes the place of `path` once it is complete."""
    target = Path(path)
    target.parent.mkdir(parents=True, exist_ok=True)
    partial = target.with_name(f".{target.name}.{os.getpid()}.partial")
    try:
        yield partial
        partial.replace(target)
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


def save_arrays(path: FilePath, arrays: Mapping[str, Any]) -> None:
    with replacing(path) as partial, partial.open("wb") as stream:
        np.savez_compressed(stream, allow_pickle=False, **arrays)


def write_text(path: FilePath, text: str) -> None:
    with replacing(path) as partial:
        partial.write_text(text, encoding="utf-8")
