"""Stimulus images."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from rsaflow.arrays import Array
from rsaflow.errors import InputError
from rsaflow.io.files import FilePath

MOST_PIXELS = 80_000_000
PLAIN_BORDER = 0.6  # the share of the border that a uniform background must cover


@contextmanager
def _opened(path: FilePath) -> Iterator[Image.Image]:
    try:
        with Image.open(path) as stored:
            if stored.width * stored.height > MOST_PIXELS:
                raise InputError(
                    f"{path}: its {stored.width} × {stored.height} pixels are past the limit of "
                    f"{MOST_PIXELS:,}. Scale it down."
                )
            yield stored
    except (OSError, SyntaxError, Image.DecompressionBombError) as error:
        raise InputError(
            f"{path}: this cannot be read as an image ({error}). Save it as PNG."
        ) from None


def check_image(path: FilePath) -> None:
    """Refuse what the file's structure shows to be unreadable, without decoding it."""
    with _opened(path) as stored:
        stored.verify()


def read_image(path: FilePath, longest: int | None = None) -> Image.Image:
    """Any image as 8-bit RGBA, upright. A large JPEG may be read at no less than `longest`."""
    with _opened(path) as stored:
        if longest:
            stored.draft(None, (longest, longest))
        image = ImageOps.exif_transpose(stored)
        if image.mode == "F" or image.mode.startswith("I"):
            image = _eight_bit_grey(np.asarray(image), path)
        return image.convert("RGBA")


def is_lossy(path: FilePath) -> bool:
    """Whether a readable image is stored in a way that changes pixels to save space."""
    with Image.open(path) as stored:
        if stored.format == "WEBP":
            return b"VP8L" not in Path(path).read_bytes()  # the chunk of a lossless picture
        compression = str(stored.info.get("compression"))
        return stored.format in ("JPEG", "MPO", "AVIF") or "jpeg" in compression


def border(pixels: Array) -> Array:
    return np.concatenate([pixels[0], pixels[-1], pixels[:, 0], pixels[:, -1]])


def border_colour(pixels: Array, tolerance: int = 0) -> Array | None:
    """The colour that covers most of an image's border, to within some levels, if one does."""
    edge = border(pixels)
    colour = np.median(edge, axis=0).astype(pixels.dtype)
    near = (np.abs(edge.astype(float) - colour) <= tolerance).all(axis=1)
    return colour if near.mean() >= PLAIN_BORDER else None


def _eight_bit_grey(levels: Array, path: FilePath) -> Image.Image:
    """Pillow would clip 16-bit grey, not scale it."""
    if levels.dtype.kind == "f" or levels.min() < 0 or levels.max() > 65535:
        raise InputError(
            f"{path}: its values do not say which is black and which white. "
            "Save it as an 8-bit or 16-bit PNG."
        )
    return Image.fromarray(np.round(levels / 257).astype(np.uint8))
