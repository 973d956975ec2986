"""S-CIELAB (Zhang and Wandell 1997): colour differences after the eye's blur."""

import math

import numba
import numpy as np

from rsaflow.arrays import Floats
from rsaflow.models.catalogue import ModelSettings
from rsaflow.models.dissimilarity import Dissimilarities
from rsaflow.models.imaging import WHITE, Blur, gaussian, rgb_to_xyz, transform, xyz_to_lab
from rsaflow.models.stimuli import Stimuli
from rsaflow.models.threads import in_threads

XYZ_TO_OPPONENT = np.array(
    [
        [0.2787336, 0.7218031, -0.1065520],
        [-0.4487736, 0.2898056, 0.0771569],
        [0.0859513, -0.5899859, 0.5011089],
    ]
)
OPPONENT_TO_XYZ = np.linalg.inv(XYZ_TO_OPPONENT)
# For luminance, red–green and blue–yellow: (full width at half maximum in degrees, weight).
GAUSSIANS = (
    ((0.05, 1.00327), (0.225, 0.114416), (7.0, -0.117686)),
    ((0.0685, 0.616725), (0.826, 0.383275)),
    ((0.0920, 0.567885), (0.6451, 0.432115)),
)
FINE_RATE = 224  # samples a degree at which the narrowest Gaussian is resolved
ROWS = 8  # images compared with all later ones in one task
PIXELS = 1024  # keeps that part of those images in the processor's cache


def scielab(stimuli: Stimuli, settings: ModelSettings) -> Dissimilarities:
    count, (height, width), threads = len(stimuli.ids), stimuli.shape, settings.threads
    eye = SpatialLab(width / settings.degrees, stimuli.shape)
    labs = np.empty((count, 3, height * width), np.float32)

    def convert(index: int) -> None:
        labs[index] = eye(rgb_to_xyz(stimuli.rgb[index])).reshape(-1, 3).T

    list(in_threads(convert, range(count), threads, "S-CIELAB images"))
    sums, firsts = np.zeros((count, count)), range(0, count, ROWS)
    list(in_threads(lambda i: _sum_delta_e(labs, i, sums), firsts, threads, "S-CIELAB pairs"))
    return Dissimilarities((sums + sums.T) / (height * width))


class SpatialLab:
    """Turns (height, width, 3) XYZ images of one shape into S-CIELAB.

    At most sampling rates the published kernels do not quite sum to 1, which changes the colour
    of a uniform field. They are rescaled unless `unit_gain` is false.
    """

    def __init__(
        self, samples_per_degree: float, shape: tuple[int, ...], unit_gain: bool = True
    ) -> None:
        def blur(width: float) -> Blur:
            kernel = _kernel(width, samples_per_degree)
            return Blur(kernel / kernel.sum() if unit_gain else kernel, shape)

        self._channels = [[(weight, blur(width)) for width, weight in terms] for terms in GAUSSIANS]

    def __call__(self, xyz: Floats, white: Floats = WHITE) -> Floats:
        opponent = transform(xyz, XYZ_TO_OPPONENT)
        for index, blurs in enumerate(self._channels):
            plane = opponent[..., index].copy()
            opponent[..., index] = sum(weight * blur(plane) for weight, blur in blurs)
        return xyz_to_lab(transform(opponent, OPPONENT_TO_XYZ), white)


def _kernel(degrees: float, samples_per_degree: float) -> Floats:
    factor = math.ceil(FINE_RATE / samples_per_degree)
    rate = samples_per_degree * factor
    radius = math.ceil(rate / 2) - 1
    fine = gaussian((degrees * rate - 1) / math.sqrt(8 * math.log(2)), radius)
    triangle = 1 - np.abs(np.arange(1 - factor, factor)) / factor
    smooth = np.convolve(fine, triangle)[factor - 1 :][: len(fine)]
    return smooth[radius % factor :: factor]


@numba.njit(cache=True, nogil=True, fastmath=True)
def _sum_delta_e(labs: Floats, first: int, sums: Floats) -> None:
    """Add up ΔE over pixels, between each of ROWS images and every later one."""
    for start in range(0, labs.shape[2], PIXELS):
        pixels = slice(start, start + PIXELS)
        for j in range(first + 1, len(labs)):
            l2, a2, b2 = labs[j, 0][pixels], labs[j, 1][pixels], labs[j, 2][pixels]
            for i in range(first, min(first + ROWS, j)):
                l1, a1, b1 = labs[i, 0][pixels], labs[i, 1][pixels], labs[i, 2][pixels]
                total = np.float32(0)
                for x in range(len(l1)):
                    dl, da, db = l1[x] - l2[x], a1[x] - a2[x], b1[x] - b2[x]
                    total += np.sqrt(dl * dl + da * da + db * db)
                sums[i, j] += total
