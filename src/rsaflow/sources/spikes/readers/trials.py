"""Spikes by unit and trial: what every way in gives."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from rsaflow.arrays import Bools, Floats, Ints
from rsaflow.errors import InputError
from rsaflow.io.notes import Note

MOST_ENTRIES = 100_000_000


@dataclass(frozen=True)
class Trials:
    """One entry for each unit and trial, with each unit's trials in their order."""

    unit_names: list[str]
    units: Ints  # into unit_names
    conditions: Ints  # into the conditions table
    runs: Ints  # -1 where the trials have none
    recorded: Bools  # throughout all the bins
    edges_ms: Floats  # of the bins, from stimulus onset
    spikes: sparse.csr_array  # (entries, bins)
    notes: Sequence[Note] = ()

    def weights(self, windows_ms: Floats) -> Floats:
        """(bins, windows): what turns `spikes` into rates in windows that lie on the edges."""
        starts, ends = windows_ms.T
        inside = (self.edges_ms[:-1, None] >= starts) & (self.edges_ms[1:, None] <= ends)
        return inside * (1000 / (ends - starts))


def require_room(entries: int) -> None:
    if entries > MOST_ENTRIES:
        raise InputError(
            f"units × trials is {entries:,}, and a source may have {MOST_ENTRIES:,}. "
            "Keep fewer with `select_units` or `select_trials`, or split the source."
        )


def pool(parts: Sequence[Trials]) -> Trials:
    """The trials of several recordings, whose units are all different."""
    if len(parts) == 1:
        return parts[0]
    require_room(sum(len(part.units) for part in parts))
    starts = np.cumsum([0, *(len(part.unit_names) for part in parts[:-1])]).tolist()
    return Trials(
        [name for part in parts for name in part.unit_names],
        np.concatenate([part.units + start for part, start in zip(parts, starts, strict=True)]),
        np.concatenate([part.conditions for part in parts]),
        np.concatenate([part.runs for part in parts]),
        np.concatenate([part.recorded for part in parts]),
        parts[0].edges_ms,
        sparse.vstack([part.spikes for part in parts], format="csr"),
        [note for part in parts for note in part.notes],
    )
