"""Telling an image's figure from its background."""

import numpy as np

from rsaflow.arrays import Array, Bools
from rsaflow.io.images import border, border_colour
from rsaflow.models.colour import rgb_to_grey

Colour = tuple[int, int, int]

FAINT = 4  # levels of 255 by which a plain background may vary
LEAST_BORDER = 0.1  # the share of the border on which a known background must show
MOST_FAINT = 0.2  # a larger faint share of a figure is probably a halo
JPEG_BLOCK = 8
BLOCKY = 6  # standard deviations above chance
# Compression leaves ripples within a block or so of an edge, in proportion to its contrast.
RIPPLE_REACH = 15
RIPPLE_SHARE = 0.25
RIPPLE_FLOOR = 16


def is_cut_out(alpha: Array) -> bool:
    return bool((border(alpha) < 128).mean() >= LEAST_BORDER)


def plain_background(rgb: Array) -> Colour | None:
    colour = border_colour(rgb, FAINT)
    return None if colour is None else (int(colour[0]), int(colour[1]), int(colour[2]))


def find_figure(rgb: Array, background: Colour, lossy: bool) -> tuple[Bools | None, list[str]]:
    """The figure, or None if that background is not there; and any doubts about it."""
    channels = [np.abs(rgb[..., c].astype(np.int16) - level) for c, level in enumerate(background)]
    difference = np.maximum.reduce(channels)
    edge = border(difference)
    if (edge <= FAINT).mean() < LEAST_BORDER:
        return None, []
    uneven = (edge[edge <= FAINT] > 0).mean() > 0.5
    if lossy or uneven or _shows_jpeg_blocks(difference):
        figure = _above_noise(difference, np.abs(rgb_to_grey(rgb - np.array(background))))
        return figure, ["figure estimated, as the image is compressed or noisy"]
    figure = difference > 0
    if (figure & (difference <= FAINT)).sum() > MOST_FAINT * figure.sum():
        doubt = f"over {MOST_FAINT:.0%} of the figure is within {FAINT} levels of the ground"
        return figure, [doubt]
    return figure, []


def _shows_jpeg_blocks(difference: Array) -> bool:
    """Whether a faint outline keeps to JPEG's grid, as in a JPEG saved again as PNG."""
    on_grid, total = 0, 0
    for rows in (difference, difference.T):
        higher, lower = np.maximum(rows[1:], rows[:-1]), np.minimum(rows[1:], rows[:-1])
        steps = ((lower == 0) & (higher > 0) & (higher <= FAINT)).sum(axis=1)
        on_grid += steps[JPEG_BLOCK - 1 :: JPEG_BLOCK].sum()
        total += steps.sum()
    chance = 1 / JPEG_BLOCK
    return bool(on_grid > total * chance + BLOCKY * np.sqrt(total * chance * (1 - chance)))


def _above_noise(difference: Array, grey_difference: Array) -> Bools:
    from scipy import ndimage  # slow to import, and clean images never need it

    nearby = ndimage.maximum_filter(difference, RIPPLE_REACH)
    clear = difference > np.maximum(RIPPLE_FLOOR, RIPPLE_SHARE * nearby)
    # Faint parts of the figure are told from ripples by being wide: ripples keep crossing zero.
    # Only grey counts here, because colour is stored coarsely and does spread widely.
    wide = ndimage.binary_opening(grey_difference > RIPPLE_FLOOR, np.ones((5, 5)))
    parts, count = ndimage.label(clear | wide, np.ones((3, 3)))
    # A stray ripple is nowhere half as strong as the edge beside it.
    strong = clear & (2 * difference > ndimage.maximum_filter(difference, 2 * RIPPLE_REACH + 1))
    real = np.bincount(parts[wide | strong], minlength=count + 1) > 0
    figure = real[parts]
    # An enclosed patch is a hole only if much of it has the background's colour.
    holes, count = ndimage.label(ndimage.binary_fill_holes(figure) & ~figure)
    plain = np.bincount(holes[grey_difference <= FAINT], minlength=count + 1)
    return figure | ((holes > 0) & (4 * plain < np.bincount(holes.ravel()))[holes])
