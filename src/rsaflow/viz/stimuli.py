"""How the conditions look in figures: their labels, colours and thumbnails."""

from collections.abc import Iterable

import numpy as np
from PIL import Image, ImageOps

from rsaflow.io.conditions import Conditions
from rsaflow.io.images import border_colour, read_image
from rsaflow.viz.style import DPI, GREY, INK, category_colours

LARGEST = 256  # pixels
NOISE = 3  # levels by which a compressed background may vary


class Stimuli:
    def __init__(self, conditions: Conditions, colour_by: str = "") -> None:
        self.conditions = conditions
        self.colour_by = colour_by
        self.files = conditions.images
        levels = conditions.levels(colour_by) if colour_by else []
        self._palette = dict(zip(levels, category_colours(len(levels)), strict=True))
        self._cutouts: dict[str, Image.Image] = {}
        self._thumbnails: dict[tuple[str, int], Image.Image] = {}

    def categories(self, ids: Iterable[str]) -> list[str]:
        return self.conditions.values(self.colour_by, ids) if self.colour_by else ["" for _ in ids]

    def colours(self, ids: Iterable[str]) -> list[str]:
        return [
            self._palette.get(level, GREY if self._palette else INK)
            for level in self.categories(ids)
        ]

    def legend(self, ids: Iterable[str]) -> dict[str, str]:
        shown = set(self.categories(ids))
        return {level: colour for level, colour in self._palette.items() if level in shown}

    def pictured(self, ids: Iterable[str]) -> bool:
        """Whether these conditions are mostly shown as pictures."""
        return bool(np.mean([name in self.files for name in ids]) >= 0.5)

    def thumbnail(self, name: str, inches: float) -> Image.Image:
        """The condition's image in a square of that side, with a uniform background cut away."""
        if name not in self._cutouts:
            self._cutouts[name] = _cutout(read_image(self.files[name], LARGEST))
        side = round(inches * DPI)
        if (name, side) not in self._thumbnails:
            self._thumbnails[name, side] = _fitted(self._cutouts[name], side)
        return self._thumbnails[name, side]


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
