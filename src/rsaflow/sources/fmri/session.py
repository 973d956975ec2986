"""The general linear model, applied to runs on disk."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rsaflow.arrays import Bools, Floats
from rsaflow.errors import InputError, about, listing, suggestion
from rsaflow.io.nifti import Grid, read_grid, read_stored, require_same_grid
from rsaflow.io.notes import Note
from rsaflow.sources.fmri.autoregressive import AutoregressiveFit
from rsaflow.sources.fmri.design import RunDesign
from rsaflow.sources.fmri.glm import Fit, Series, SessionModel
from rsaflow.sources.fmri.readers.runs import Run
from rsaflow.sources.fmri.run import LoadedRun, Settings, load_run


@dataclass(frozen=True)
class Session:
    """Runs that are fitted together. Their images are not read until they are fitted."""

    runs: Sequence[LoadedRun]
    grid: Grid
    order: Sequence[str] | None  # of the conditions; None sorts those that occur

    @property
    def settings(self) -> Settings:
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

    def trial_rows(self, member: str, part: str) -> list[dict[str, object]]:
        runs = " ".join(run.files["run"] for run in self.runs)
        context = {"member": member, "part": part, "runs": runs}
        energies = np.sum([np.sum(own.conditions**2, axis=0) for own in self.designs], axis=0)
        return [
            {**context, "id": name, "trials": count, "predictor_energy": energies[index]}
            for index, (name, count) in enumerate(self.trials.items())
        ]

    def of(self, runs: Iterable[LoadedRun]) -> "Session":
        """The session of some of its runs."""
        return Session(list(runs), self.grid, self.order)

    def read(self, voxels: Bools | None = None) -> Iterator[Series]:
        return (_read(run.files["bold"], voxels) for run in self.runs)

    def fit(self, series: Bools | Sequence[Series] | None = None) -> Fit | AutoregressiveFit:
        """Of every voxel, of those in a mask, or of time series that were read already."""

        def read() -> Iterator[Series]:
            return iter(series) if isinstance(series, Sequence) else self.read(series)

        model = self.model  # says what is wrong with the design, whatever the noise
        if self.settings["noise_model"] == "ar1":
            return AutoregressiveFit(self.designs, self.ids, read)
        return model.fit(read())

    def t_maps(self, contrasts: Floats | None = None) -> Floats:
        return self.fit().t_maps(contrasts)

    def patterns(self, voxels: Bools | None = None) -> Floats:
        """(conditions, voxels): t values or betas, as the settings say."""
        fit = self.fit(voxels)
        return fit.betas() if self.settings["patterns"] == "beta" else fit.t_maps()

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


def load_session(runs: Sequence[Run], ids: Sequence[str] | None, settings: Settings) -> Session:
    """Read the runs' headers, events and motion. With no `ids`, every event is a condition."""
    for run in runs:
        require_same_grid(run["bold"], runs[0]["bold"])
    known = None if ids is None else set(ids)
    return Session(
        [load_run(run, known, settings) for run in runs], read_grid(runs[0]["bold"]), ids
    )


def _read(path: str, voxels: Bools | None) -> Series:
    series, scale, _ = read_stored(path)
    return (series if voxels is None else np.compress(voxels, series, axis=1)), scale
