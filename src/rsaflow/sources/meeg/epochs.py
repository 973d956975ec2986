"""Epochs in MNE's and EEGLAB's files, read by MNE."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib.util import find_spec
from typing import Any

import numpy as np

from rsaflow.arrays import Array, Ints
from rsaflow.errors import InputError
from rsaflow.io.files import refuse_unreadable
from rsaflow.io.variables import as_id
from rsaflow.sources.meeg.recording import Recording


def require_mne() -> None:
    if not find_spec("mne"):
        raise InputError(
            'reading these epochs needs MNE. Install it in the clone: pip install ".[meeg]"'
        )


def read_epochs(path: str) -> Recording:
    require_mne()
    import mne

    with _readable(path):
        if path.lower().endswith(".set"):
            epochs = mne.read_epochs_eeglab(path, verbose="error")
            columns = _locking_events(path, len(epochs))
        else:
            epochs = mne.read_epochs(path, preload=False, verbose="error")
            metadata = {} if epochs.metadata is None else epochs.metadata
            columns = {str(name): _texts(values) for name, values in metadata.items()}
    names, onsets = {code: name for name, code in epochs.event_id.items()}, epochs.events[:, 0]
    events = [names[code] for code in epochs.events[:, 2]]

    def read(trials: Ints, channels: Ints) -> Array:
        with _readable(path):
            return epochs.get_data(channels, trials, verbose="error")

    return Recording(
        path,
        1000 * epochs.times,
        epochs.ch_names,
        epochs.get_channel_types(),
        epochs.info["bads"],
        columns.get("type", events) if path.lower().endswith(".set") else events,
        read,
        columns,
        # Epochs that were made from an array are merely numbered.
        onsets=None if np.median(np.diff(onsets)) == 1 else onsets,
        on_disk=True,
    )


def _locking_events(path: str, count: int) -> dict[str, list[str]]:
    """The fields of each epoch's event at time 0. MNE would join the names of all its events."""
    from pymatreader import read_mat

    stored = read_mat(path, variable_names=["EEG", "epoch"], ignore_fields=["data"])
    fields = stored.get("EEG", stored).get("epoch")
    if not isinstance(fields, dict) or len(fields.get("eventlatency", ())) != count:
        return {}
    nearest = [int(np.abs(np.asarray(own, float)).argmin()) for own in fields["eventlatency"]]

    def at_zero(own: Any, at: int) -> Any:
        return own[at] if isinstance(own, list) or np.size(own) > 1 else own

    return {
        name.removeprefix("event"): _texts(list(map(at_zero, values, nearest, strict=True)))
        for name, values in fields.items()
        if name.startswith("event") and name not in ("event", "eventlatency", "eventurevent")
    }


def _texts(values: Sequence[Any]) -> list[str]:
    """'' where one is missing."""
    import pandas as pd  # slow, and MNE has imported it by now

    def text(value: Any) -> str:
        if np.size(value) != 1 or pd.isna(value):
            return ""
        is_number = isinstance(value, int | float | np.number) and not isinstance(value, bool)
        return as_id(value) if is_number else str(value).strip()

    return list(map(text, values))


@contextmanager
def _readable(path: str) -> Iterator[None]:
    try:
        with warnings.catch_warnings(action="ignore"):  # of file names, mostly
            yield
    except MemoryError:
        raise
    except Exception as error:  # a damaged file raises almost anything
        advice = "Cut a continuous recording into epochs first; if it is damaged, copy it again."
        refuse_unreadable(path, "epochs", error, advice)
