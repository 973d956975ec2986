"""A stack as one HDF5 file, which is written and read a few RDMs at a time."""

import hashlib
import io
import json
import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, lru_cache, partial
from typing import Any

import numpy as np

from rsaflow.arrays import Array, Floats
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
    with _open(path, "w") as file:
        into = _Writer(file, ids, members, places, axis)
        saved = lru_cache(len(LAYERS))(into.save)
        for piece in (piece.over(ids) for piece in pieces):
            for row, column in np.ndindex(piece.provenance.shape):
                cell = into.rows[piece.members[row]], into.columns[piece.places[column]]
                for name, layer in zip(LAYERS, (piece, *piece.halves), strict=False):
                    into.pairs(name)[cell] = layer.pairs[row, column]
                    into.keys[name][cell] = saved(layer.provenance.item(row, column))
                if (across := piece.two_sets.get(piece.places[column])) is not None:
                    into.two_sets(cell[1])[cell[0]] = across[row]
        into.finish()


def join_stacks(
    path: FilePath, members: Sequence[Member], places: Sequence[str], pieces: Sequence[FilePath]
) -> None:
    """From files that each have a run of the members and of the places. Nothing is decoded."""
    with _open(path, "w") as file:
        into = None
        for name in pieces:
            with _open(name, "r") as piece:
                ids, people, held, axis = json.loads(piece["labels"][()])
                into = into or _Writer(file, ids, members, places, axis)
                row, column = into.rows[Member(*people[0])], into.columns[held[0]]
                block = slice(row, row + len(people)), slice(column, column + len(held))
                for layer in (layer for layer in LAYERS if layer in piece):
                    into.pairs(layer)[block] = piece[layer]["pairs"][()]
                    into.keys[layer][block] = piece[layer]["provenance"][()]
                for key in (key for key in piece["provenance"] if key not in into.records):
                    piece["provenance"].copy(key, into.records)
                for offset, sets in piece.get("two_sets", {}).items():
                    into.two_sets(column + int(offset))[block[0]] = sets[()]
        assert into
        into.finish()


class _Writer:
    def __init__(
        self,
        file: Any,
        ids: Sequence[str],
        members: Sequence[Member],
        places: Sequence[str],
        axis: Axis,
    ) -> None:
        people = [[member.subject, member.session] for member in members]
        file["labels"] = json.dumps([list(ids), people, list(places), axis])
        self.rows = {member: at for at, member in enumerate(members)}
        self.columns = {place: at for at, place in enumerate(places)}
        shape, size = (len(members), len(places)), len(ids)
        array = partial(file.create_dataset, dtype=float, fill_time="never")
        self.pairs = cache(lambda layer: array(f"{layer}/pairs", (*shape, math.comb(size, 2))))
        self.two_sets = cache(lambda column: array(f"two_sets/{column}", (shape[0], size, size)))
        self.keys: dict[str, Array] = defaultdict(lambda: np.zeros(shape, "S32"))
        self.file, self.records = file, file.create_group("provenance")

    def save(self, known: Provenance) -> str:
        """Under a hash of its record."""
        record = _record(known)
        if (key := hashlib.sha256(record).hexdigest()[:32]) not in self.records:
            self.records[key] = np.frombuffer(record, np.uint8)
        return key

    def finish(self) -> None:
        for layer, keys in self.keys.items():
            self.file[f"{layer}/provenance"] = keys


def read_stack(
    path: FilePath, place: str | None = None, member: Member = EVERYONE, halves: bool = True
) -> Stack:
    """The whole stack, or what `Stack.select` would take from it."""
    (stack,) = read_places(path, [place], member, halves)
    return stack


def read_places(
    path: FilePath,
    wanted: Sequence[str | None] = (),
    member: Member = EVERYONE,
    halves: bool = True,
) -> Iterator[Stack]:
    """The stack of each wanted place in turn; by default, of every one. None is all at once."""
    with _open(path, "r") as file:
        ids, people, places, axis = json.loads(file["labels"][()])
        rows = [row for row, person in enumerate(people) if member.holds(Member(*person))]
        members = [Member(*people[row]) for row in rows]
        records, layers = file["provenance"], LAYERS if halves else LAYERS[:1]
        # Neighbouring windows of time may share their records.
        remembered = lru_cache(len(layers) * len(rows))(lambda key: _load_provenance(records[key]))
        loaded, position = np.frompyfunc(remembered, 1, 1), {p: at for at, p in enumerate(places)}
        for place in wanted or places:
            first = 0 if place is None else position[place]
            columns = slice(first, len(places) if place is None else first + 1)
            labels = ids, members, places[columns]
            whole, *split = (
                (layer["pairs"][rows, columns], loaded(layer["provenance"][rows, columns]))
                for layer in filter(None, map(file.get, layers))
            )
            two_sets = {
                name: file[f"two_sets/{column}"][rows]
                for column, name in enumerate(places[columns], first)
                if f"two_sets/{column}" in file
            }
            stacks = [Stack(*labels, *half, axis=axis) for half in split]
            yield Stack(*labels, *whole, stacks, two_sets, axis)


def _open(path: FilePath, mode: str) -> Any:
    import h5py  # not every job needs it

    return h5py.File(path, mode, locking=False)


def _record(known: Provenance) -> bytes:
    """JSON, a zero, and then its arrays in single precision."""
    arrays: list[bytes] = []

    def described(value: Any) -> Any:
        if not isinstance(value, np.ndarray):
            return vars(value)
        scale = float(np.abs(np.nan_to_num(value)).max(initial=0)) or 1  # teslas would underflow
        arrays.append((value / scale).astype("<f4").tobytes())
        return scale, *value.shape

    return b"".join([json.dumps(known, default=described).encode(), b"\0", *arrays])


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
