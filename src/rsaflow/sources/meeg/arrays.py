"""Epochs as an array of trials, channels and times, or as FieldTrip's structure."""

import re
from collections.abc import Sequence
from itertools import permutations

import numpy as np

from rsaflow.arrays import Array, Floats
from rsaflow.errors import InputError, about, listing
from rsaflow.io.variables import Variables, as_id, read_variables
from rsaflow.sources.meeg.recording import Recording
from rsaflow.sources.meeg.settings import Meeg
from rsaflow.sources.supplied.clocks import in_ms, read_times, stated_times
from rsaflow.sources.supplied.labels import labels_of_array
from rsaflow.sources.supplied.source import split_part

ORDER = ("trials", "channels", "times")
NAMES = ("ch_names", "channels", "chanlabels", "channel_names")
TYPES, BAD = ("ch_types", "channel_types"), ("bads", "badchannels", "bad_channels")
# FieldTrip's and BIDS's names for MNE's types, which count axial gradiometers as magnetometers.
MNE_TYPES = {"megplanar": "grad", "meggradplanar": "grad", "unknown": ""} | dict.fromkeys(
    ("meg", "megmag", "meggrad", "megaxial", "meggradaxial"), "mag"
)


def read_array(spec: Meeg) -> Recording:
    path, selector = split_part(spec.file)
    file = read_variables(path)
    structures = [name.removesuffix("trial") for name in file.named(["trial"], selector)]
    if structures := [start for start in structures if f"{start}label" in file.values]:
        if structures[1:]:
            raise InputError(
                f"{path}: the epochs could be {listing(structures)}. Name one after #."
            )
        return _from_fieldtrip(file, structures[0], spec)
    if spec.label[1:]:
        raise InputError(f"{path}: an array has one `label`, the variable that holds its ids.")
    named = spec.model_copy(update={"id_from": spec.id_from or next(iter(spec.label), None)})
    labels, (times_ms, _) = labels_of_array(file, named, None), read_times(file, spec)
    name = file.find(selector) if selector else file.choose(lambda array: array.ndim == 3, ())
    with about(f"{path}, `{name}`"):
        values = _in_order(file.numbers(name), len(labels.ids), times_ms, spec.axes)
    count = values.shape[1]
    channels = _of_channels(file, NAMES, count) or [str(number + 1) for number in range(count)]
    return Recording(
        spec.file,
        stated_times(spec, values.shape[2]) if times_ms is None else times_ms,
        channels,
        list(map(_mne_type, _of_channels(file, TYPES, count))) or [""] * count,
        _bad(file, channels),
        labels.ids,
        lambda trials, kept: values[trials[:, None], kept],
        runs=labels.runs,
    )


def _in_order(
    values: Array, trials: int, times: Floats | None, axes: Sequence[str] | None
) -> Array:
    orders = [tuple(axes)] if axes else [*permutations(ORDER)] if times is not None else [ORDER]
    views = {
        order: values.transpose([order.index(axis) for axis in ORDER])
        for order in (orders if values.ndim == 3 else ())
    }
    fitting = {
        order: view
        for order, view in views.items()
        if len(view) == trials and (times is None or view.shape[2] == len(times))
    }
    if len(fitting) != 1 and ORDER not in fitting:
        samples = f" and {len(times)} times" if times is not None else ""
        raise InputError(
            f"shape {values.shape} {'could hold' if fitting else 'does not hold'} {trials} trials"
            f"{samples}{' in several ways' * bool(fitting)}. Each trial needs its id. Give the "
            "order of the axes, such as `axes: [channels, times, trials]`."
        )
    return fitting.get(ORDER, next(iter(fitting.values())))


def _of_channels(file: Variables, names: Sequence[str], count: int) -> list[str]:
    # One number, such as how many channels there are, describes none.
    lists = {name: own for name in file.named(names) if len(own := file.texts(name)) > 1}
    if fitting := [own for own in lists.values() if len(own) == count]:
        return fitting[0]
    for name, own in lists.items():
        raise InputError(
            f"{file.path}: `{name}` has {len(own)} entries for {count} channels. Correct it, or "
            "give the order of the axes, such as `axes: [trials, times, channels]`."
        )
    return []


def _mne_type(stated: str) -> str:
    return MNE_TYPES.get(stated.casefold(), stated.casefold())


def _bad(file: Variables, channels: Sequence[str]) -> list[str]:
    """From a list of their names, or a 0 or 1 for every channel."""
    bad: list[str] = []
    for name in file.named(BAD):
        listed = [as_id(item) for item in np.ravel(file.values[name]).tolist()]
        listed = [{"True": "1", "False": "0"}.get(item, item) for item in listed]
        if len(listed) == len(channels) and set(listed) <= {"0", "1"}:
            listed = [
                channel for channel, mark in zip(channels, listed, strict=True) if mark == "1"
            ]
        elif any(item.isdecimal() or item not in channels for item in listed):
            raise InputError(
                f"{file.path}: `{name}` must hold the names of channels, or a 0 or 1 for each: "
                "numbers could count from 0 or from 1."
            )
        bad += listed
    return bad


def _from_fieldtrip(file: Variables, start: str, spec: Meeg) -> Recording:
    values, channels = file.numbers(f"{start}trial"), file.texts(f"{start}label")
    times = np.atleast_2d(file.numbers(file.find(f"{start}time")))
    if values.shape[1:] != (len(channels), times.shape[1]) or np.ptp(times, axis=0).max() > 1e-6:
        raise InputError(f"{file.path}: its trials must share one time axis. Cut them alike.")
    table = np.asarray(file.values.get(f"{start}trialinfo", ()))
    if not all(isinstance(value, str | int | float | np.number) for value in table.flat):
        table = np.empty(0)  # structures or nested cells, which name no condition
    columns = {
        str(number): ["" if value != value else as_id(value) for value in column]
        for number, column in enumerate(table.reshape(len(values), -1).T, 1)
    }
    labelled = spec.ids or spec.id_from or not columns
    events = labels_of_array(file, spec, None).ids if labelled else columns["1"]
    if len(events) != len(values):
        raise InputError(f"{file.path}: there are {len(values)} trials for {len(events)} ids.")
    stated = {name: _by_name(name) for name in channels}
    if f"{start}elec.label" in file.values:
        stated |= dict.fromkeys(file.texts(f"{start}elec.label"), "eeg")
    for part in (f"{start}{name}." for name in ("hdr", "elec", "grad")):
        if {f"{part}chantype", f"{part}label"} <= set(file.values):
            stated |= dict(zip(*map(file.texts, (f"{part}label", f"{part}chantype")), strict=False))
    onsets = np.asarray(file.values.get(f"{start}sampleinfo"))
    return Recording(
        spec.file,
        in_ms(times[0], "s"),
        channels,
        [_mne_type(stated[name]) for name in channels],
        (),
        events,
        lambda trials, kept: values[trials[:, None], kept],
        columns,
        onsets=onsets[:, 0] if onsets.shape == (len(values), 2) else None,
    )


def _by_name(channel: str) -> str:
    """Neuromag's names tell its two kinds of sensor apart."""
    found = re.fullmatch(r"MEG ?\d{3}([123])", channel)
    return (
        ("mag" if found[1] == "1" else "grad")
        if found
        else "eeg" * bool(re.fullmatch(r"EEG ?\d{3}", channel))
    )
