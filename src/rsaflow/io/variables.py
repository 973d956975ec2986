"""NumPy, MATLAB and HDF5 files, as named values."""

import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from rsaflow.arrays import Array
from rsaflow.errors import InputError, listing, suggestion
from rsaflow.io.files import FilePath

ARRAY_FILES = (".npy", ".npz", ".mat", ".h5", ".hdf5")
PICKLES = (".pkl", ".pickle")
LARGEST_BYTES = 2_000_000_000
PICKLE_ADVICE = "Pickles can run code, so they are never opened. Save plain numbers and text."

MCOS = 0xDD000000
HDF5_VERSION = 2  # v7.3
OBJECT_ADVICE = "Only MATLAB can read its `string`, `table` and `categorical`: use cellstr(…)."


@dataclass(frozen=True)
class Variables:
    path: str
    values: dict[str, Any]  # by dotted name; None for what cannot be read

    def named(self, names: Sequence[str], within: str = "") -> list[str]:
        """The full names that are, or end in, one of these."""
        endings = tuple(f".{name}".casefold() for name in names)
        inside = (name for name in self.values if name.startswith(within))
        return [name for name in inside if f".{name}".casefold().endswith(endings)]

    def find(self, name: str, within: str = "") -> str:
        matches = [name] if name in self.values else self.named([name], within)
        if len(matches) > 1:
            raise InputError(f"{self.path}: `{name}` could be {listing(matches)}. Give it in full.")
        if not matches:
            hint = suggestion(name, (key for key in self.values if key.startswith(within)))
            raise InputError(f"{self.path}: there is no `{name}`. {hint}")
        return matches[0]

    def cell(self, number: str) -> Variables:
        """With each cell array of arrays, or of lists, cut to its cell of this number."""
        values = dict(self.values)
        for name in self.cell_arrays:
            if not (number.isdecimal() and 1 <= int(number) <= len(values[name])):
                raise InputError(
                    f"{self.path}: `{name}` has the cells 1 to {len(values[name])}, and not "
                    f"'{number}'. List those numbers as this source's `subjects`."
                )
            values[name] = values[name][int(number) - 1]
        return Variables(self.path, dict(_flattened(values)))

    @property
    def cell_arrays(self) -> list[str]:
        return [
            name
            for name, cells in self.values.items()
            if isinstance(cells, list)
            and any(isinstance(cell, list | dict) or np.size(cell) > 1 for cell in cells)
        ]

    def texts(self, name: str) -> list[str]:
        value = self._readable(name)
        items = np.squeeze(value) if isinstance(value, np.ndarray) else value
        items = np.atleast_1d(items) if not isinstance(items, list) else items
        if not all(isinstance(item, str | bytes | int | float | np.number) for item in items):
            raise InputError(f"{self.path}: `{name}` must be one list of texts or numbers.")
        return [as_id(item) for item in items]

    def numbers(self, name: str) -> Array:
        if (array := _numeric(self._readable(name))) is None:
            raise InputError(f"{self.path}: `{name}` must be an array of real numbers.")
        return array

    def choose(self, fits: Callable[[Array], bool], labels: Sequence[str]) -> str:
        """The only array, besides the labels, that could be the data."""
        arrays = {
            name: array
            for name, value in self.values.items()
            if name not in labels and (array := _numeric(value)) is not None and array.size > 1
        }
        candidates = [name for name, array in arrays.items() if fits(array)] or list(arrays)
        if not candidates:
            for name in (name for name, value in self.values.items() if value is None):
                self._readable(name)
            raise InputError(f"{self.path}: there is no array of real numbers in it.")
        if len(candidates) > 1:
            shapes = listing(f"{name} {arrays[name].shape}" for name in candidates)
            raise InputError(
                f"{self.path}: the data could be {shapes}. Name it at the end of this source's "
                f"`file`: {Path(self.path).name}#{candidates[0]}"
            )
        return candidates[0]

    def _readable(self, name: str) -> Any:
        if self.values[name] is None:
            advice = OBJECT_ADVICE if self.path.lower().endswith(".mat") else PICKLE_ADVICE
            raise InputError(f"{self.path}: `{name}` cannot be read. {advice}")
        return self.values[name]


def holds_arrays(path: str) -> bool:
    return path.lower().endswith(ARRAY_FILES + PICKLES)


def read_variables(path: str) -> Variables:
    suffix = Path(path).suffix.lower()
    if suffix in PICKLES:
        raise InputError(f"{path}: {PICKLE_ADVICE} rsatoolbox does so with file_type='hdf5'.")
    reader = {".mat": _read_matlab, ".npy": _read_numpy, ".npz": _read_numpy}.get(
        suffix, _read_hdf5
    )
    try:
        if Path(path).stat().st_size > LARGEST_BYTES:
            raise InputError(
                f"{path}: this is over {LARGEST_BYTES / 1e9:g} GB. Save fewer channels."
            )
        return Variables(path, dict(_flattened(reader(path))))
    except InputError:
        raise
    except Exception as error:  # a damaged file raises almost anything
        if "allow_pickle" in str(error):
            raise InputError(f"{path}: this holds Python objects. {PICKLE_ADVICE}") from None
        raise InputError(f"{path}: this cannot be read as a {suffix} file ({error}).") from None


def _read_numpy(path: str) -> dict[str, Any]:
    with Path(path).open("rb") as stream:
        content = np.load(stream, allow_pickle=False)
        if isinstance(content, np.ndarray):
            return {"array": content}
        values: dict[str, Any] = dict.fromkeys(content)
        for name in values:
            try:
                values[name] = content[name]
            except ValueError as error:  # a pickled member matters only if it is needed
                if "allow_pickle" not in str(error):
                    raise
        return values


def _read_hdf5(path: str) -> Any:
    import h5py  # slow to import, and tables do not need it

    def read(node: Any) -> Any:
        if isinstance(node, h5py.Dataset):
            return node[()]
        members = {**node.attrs, **{name: read(node[name]) for name in node}}
        # rsatoolbox stores some lists as groups with the members 0, 1, 2…
        numbered = [str(number) for number in range(len(members))]
        listed = members and set(members) == set(numbered)
        return [members[name] for name in numbered] if listed else members

    with h5py.File(path, "r") as file:
        return read(file)


def _flattened(tree: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in tree.items():
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{name}.")
        else:
            # MATLAB 7.3 stores an object as a reference, which starts with this number.
            stub = getattr(value, "dtype", "") == np.uint32 and value.flat[:1].tolist() == [MCOS]
            yield prefix + name, None if stub else value


def _numeric(value: Any) -> Array | None:
    try:
        array = np.asarray(value)
    except ValueError:  # a list of unequal arrays
        return None
    return array if array.dtype.kind in "biuf" else None


def _read_matlab(path: FilePath) -> dict[str, Any]:
    """The variables, with MATLAB's order of axes but without axes of length 1.

    A struct is a dict, a struct array a dict of lists, and a cell array a list. Lists are flat,
    in the order of MATLAB's `(:)`. An object that only MATLAB can read is None.
    """
    from pymatreader import read_mat  # slow to import, and tables do not need them
    from scipy.io.matlab import loadmat, matfile_version

    # They warn of objects that they cannot read, which matter only if they are asked for.
    with warnings.catch_warnings(action="ignore"), Path(path).open("rb") as stream:
        if matfile_version(stream)[0] == HDF5_VERSION:
            variables = read_mat(path)
        else:
            # Of older files' struct arrays with several axes, pymatreader drops elements.
            stored = loadmat(stream, squeeze_me=True)
            variables = {name: _plain(value) for name, value in stored.items()}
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


def as_id(label: Any) -> str:
    """MATLAB stores the label 3 as 3.0, and pads the rows of a char matrix with spaces."""
    if isinstance(label, bytes):
        label = label.decode(errors="replace")
    if isinstance(label, str | int | np.integer):
        return str(label).strip()
    return np.format_float_positional(
        label if isinstance(label, np.floating) else float(label), trim="-"
    )
