"""Which job wrote which file of a results folder, so that the folder holds only current ones.

Every job leaves an entry with its files, the results that it read, and a fingerprint of its orders.
After a run, what no current entry claims moves to superseded/. Other files are the user's.
"""

import json
import os
from base64 import urlsafe_b64decode
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import NamedTuple

from rsaflow.errors import InputError
from rsaflow.io.files import FilePath, read_text, write_text

LEDGER, SUPERSEDED = ".ledger", "superseded"
FAILED = "failed"  # in place of a fingerprint


class Entry(NamedTuple):
    """Paths start from the results folder."""

    job: str
    fingerprint: str
    read: list[str]
    written: list[str]


def record(
    folder: str, job: str, fingerprint: str, read: Iterable[FilePath], written: Iterable[FilePath]
) -> None:
    entry = Entry(job, fingerprint, _within(folder, read), _within(folder, written))
    write_text(Path(folder, LEDGER, f"{job}.json"), json.dumps(entry))


class Ledger:
    """As it was before a run. `fingerprint` gives a job's, or None if the study has no such job."""

    def __init__(self, folder: str, fingerprint: Callable[[Entry], str | None]) -> None:
        self.folder, self._list = Path(folder), Path(folder, LEDGER, "written.txt")
        self._entries = dict(self._read())
        self._stale = {file for file, e in self._entries.items() if fingerprint(e) != e.fingerprint}
        self._spread()
        self._written = {name for entry in self._entries.values() for name in entry.written}
        with suppress(InputError):
            self._written.update(read_text(self._list).splitlines())
        if not self._entries:
            self._written.update(_within(folder, _from_first_release()))
        self._stamps = {file: file.stat().st_mtime_ns for file in self._stale}

    @property
    def outdated(self) -> list[str]:
        """The files that stand in the folder, and that no current job wrote."""
        current = (entry for file, entry in self._entries.items() if file not in self._stale)
        unclaimed = self._written.difference(*(entry.written for entry in current))
        return sorted(name for name in unclaimed if (self.folder / name).is_file())

    def open(self) -> None:
        """Jobs that run again replace their entries, and a kill must not lose the old lists."""
        write_text(self._list, "\n".join(sorted(self._written)))

    def close(self, started: float) -> int:
        """Move what is still outdated, and count the results in it. Failures keep their logs."""
        self._entries = dict(self._read())
        self._stale = {
            file
            for file, entry in self._entries.items()
            if entry.fingerprint == FAILED or self._stamps.get(file) == file.stat().st_mtime_ns
        }
        for file in self._stale:
            self._written.update(self._entries[file].written)
        outdated = [
            name
            for name in self.outdated
            if not (name.startswith("logs/") and (self.folder / name).stat().st_mtime >= started)
        ]
        for name in outdated:
            target = self.folder / SUPERSEDED / name
            if target.exists():
                earlier = (target.with_name(f"{target.name}.{number}") for number in count(1))
                target.rename(next(file for file in earlier if not file.exists()))
            os.renames(self.folder / name, target)  # and prunes the folders that it empties
        for file in (*self._stale, self._list):
            file.unlink(missing_ok=True)
        return sum(not name.startswith(("logs/", "work/")) for name in outdated)

    def _read(self) -> Iterator[tuple[Path, Entry]]:
        for file in Path(self.folder, LEDGER).rglob("*.json"):
            yield file, Entry(*json.loads(read_text(file)))

    def _spread(self) -> None:
        """What rests on an outdated file is outdated."""
        readers: dict[str, list[Path]] = {}
        for file, entry in self._entries.items():
            for name in entry.read:
                readers.setdefault(name, []).append(file)
        pending = list(self._stale)
        while pending:
            written = self._entries[pending.pop()].written
            later = {file for name in written for file in readers.get(name, ())} - self._stale
            self._stale |= later
            pending += later


def _within(folder: str, files: Iterable[FilePath]) -> list[str]:
    start = f"{folder}/"
    return sorted({name[len(start) :] for name in map(str, files) if name.startswith(start)})


def _from_first_release() -> Iterator[str]:
    """Format 1 has no ledger, but Snakemake's records name every file. Later ones hold `orders`."""
    records = Path(".snakemake", "metadata")
    for file in filter(Path.is_file, records.rglob("*")):
        with suppress(ValueError, InputError):
            if "'orders'" not in (text := read_text(file)):
                name = "".join(part.removeprefix("@") for part in file.relative_to(records).parts)
                yield from (urlsafe_b64decode(name).decode(), *json.loads(text).get("log", ()))
