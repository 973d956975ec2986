"""Spitzer et al. 2017: 24 people's EEG RDMs of six numbers in two categories, seen or heard."""

from pathlib import Path
from typing import Any

import numpy as np

from rsaflow.arrays import Floats, Ints
from rsaflow.datasets.download import copy_files, fetch
from rsaflow.io.matrices import write_square
from rsaflow.io.results import write_table
from rsaflow.rdm import square, upper

NUMBERS, GREEN = np.tile(np.arange(1, 7), 2), np.repeat([0, 1], 6)
IDS = [f"{'rg'[green]}{number}" for number, green in zip(NUMBERS, GREEN, strict=True)]


def models() -> dict[str, Floats]:
    """Each one's pairs, centred and with the other four regressed out, as the authors did."""

    def apart(values: Ints) -> Floats:
        return upper(np.abs(np.subtract.outer(values, values)))

    plain: dict[str, Any] = {
        "identity": apart(NUMBERS) > 0,
        "category": apart(GREEN),
        "parity": apart(NUMBERS % 2),
        "magnitude": apart(NUMBERS),
        "utility": apart(np.where(GREEN, 7 - NUMBERS, NUMBERS)),
    }
    rows = np.array([pairs - pairs.mean() for pairs in plain.values()])
    rests = []
    for at, row in enumerate(rows):
        others = np.delete(rows, at, axis=0).T
        rests.append((row - others @ np.linalg.lstsq(others, row)[0]).round(10))  # ties stay ties
    return dict(zip(plain, rests, strict=True))


def write_inputs(folder: Path) -> None:
    copy_files(fetch("spitzer2017"), folder)
    for name, pairs in models().items():
        write_square(folder / "models" / f"{name}.tsv", square(pairs), IDS)
    write_table(folder / "conditions.tsv", [{"id": name} for name in IDS])
