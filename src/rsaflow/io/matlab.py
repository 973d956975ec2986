"""The one reader of MATLAB files, of any version."""

import warnings
from pathlib import Path
from typing import Any

import numpy as np

from rsaflow.errors import InputError, suggestion
from rsaflow.io.files import FilePath

HDF5_VERSION = 2  # v7.3
OBJECT_ADVICE = "Only MATLAB can read its `string`, `table` and `categorical`: use cellstr(…)."


def read_matlab(path: FilePath) -> dict[str, Any]:
    """The variables, with MATLAB's order of axes but without axes of length 1.

    A struct is a dict, a struct array a dict of lists, and a cell array a list. Lists are flat,
    in the order of MATLAB's `(:)`. An object that only MATLAB can read is None.
    """
    from pymatreader import read_mat  # slow to import, and tables do not need them
    from scipy.io.matlab import loadmat, matfile_version

    try:
        # They warn of objects that they cannot read, which matter only if they are asked for.
        with warnings.catch_warnings(action="ignore"), Path(path).open("rb") as stream:
            if matfile_version(stream)[0] == HDF5_VERSION:
                variables = read_mat(path)
            else:
                # Of older files' struct arrays with several axes, pymatreader drops elements.
                stored = loadmat(stream, squeeze_me=True)
                variables = {name: _plain(value) for name, value in stored.items()}
    except Exception as error:  # a damaged file raises almost anything
        raise InputError(f"{path}: this cannot be read as a MATLAB file ({error}).") from None
    return {name: variables[name] for name in sorted(variables) if name[0] not in "_#"}


def _plain(value: Any) -> Any:
    if not isinstance(value, np.ndarray):
        return value
    if type(value) is not np.ndarray:  # SciPy's stand-ins for objects and functions
        return None
    if value.dtype.names:
        return {name: _plain(value[name]) for name in value.dtype.names}
    if value.dtype != object:
        return value
    items = [_plain(item) for item in value.ravel(order="F")]
    return items if value.ndim else items[0]


def field(struct: Any, name: str) -> Any:
    """A variable or a struct's field. Dots lead into nested structs."""
    for key in name.split("."):
        fields = list(struct) if isinstance(struct, dict) else []
        if key not in fields:
            raise InputError(f"there is no `{name}`. {suggestion(key, fields)}")
        struct = struct[key]
    if struct is None:
        raise InputError(f"`{name}` cannot be read. {OBJECT_ADVICE}")
    return struct


def as_id(label: Any) -> str:
    """MATLAB stores the label 3 as 3.0, and pads the rows of a char matrix with spaces."""
    if isinstance(label, bytes):
        label = label.decode(errors="replace")
    if isinstance(label, str | int | np.integer):
        return str(label).strip()
    return np.format_float_positional(
        label if isinstance(label, np.floating) else float(label), trim="-"
    )
