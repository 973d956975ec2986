"""The one style of all figures. Sizes are in inches and points."""

from collections.abc import Iterable
from functools import cache
from typing import Any

import matplotlib as mpl
import matplotlib.style
from matplotlib.colors import to_hex
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path

WIDTH = 7.1  # 180 mm: two columns of a journal
DPI = 300
SMALL, MEDIUM, NORMAL, TITLE = 5.5, 6.5, 7.0, 8.0
RULE = 0.6  # the thickness of ticks and axes
INK, GREY, PALE = "#222222", "#8c8c8c", "#ececec"
# Okabe and Ito's colours, then two of Tol's; all are distinct to colour-blind readers.
PALETTE = (
    *("#d55e00", "#0072b2", "#e69f00", "#56b4e9", "#009e73", "#cc79a7"),
    *("#332288", "#d4c400", "#882255", "#000000"),
)
ACCENT, BLUE, FAINT = PALETTE[0], PALETTE[1], "#c8c8c8"
Look = dict[str, Any]  # keyword arguments for an artist
# For users' words: a $ is a $, and a ligature would put a second copy of the font in a PDF.
LITERAL: Look = {"parse_math": False, "fontfeatures": ["-liga"]}

RC = {
    "font.family": "DejaVu Sans",  # ships with matplotlib, so figures look the same everywhere
    "font.enable_last_resort": False,  # embedding it would slow every PDF
    "font.size": NORMAL,
    "text.hinting": "no_hinting",  # slow, and of no use at this resolution
    "text.parse_math": False,  # a $ in a user's label is a $
    "pdf.fonttype": 42,  # text stays editable
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.linewidth": RULE,
    "axes.labelpad": 2.5,
    "axes.formatter.useoffset": False,
    "lines.linewidth": 0.8,
    "axes.titlesize": NORMAL,
    "axes.titlepad": 4,
    "legend.borderpad": 0,
    "legend.borderaxespad": 0,
    "legend.handletextpad": 0.5,
    **{f"{axis}tick.labelsize": NORMAL - 1 for axis in "xy"},
    **{f"{axis}tick.major.size": 2.5 for axis in "xy"},
    **{f"{axis}tick.major.width": RULE for axis in "xy"},
    **{f"{axis}tick.major.pad": 1.5 for axis in "xy"},
}


def use_style() -> None:
    matplotlib.style.use(["default", "seaborn-v0_8-ticks", RC])


def font_size(size: float) -> float:
    """A size of this style, in proportion to the font size in force."""
    return size * mpl.rcParams["font.size"] / NORMAL


def palette(names: Iterable[str]) -> dict[str, str]:
    """A colour for each distinct name."""
    distinct = list(dict.fromkeys(names))
    if len(distinct) <= len(PALETTE):
        return dict(zip(distinct, PALETTE, strict=False))
    ramp = mpl.colormaps["viridis"]
    return {name: to_hex(ramp(index / (len(distinct) - 1))) for index, name in enumerate(distinct)}


@cache
def text_width(text: str, size: float) -> float:
    font = FontProperties(family="DejaVu Sans", size=size)
    return 1.03 * text_to_path.get_text_width_height_descent(text, font, ismath=False)[0] / 72


def widest(texts: Iterable[str], size: float) -> float:
    return max((text_width(line, size) for text in texts for line in text.split("\n")), default=0)


def shortened(text: str, width: float, size: float) -> str:
    """The text on one line, with its middle left out if it is wider than `width`."""
    text = short = " ".join(text.split())
    keep = min(len(text), 200)
    while keep > 2 and text_width(short, size) > width:
        keep -= 1
        short = f"{text[: keep - keep // 3]}…{text[len(text) - keep // 3 :]}"
    return short


def wrapped(text: str, width: float, size: float, lines: int = 2) -> str:
    """The text broken at spaces to fit `width`, and shortened if that takes too many lines."""
    rows = [""]
    for word in text.split():
        joined = f"{rows[-1]} {word}".strip()
        if rows[-1] and len(rows) < lines and text_width(joined, size) > width:
            rows.append(word)
        else:
            rows[-1] = joined
    return "\n".join(shortened(row, width, size) for row in rows)
