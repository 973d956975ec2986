"""HMAX (Serre et al. 2005) up to its C2 layer, and shape-tuned units on top of that."""

from collections.abc import Callable, Sequence
from importlib import resources
from itertools import cycle, islice
from pathlib import Path

import numba
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from PIL import Image, ImageOps

from rsaflow.arrays import Floats
from rsaflow.errors import InputError
from rsaflow.io.images import read_image
from rsaflow.io.results import Note, note
from rsaflow.models.catalogue import ModelSettings
from rsaflow.models.dissimilarity import Dissimilarities, correlation_distances
from rsaflow.models.imaging import rgb_to_grey
from rsaflow.models.stimuli import MID_GREY, Stimuli, on_background
from rsaflow.models.threads import in_threads
from rsaflow.models.v1 import ORIENTATIONS, pool, simple_cells

# Each C1 band's pooling window, and its two filter sizes.
BANDS = [(8 + 2 * band, (7 + 4 * band, 9 + 4 * band)) for band in range(8)]
PROTOTYPE_BAND = BANDS[1]
PROTOTYPE_SIDES = (4, 8, 12, 16)
PROTOTYPES_PER_SIDE = 250
SHAPE_UNITS = 64

# These are files in scikit-image's wheel. Its other samples are downloads, or not everyday scenes.
SHIPPED = (
    "astronaut.png",
    "brick.png",
    "camera.png",
    "chelsea.png",
    "coffee.png",
    "grass.png",
    "motorcycle_left.png",
    "rocket.jpg",
)
SHORTER_SIDE = 256
THUMBNAIL = (32, 32)
SAME_PICTURE = 0.99  # thumbnails this correlated are copies, perhaps resized or compressed


def hmax(stimuli: Stimuli, settings: ModelSettings) -> Dissimilarities:
    network = _Network(stimuli, settings)
    c2 = network.c2(stimuli.grey, len(stimuli.ids), "HMAX")
    matrix = correlation_distances([c2], stimuli.ids, settings.threads)
    return Dissimilarities(matrix, c2, network.notes)


def shape_tuned(stimuli: Stimuli, settings: ModelSettings) -> Dissimilarities:
    network = _Network(stimuli, settings)
    c2 = network.c2(stimuli.grey, len(stimuli.ids), "HMAX")
    photographs = islice(cycle(network.photographs), SHAPE_UNITS)
    views = [_random_view(photograph, stimuli.shape, network.rng) for photograph in photographs]
    centres = network.c2(views.__getitem__, SHAPE_UNITS, "Shape-tuned units")
    squared = np.column_stack([np.square(c2 - centre).sum(axis=1) for centre in centres])
    responses = np.exp(-squared / (2 * squared.mean()))
    matrix = correlation_distances([responses], stimuli.ids, settings.threads)
    return Dissimilarities(matrix, notes=network.notes)


def c1_band(image: Floats, window: int, sizes: Sequence[int]) -> Floats:
    """(orientations, rows, columns) maxima of the S1 responses to a grey image."""
    image = image.astype(np.float32, copy=False)
    height, width = image.shape
    strongest = np.zeros((len(ORIENTATIONS), height, width), np.float32)
    for size in sizes:
        if size <= min(height, width):
            inside = strongest[:, size // 2 : height - size // 2, size // 2 : width - size // 2]
            responses = np.empty(inside.shape, np.float32)
            simple_cells(image, size, responses)
            np.maximum(inside, np.abs(responses, out=responses), out=inside)
    return pool(strongest, window, window // 2, 0)


def cut_prototypes(photographs: Sequence[Floats], rng: np.random.Generator) -> list[Floats]:
    """For each side, (prototypes, orientations, side, side) fragments of C1."""
    bands = [c1_band(photograph, *PROTOTYPE_BAND) for photograph in photographs]

    def fragment(side: int) -> Floats:
        band = bands[rng.integers(len(bands))]
        top, left = (rng.integers(length - side + 1) for length in band.shape[1:])
        return band[:, top : top + side, left : left + side]

    return [
        np.array([fragment(side) for _ in range(PROTOTYPES_PER_SIDE)]) for side in PROTOTYPE_SIDES
    ]


class _Network:
    def __init__(self, stimuli: Stimuli, settings: ModelSettings) -> None:
        self.rng = np.random.default_rng(settings.seed)
        self.photographs = load_photographs(settings, stimuli)
        source = "the images given" if settings.prototype_images else "scikit-image's photographs"
        text = f"cut from {len(self.photographs)} of {source}, with seed {settings.seed}"
        self.notes: list[Note] = [note("setting", "prototypes", text)]
        widths = [len(range(0, stimuli.shape[1], window // 2)) for window, _ in BANDS]
        sets = cut_prototypes(self.photographs, self.rng)
        self._sets = [[_Correlator(patches, width) for width in widths] for patches in sets]
        self._energies = np.concatenate(
            [np.square(patches, dtype=float).sum(axis=(1, 2, 3)) for patches in sets]
        )
        self._threads = settings.threads

    def c2(self, grey: Callable[[int], Floats], count: int, label: str) -> Floats:
        """For each image, each prototype's least squared distance to a window of any band."""

        def respond(index: int) -> Floats:
            image = grey(index).astype(np.float32)
            bands = [c1_band(image, *band) for band in BANDS]
            lowest = [
                np.min([match(band) for match, band in zip(matchers, bands, strict=True)], axis=0)
                for matchers in self._sets
            ]
            return np.maximum(np.concatenate(lowest) + self._energies, 0)

        return np.array(list(in_threads(respond, range(count), self._threads, label)))


def _random_view(photograph: Floats, shape: tuple[int, ...], rng: np.random.Generator) -> Floats:
    """A part with the stimuli's proportions, from half to all of the largest that fits."""
    room = np.array(photograph.shape)
    extent = np.array(shape) * (room / shape).min() * rng.uniform(0.5, 1)
    (top, left), (height, width) = rng.uniform(0, room - extent), extent
    box = (left, top, left + width, top + height)
    image = Image.fromarray(photograph.astype(np.float32))
    return np.asarray(image.resize((shape[1], shape[0]), Image.Resampling.BILINEAR, box))


def shipped_photographs() -> list[Path]:
    return [Path(str(resources.files("skimage") / "data" / name)) for name in SHIPPED]


def load_photographs(settings: ModelSettings, stimuli: Stimuli) -> list[Floats]:
    """The grey images that prototypes are cut from. None may show the picture of a stimulus."""
    thumbnails = in_threads(lambda file: _thumbnail(_read(file)), stimuli.files, settings.threads)
    shown = np.array(list(thumbnails))

    def load(file: Path) -> Floats:
        image = _read(file)
        if not (thumbnail := _thumbnail(image)).any():
            raise InputError(f"{file}: this prototype image is blank. Use photographs.")
        if (likeness := shown @ thumbnail).max() > SAME_PICTURE:
            raise InputError(
                f"{file}: this prototype image shows the same picture as stimulus "
                f"'{stimuli.ids[likeness.argmax()]}'. Name prototype images that are not stimuli."
            )
        scaled = ImageOps.cover(image, (SHORTER_SIDE, SHORTER_SIDE), Image.Resampling.BICUBIC)
        return rgb_to_grey(np.asarray(scaled)).astype(np.float32)

    files = [Path(file) for file in settings.prototype_images] or shipped_photographs()
    return list(in_threads(load, files, settings.threads, "Prototype images"))


def _read(file: Path) -> Image.Image:
    return on_background(read_image(file, 2 * SHORTER_SIDE), MID_GREY)


def _thumbnail(image: Image.Image) -> Floats:
    """Centred and of length 1, or all zero for a blank image."""
    values = np.asarray(image.convert("L").resize(THUMBNAIL), dtype=float).ravel()
    values -= values.mean()
    return values / (np.linalg.norm(values) or 1)


class _Correlator:
    """S2 and C2 for (prototypes, orientations, side, side) and a C1 band of one width.

    ‖x − p‖² = ‖x‖² − 2 x·p + ‖p‖². The products x·p at every position are a correlation, taken in
    the frequency domain along rows and directly down columns. Every step is then a matrix product,
    with under a third of the arithmetic of multiplying all windows by all prototypes.
    """

    def __init__(self, prototypes: Floats, width: int) -> None:
        count, _, self._side, _ = prototypes.shape
        # The zeros after a row also serve as those before it. An odd period has no Nyquist term.
        period = max(width + self._side // 2, self._side) | 1
        frequencies = np.arange(period // 2 + 1)

        def waves(positions: Floats) -> Floats:
            """(frequencies × 2, positions): cosines and sines in turn."""
            angles = 2 * np.pi / period * np.outer(frequencies, positions)
            pairs = np.stack([np.cos(angles), np.sin(angles)], axis=1)
            return pairs.reshape(-1, len(positions)).astype(np.float32)

        self._forward = waves(np.arange(width, dtype=float))
        self._inverse = np.ascontiguousarray(self._forward.T * np.float32(-4 / period))
        self._inverse[:, :2] /= 2  # frequency 0 has no mirror image to stand for
        offsets = np.arange(self._side, dtype=float) - (self._side - 1) // 2
        columns_first = prototypes.transpose(3, 2, 1, 0).reshape(self._side, -1)
        self._spectra = (waves(offsets) @ columns_first).reshape(len(frequencies), -1, count)

    def __call__(self, band: Floats) -> Floats:
        """The minimum of ‖x‖² − 2 x·p over the band's windows x, for each prototype p."""
        orientations, height, width = band.shape
        before = (self._side - 1) // 2
        rows = np.zeros((height + self._side - 1, orientations, width), np.float32)
        rows[before : before + height] = band.transpose(1, 0, 2)
        spectra = self._forward @ rows.reshape(-1, width).T
        length = self._side * orientations
        windows = sliding_window_view(spectra, length, axis=1)[:, ::orientations]
        cosines, sines = windows[0::2], windows[1::2]
        # Complex multiplication, written as a real matrix.
        blocks = np.empty((len(cosines), 2, height, 2, length), np.float32)
        blocks[:, 0, :, 0], blocks[:, 0, :, 1], blocks[:, 1, :, 0] = cosines, sines, sines
        np.negative(cosines, out=blocks[:, 1, :, 1])
        products = blocks.reshape(len(blocks), 2 * height, -1) @ self._spectra
        scores = self._inverse @ products.reshape(len(spectra), -1)
        return _lowest(scores.reshape(width, height, -1), rows, self._side)


@numba.njit(cache=True, nogil=True, fastmath=True)
def _lowest(scores: Floats, rows: Floats, side: int) -> Floats:
    """The minimum over positions of each score plus its window's ‖x‖²."""
    width, height, count = scores.shape
    before = (side - 1) // 2
    sums = np.zeros((len(rows) + 1, width + side))  # of all squares above and to the left
    for y in range(len(rows)):
        total = 0.0
        for x in range(before, width + side - 1):
            if x < before + width:
                for orientation in range(rows.shape[1]):
                    total += rows[y, orientation, x - before] ** 2
            sums[y + 1, x + 1] = sums[y, x + 1] + total
    lowest = np.full(count, np.finfo(np.float32).max, np.float32)
    for x in range(width):
        for y in range(height):
            right = sums[y + side, x + side] - sums[y, x + side]
            left = sums[y + side, x] - sums[y, x]
            energy = np.float32(right - left)
            for index in range(count):
                lowest[index] = min(lowest[index], scores[x, y, index] + energy)
    return lowest
