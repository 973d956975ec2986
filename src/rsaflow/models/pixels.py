"""The models that are pixels, filtered pixels or counts of pixels."""

from collections.abc import Callable

import numpy as np
from PIL import Image

from rsaflow.arrays import Array, Floats
from rsaflow.models.catalogue import ModelSettings
from rsaflow.models.dissimilarity import Dissimilarities, correlate
from rsaflow.models.imaging import Blur, gaussian, rgb_to_lab
from rsaflow.models.stimuli import Stimuli
from rsaflow.models.threads import in_threads

LOW_RESOLUTION = 28
BINS = 6
BLUR_SIGMA = 1 / 35  # of the frame's longer side: 5 pixels in 175


def colour(stimuli: Stimuli, settings: ModelSettings) -> Dissimilarities:
    return correlate(lambda i: rgb_to_lab(stimuli.rgb[i]), stimuli.ids, settings.threads)


def colour_low(stimuli: Stimuli, settings: ModelSettings) -> Dissimilarities:
    return correlate(lambda i: rgb_to_lab(_reduced(stimuli.rgb[i])), stimuli.ids, settings.threads)


def grey(stimuli: Stimuli, settings: ModelSettings) -> Dissimilarities:
    return _of_grey(lambda image: image, stimuli, settings)


def grey_low(stimuli: Stimuli, settings: ModelSettings) -> Dissimilarities:
    return _of_grey(lambda image: _reduced(image.astype(np.float32)), stimuli, settings)


def low_pass(stimuli: Stimuli, settings: ModelSettings) -> Dissimilarities:
    return _of_grey(_blur(stimuli), stimuli, settings)


def high_pass(stimuli: Stimuli, settings: ModelSettings) -> Dissimilarities:
    blur = _blur(stimuli)
    return _of_grey(lambda image: image - blur(image), stimuli, settings)


def silhouette(stimuli: Stimuli, settings: ModelSettings) -> Dissimilarities:
    return correlate(lambda i: stimuli.figures[i], stimuli.ids, settings.threads)


def colour_histogram(stimuli: Stimuli, settings: ModelSettings) -> Dissimilarities:
    def figure_colours(index: int) -> Floats:
        lab = rgb_to_lab(stimuli.rgb[index][stimuli.figures[index]])
        # Rounded, or the last bits of a = b = 0 would spread greys over several bins.
        return lab.round(6).T.astype(np.float32, order="C")

    figures = list(in_threads(figure_colours, range(len(stimuli.ids)), settings.threads, "Colours"))
    low = np.min([lab.min(axis=1) for lab in figures], axis=0).astype(float)[:, None]
    high = np.max([lab.max(axis=1) for lab in figures], axis=0).astype(float)[:, None]
    width = np.where(high > low, high - low, 1) / BINS

    def counts(index: int) -> Array:
        bins = np.minimum(((figures[index] - low) / width).astype(np.intp), BINS - 1)
        return np.bincount(np.ravel_multi_index(tuple(bins), (BINS,) * 3), minlength=BINS**3)

    return correlate(counts, stimuli.ids, settings.threads)


def _of_grey(
    vector: Callable[[Floats], Array], stimuli: Stimuli, settings: ModelSettings
) -> Dissimilarities:
    return correlate(lambda i: vector(stimuli.grey(i)), stimuli.ids, settings.threads)


def _reduced(pixels: Array) -> Array:
    image = Image.fromarray(pixels)
    size = [max(1, round(side * LOW_RESOLUTION / max(image.size))) for side in image.size]
    return np.asarray(image.resize((size[0], size[1]), Image.Resampling.BICUBIC))


def _blur(stimuli: Stimuli) -> Blur:
    sigma = BLUR_SIGMA * max(stimuli.shape)
    return Blur(gaussian(sigma, round(4 * sigma)), stimuli.shape)
