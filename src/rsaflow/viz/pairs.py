"""One RDM against another, with a dot for each pair of conditions."""

from collections.abc import Sequence
from itertools import product

import numpy as np
from matplotlib.axes import Axes

from rsaflow.arrays import Array
from rsaflow.rdm import RDM, in_common
from rsaflow.viz import style
from rsaflow.viz.axes import add_legend, axes_or_new, bounds, padded, round_ticks
from rsaflow.viz.stimuli import Stimuli, stimuli_for

TURNS = 10
BETWEEN, UNCATEGORISED = "between categories", "no category"


def plot_pairs(
    first: RDM,
    second: RDM,
    stimuli: Stimuli | None = None,
    *,
    names: Sequence[str] = ("first RDM", "second RDM"),
    colour: str = style.BLUE,
    legend: bool = True,
    ax: Axes | None = None,
) -> Axes:
    """Draw each pair of conditions at its dissimilarities in two RDMs.

    Parameters
    ----------
    first, second : RDM
        For x and y. Conditions are matched by id, and those that only one has are left out.
    stimuli : Stimuli, optional
        If they have categories, pairs are coloured as within each of those, or between them.
    names : (str, str)
        What the axes call the two RDMs.
    colour : str
        Of the dots, if there are no categories.
    legend : bool
        Name the categories' colours beside the axes.
    ax : Axes, optional
        By default, that of a new figure.

    Returns
    -------
    Axes

    Examples
    --------
    >>> ax = plot_pairs(monkey, human, names=("Monkey IT", "Human IT"))
    """
    first, second = (first, second) if first.ids == second.ids else in_common(first, second)
    subsets, colours = pair_subsets(stimuli_for(first.ids, stimuli), first.ids)
    ax, x, y = axes_or_new(ax), first.pairs, second.pairs
    size, alpha = np.clip(110 / np.sqrt(len(x)), 0.6, 4), np.clip(45 / np.sqrt(len(x)), 0.2, 0.9)
    # The subsets take turns, so that none lies on top of the others.
    turns = TURNS if colours else 1
    for turn, (subset, shade) in product(range(turns), (colours or {"": colour}).items()):
        dots = np.flatnonzero(subsets == subset)[turn::turns]
        look = {"color": shade, "alpha": alpha, "rasterized": len(x) > 1000}
        ax.plot(x[dots], y[dots], "o", ms=size, mew=0, **look)
    ax.set(xlim=padded(x), ylim=padded(y))
    label_pair_axes(ax, names)
    if legend and colours:
        add_legend(ax, colours)
    return ax


def label_pair_axes(ax: Axes, names: Sequence[str]) -> None:
    for axis, name, length in zip((ax.xaxis, ax.yaxis), names, bounds(ax)[2:], strict=True):
        axis.set_label_text(f"{name}: dissimilarity", **style.LITERAL)
        round_ticks(axis, 5 if length > 2 else 4)


def pair_subsets(stimuli: Stimuli, ids: Sequence[str]) -> tuple[Array, dict[str, str]]:
    """Each pair's subset, and the colours of those that occur; '' and none without categories."""
    if not stimuli.palette:
        return np.full(len(ids) * (len(ids) - 1) // 2, ""), {}
    first, second = np.array(stimuli.categories(ids))[np.array(np.triu_indices(len(ids), 1))]
    subsets = np.where(first == second, np.char.add("within ", first), BETWEEN)
    subsets[(first == "") | (second == "")] = UNCATEGORISED
    colours = {UNCATEGORISED: "#d0d0d0", BETWEEN: style.GREY}
    colours |= {f"within {level}": colour for level, colour in stimuli.palette.items()}
    return subsets, {name: colour for name, colour in colours.items() if (subsets == name).any()}
