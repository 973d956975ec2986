"""The pictures of a page, as one layer."""

import numpy as np
from matplotlib.artist import Artist
from matplotlib.backend_bases import RendererBase
from PIL import Image

from rsaflow.viz.style import DPI


class Pictures(Artist):
    """Pictures that have the output's resolution, and so are copied to it without resampling."""

    def __init__(self) -> None:
        super().__init__()
        self._placed: list[tuple[Image.Image, int, int]] = []

    def add(self, image: Image.Image, x: float, y: float) -> None:
        """Centre an RGBA image on a point, in inches from the page's top left corner."""
        self._placed.append(
            (image, round(x * DPI - image.width / 2), round(y * DPI - image.height / 2))
        )

    def draw(self, renderer: RendererBase) -> None:
        if not self._placed:
            return
        corners = np.array([(x, y, x + own.width, y + own.height) for own, x, y in self._placed])
        left, top = corners[:, :2].min(axis=0).tolist()
        right, bottom = corners[:, 2:].max(axis=0).tolist()
        layer = Image.new("RGBA", (right - left, bottom - top))
        for image, x, y in self._placed:
            layer.alpha_composite(image, (x - left, y - top))
        x, y = np.round(self.get_transform().transform((left / DPI, bottom / DPI)), 2)
        pen = renderer.new_gc()
        renderer.draw_image(pen, x, y, np.asarray(layer)[::-1].copy())
        pen.restore()
