"""Every image model, named once, and their settings. Importing this imports none of them."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from rsaflow.errors import InputError

EVERY_MODEL = ("pixels", "background")
PROTOTYPES = (*EVERY_MODEL, "prototype_images", "seed")

FEWEST_PIXELS = 16
LOOKED_AT = 8


@dataclass(frozen=True)
class Model:
    """Its namesake in `module` is a function from (Stimuli, ModelSettings) to Dissimilarities."""

    title: str
    module: str
    settings: tuple[str, ...] = EVERY_MODEL  # the fields of ModelSettings that change its result
    needs_figure: bool = False
    accepts_blank: bool = False


_PIXELS, _V1, _HMAX = "rsaflow.models.pixels", "rsaflow.models.v1", "rsaflow.models.hmax"
_SCIELAB = "rsaflow.models.scielab"

MODELS: dict[str, Model] = {
    "colour": Model("Colour image", _PIXELS),
    "colour_low": Model("Low-resolution colour", _PIXELS),
    "grey": Model("Grey image", _PIXELS),
    "grey_low": Model("Low-resolution grey", _PIXELS),
    "silhouette": Model("Silhouette", _PIXELS, needs_figure=True),
    "colour_histogram": Model("Colour histogram", _PIXELS, needs_figure=True),
    "scielab": Model("S-CIELAB", _SCIELAB, (*EVERY_MODEL, "degrees"), accepts_blank=True),
    "v1": Model("V1 model", _V1),
    "hmax": Model("HMAX-C2", _HMAX, PROTOTYPES),
    "low_pass": Model("Low-pass grey", _PIXELS),
    "high_pass": Model("High-pass grey", _PIXELS),
    "v1_averaged": Model("V1 averaged by location", _V1),
    "shape_tuned": Model("Shape-tuned units", _HMAX, PROTOTYPES),
    "v1_framed": Model("V1 model, black frame", _V1),
}


@dataclass(frozen=True)
class ModelSettings:
    degrees: float = 2.9  # the width of the frame, as a visual angle
    background: tuple[int, int, int] | None = None  # by default, from transparency or the border
    pixels: int = 175  # the longer side of each image once it is scaled
    prototype_images: tuple[str | Path, ...] = ()  # by default, scikit-image's photographs
    seed: int = 0
    threads: int = 1

    def __post_init__(self) -> None:
        if not 0 < self.degrees < math.inf:
            raise InputError(f"degrees must be above 0, not {self.degrees}.")
        for name, least in {"pixels": FEWEST_PIXELS, "seed": 0, "threads": 1}.items():
            if getattr(self, name) < least:
                raise InputError(f"{name} must be at least {least}, not {getattr(self, name)}.")
        colour = self.background
        if colour is not None and (len(colour) != 3 or any(c not in range(256) for c in colour)):
            raise InputError(
                f"background must be red, green and blue as whole numbers to 255, not {colour}."
            )


def shows_figures(images: Mapping[str, Path], background: tuple[int, int, int] | None) -> bool:
    """False if one of the first images has no figure on a plain background."""
    present = ((name, file) for name, file in images.items() if file.is_file())
    if not (first := dict(islice(present, LOOKED_AT))):
        return True
    from rsaflow.models.stimuli import NoFigureGround, load_stimuli  # slow, and seldom needed

    settings = ModelSettings(background=background)
    try:
        load_stimuli(first, settings, with_figures=True, accept_blank=True)
    except NoFigureGround:
        return False
    return True
