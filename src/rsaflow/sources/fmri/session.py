"""The general linear model, applied to runs on disk."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property

import numpy as np

from rsaflow.arrays import Bools, Floats
from rsaflow.errors import InputError, about, listing, suggestion
from rsaflow.io.nifti import Grid, read_grid, read_stored, require_same_grid
from rsaflow.io.results import Note
from rsaflow.sources.fmri.autoregressive import AutoregressiveFit
from rsaflow.sources.fmri.design import RunDesign
from rsaflow.sources.fmri.glm import Fit, Series, SessionModel
from rsaflow.sources.fmri.glm_settings import Glm
from rsaflow.sources.fmri.readers.runs import Run
from rsaflow.sources.fmri.rois import split_runs
from rsaflow.sources.fmri.run import LoadedRun, load_run

MOST_KEPT = 2**28  # values of time series: a gigabyte in single precision


@dataclass(frozen=True)
class Session:
    """Runs that are fitted together. Their images are not read until they are fitted."""

    runs: Sequence[LoadedRun]
    grid: Grid
    order: Sequence[str] | None  # of the conditions; None sorts those that occur
    reader: Callable[[str], Series] = lambda path: read_stored(path)[:2]

    @property
    def settings(self) -> Glm:
        return self.runs[0].settings

    @property
    def notes(self) -> list[Note]:
        return [note for run in self.runs for note in run.notes]

    @cached_property
    def trials(self) -> dict[str, int]:
        """Of each condition that occurs, in the order of the predictors."""
        counts = Counter(name for run in self.runs for name in run.events.names)
        if not counts:
            raise InputError(
                f"{self.runs[0].files['events']}: no event is a condition. "
                "Check `nuisance_events`, or drop the run from the runs table."
            )
        return {name: counts[name] for name in self.order or sorted(counts) if name in counts}

    @property
    def ids(self) -> list[str]:
        return list(self.trials)

    @cached_property
    def designs(self) -> list[RunDesign]:
        return [
            RunDesign(run.predictors(run.events, self.ids), run.nuisance()) for run in self.runs
        ]

    @cached_property
    def model(self) -> SessionModel:
        with about(f"run {listing(run.files['run'] for run in self.runs)}"):
            return SessionModel(self.designs, self.ids)

    @cached_property
    def energies(self) -> Floats:
        """Each condition's predictor's sum of squares."""
        return np.sum([np.sum(design.conditions**2, axis=0) for design in self.designs], axis=0)

    def of(self, runs: Iterable[LoadedRun]) -> "Session":
        """The session of some of its runs."""
        return replace(self, runs=list(runs))

    def part(self, name: str) -> "Session":
        """The session of one of the sets of `split_runs`."""
        return self.of(split_runs(self.runs)[name])

    def at(self, voxels: Bools, keep: bool = False) -> "Session":
        """The session of some of its voxels. With `keep`, each run is read once, if all fit."""

        def reader(path: str) -> Series:
            series, scale = self.reader(path)
            return (series if voxels.all() else np.compress(voxels, series, axis=1)), scale

        values = voxels.sum() * sum(run.timing.volumes for run in self.runs)
        return replace(self, reader=cache(reader) if keep and values <= MOST_KEPT else reader)

    def read(self) -> Iterator[Series]:
        return (self.reader(run.files["bold"]) for run in self.runs)

    def fit(self, series: Sequence[Series] | None = None) -> Fit | AutoregressiveFit:
        """Of its runs, or of their time series if those were read already."""

        def read() -> Iterator[Series]:
            return iter(series) if series else self.read()

        model = self.model  # says what is wrong with the design, whatever the noise
        if self.settings.noise_model == "ar1":
            return AutoregressiveFit(self.designs, self.ids, read)
        return model.fit(read())

    def t_maps(self, contrasts: Floats | None = None) -> Floats:
        return self.fit().t_maps(contrasts)

    def patterns(self) -> Floats:
        """(conditions, voxels): t values or betas, as the settings say."""
        return self.fit().betas() if self.settings.patterns == "beta" else self.t_maps()

    def mean_of(self, names: Sequence[str]) -> Floats:
        """The contrast weights of the mean response to these conditions."""
        for name in names:
            if name not in self.trials:
                hint = suggestion(name, self.trials)
                raise InputError(
                    f"{self.runs[0].files['events']}: there is no event '{name}'. {hint}"
                )
        weights = np.isin(self.ids, names)
        return weights / weights.sum()


def load_session(runs: Sequence[Run], ids: Sequence[str] | None, settings: Glm) -> Session:
    """Read the runs' headers, events and motion. With no `ids`, every event is a condition."""
    for run in runs:
        require_same_grid(run["bold"], runs[0]["bold"])
    known = None if ids is None else set(ids)
    return Session(
        [load_run(run, known, settings) for run in runs], read_grid(runs[0]["bold"]), ids
    )
