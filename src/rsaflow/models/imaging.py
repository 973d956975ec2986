"""Colour spaces, with the channels last, and blurs with mirrored edges."""

import numpy as np

from rsaflow.arrays import Array, Floats

GREY_WEIGHTS = np.array([0.299, 0.587, 0.114])
RGB_TO_XYZ = np.array(
    [[0.412453, 0.357580, 0.180423], [0.212671, 0.715160, 0.072169], [0.019334, 0.119193, 0.950227]]
)
WHITE = RGB_TO_XYZ.sum(axis=1)  # D65 as the matrix rounds it, so that greys have no hue

_STORED = np.arange(256) / 255
_LINEAR = np.where(_STORED > 0.04045, ((_STORED + 0.055) / 1.055) ** 2.4, _STORED / 12.92)
_ROOTS_TO_LAB = np.array([[0.0, 116, 0], [500, -500, 0], [0, 200, -200]])
_KNEE = 6 / 29


def rgb_to_grey(rgb: Array) -> Floats:
    """From 0 to 255, weighting the stored values."""
    return rgb.astype(float) @ GREY_WEIGHTS


def rgb_to_xyz(rgb: Array) -> Floats:
    """From 8-bit sRGB."""
    return transform(_LINEAR.take(rgb), RGB_TO_XYZ)


def xyz_to_lab(xyz: Floats, white: Floats = WHITE) -> Floats:
    relative = transform(xyz, np.diag(1 / white))
    roots = np.cbrt(relative)
    dark = relative < _KNEE**3
    roots[dark] = relative[dark] / (3 * _KNEE**2) + 4 / 29
    lab = transform(roots, _ROOTS_TO_LAB)
    lab[..., 0] -= 16
    return lab


def rgb_to_lab(rgb: Array) -> Floats:
    return xyz_to_lab(rgb_to_xyz(rgb))


def transform(colours: Floats, matrix: Floats) -> Floats:
    return (colours.reshape(-1, 3) @ matrix.T).reshape(colours.shape)


class Blur:
    """A symmetric kernel of odd length, applied down and across images of one shape."""

    def __init__(self, kernel: Floats, shape: tuple[int, ...]) -> None:
        self._down, self._across = (_matrix(kernel, length) for length in shape)

    def __call__(self, image: Floats) -> Floats:
        return self._down @ image @ self._across.T


def gaussian(sigma: float, radius: int) -> Floats:
    kernel = np.exp(-0.5 * (np.arange(-radius, radius + 1) / sigma) ** 2)
    return kernel / kernel.sum()


def _matrix(kernel: Floats, length: int) -> Floats:
    sources = np.pad(np.arange(length), len(kernel) // 2, mode="symmetric")
    windows = np.lib.stride_tricks.sliding_window_view(sources, len(kernel))
    matrix = np.array([np.bincount(window, kernel, length) for window in windows])
    return np.where(np.abs(matrix) > 1e-20, matrix, 0)  # subnormal tails are slow to multiply
