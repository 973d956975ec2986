"""A run's head motion and other confounds, from FSL, SPM, AFNI or fMRIPrep."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from pathlib import Path

import numpy as np

from rsaflow.arrays import Bools, Floats
from rsaflow.errors import InputError, suggestion
from rsaflow.io.files import FilePath, read_text
from rsaflow.io.tables import Table, read_table

MOTION_COLUMNS = ("trans_x", "trans_y", "trans_z", "rot_x", "rot_y", "rot_z")
HEAD_RADIUS_MM = 50
UNSTEADY = "non_steady_state_outlier*"
# These compare a volume with the one before, so the first has none.
DIFFERENCES = ("*derivative*", "framewise_displacement", "*dvars", "rmsd")
# A run without such volumes has no such column.
OUTLIERS = ("motion_outlier", "non_steady_state_outlier")
# fMRIPrep takes these from data that it has filtered, so they are valid only with its cosines.
COMPONENTS, COSINES = "?_comp_cor_*", "cosine*"
# Its columns before version 1.2.
OLD_NAMES = {
    r"^([XYZ])$": r"trans_\1",
    r"^Rot([XYZ])$": r"rot_\1",
    r"^([at])CompCor": r"\1_comp_cor_",
    r"^NonSteadyStateOutlier": "non_steady_state_outlier",
    r"^FramewiseDisplacement": "framewise_displacement",
}
# Where each program has the columns of MOTION_COLUMNS. AFNI's are roll, pitch, yaw, dS, dL, dP.
ORDERS = {"spm": [0, 1, 2, 3, 4, 5], "fsl": [3, 4, 5, 0, 1, 2], "afni": [4, 5, 3, 1, 2, 0]}
FILE_NAMES = {"fsl": "*.par", "spm": "rp_*", "afni": "*.1d"}


@dataclass(frozen=True)
class Confounds:
    names: list[str]
    values: Floats  # (volumes, names)
    motion: Floats  # (volumes, 6)
    ordered: bool  # whether `motion` is known to be shifts in mm, then rotations in radians
    unsteady: Bools  # volumes from before the magnetisation settled

    @property
    def displacement(self) -> Floats:
        """Framewise displacement in mm (Power et al. 2012); NaN if the order is unknown."""
        steps = np.abs(np.diff(self.motion, axis=0, prepend=self.motion[:1]))
        return steps @ np.repeat([1, HEAD_RADIUS_MM], 3) * (1 if self.ordered else np.nan)


def read_confounds(
    path: FilePath,
    volumes: int,
    wanted: Sequence[str] | None = None,
    motion_format: str | None = None,
) -> Confounds:
    """Six bare columns as from FSL or SPM, or a table as from fMRIPrep. `wanted` may hold `*`."""
    text, wanted = read_text(path), MOTION_COLUMNS if wanted is None else wanted
    if MOTION_COLUMNS[0] in text.lower():
        confounds = _from_table(read_table(path, MOTION_COLUMNS), wanted)
    elif "\tRotX" in text:
        table = read_table(path, ["RotX"])
        header = [_renamed(name) for name in table.header]
        confounds = _from_table(replace(table, header=header), list(map(_renamed, wanted)))
    else:
        confounds = _from_bare(path, text, wanted, motion_format)
    if len(confounds.motion) != volumes:
        raise InputError(
            f"{path}: there are {len(confounds.motion)} rows for the run's {volumes} volumes. "
            "Check that it belongs to this run, and that no volumes were dropped from either."
        )
    return confounds


def _renamed(column: str) -> str:
    for old, new in OLD_NAMES.items():
        column = re.sub(old, new, column)
    return column.lower()


def _from_table(table: Table, wanted: Sequence[str]) -> Confounds:
    names = _matching(table.path, table.header, wanted)
    if any(fnmatchcase(name.lower(), COMPONENTS) for name in names):
        cosines = (name for name in table.header if fnmatchcase(name.lower(), COSINES))
        names = list(dict.fromkeys([*names, *cosines]))
    for name in names:
        column = table.position(name)
        is_difference = any(fnmatchcase(name.lower(), pattern) for pattern in DIFFERENCES)
        if is_difference and table.cells[0, column].strip().lower() in ("", "n/a"):
            table.cells[0, column] = "0"
    unsteady = table.numbers(_matching(table.path, table.header, [UNSTEADY])).sum(axis=1) > 0
    return Confounds(names, table.numbers(names), table.numbers(MOTION_COLUMNS), True, unsteady)


def _from_bare(
    path: FilePath, text: str, wanted: Sequence[str], motion_format: str | None
) -> Confounds:
    try:
        rows = (line.partition("#")[0].split() for line in text.splitlines())
        motion = np.array(list(filter(None, rows)), float)
    except ValueError:
        motion = np.empty((0, 0))
    if motion.shape[1:] != (6,) or not np.isfinite(motion).all():
        raise InputError(
            f"{path}: a motion file has six numbers a line, separated by spaces or tabs, or a "
            f"header with the columns {', '.join(MOTION_COLUMNS)}."
        )
    name = Path(path).name.lower()
    named = next((key for key, pattern in FILE_NAMES.items() if fnmatchcase(name, pattern)), None)
    if named and motion_format not in (None, named) and "afni" in (named, motion_format):
        raise InputError(
            f"{path}: this is named as by {named}, but `fmri.motion_format` is {motion_format}, "
            "and only AFNI counts in degrees. Remove that key, or rename the file."
        )
    if order := motion_format or named:
        motion = motion[:, ORDERS[order]]
    if order == "afni":
        motion[:, 3:] = np.radians(motion[:, 3:])
    names = _matching(path, MOTION_COLUMNS, wanted)
    if not order and 0 < len(names) < len(MOTION_COLUMNS):
        raise unknown_order(path)
    values = motion[:, [MOTION_COLUMNS.index(column) for column in names]]
    return Confounds(names, values, motion, order is not None, np.zeros(len(motion), bool))


def unknown_order(path: FilePath) -> InputError:
    return InputError(
        f"{path}: it is unclear which columns are shifts and which rotations. "
        "Set `fmri.motion_format` to the program that wrote it: fsl (radians, then mm), "
        "spm (mm, then radians) or afni (degrees, then mm)."
    )


def _matching(path: FilePath, header: Sequence[str], wanted: Sequence[str]) -> list[str]:
    names = []
    for pattern in wanted:
        matches = [name for name in header if fnmatchcase(name.lower(), pattern.lower())]
        if not matches and pattern.removesuffix("*") not in OUTLIERS:
            raise InputError(
                f"{path}: there is no column '{pattern}', which `fmri.confounds` asks for. "
                f"{suggestion(pattern, header)}"
            )
        names += matches
    return list(dict.fromkeys(names))
