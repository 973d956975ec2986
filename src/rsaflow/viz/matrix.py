"""An RDM as a coloured matrix."""

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.transforms import BboxTransformTo, ScaledTranslation, blended_transform_factory

from rsaflow.arrays import Floats
from rsaflow.errors import InputError
from rsaflow.rdm import RDM
from rsaflow.viz import style
from rsaflow.viz.axes import axes_or_new, bare
from rsaflow.viz.rows import mark_categories, name_rows
from rsaflow.viz.stimuli import Stimuli, stimuli_for

COLOURS = mpl.colormaps["viridis"].with_extremes(bad="white")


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
    stimuli : Stimuli, optional
        The conditions' labels, category colours and pictures.
    percentiles : bool
        Colour by percentile among the pairs, or else by value.
    names : bool
        Show each row's picture or label, if the rows are tall enough.
    colorbar : bool
        Put a colour bar below the matrix.
    ax : Axes, optional
        By default, that of a new figure.

    Returns
    -------
    Axes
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
    stimuli, ax = stimuli_for(ids, stimuli), bare(axes_or_new(ax), "white")
    # A few hundred rows are kept sharp; more could be lost between pixels unless blended.
    blend = "none" if len(ids) <= 200 else "auto"
    values = _percentiles(matrix) if percentiles else matrix
    image = ax.imshow(values, COLOURS, aspect="equal", interpolation=blend, origin="upper")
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
        ticks = [0, 50, 100] if percentiles else None
        bar = ax.figure.colorbar(image, cax, orientation="horizontal", ticks=ticks)
        label = "dissimilarity (percentile)" if percentiles else "dissimilarity"
        bar.set_label(label, size=style.font_size(style.NORMAL - 1), labelpad=2)
        cax.spines["outline"].set_visible(False)
    return ax


def _percentiles(matrix: Floats) -> Floats:
    """Among the pairs; ties share their mean rank."""
    pairs = np.sort(matrix[~np.eye(len(matrix), dtype=bool) & ~np.isnan(matrix)])
    values, places = np.unique(matrix, return_inverse=True)
    ranks = (np.searchsorted(pairs, values, "left") + np.searchsorted(pairs, values, "right")) / 2
    shares = ranks[places].reshape(matrix.shape) / max(len(pairs), 1)
    return np.where(np.isnan(matrix), np.nan, 100 * shares)
