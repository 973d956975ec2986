"""A run's head motion and other confounds, from FSL, SPM or fMRIPrep."""

from collections.abc import Sequence
from dataclasses import dataclass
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
    else:
        confounds = _from_bare(path, text, wanted, motion_format)
    if len(confounds.motion) != volumes:
        raise InputError(
            f"{path}: there are {len(confounds.motion)} rows for the run's {volumes} volumes. "
            "Check that it belongs to this run, and that no volumes were dropped from either."
        )
    return confounds


def _from_table(table: Table, wanted: Sequence[str]) -> Confounds:
    names = _matching(table.path, table.header, wanted)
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
        motion = np.array([line.split() for line in text.splitlines() if line.strip()], float)
    except ValueError:
        motion = np.empty((0, 0))
    if motion.shape[1:] != (6,) or not np.isfinite(motion).all():
        raise InputError(
            f"{path}: a motion file has six numbers a line, separated by spaces or tabs, or a "
            f"header with the columns {', '.join(MOTION_COLUMNS)}."
        )
    name = Path(path).name
    named = "fsl" if name.endswith(".par") else "spm" if name.startswith("rp_") else None
    order = motion_format or named
    if order == "fsl":
        motion = np.roll(motion, 3, axis=1)
    names = _matching(path, MOTION_COLUMNS, wanted)
    if not order and 0 < len(names) < len(MOTION_COLUMNS):
        raise unknown_order(path)
    values = motion[:, [MOTION_COLUMNS.index(column) for column in names]]
    return Confounds(names, values, motion, order is not None, np.zeros(len(motion), bool))


def unknown_order(path: FilePath) -> InputError:
    return InputError(
        f"{path}: it is unclear which columns are shifts and which rotations. "
        "Set `fmri.motion_format` to fsl (rotations first) or spm (shifts first)."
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
