"""Raw runs: responses, drift, head motion and autocorrelated noise."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from rsaflow.arrays import Floats
from rsaflow.io.files import write_text
from rsaflow.io.nifti import Grid, write_image
from rsaflow.io.results import write_table
from rsaflow.sources.fmri.design import event_predictors
from rsaflow.sources.fmri.readers.events import Events

TR = 2.0
NOISE = 12.0
AUTOCORRELATION = 0.3
RAPID_VOLUMES, LOCALIZER_VOLUMES = 272, 235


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
    write_table(
        f"{stem}_events.tsv", [{"onset": o, "duration": d, "trial_type": n} for o, d, n in rows]
    )
    write_text(
        f"{stem}_motion.txt", "".join(" ".join(f"{v:.7f}" for v in row) + "\n" for row in motion)
    )
