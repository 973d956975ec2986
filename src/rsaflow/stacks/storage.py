"""A stack as one HDF5 file, which is written and read a few RDMs at a time."""

import hashlib
import io
import json
import math
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from typing import Any

import numpy as np

from rsaflow.arrays import Floats
from rsaflow.distances.noise import Noise
from rsaflow.io.files import FilePath
from rsaflow.io.paths import Member
from rsaflow.stacks.stack import EVERYONE, Axis, Provenance, Stack

LAYERS = ("whole", "half1", "half2")


def write_stack(
    path: FilePath,
    ids: Sequence[str],
    members: Sequence[Member],
    places: Sequence[str],
    pieces: Iterable[Stack],
    axis: Axis = "place",
) -> None:
    """The pieces must fill every place of every member, each with some or all of the ids."""
    shape, size = (len(members), len(places)), len(ids)
    rows, columns = ({name: at for at, name in enumerate(names)} for names in (members, places))
    with _open(path, "w") as file:
        people = [[member.subject, member.session] for member in members]
        file["labels"] = json.dumps([list(ids), people, list(places), axis])
        for piece in (piece.over(ids) for piece in pieces):
            saved = cache(lambda known: _save_provenance(file, known))
            for row, column in np.ndindex(piece.provenance.shape):
                cell = rows[piece.members[row]], columns[piece.places[column]]
                for name, layer in zip(LAYERS, (piece, *piece.halves), strict=False):
                    pairs = _array(file, f"{name}/pairs", (*shape, layer.pairs.shape[-1]))
                    pairs[cell] = layer.pairs[row, column]
                    keys = file.require_dataset(f"{name}/provenance", shape, "S32")
                    keys[cell] = saved(layer.provenance.item(row, column))
                if (across := piece.two_sets.get(piece.places[column])) is not None:
                    sets = _array(file, f"two_sets/{cell[1]}", (shape[0], size, size))
                    sets[cell[0]] = across[row]


def read_stack(path: FilePath, place: str | None = None, member: Member = EVERYONE) -> Stack:
    """The whole stack, or what `Stack.select` would take from it."""
    (stack,) = read_places(path, [place], member)
    return stack


def read_places(
    path: FilePath, wanted: Sequence[str | None] = (), member: Member = EVERYONE
) -> Iterator[Stack]:
    """The stack of each wanted place in turn; by default, of every one. None is all at once."""
    with _open(path, "r") as file:
        ids, people, places, axis = json.loads(file["labels"][()])
        rows = [row for row, person in enumerate(people) if member.holds(Member(*person))]
        members = [Member(*people[row]) for row in rows]
        loaded = np.frompyfunc(cache(lambda key: _load_provenance(file["provenance"][key])), 1, 1)
        for place in wanted or places:
            first = 0 if place is None else places.index(place)
            columns = slice(first, len(places) if place is None else first + 1)
            labels = ids, members, places[columns]
            whole, *halves = (
                (layer["pairs"][rows, columns], loaded(layer["provenance"][rows, columns]))
                for layer in filter(None, map(file.get, LAYERS))
            )
            two_sets = {
                name: file[f"two_sets/{column}"][rows]
                for column, name in enumerate(places[columns], first)
                if f"two_sets/{column}" in file
            }
            stacks = [Stack(*labels, *half, axis=axis) for half in halves]
            yield Stack(*labels, *whole, stacks, two_sets, axis)


def _open(path: FilePath, mode: str) -> Any:
    import h5py  # not every job needs it

    return h5py.File(path, mode, locking=False)


def _array(file: Any, name: str, shape: tuple[int, ...]) -> Any:
    return file.require_dataset(name, shape, float, fill_time="never")


def _save_provenance(file: Any, known: Provenance) -> str:
    """As one record, under a hash of it: JSON, a zero, and then its arrays in single precision."""
    arrays: list[bytes] = []

    def described(value: Any) -> Any:
        if not isinstance(value, np.ndarray):
            return vars(value)
        scale = float(np.abs(np.nan_to_num(value)).max(initial=0)) or 1  # teslas would underflow
        arrays.append((value / scale).astype("<f4").tobytes())
        return scale, *value.shape

    record = b"".join([json.dumps(known, default=described).encode(), b"\0", *arrays])
    key = hashlib.sha256(record).hexdigest()[:32]
    if f"provenance/{key}" not in file:
        file[f"provenance/{key}"] = np.frombuffer(record, np.uint8)
    return key


def _load_provenance(record: Any) -> Provenance:
    text, _, numbers = record[()].tobytes().partition(b"\0")
    facts, stream = json.loads(text), io.BytesIO(numbers)

    def array(described: list[Any]) -> Floats:
        scale, *shape = described
        values = np.frombuffer(stream.read(4 * math.prod(shape)), "<f4")
        return scale * values.reshape(shape).astype(float)

    facts["recordings"] = list(map(tuple, facts["recordings"]))
    facts["mark"] = tuple(facts["mark"])
    if noise := facts["noise"]:
        noise |= {name: array(value) for name, value in noise.items() if isinstance(value, list)}
        facts["noise"] = Noise(**noise)
    facts["separation"] = facts["separation"] and array(facts["separation"])
    return Provenance(**facts)
