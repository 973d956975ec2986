"""The arrays in a dictionary that `numpy.save` pickled, read without running any of its code."""

import pickle
from pathlib import Path
from typing import Any

import numpy as np


class _Call:
    """Stands for whatever class or function the pickle names, and only records what it is given."""

    name = ""
    arguments: tuple[Any, ...] = ()
    state: Any = None

    def __init__(self, *arguments: Any) -> None:
        self.arguments = arguments

    def __setstate__(self, state: Any) -> None:
        self.state = state

    def __setitem__(self, key: Any, value: Any) -> None: ...

    def extend(self, items: Any) -> None: ...


class _Recorder(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> type:
        return type("Call", (_Call,), {"name": name})


def read_pickled_arrays(path: str) -> dict[str, Any]:
    """Values other than numbers, texts, and lists or arrays of them are None."""
    with Path(path).open("rb") as stream:
        np.lib.format.read_magic(stream)
        stream.readline()  # the header's length and text
        (content,) = _plain(_Recorder(stream).load())
    return {str(name): _plain(value) for name, value in content.items()}


def _plain(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return list(map(_plain, value))
    if not isinstance(value, _Call):
        return value
    if value.name == "scalar":
        return _array(*value.arguments)[0]
    if value.name != "_reconstruct":
        return None
    _, shape, kind, fortran, data = value.state
    if isinstance(data, list):
        return _plain(data)
    return _array(kind, data).reshape(shape, order="F" if fortran else "C")


def _array(kind: _Call, data: bytes) -> Any:
    return np.frombuffer(data, np.dtype(str(kind.arguments[0])).newbyteorder(kind.state[1]))
