"""Installed fonts for the letters that the figures' own font lacks, such as Chinese ones."""

import sys
from contextlib import suppress
from functools import cache

from matplotlib import font_manager, rcParams
from matplotlib.ft2font import FT2Font

OWN = "DejaVu Sans"  # ships with matplotlib, so figures look the same everywhere


@cache
def families(text: str) -> tuple[str, ...]:
    """Those that it takes to draw this text, in the order in which to try them."""
    if text.isascii():
        return (OWN,)
    own = font_manager.get_font(font_manager.findfont(OWN))
    lacking = {letter for letter in text if letter.isprintable() and not _has(own, letter)}
    found = [OWN]
    while lacking and (fonts := [font for font in _installed() if _count(font, lacking)]):
        best = max(fonts, key=lambda font: _count(font, lacking))
        lacking = {letter for letter in lacking if not _has(best, letter)}
        found.append(_family(str(best.fname)))
    if lacking:
        print(
            f"Note: no installed font has '{''.join(sorted(lacking))}', which a figure shows as "
            "boxes. Install one that does, such as Noto Sans CJK, and delete the figure.",
            file=sys.stderr,
        )
    return tuple(found)


def in_force(text: str) -> list[str]:
    """The style's own families, and then those that this text needs."""
    return [*rcParams["font.family"], *families(text)[1:]]


def _has(font: FT2Font, letter: str) -> bool:
    return bool(font.get_char_index(ord(letter)))


def _count(font: FT2Font, letters: set[str]) -> int:
    return sum(_has(font, letter) for letter in letters)


@cache
def _installed() -> list[FT2Font]:
    """Plain sans-serif ones first. matplotlib's own list may be older than a font."""
    fonts = []
    for path in sorted(font_manager.findSystemFonts()):
        with suppress(RuntimeError, OSError):
            if (font := FT2Font(path)).scalable and "last" not in font.family_name.lower():
                fonts.append(font)
    return sorted(
        fonts, key=lambda font: (font.style_name != "Regular", "Serif" in font.family_name)
    )


@cache
def _family(path: str) -> str:
    font_manager.fontManager.addfont(path)
    return font_manager.ttfFontProperty(FT2Font(path)).name
