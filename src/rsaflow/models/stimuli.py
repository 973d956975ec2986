"""Stimulus files, converted by one rule to the pixels and figures that every model sees."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image

from rsaflow.arrays import Array, Bools, Floats
from rsaflow.errors import InputError, listing
from rsaflow.io.images import border, border_colour, is_lossy, read_image
from rsaflow.io.results import Note, note
from rsaflow.models.catalogue import ModelSettings
from rsaflow.models.dissimilarity import refuse_constant
from rsaflow.models.imaging import rgb_to_grey
from rsaflow.models.threads import in_threads

Colour = tuple[int, int, int]

MID_GREY = (128, 128, 128)
DETAIL = 4  # a huge JPEG is decoded at no less than this many times the working size

FAINT = 4  # levels of 255 by which a plain background may vary
LEAST_BORDER = 0.1  # the share of the border on which a known background must show
MOST_FAINT = 0.2  # a larger faint share of a figure is probably a halo
JPEG_BLOCK = 8
BLOCKY = 6  # standard deviations above chance
# Compression leaves ripples within a block or so of an edge, in proportion to its contrast.
RIPPLE_REACH = 15
RIPPLE_SHARE = 0.25
RIPPLE_FLOOR = 16


class NoFigureGround(InputError):
    """The images cannot all be split into a figure and a background."""


@dataclass(frozen=True)
class Stimuli:
    ids: tuple[str, ...]
    files: tuple[Path, ...]
    rgb: Sequence[Array]  # each (height, width, 3), 8-bit
    backgrounds: Sequence[Colour | None]
    figures: Sequence[Bools]  # empty unless they were asked for
    notes: Sequence[Note]

    @property
    def shape(self) -> tuple[int, ...]:
        return self.rgb[0].shape[:2]

    def grey(self, index: int) -> Floats:
        """Refuses an image of one grey level, whose filtered versions would be rounding noise."""
        image = rgb_to_grey(self.rgb[index])
        refuse_constant([np.ptp(image) < 1e-6], [self.ids[index]])
        return image


@dataclass(frozen=True)
class _Scaled:
    rgb: Array
    background: Colour | None
    figure: Bools | None
    remarks: list[str]


def load_stimuli(
    images: Mapping[str, Path],
    settings: ModelSettings,
    with_figures: bool = False,
    accept_blank: bool = False,
) -> Stimuli:
    """Scale each image's longer side to the working size, and centre all in the smallest frame."""
    if not images:
        raise InputError("there are no images.")
    ids, files = tuple(map(str, images)), tuple(map(Path, images.values()))
    scaled = list(
        in_threads(lambda f: _scaled(f, settings, with_figures), files, settings.threads, "Images")
    )
    if not accept_blank:
        refuse_constant((_is_blank(image.rgb) for image in scaled), ids)
    if with_figures:
        _require_figures(ids, scaled)
    height, width = np.max([image.rgb.shape[:2] for image in scaled], axis=0).tolist()
    for image in scaled:
        if image.rgb.shape[:2] != (height, width):
            fill = "its background" if image.background else "mid grey"
            image.remarks.append(f"padded to {width} × {height} pixels with {fill}")
    figures = [image.figure for image in scaled if image.figure is not None]
    return Stimuli(
        ids,
        files,
        [_centred(image.rgb, (height, width, 3), image.background or MID_GREY) for image in scaled],
        [image.background for image in scaled],
        [_centred(figure, (height, width), False) for figure in figures],
        list(_notes(ids, scaled)),
    )


def on_background(image: Image.Image, colour: Colour) -> Image.Image:
    """An RGBA image as it looks on a screen of this colour."""
    screen = Image.new("RGB", image.size, colour)
    screen.paste(image, mask=image)
    return screen


def _scaled(file: Path, settings: ModelSettings, with_figure: bool) -> _Scaled:
    stored = read_image(file, DETAIL * settings.pixels)
    given = _colour(settings.background)
    image = on_background(stored, given or MID_GREY)
    alpha, rgb = np.asarray(stored.getchannel("A")), np.asarray(image)
    figure = None
    if (border(alpha) < 128).mean() >= LEAST_BORDER:
        background: Colour | None = given or MID_GREY
        remarks = [f"transparent background, shown as {background}"]
        figure = alpha >= 128 if with_figure else None
    elif background := given or _colour(border_colour(rgb, FAINT)):
        remarks = [f"background {background}, {'as set' if given else 'read from the border'}"]
        if with_figure:
            figure, doubts = _find_figure(rgb, background, is_lossy(file))
            remarks += doubts
    else:
        remarks = ["no plain background"]
    width, height = (max(1, round(side * settings.pixels / max(image.size))) for side in image.size)
    if (width, height) != image.size:
        remarks.append(f"resized to {width} × {height} pixels")
        rgb = np.asarray(image.resize((width, height), Image.Resampling.BICUBIC))
        if figure is not None:  # split first and scaled apart, so that ringing is never figure
            cover = Image.fromarray(figure).convert("L")
            figure = np.asarray(cover.resize((width, height), Image.Resampling.BILINEAR)) >= 128
    return _Scaled(rgb, background, figure, remarks)


def _is_blank(rgb: Array) -> bool:
    values = rgb.ravel()
    return np.array_equal(values[3:], values[:-3])


def _require_figures(ids: Sequence[str], scaled: Sequence[_Scaled]) -> None:
    figures = zip(ids, (image.figure for image in scaled), strict=True)
    if lacking := [name for name, figure in figures if figure is None or not figure.any()]:
        raise NoFigureGround(
            f"this needs a figure on a plain background, and image {listing(lacking)} shows "
            "none. Make the background transparent, set the colour that it has in the images, "
            "or leave out this model."
        )


def _centred(pixels: Array, shape: tuple[int, ...], fill: Colour | bool) -> Array:
    if pixels.shape == shape:
        return pixels
    frame = np.full(shape, fill, pixels.dtype)
    height, width = pixels.shape[:2]
    top, left = (shape[0] - height) // 2, (shape[1] - width) // 2
    frame[top : top + height, left : left + width] = pixels
    return frame


def _notes(ids: Sequence[str], scaled: Sequence[_Scaled]) -> Iterator[Note]:
    concerned = defaultdict(list)
    for name, image in zip(ids, scaled, strict=True):
        for remark in image.remarks:
            concerned[remark].append(name)
    for remark, names in concerned.items():
        if len(names) == len(ids):
            yield note("images", "all", remark)
        else:
            yield from (note("image", name, remark) for name in names)


def _colour(levels: Iterable[int] | None) -> Colour | None:
    if levels is None:
        return None
    red, green, blue = map(int, levels)
    return red, green, blue


def _find_figure(rgb: Array, background: Colour, lossy: bool) -> tuple[Bools | None, list[str]]:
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
