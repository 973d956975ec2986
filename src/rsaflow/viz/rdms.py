"""Plots of RDMs: as a matrix, an arrangement or a tree, and one against another."""

from collections.abc import Sequence
from itertools import product

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.transforms import BboxTransformTo, ScaledTranslation, blended_transform_factory

from rsaflow import arrays
from rsaflow.arrays import Array, Floats
from rsaflow.errors import InputError
from rsaflow.rdm import RDM, in_common
from rsaflow.viz import style
from rsaflow.viz.stimuli import Stimuli, stimuli_for
from rsaflow.viz.style import bare, bounds, fill_doc, padded
from rsaflow.viz.tags import SpreadTags, mark_categories, name_rows

COLOUR_MAP = mpl.colormaps["viridis"].with_extremes(bad="white")
ARRANGEMENT_CAPTION = (
    "Dots mark the true places; a picture or label that would hide another is moved a little "
    "along a line, or left out."
)
STAGGER = 3  # the most columns of pictures
TURNS = 10
BETWEEN, UNCATEGORISED = "between categories", "no category"


@fill_doc
def plot_rdm(
    rdm: RDM | pd.DataFrame,
    stimuli: Stimuli | None = None,
    *,
    percentiles: bool = True,
    names: bool = True,
    colorbar: bool = True,
    ax: Axes | None = None,
) -> Axes:
    """Draw an RDM. Missing pairs are white.

    Parameters
    ----------
    rdm : RDM or DataFrame of shape (conditions, conditions)
        A data frame has the ids as its index, and need not be symmetric.
    %(stimuli)s
    percentiles : bool
        Colour by percentile among the pairs, or else by value.
    names : bool
        Show each row's picture or label, if the rows are tall enough.
    colorbar : bool
        Put a colour bar below the matrix.
    %(ax_and_returns)s
        Row and column i are centred on i. The matrix is ``ax.images[0]``.

    Examples
    --------
    >>> ax = plot_rdm(rdm, Stimuli.of(rdm.ids, category=["face", "face", "tool", "tool"]))
    """
    if isinstance(rdm, RDM):
        matrix, ids = rdm.matrix, list(rdm.ids)
    else:
        matrix, ids = rdm.to_numpy(float), list(map(str, rdm.index))
    if matrix.shape != (len(ids), len(ids)):
        raise InputError(f"an RDM is square, and this has the shape {matrix.shape}.")
    stimuli, ax = stimuli_for(ids, stimuli), bare(style.axes_or_new(ax), "white")
    # Rows are kept sharp, unless there are so many that some would fall between the pixels.
    blend = "none" if len(ids) <= min(ax.bbox.size) else "auto"
    pairs = matrix[~np.eye(len(matrix), dtype=bool) & ~np.isnan(matrix)]
    values = arrays.percentiles(matrix, pairs) if percentiles else matrix
    image = ax.imshow(values, COLOUR_MAP, aspect="equal", interpolation=blend, origin="upper")
    if percentiles:
        image.set_clim(0, 100)
    if stimuli.colour_by:
        mark_categories(ax, stimuli, ids)
        mark_categories(ax, stimuli, ids, above=True)
    if names:
        name_rows(ax, stimuli, ids)
    if colorbar:
        inches_up = ax.figure.dpi_scale_trans + ScaledTranslation(0, 0, BboxTransformTo(ax.bbox))
        below = blended_transform_factory(ax.transAxes, inches_up)
        cax = ax.inset_axes((0.1, -0.105, 0.8, 0.055), transform=below)
        label = "dissimilarity (percentile)" if percentiles else "dissimilarity"
        ticks = [0, 50, 100] if percentiles else None
        style.add_colorbar(cax, image, label, orientation="horizontal", ticks=ticks)
    return ax


@fill_doc
def plot_arrangement(
    data: RDM | pd.DataFrame,
    stimuli: Stimuli | None = None,
    *,
    side: float = 0,
    seed: int = 0,
    ax: Axes | None = None,
) -> Axes:
    """Draw each condition as a dot, with its picture or label wherever that hides no other.

    Parameters
    ----------
    data : RDM or DataFrame
        An RDM is arranged by metric multidimensional scaling. A data frame holds ready places, in
        a row for each condition with the columns ``id``, ``x`` and ``y``.
    %(stimuli)s
    side : float
        Of the pictures, in inches. By default it suits the axes and the number of conditions.
    seed : int
        For the random starts of the scaling.
    %(ax_and_returns)s
        In the units of the places, with x and y on one scale.

    Examples
    --------
    >>> ax = plot_arrangement(rdm, Stimuli.of(rdm.ids, image=files))
    """
    if isinstance(data, RDM):
        from rsaflow.geometry.scaling import arrange  # spares pages the import of numba

        ids, points = list(data.ids), arrange(data, seed)
    else:
        ids, points = list(map(str, data.id)), data[["x", "y"]].to_numpy(float)
    stimuli, ax = stimuli_for(ids, stimuli), bare(style.axes_or_new(ax))
    area = np.clip(700 / len(ids), 4, 7 if stimuli.pictured(ids) else 14)
    ax.scatter(points[:, 0], points[:, 1], area, stimuli.colours(ids), lw=0, zorder=3)
    x, y = (points.min(axis=0) + points.max(axis=0)) / 2
    half = 0.6 * np.ptp(points, axis=0).max() or 1
    ax.set(xlim=(x - half, x + half), ylim=(y - half, y + half), aspect="equal")
    SpreadTags(ax, stimuli, ids, points, side)
    return ax


@fill_doc
def plot_tree(
    data: RDM | pd.DataFrame, stimuli: Stimuli | None = None, *, ax: Axes | None = None
) -> Axes:
    """Draw a tree. A branch has a category's colour for as long as all its leaves share it.

    Parameters
    ----------
    data : RDM or DataFrame
        An RDM is clustered by average linkage. A data frame holds a ready tree, in a row for each
        condition: its ``id``, its place as a ``leaf``, and the height at which it ``joins_next``.
    %(stimuli)s
    %(ax_and_returns)s
        x is the mean dissimilarity at which branches join, and the i-th leaf is at y = i.

    Examples
    --------
    >>> ax = plot_tree(rdm)
    """
    if isinstance(data, RDM):
        from rsaflow.geometry.tree import average_linkage  # spares pages the import of SciPy

        order, joins = average_linkage(data)
        leaves = [data.ids[index] for index in order]
    else:
        rows = data.sort_values("leaf")
        leaves, joins = list(map(str, rows.id)), rows.joins_next.to_numpy(float)[:-1]
    stimuli, ax = stimuli_for(leaves, stimuli), style.axes_or_new(ax)
    spread = np.ptp(joins) or abs(joins[0]) or 1
    floor = max(joins.min() - 0.12 * spread, 0 if joins.min() >= 0 else -np.inf)
    ax.set(xlim=(floor, joins.max() + 0.03 * spread), ylim=(len(leaves) - 0.5, -0.5), yticks=[])
    ax.set_xlabel("mean dissimilarity", size=style.font_size(style.NORMAL - 1))
    ax.spines[["left", "top", "right"]].set_visible(False)
    style.round_ticks(ax.xaxis)
    if stimuli.colour_by:
        mark_categories(ax, stimuli, leaves)
    name_rows(ax, stimuli, leaves, STAGGER)
    segments, shades = _branches(joins, stimuli.colours(leaves), float(floor))
    thickness = np.clip(30 * bounds(ax)[3] / len(leaves), 0.25, 0.9)
    ax.add_collection(LineCollection(segments, colors=shades, linewidths=thickness), autolim=False)
    return ax


def _branches(
    joins: Floats, colours: Sequence[str], floor: float
) -> tuple[list[list[tuple[float, float]]], list[str]]:
    # Each branch is kept under its first and its last leaf: first, last, row, height, colour.
    ends = {leaf: (leaf, leaf, float(leaf), floor, colour) for leaf, colour in enumerate(colours)}
    segments, shades = [], []
    for gap in np.argsort(joins, kind="stable").tolist():
        upper, lower, height = ends[gap], ends[gap + 1], float(joins[gap])
        middle = (upper[2] + lower[2]) / 2
        for _, _, row, base, colour in (upper, lower):
            segments.append([(base, row), (height, row), (height, middle)])
            shades.append(colour)
        shared = upper[4] if upper[4] == lower[4] else style.GREY
        ends[upper[0]] = ends[lower[1]] = (upper[0], lower[1], middle, height, shared)
    return segments, shades


@fill_doc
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
    %(ax_and_returns)s

    Examples
    --------
    >>> ax = plot_pairs(monkey, human, names=("Monkey IT", "Human IT"))
    """
    first, second = (first, second) if first.ids == second.ids else in_common(first, second)
    subsets, colours = pair_subsets(stimuli_for(first.ids, stimuli), first.ids)
    ax, x, y = style.axes_or_new(ax), first.pairs, second.pairs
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
        style.add_legend(ax, colours)
    return ax


def label_pair_axes(ax: Axes, names: Sequence[str]) -> None:
    for axis, name, length in zip((ax.xaxis, ax.yaxis), names, bounds(ax)[2:], strict=True):
        axis.set_label_text(f"{name}: dissimilarity", **style.LITERAL)
        style.round_ticks(axis, 5 if length > 2 else 4)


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
