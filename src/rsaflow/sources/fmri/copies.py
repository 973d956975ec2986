"""Runs that hold the same data, whatever their names, formats, scaling or denoising.

Two acquisitions never share their fast noise. A run's sample is the sign of that noise at fixed
voxels, in its first and last volumes, since a copy may have lost some at either end.
"""

from collections.abc import Mapping, Sequence

import numpy as np

from rsaflow.arrays import Array
from rsaflow.errors import about, refuse
from rsaflow.io.brains import read_grid
from rsaflow.io.files import save_arrays
from rsaflow.sources.fmri.mapping import OnRuns
from rsaflow.sources.fmri.readers.runs import Run
from rsaflow.sources.fmri.session import Session, load_session
from rsaflow.sources.fmri.settings import Glm
from rsaflow.workflow.runtime import Running
from rsaflow.workflow.step import Step

VOXELS, VOLUMES = 512, 48
# Signs correlate by 0.2 where the noise does by 0.31. Noise that all voxels share can do that by
# chance, but not in nearly every volume.
ALIKE, OF_VOLUMES = 0.2, 0.9
FEWEST_SIGNS = 1000


def samples_file(folder: str, session: str) -> str:
    return f"{folder}/work/sample_runs/{session}.npz"


def compared_file(folder: str) -> str:
    return f"{folder}/work/compare_sessions.done"


class SampleRuns(OnRuns):
    localizer: Sequence[Run] = ()
    localizer_model: Glm

    def run(self, job: Running) -> None:
        with about(self.key):
            samples = _samples(self.session(job), f"{self.key} run")
            if self.localizer:
                localizer = load_session(self.localizer, None, self.localizer_model)
                extra = _samples(localizer, f"{self.key} localizer run")
        # A subject's sessions may share one localizer, so it is compared only here.
        require_distinct(samples | extra if self.localizer else samples)
        save_arrays(job.output.samples, {"names": list(samples), "signs": list(samples.values())})


class CompareSessions(Step):
    def run(self, job: Running) -> None:
        samples: dict[str, Array] = {}
        for file in job.input.samples:
            with np.load(file) as saved:
                samples |= dict(zip(saved["names"].tolist(), saved["signs"], strict=True))
        require_distinct(samples)


def _samples(session: Session, kind: str) -> dict[str, Array]:
    """(2, volumes, voxels) for each run, with 0 where there is no noise."""
    samples = {}
    for run in session.runs:
        size = read_grid(path := run.files["bold"]).size
        voxels = np.sort(np.random.default_rng(0).choice(size, min(size, VOXELS), replace=False))
        series = np.nan_to_num(session.reader(path)[0][:, voxels].astype(float))
        design = np.diff(run.predictors(run.events, sorted(set(run.events.names))), 2, axis=0)
        fast = np.diff(series, 2, axis=0)
        # Runs with one order of trials share their responses.
        fast -= design @ np.linalg.lstsq(design, fast)[0] * (design.shape[1] < len(design) / 2)
        signs = np.zeros((2, VOLUMES, VOXELS), np.int8)
        for end, rows in zip(signs, (fast[:VOLUMES], fast[::-1][:VOLUMES]), strict=True):
            end[: len(rows), : len(voxels)] = np.sign(rows) * (np.abs(rows) > 1e-9 * series.std())
        samples[f"{kind} {run.files['run']} ({path})"] = signs
    return samples


def require_distinct(samples: Mapping[str, Array]) -> None:
    names, copies = list(samples), dict[str, str]()
    for signs in np.stack(list(samples.values()), axis=1):
        flat = signs.reshape(len(signs), -1).astype(np.float32)
        products = flat @ flat.T
        counts = np.minimum.outer(*[np.diag(products)] * 2)
        alike = np.triu((products > ALIKE * counts) & (counts >= FEWEST_SIGNS), 1)
        for first, second in np.argwhere(alike).tolist():
            agreement = signs[first] * signs[second]
            if np.mean(agreement[agreement.any(axis=1)].sum(axis=1) > 0) >= OF_VOLUMES:
                copies.setdefault(names[second], names[first])
    refuse(
        list(copies),
        lambda copy: (
            f"{copy} has the same noise as {copies[copy]}, so it is a copy or another version of "
            "it. Keep one in the runs table. If they are two acquisitions, set "
            "`fmri.allow_copies: true`."
        ),
    )
