"""GLMsingle's single-trial betas (Prince et al. 2022), from MATLAB or Python, as it saves them."""

import re
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from rsaflow.arrays import Array, Bools
from rsaflow.errors import InputError
from rsaflow.io.pickles import read_pickled_arrays
from rsaflow.sources.supplied.labels import Labels

BETAS = re.compile(r"TYPE[BCD]_FITHRF\w*\.(npy|mat|hdf5)$", re.IGNORECASE)


def is_glmsingle(path: str) -> bool:
    return bool(BETAS.search(path))


def design_files(path: str) -> list[str]:
    """Its record of the trials, if that is beside the betas."""
    design = Path(path).with_name(f"DESIGNINFO.{'mat' if _from_matlab(path) else 'npy'}")
    return [str(design)] * (is_glmsingle(path) and design.is_file())


def trial_labels(path: str, stated: Labels) -> Labels:
    """`stated` names the columns of the design; or with runs, the trials themselves."""
    if not (files := design_files(path)):
        if stated.runs is None:
            raise InputError(
                f"{path}: there is no DESIGNINFO beside it to say which trial is which. Put it "
                "there, or give `ids` as a table of `id` and `run`, with a row for each trial."
            )
        return stated
    names = ["stimorder", "numtrialrun", "condcounts"]
    order, lengths, counts = (np.ravel(x).astype(int) for x in _read(files[0], names))
    order -= _from_matlab(path)
    runs = np.repeat(np.arange(1, len(lengths) + 1), lengths).astype(str).tolist()
    if stated.runs is None:
        if len(stated.ids) != len(counts):
            raise InputError(
                f"{files[0]}: the design has {len(counts)} conditions, and {stated.origin} has "
                f"{len(stated.ids)}. List the ids in the order of the design's columns."
            )
        return Labels([stated.ids[column] for column in order], runs, files[0])
    if len(stated.ids) != len(order) or not (
        _nested(stated.ids, order) and _nested(stated.runs, runs)
    ):
        raise InputError(
            f"{stated.origin}: these are not the {len(order)} trials of {files[0]}, in "
            "order. List them so; or drop `run`, and list the ids as the design's columns are."
        )
    return stated


def read_betas(path: str, trials: int, shape: Sequence[int] | None, inside: Bools | None) -> Array:
    """(trials, voxels) inside a mask on a grid of this shape; or with neither, of all vertices."""
    (betas,) = _read(path, ["modelmd" if _from_matlab(path) else "betasmd"])
    *space, count = np.shape(betas) or [0]
    if count != trials:
        raise InputError(f"{path}: there are {count} betas for the {trials} trials of its design.")
    sides = [side for side in space if side > 1]
    if shape is None and len(sides) > 1:
        raise InputError(f"{path}: these are volumes. Give this source a `mask` and a `reference`.")
    if shape is not None and sides != [side for side in shape if side > 1]:
        raise InputError(
            f"{path}: its volumes have shape {tuple(space)}, and `reference` {tuple(shape)}. "
            "That must be an image on the grid of the data that GLMsingle was given."
        )
    if inside is None:
        return betas.reshape(-1, count).T
    return betas[np.unravel_index(np.flatnonzero(inside), space, order="F")].T


def _nested(first: Collection[object], second: Collection[object]) -> bool:
    """Whether one labelling only splits the other's sets, as phases do an item's trials."""
    return len(set(zip(first, second, strict=True))) == max(len(set(first)), len(set(second)))


def _from_matlab(path: str) -> bool:
    return path.lower().endswith(".mat")


def _read(path: str, names: Sequence[str]) -> list[Any]:
    import h5py  # slow to import, and tables do not need them
    from scipy.io import loadmat

    try:
        if h5py.is_hdf5(path):
            with h5py.File(path, "r") as file:
                return [
                    file[name][()].T if _from_matlab(path) else file[name][()] for name in names
                ]
        read = (
            loadmat(path, variable_names=names) if _from_matlab(path) else read_pickled_arrays(path)
        )
        return [read[name] for name in names]
    except Exception as error:  # a damaged file raises almost anything
        raise InputError(
            f"{path}: this cannot be read as GLMsingle's, which has `{'`, `'.join(names)}` "
            f"({type(error).__name__}). Use the file as GLMsingle saved it."
        ) from None
