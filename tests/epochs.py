"""Simulated EEG: its trials, its files, and null studies of a group over time."""

from contextlib import suppress
from dataclasses import replace

import mne
import numpy as np
import pandas as pd
from scipy import io, ndimage, sparse

from rsaflow.analyses.shuffled import GroupTests, group_findings
from rsaflow.analyses.sides import Side, Sides
from rsaflow.analyses.time_course.generalisation import across_halves, generalisation_rows
from rsaflow.engine.evaluation import scorer
from rsaflow.engine.question import Model, Question
from rsaflow.errors import InputError
from rsaflow.io.paths import Member
from rsaflow.rdm import RDM, square
from rsaflow.sources.meeg.measuring import over_windows
from rsaflow.sources.meeg.recording import Recording
from rsaflow.sources.meeg.sensors import Sensors
from rsaflow.sources.meeg.settings import Meeg
from rsaflow.sources.meeg.trials import Trials, chosen_channels
from rsaflow.stacks.stack import Stack

IDS = list("abcdefgh")
KINDS = np.arange(8) // 4
TIMES = np.arange(-10, 30) / 100


def noise(rng, trials, channels, times=TIMES.size):
    """Smooth in time, and mixed between channels."""
    smooth = ndimage.gaussian_filter1d(rng.normal(size=(trials, channels, times)), 1.5, mode="wrap")
    return (np.eye(channels) + 0.3 * rng.normal(size=(channels, channels))) @ smooth / smooth.std()


def planted(rng, channels=12, repeats=12, peak_s=0.15, size=1.0):
    """Trials in random order, whose two kinds differ most at the peak. Then their ids."""
    order = rng.permutation(np.arange(8 * repeats) % 8)
    bump = size * np.exp(-(((TIMES - peak_s) / 0.03) ** 2))
    values = rng.normal(size=(2, channels))[KINDS[order], :, None] * bump
    return values + noise(rng, len(order), channels), np.array(IDS)[order]


def save_epochs(path, values, labels, types="eeg", bads=(), rate=100, names=None, **columns):
    info = mne.create_info(names or [f"C{at}" for at in range(values.shape[1])], rate, types)
    info["bads"] = list(bads)
    known, codes = np.unique(labels, return_inverse=True)
    events = np.column_stack([100 * np.arange(len(codes)), 0 * codes, codes + 1])
    described = {str(name): at + 1 for at, name in enumerate(known)}
    metadata = pd.DataFrame(columns) if columns else None
    epochs = mne.EpochsArray(
        values, info, events, TIMES[0], described, metadata=metadata, verbose="error"
    )
    path.parent.mkdir(parents=True, exist_ok=True)
    epochs.save(path, fmt="double", overwrite=True, verbose="error")
    return path


def save_fieldtrip(path, values, names=None, **fields):
    cells = {name: np.empty(len(values), object) for name in ("trial", "time")}
    cells["trial"][:], cells["time"][:] = list(values), [TIMES] * len(values)
    label = np.array(names or [f"C{at}" for at in range(values.shape[1])], object)
    io.savemat(path, {"data": cells | {"label": label, "fsample": 100} | fields})


def sensors_of(recording, known=None, **keys):
    spec = Meeg(epochs=recording.file, **keys)
    channels, _ = chosen_channels(recording, spec)
    return Sensors.read(recording, Trials.of(recording, spec, known), channels, spec)


def in_memory(values, labels):
    """As if recorded in this order."""
    count, times = values.shape[1], 10.0 * np.arange(values.shape[2])
    names, onsets = list(map(str, range(count))), np.arange(len(labels))
    return Recording(
        "x.npy",
        times,
        names,
        ["eeg"] * count,
        (),
        list(labels),
        lambda t, c: values[t[:, None], c],
        onsets=onsets,
    )


def each_sample(sensors):
    return [slice(at, at + 1) for at in range(len(sensors.values))]


def rdms_of(sensors):
    return np.vstack(list(sensors.rdms(each_sample(sensors))))


def _shuffled(rng):
    return rng.permutation(np.arange(96) % 8)


def _rejected(rng):
    """One kind loses up to 60% of its trials, and the other 10%."""
    order = _shuffled(rng)
    lost = np.where(KINDS[order], rng.uniform(0.3, 0.6), 0.1) > rng.random(len(order))
    return order[~lost | (np.argsort(np.argsort(order, kind="stable")) % 12 < 4)]


# Each null's order of trials, and the size of its slow drift.
NULLS = {
    "smooth noise": (_shuffled, 0),
    "unequal trials after rejection": (_rejected, 0),
    "drift; trials shuffled": (_shuffled, 0.3),
    "drift; a block for each condition, in each subject's own order": (
        lambda rng: rng.permutation(8).repeat(12),
        0.3,
    ),
    "drift; a block for each condition, in one order": (lambda rng: np.arange(8).repeat(12), 0.3),
    "drift; the kinds in 4 alternating blocks": (
        lambda rng: np.concatenate([rng.permutation(24) % 4 + 4 * (k % 2) for k in range(4)]),
        0.3,
    ),
    "drift; the kinds in 12 alternating blocks": (
        lambda rng: np.concatenate([rng.permutation(8) % 4 + 4 * (k % 2) for k in range(12)]),
        0.3,
    ),
}


def null_study(rng, null, distance, subjects=12, effect=0.0, flips=199):
    """The smallest corrected p of each of the group's tests; NaN where it is withheld."""
    order_of, drift = NULLS[null]
    models = {
        "kind": Model.of_categories(dict(zip(IDS, map(str, KINDS), strict=True))),
        "other": Model(RDM(square(rng.random(28)), IDS)),
    }
    chain = sparse.diags_array([1.0, 1.0], offsets=[-1, 1], shape=(12, 12)).tocsr()
    asked = Question(
        "pearson", "signs", "maximum", ["places"], permutations=flips, neighbours=chain
    )
    members, stacks, across = [Member(str(at)) for at in range(subjects)], [], []
    for who in members:
        order = order_of(rng)
        values = noise(rng, len(order), 10, 12) + drift * rng.normal(
            size=(len(order), 10, 1)
        ).cumsum(axis=0)
        values[..., 4:8] += effect * rng.normal(size=(2, 10, 1))[KINDS[order]]
        sensors = sensors_of(in_memory(values, np.array(IDS)[order]), IDS, distance=distance)
        layers = []
        halves = []
        with suppress(InputError):  # in one block each, conditions are in just one half
            halves = [sensors.half(0), sensors.half(1)]
        for at, own in enumerate([sensors, *halves]):
            first = next(over_windows(own, each_sample(own)[:1], who, [(who.label, str(at))]))
            known = np.broadcast_to(first.provenance, (1, 12))
            places = list(map(str, range(12)))
            layers.append(Stack(first.ids, [who], places, rdms_of(own)[None], known).over(IDS))
        stacks.append(layers)
        across += [across_halves(replace(layers[0], halves=layers[1:]), asked)] if halves else []
    whole, *halves = (Stack.of_members(layer) for layer in zip(*stacks, strict=False))
    scores = dict(
        zip(members, (scorer(IDS, models, asked)(own).T for own in whole.pairs), strict=True)
    )
    sides = [Side(label="", rdm="", members=own) for own in (members[:5], members[5:])]
    contrast = Sides(contrast="who", rdm="", kind="groups", sides=sides)
    spec = GroupTests(models=list(models), differences=[list(models)])
    findings = group_findings(
        spec,
        [contrast],
        whole.select(place="0"),
        models,
        asked,
        lambda part: np.array([scores[who] for who in part.members]),
    )
    kind, _, difference, groups, _ = (found.more["p_enhanced"].min() for _, found in findings)
    cells = generalisation_rows(
        [h.select(place="0") for h in halves], np.array(across), range(12), asked
    )
    over_time = np.min([row["p_corrected"] for row in cells]) if halves else np.nan
    return {"model": kind, "difference": difference, "groups": groups, "time × time": over_time}
