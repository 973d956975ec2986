"""The V1 model: 48 maps of simple cells and 16 of complex cells. HMAX shares its filters."""

from collections.abc import Iterable, Iterator
from functools import cache, partial

import numba
import numpy as np
from tqdm import tqdm

from rsaflow.arrays import Floats
from rsaflow.models.catalogue import ModelSettings
from rsaflow.models.dissimilarity import Dissimilarities, correlation_distances
from rsaflow.models.imaging import rgb_to_grey
from rsaflow.models.stimuli import Stimuli
from rsaflow.models.threads import in_threads

# Each complex cell's window, and the sizes of the simple cells that it pools.
GROUPS = {4: (7, 9), 6: (11, 13, 15), 9: (17, 19, 21), 12: (23, 25, 27, 29)}
MARGIN = 29 // 2
BLOCKS = sum(len(sizes) + 1 for sizes in GROUPS.values())
ORIENTATIONS = (0, 90, 45, -45)  # of the preferred stripes: degrees anticlockwise from vertical
SMALLEST = 7
ASPECT_RATIO = 0.3
RUN = 640  # pixels filtered together, few enough for the processor's first cache


def v1(stimuli: Stimuli, settings: ModelSettings) -> Dissimilarities:
    blocks = _responses(stimuli, settings.threads, framed=False)
    return Dissimilarities(correlation_distances(blocks, stimuli.ids, settings.threads))


def v1_framed(stimuli: Stimuli, settings: ModelSettings) -> Dissimilarities:
    blocks = _responses(stimuli, settings.threads, framed=True)
    return Dissimilarities(correlation_distances(blocks, stimuli.ids, settings.threads))


def v1_averaged(stimuli: Stimuli, settings: ModelSettings) -> Dissimilarities:
    total = np.zeros((len(stimuli.ids), *stimuli.shape), np.float32)
    for block in _responses(stimuli, settings.threads, framed=False):
        total += block.sum(axis=1)
    return Dissimilarities(correlation_distances([total], stimuli.ids, settings.threads))


def cell_maps(padded: list[Floats], threads: int = 1) -> Iterator[Floats]:
    """(images, orientations, height, width) responses: each group's simple cells, then complex.

    The grey images are float32 with MARGIN added all round. Each block overwrites the last.
    """
    height, width = (side - 2 * MARGIN for side in padded[0].shape)
    block, strongest = np.zeros((2, len(padded), len(ORIENTATIONS), height, width), np.float32)

    def simple(size: int, index: int) -> None:
        spare = MARGIN - size // 2
        image = padded[index][spare:, spare:][: height + size - 1, : width + size - 1]
        simple_cells(image, size, block[index])
        np.maximum(block[index], 0, out=block[index])
        np.maximum(strongest[index], block[index], out=strongest[index])

    def pooled(window: int, index: int) -> None:
        block[index] = pool(strongest[index], window, 1, window // 2)
        strongest[index] = 0

    for window, sizes in GROUPS.items():
        for task in [*(partial(simple, size) for size in sizes), partial(pooled, window)]:
            list(in_threads(task, range(len(padded)), threads))
            yield block


def _responses(stimuli: Stimuli, threads: int, framed: bool) -> Iterable[Floats]:
    def padded(index: int) -> Floats:
        image, background = stimuli.grey(index).astype(np.float32), stimuli.backgrounds[index]
        if framed:
            return np.pad(image, MARGIN)
        if background is None:
            return np.pad(image, MARGIN, mode="symmetric")
        return np.pad(image, MARGIN, constant_values=float(rgb_to_grey(np.array(background))))

    images = list(in_threads(padded, range(len(stimuli.ids)), threads))
    return tqdm(cell_maps(images, threads), "V1 maps", BLOCKS, delay=3)


def simple_cells(image: Floats, size: int, out: Floats) -> None:
    """Fill (4, height, width) `out` with signed responses over the norm of their patch.

    `image` is float32, and size − 1 larger than `out` each way. A black patch gives 0.
    Filtering is direct, not by FFT: its rounding error then scales with each patch's own norm, so
    dividing by that norm stays accurate in dark parts of an image.
    """
    _filter(np.ascontiguousarray(image), _folded_filters(size), out)


def gabor(size: int, degrees: float) -> Floats:
    wavelength = 2 * size / (4 - 0.05 * (size - SMALLEST) / 2)
    down, right = np.indices((size, size)) - size // 2
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    across, along = right * cos - down * sin, right * sin + down * cos
    envelope = np.exp(-(across**2 + (ASPECT_RATIO * along) ** 2) / (2 * (0.8 * wavelength) ** 2))
    weights = envelope * np.cos(2 * np.pi * across / wavelength)
    weights[np.hypot(down, right) > size / 2] = 0
    weights -= weights.mean()
    return weights / np.linalg.norm(weights)


@cache
def _folded_filters(size: int) -> Floats:
    """One quadrant of each filter, orientation last: their symmetries give the other three."""
    quadrant = np.dstack([gabor(size, angle) for angle in ORIENTATIONS])[size // 2 :, size // 2 :]
    quadrant[0] /= 2  # folding counts the axes twice
    quadrant[:, 0] /= 2
    return quadrant.astype(np.float32, order="C")


@numba.njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _filter(image: Floats, folded: Floats, out: Floats) -> None:
    radius, stride = len(folded) - 1, image.shape[1]
    height, width = out.shape[1:]
    # The image is filtered as one long row, whose wrapped-around parts are then left out.
    flat = np.zeros(image.size + RUN + stride, np.float32)
    pixels = image.ravel()
    for x in range(len(pixels)):
        flat[x] = pixels[x]
    responses = np.empty((4, height * stride + RUN), np.float32)
    for start in range(0, height * stride, RUN):
        sums = _filter_run(flat, start + radius * stride + radius, stride, folded)
        for orientation in range(4):
            target = responses[orientation, start:]
            for x in range(RUN):
                target[x] = sums[orientation * RUN + x]
    scales = _inverse_patch_norms(image, 2 * radius + 1)
    for orientation in range(4):
        for y in range(height):
            source = responses[orientation, y * stride :]
            target, scale = out[orientation, y], scales[y]
            for x in range(width):
                target[x] = source[x] * scale[x]


@numba.njit(cache=True, nogil=True, fastmath=True)
def _filter_run(flat: Floats, centre: int, stride: int, folded: Floats) -> Floats:
    sums = np.zeros(4 * RUN, np.float32)
    for dy in range(len(folded)):
        for dx in range(len(folded)):
            upright, level = folded[dy, dx, 0], folded[dy, dx, 1]
            oblique, mirrored = folded[dy, dx, 2], folded[dy, dx, 3]
            # Slices, because the loop below is not vectorised if it adds offsets to x.
            a, b = flat[centre + dy * stride + dx :], flat[centre - dy * stride - dx :]
            c, d = flat[centre + dy * stride - dx :], flat[centre - dy * stride + dx :]
            for x in range(RUN):
                falling, rising = a[x] + b[x], c[x] + d[x]
                sums[x] += upright * (falling + rising)
                sums[RUN + x] += level * (falling + rising)
                sums[2 * RUN + x] += oblique * falling + mirrored * rising
                sums[3 * RUN + x] += mirrored * falling + oblique * rising
    return sums


@numba.njit(cache=True, nogil=True, error_model="numpy")
def _inverse_patch_norms(image: Floats, size: int) -> Floats:
    height, width = image.shape
    scales = np.empty((height - size + 1, width - size + 1), np.float32)
    columns, running = np.zeros(width), np.zeros(width + 1)
    for y in range(size - 1):
        for x in range(width):
            columns[x] += np.float64(image[y, x]) ** 2
    for y in range(len(scales)):
        entering, leaving, scale = image[y + size - 1], image[y], scales[y]
        total = 0.0
        for x in range(width):
            columns[x] += np.float64(entering[x]) ** 2
            total += columns[x]
            running[x + 1] = total
            columns[x] -= np.float64(leaving[x]) ** 2
        ends = running[size:]
        for x in range(len(scale)):
            # Only a black patch is below the floor, and its response is exactly 0.
            scale[x] = np.float32(1) / np.sqrt(np.float32(max(ends[x] - running[x], 1e-6)))
    return scales


@numba.njit(cache=True, nogil=True, fastmath=True)
def pool(maps: Floats, window: int, step: int, before: int) -> Floats:
    """Maxima of non-negative maps in windows that start `before` each step, cut at the edges."""
    count, height, width = maps.shape
    out = np.empty((count, -(-height // step), -(-width // step)), np.float32)
    columns, row = np.zeros(width + window, np.float32), np.empty(width, np.float32)
    inside = columns[before:]
    for index in range(count):
        for y in range(out.shape[1]):
            columns[:] = row[:] = 0
            for source in range(max(y * step - before, 0), min(y * step - before + window, height)):
                for x in range(width):
                    inside[x] = max(inside[x], maps[index, source, x])
            for shift in range(window):
                shifted = columns[shift:]
                for x in range(width):
                    row[x] = max(row[x], shifted[x])
            for x in range(out.shape[2]):
                out[index, y, x] = row[np.uint64(x * step)]
    return out
