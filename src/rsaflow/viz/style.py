"""The one style of all figures. Sizes are in inches and points."""

from functools import cache

import matplotlib as mpl
import matplotlib.style
from matplotlib.colors import to_hex
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path

WIDTH = 7.1  # 180 mm: two columns of a journal
DPI = 300
SMALL, NORMAL, TITLE = 5.5, 7.0, 8.0
TICK, RULE = 2.5, 0.6  # a tick's length, and the thickness of ticks and axes
INK, GREY, PALE = "#222222", "#8c8c8c", "#ececec"
# Okabe and Ito's colours, then two of Tol's; all are distinct to colour-blind readers.
PALETTE = (
    *("#d55e00", "#0072b2", "#e69f00", "#56b4e9", "#009e73", "#cc79a7"),
    *("#332288", "#d4c400", "#882255", "#000000"),
)
ACCENT = PALETTE[0]
DISSIMILARITY_MAP = "viridis"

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
    "legend.fontsize": NORMAL - 1,
    **{f"{axis}tick.labelsize": NORMAL - 1 for axis in "xy"},
    **{f"{axis}tick.major.size": TICK for axis in "xy"},
    **{f"{axis}tick.major.width": RULE for axis in "xy"},
    **{f"{axis}tick.major.pad": 1.5 for axis in "xy"},
}


def use_style() -> None:
    matplotlib.style.use(["default", "seaborn-v0_8-ticks", RC])


def category_colours(count: int) -> list[str]:
    if count <= len(PALETTE):
        return list(PALETTE[:count])
    return [to_hex(mpl.colormaps["viridis"](index / (count - 1))) for index in range(count)]


@cache
def text_width(text: str, size: float, bold: bool = False) -> float:
    font = FontProperties(family="DejaVu Sans", size=size, weight="bold" if bold else "normal")
    return 1.03 * text_to_path.get_text_width_height_descent(text, font, ismath=False)[0] / 72


def line_height(size: float) -> float:
    return 1.25 * size / 72


def shortened(text: str, width: float, size: float, bold: bool = False) -> str:
    """The text on one line, with its middle left out if it is wider than `width`."""
    text = short = " ".join(text.split())
    keep = min(len(text), 200)
    while keep > 2 and text_width(short, size, bold) > width:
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
