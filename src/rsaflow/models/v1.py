"""The V1 model: 48 maps of simple cells and 16 of complex cells."""

from collections.abc import Iterable, Iterator
from functools import partial

import numpy as np

from rsaflow.arrays import Floats
from rsaflow.models.catalogue import ModelSettings
from rsaflow.models.cells import ORIENTATIONS, pool, simple_cells
from rsaflow.models.colour import rgb_to_grey
from rsaflow.models.dissimilarity import Dissimilarities, correlation_distances
from rsaflow.models.parallel import for_each, in_threads, progress
from rsaflow.models.stimuli import Stimuli

# Each complex cell's window, and the sizes of the simple cells that it pools.
GROUPS = {4: (7, 9), 6: (11, 13, 15), 9: (17, 19, 21), 12: (23, 25, 27, 29)}
MARGIN = 29 // 2
BLOCKS = sum(len(sizes) + 1 for sizes in GROUPS.values())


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
            for_each(task, len(padded), threads)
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
    return progress(cell_maps(images, threads), "V1 maps", BLOCKS)
