"""Names for the array types, and ways to number labels."""

import re
from collections.abc import Hashable, Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]


def natural_key(text: str) -> list[tuple[int, str]]:
    """A sort key that puts run 2 before run 10."""
    parts = re.split(r"([0-9]+)", text)
    return [(int(part) if index % 2 else 0, part) for index, part in enumerate(parts)]


def codes(labels: Iterable[Hashable]) -> Ints:
    """Number the distinct labels from 0, in order of appearance."""
    numbers: dict[Hashable, int] = {}
    return np.array([numbers.setdefault(label, len(numbers)) for label in labels], dtype=np.intp)


def ranks(labels: Sequence[str]) -> Ints:
    """Number the distinct labels from 0, in natural order."""
    numbers = {label: rank for rank, label in enumerate(sorted(set(labels), key=natural_key))}
    return np.array([numbers[label] for label in labels], dtype=np.intp)


def repeat_numbers(keys: Ints) -> Ints:
    """For each key, how many times it has occurred before."""
    order = np.argsort(keys, kind="stable")
    numbers = np.empty(len(keys), dtype=np.intp)
    numbers[order] = np.arange(len(keys)) - np.searchsorted(keys[order], keys[order])
    return numbers


def percentiles(values: Floats, among: Floats | None = None) -> Floats:
    """From 0 to 100, by default among themselves. Ties share their mean rank."""
    known = np.sort(values if among is None else among)
    distinct, places = np.unique(values, return_inverse=True)  # sorted keys are found faster
    ranks = np.searchsorted(known, distinct, "left") + np.searchsorted(known, distinct, "right")
    return np.where(np.isnan(values), np.nan, 50 * ranks[places] / max(len(known), 1))
