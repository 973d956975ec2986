"""A quick look at a stimulus set, before any model runs."""

from collections.abc import Mapping
from itertools import islice
from pathlib import Path

from rsaflow.models.catalogue import ModelSettings

LOOKED_AT = 8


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
