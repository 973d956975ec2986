"""HMAX's S2 and C2 layers: how closely each prototype is matched anywhere in an image.

‖x − p‖² = ‖x‖² − 2 x·p + ‖p‖². The products x·p at every position are a correlation, taken in
the frequency domain along rows and directly down columns. Every step is then a matrix product,
with under a third of the arithmetic of multiplying all windows by all prototypes.
"""

from collections.abc import Sequence

import numba
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from rsaflow.arrays import Floats


class Matcher:
    """Sets of (prototypes, orientations, side, side), ready for C1 bands of these widths."""

    def __init__(self, prototypes: Sequence[Floats], widths: Sequence[int]) -> None:
        self._sets = [[_Correlator(patches, width) for width in widths] for patches in prototypes]
        self._energies = np.concatenate(
            [np.square(patches, dtype=float).sum(axis=(1, 2, 3)) for patches in prototypes]
        )

    def __call__(self, bands: Sequence[Floats]) -> Floats:
        """Each prototype's smallest squared distance to a window of any band."""
        lowest = [
            np.min([match(band) for match, band in zip(correlators, bands, strict=True)], axis=0)
            for correlators in self._sets
        ]
        return np.maximum(np.concatenate(lowest) + self._energies, 0)


class _Correlator:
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
