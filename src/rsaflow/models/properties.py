"""Low-level properties of each image, after Baldassi et al. 2013."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from rsaflow.arrays import Bools, Floats
from rsaflow.models.catalogue import ModelSettings
from rsaflow.models.imaging import rgb_to_grey
from rsaflow.models.stimuli import NoFigureGround, load_stimuli


def low_level_properties(images: Mapping[str, Path], settings: ModelSettings) -> dict[str, Floats]:
    """Each figure's luminance, contrast, area and aspect_ratio, in the images' order.

    Unless every image has a figure, there are only the first two, of the whole frame.
    """
    try:
        stimuli = load_stimuli(images, settings, with_figures=True, accept_blank=True)
    except NoFigureGround:
        stimuli = load_stimuli(images, settings, accept_blank=True)
    masks = stimuli.figures or [np.ones(stimuli.shape, bool)] * len(stimuli.ids)
    greys = (rgb_to_grey(rgb[mask]) / 255 for rgb, mask in zip(stimuli.rgb, masks, strict=True))
    # Rounded so that figures of one grey level tie, whatever their areas.
    luminance, contrast = np.array([(grey.mean(), grey.std()) for grey in greys]).round(12).T
    properties = {"luminance": luminance, "contrast": contrast}
    if stimuli.figures:
        properties["area"] = np.array([figure.mean() for figure in stimuli.figures])
        properties["aspect_ratio"] = np.array([_elongation(figure) for figure in stimuli.figures])
    return properties


def _elongation(figure: Bools) -> float:
    """The long axis over the short one of the ellipse with the same second moments."""
    # A pixel is a unit square with a variance of its own, so a thin line has a finite ratio.
    moments = np.cov(np.array(np.nonzero(figure)), bias=True) + np.eye(2) / 12
    short, long = np.linalg.eigvalsh(moments)
    return float(np.sqrt(long / short))
