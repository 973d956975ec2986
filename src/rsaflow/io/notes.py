"""What a step left out or decided, kept beside its result."""

from collections.abc import Collection, Sequence
from typing import TypedDict


class Note(TypedDict):
    kind: str  # condition, unit, channel, run…
    id: str
    note: str
    excluded: bool


def note(kind: str, name: object, text: str) -> Note:
    return Note(kind=kind, id=str(name), note=text, excluded=False)


def exclusion(kind: str, name: object, reason: str) -> Note:
    return Note(kind=kind, id=str(name), note=f"excluded: {reason}", excluded=True)


def absent_conditions(ids: Sequence[str], present: Collection[str]) -> list[Note]:
    kept = set(present)
    return [exclusion("condition", name, "no data") for name in ids if name not in kept]


class Caution(TypedDict):
    """A finding of quality control that a reader should see before any result."""

    check: str
    about: str
    caution: str


def caution(check: str, about: str, text: str) -> Caution:
    return Caution(check=check, about=about, caution=text)
