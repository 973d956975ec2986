"""Spikes by unit and trial: what every way in gives."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import scipy  # its sparse arrays load on first use, which spares the planning of a run

from rsaflow.arrays import Bools, Floats, Ints, natural_key
from rsaflow.errors import InputError
from rsaflow.io.files import FilePath
from rsaflow.io.results import Note

MOST_ENTRIES = 100_000_000


@dataclass(frozen=True)
class Trials:
    """One entry for each unit and trial, with each unit's trials in their order."""

    unit_names: list[str]
    units: Ints  # into unit_names
    conditions: Ints  # into the conditions table
    runs: Ints  # -1 where the trials have none
    order: Ints  # rises with time within each unit; -1 where that is not known
    recorded: Bools  # throughout all the bins
    edges_ms: Floats  # of the bins, from stimulus onset
    spikes: scipy.sparse.csr_array  # (entries, bins)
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


def pool(recordings: Sequence[Trials]) -> Trials:
    """The trials of several recordings, whose units are all different."""
    if len(recordings) == 1:
        return recordings[0]
    require_room(sum(len(trials.units) for trials in recordings))
    starts = np.cumsum([0, *(len(trials.unit_names) for trials in recordings[:-1])]).tolist()
    units = [trials.units + start for trials, start in zip(recordings, starts, strict=True)]
    return Trials(
        [name for trials in recordings for name in trials.unit_names],
        np.concatenate(units),
        np.concatenate([trials.conditions for trials in recordings]),
        np.concatenate([trials.runs for trials in recordings]),
        np.concatenate([trials.order for trials in recordings]),
        np.concatenate([trials.recorded for trials in recordings]),
        recordings[0].edges_ms,
        scipy.sparse.vstack([trials.spikes for trials in recordings], format="csr"),
        [note for trials in recordings for note in trials.notes],
    )


def raster_files(folder: FilePath) -> list[str]:
    files = [str(path) for path in Path(folder).glob("[!.]*.[mM][aA][tT]")]
    if not files:
        raise InputError(f"{folder}: there is no .mat file here. `rasters` names their folder.")
    return sorted(files, key=natural_key)
