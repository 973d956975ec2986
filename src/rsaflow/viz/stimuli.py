"""How the conditions look in figures: their labels, colours and thumbnails."""

from collections.abc import Iterable, Sequence
from typing import Self

import numpy as np
from PIL import Image, ImageOps

from rsaflow.errors import InputError, listing
from rsaflow.io.conditions import Conditions
from rsaflow.io.images import border_colour, read_image
from rsaflow.viz.style import GREY, INK, palette

LARGEST = 256  # pixels
NOISE = 3  # levels by which a compressed background may vary


class Stimuli:
    """The conditions of a table, coloured by the categories in its column `colour_by`."""

    def __init__(self, conditions: Conditions, colour_by: str = "") -> None:
        self.conditions = conditions
        self.colour_by = colour_by
        self.files = conditions.images
        self.palette = palette(conditions.levels(colour_by) if colour_by else [])
        self._cutouts: dict[str, Image.Image] = {}
        self._thumbnails: dict[tuple[str, int], Image.Image] = {}

    @classmethod
    def of(cls, ids: Iterable[object], **columns: Sequence[object]) -> Self:
        """Without a table: any of `label`, `category` and `image` (a file), one for each id."""
        names = list(map(str, ids))
        for column, values in columns.items():
            if column not in ("label", "category", "image") or len(values) != len(names):
                raise InputError(f"'{column}' is not one label, category or image for each id.")
        cells = {key: dict(zip(names, map(str, columns[key]), strict=True)) for key in columns}
        return cls(Conditions("", names, cells), "category" if "category" in columns else "")

    def categories(self, ids: Iterable[str]) -> list[str]:
        return self.conditions.values(self.colour_by, ids) if self.colour_by else ["" for _ in ids]

    def colours(self, ids: Iterable[str]) -> list[str]:
        other = GREY if self.palette else INK
        return [self.palette.get(level, other) for level in self.categories(ids)]

    def legend(self, ids: Iterable[str]) -> dict[str, str]:
        shown = set(self.categories(ids))
        return {level: colour for level, colour in self.palette.items() if level in shown}

    def pictured(self, ids: Iterable[str]) -> bool:
        """Whether these conditions are mostly shown as pictures."""
        return bool(np.mean([name in self.files for name in ids]) >= 0.5)

    def thumbnail(self, name: str, side: int) -> Image.Image:
        """The image in a square of so many pixels, with a uniform background cut away."""
        if name not in self._cutouts:
            self._cutouts[name] = _cutout(read_image(self.files[name], LARGEST))
        if (name, side) not in self._thumbnails:
            self._thumbnails[name, side] = _fitted(self._cutouts[name], side)
        return self._thumbnails[name, side]


def stimuli_for(ids: Sequence[str], stimuli: Stimuli | None) -> Stimuli:
    """The given stimuli, which must have these conditions, or else plain ones."""
    if stimuli and (absent := sorted(set(ids) - set(stimuli.conditions.ids))):
        raise InputError(f"the stimuli have no condition {listing(absent)}.")
    return stimuli or Stimuli.of(ids)


def _cutout(image: Image.Image) -> Image.Image:
    pixels = np.asarray(image)
    background = border_colour(pixels)
    if background is not None:
        rows = pixels.reshape(image.height, -1).astype(np.int16)
        differs = np.abs(rows - np.tile(background, image.width)) > NOISE
        plain = differs.view(np.uint32) == 0  # a pixel's four channels, read as one number
        # Only what a straight line from the border reaches: the same colour may recur inside.
        outside = np.zeros_like(plain)
        for turn in range(4):
            np.rot90(outside, turn)[:] |= np.logical_and.accumulate(np.rot90(plain, turn))
        if not outside.all():
            image.putalpha(Image.fromarray(pixels[..., 3] * ~outside))
    return _fitted(image, LARGEST) if max(image.size) > LARGEST else image


def _fitted(image: Image.Image, side: int) -> Image.Image:
    return ImageOps.contain(image, (side, side), Image.Resampling.LANCZOS)
