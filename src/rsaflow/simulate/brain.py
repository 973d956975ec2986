"""The planted (pictures, features) codes, the voxels and units that carry them, and raw runs."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image

from rsaflow.arrays import Bools, Floats, codes
from rsaflow.io.files import write_text
from rsaflow.io.nifti import Grid, write_image
from rsaflow.io.results import write_cells
from rsaflow.simulate.pictures import Picture
from rsaflow.sources.fmri.design import event_predictors
from rsaflow.sources.fmri.readers.events import Events

RETINA_SIDE = 12
# Standard deviations of what makes up the categorical code.
ANIMACY, FACE, CATEGORY, OBJECT, EXEMPLAR = 0.7, 0.55, 0.5, 0.75, 0.3
SPECIES, KIN = 0.75, 0.6  # beside a shared code of 1

SHAPE = (48, 48, 10)
GRID = Grid(
    SHAPE, np.array([[1.95, 0, 0, -45.825], [0, 1.95, 0, -100], [0, 0, 2, -20], [0, 0, 0, 1]]), 1
)
LOCALIZER = ("faces", "places", "objects")

WINDOW_S = 0.14
TRIALS, FEW_TRIALS = 8, 2
TR = 2.0
NOISE = 12.0
AUTOCORRELATION = 0.3
RAPID_VOLUMES, LOCALIZER_VOLUMES = 272, 235


@dataclass(frozen=True)
class Brain:
    """A slab of cortex: its masks, and how each voxel responds."""

    masks: dict[str, Bools]
    baseline: Floats  # (voxels,); 0 outside the head
    responses: Floats  # (pictures, voxels), in standard deviations of the noise per second shown
    localizer: Floats  # (3, voxels)


def is_animate(picture: Picture) -> bool:
    return not picture.category.endswith("object")


def categorical_features(pictures: Sequence[Picture], rng: np.random.Generator) -> Floats:
    """Inferior temporal cortex, alike in both species: nested categories, and graded likeness."""
    levels: list[tuple[float, list[object]]] = [
        (ANIMACY, [is_animate(picture) for picture in pictures]),
        (FACE, [picture.category.endswith("face") for picture in pictures]),
        (CATEGORY, [picture.category for picture in pictures]),
        (EXEMPLAR, [picture.id for picture in pictures]),
    ]
    blocks = [weight * np.eye(len(set(labels)))[codes(labels)] for weight, labels in levels]
    objects = codes(picture.twin for picture in pictures)
    likeness = rng.normal(0, OBJECT / np.sqrt(12), (objects.max() + 1, 12))
    return _standardised(np.hstack([*blocks, likeness[objects]]))


def species_features(
    shared: Floats, pictures: Sequence[Picture], kin: Bools, rng: np.random.Generator
) -> Floats:
    """The shared code, a weaker one of the species' own, and finer detail for the faces of kin."""
    objects = codes(picture.twin for picture in pictures)
    species_code = rng.normal(0, SPECIES / np.sqrt(8), (objects.max() + 1, 8))[objects]
    return _standardised(np.hstack([shared, species_code, KIN * np.diag(kin)]))


def retinotopic_features(pictures: Sequence[Picture]) -> Floats:
    """Early visual cortex: local brightness and edge strength, which know nothing of category."""
    maps = []
    for picture in pictures:
        grey = np.asarray(picture.image.convert("F"))
        edges = np.hypot(*np.gradient(grey))
        coarse = (
            Image.fromarray(plane).resize((RETINA_SIDE,) * 2, Image.Resampling.BOX)
            for plane in (grey, edges)
        )
        maps.append([np.asarray(plane, dtype=float).ravel() for plane in coarse])
    return _standardised(np.hstack([_standardised(planes) for planes in np.swapaxes(maps, 0, 1)]))


def planted_dissimilarities(features: Floats) -> Floats:
    """What 1 − r tends to over many noiseless channels that weigh the features at random."""
    unit = features / np.linalg.norm(features, axis=1, keepdims=True)
    return (1 - unit @ unit.T) * (1 - np.eye(len(unit)))


def _standardised(features: Floats) -> Floats:
    centred = features - features.mean(axis=0)
    return centred / np.sqrt(np.sum(centred**2, axis=1).mean())


def make_brain(
    categorical: Floats, retinotopic: Floats, faces: Bools, rng: np.random.Generator
) -> Brain:
    x, y, z = np.indices(SHAPE).reshape(3, -1, order="F")
    lateral = np.abs(x - 23.5)
    head = (lateral / 24) ** 6 + ((y - 23.5) / 24) ** 6 < 1

    def patch(side: float, front: float, voxels: int) -> Bools:
        centre = np.array([side, front, 4.5]) + rng.uniform(-1, 1, 3)
        distance = np.linalg.norm(np.column_stack([lateral, y, z]) - centre, axis=1)
        return distance <= np.sort(distance)[voxels - 1]

    masks = {
        "IT": head & (y >= 19),
        "EVC": head & (y < 16),
        "FFA": patch(16, 28, 300),
        "PPA": patch(7, 36, 400),
    }
    gain = rng.gamma(2, 0.5, len(x))
    gain[masks["FFA"] | masks["PPA"]] += 0.8
    responses = np.zeros((len(faces), len(x)))
    for name, features in (("IT", categorical), ("EVC", retinotopic)):
        tuning = features @ rng.normal(size=(features.shape[1], masks[name].sum()))
        responses[:, masks[name]] = 3.5 + 2.5 * tuning
    responses[np.ix_(faces, masks["FFA"])] += 2
    localizer = np.tile(0.6 * (masks["IT"] | masks["EVC"]), (3, 1))
    localizer[:2] += 2.5 * np.array([masks["FFA"], masks["PPA"]])
    baseline = head * rng.uniform(800, 1200, len(x))
    return Brain(masks, baseline, responses * gain, localizer * gain)


def spike_counts(
    features: Floats,
    ids: Sequence[str],
    units: int,
    short: Collection[str],
    rng: np.random.Generator,
) -> Iterator[tuple[int, str, int]]:
    """Unit, condition and Poisson count of each trial. A third of the units seldom saw `short`."""
    tuning = features @ rng.normal(size=(features.shape[1], units))
    rates = rng.gamma(12, 1.5, units) * np.exp(0.5 * tuning)
    counts = rng.poisson(WINDOW_S * rates.T[:, :, None], (units, len(ids), TRIALS)).tolist()
    for unit, by_condition in enumerate(counts):
        for name, trials in zip(ids, by_condition, strict=True):
            shown = FEW_TRIALS if name in short and unit % 3 == 0 else TRIALS
            yield from ((unit + 1, name, count) for count in trials[:shown])


def rapid_events(ids: Sequence[str], rng: np.random.Generator) -> Events:
    """Each picture once for 0.3 s, in 4 s slots of which some stay empty."""
    slots = np.sort(rng.permutation(130)[: len(ids)])
    return Events(8 + 4.0 * slots, np.full(len(ids), 0.3), rng.permutation(ids).tolist())


def block_events(names: Sequence[str], rng: np.random.Generator) -> Events:
    """Three 30 s blocks of each kind, between 20 s of fixation."""
    order = [str(name) for _ in range(3) for name in rng.permutation(names)]
    return Events(20 + 50.0 * np.arange(len(order)), np.full(len(order), 30.0), order)


def scan(
    events: Events,
    ids: Sequence[str],
    responses: Floats,
    baseline: Floats,
    volumes: int,
    rng: np.random.Generator,
) -> tuple[Floats, Floats]:
    """(volumes, voxels) BOLD and (volumes, 6) head motion."""
    series = rng.standard_normal((volumes, len(baseline)), dtype=np.float32)
    series[1:] *= np.float32(np.sqrt(1 - AUTOCORRELATION**2))
    for volume in range(1, volumes):
        series[volume] += np.float32(AUTOCORRELATION) * series[volume - 1]
    motion = np.cumsum(rng.normal(0, 0.02, (volumes, 6)), axis=0)
    drift = np.polynomial.legendre.legvander(np.linspace(-1, 1, volumes), 2)[:, 1:]
    predictors = event_predictors(
        TR * np.arange(volumes), events.onsets, events.durations, events.names, ids
    )
    causes = np.hstack([predictors, 4 * motion, 2 * drift]).astype(np.float32)
    series += causes @ np.vstack([responses, rng.normal(size=(8, len(baseline)))], dtype=np.float32)
    series *= (NOISE * (baseline > 0)).astype(np.float32)
    series += baseline.astype(np.float32)
    return series, motion * (0.02, 0.02, 0.02, 1, 1, 1)  # radians, then mm


def write_run(stem: Path, events: Events, series: Floats, motion: Floats, grid: Grid) -> None:
    write_image(f"{stem}_bold.nii.gz", np.rint(series).astype(np.int16), grid, "simulated", TR)
    rows = zip(events.onsets, events.durations, events.names, strict=True)
    write_cells(f"{stem}_events.tsv", [("onset", "duration", "trial_type"), *rows])
    lines = (" ".join(f"{value:.7f}" for value in row) + "\n" for row in motion)
    write_text(f"{stem}_motion.txt", "".join(lines))
