"""The study file's keys for spikes."""

from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, PositiveFloat, PositiveInt, model_validator

from rsaflow.study.base import FileSource, Key, Milliseconds, Section, StudyKeys, Text, Texts
from rsaflow.study.distance import ANGULAR, AROUND_ZERO, Distance
from rsaflow.workflow.step import Settings

Clock = Literal["s", "ms", "us"] | PositiveFloat

_TIMES = {"onset_column", "spike_times_in", "onsets_in", "onsets_from", "unsorted", "zeros"}
# Each way in, and the keys that it reads beyond those that all do.
KINDS = {
    "file": {"unit_columns", "select_units"},
    "rasters": {"bin_ms", "onset_ms"},
    "nwb": {"intervals", "select_units", *_TIMES},
    "spike_times": {"trials", "observed", "unit_columns", "select_units", *_TIMES},
}


class Range(Section):
    min: float | None = None
    max: float | None = None


def _as_texts(value: Any) -> Any:
    """One value stands for a list, and YAML's `true` for that word."""
    if isinstance(value, dict):
        return value
    values = value if isinstance(value, list) else [value]
    return [str(item) if isinstance(item, bool) else item for item in values]


Selection = dict[Text, Annotated[list[Text] | Range, BeforeValidator(_as_texts)]]


class Spikes(FileSource, Distance):
    file: Texts = Field(default_factory=list)
    """Tables of unit, condition and count. The units of all files are pooled."""
    rasters: Texts = Field(default_factory=list)
    """Folders of Neural Decoding Toolbox rasters, in place of `file`."""
    nwb: Texts = Field(default_factory=list)
    """NWB files with units and trials, in place of `file`."""
    spike_times: Texts = Field(default_factory=list)
    """Tables of unit and time, in place of `file`."""
    trials: Texts = Field(default_factory=list)
    """For each table of spike times, a table of onset and condition."""
    observed: Texts = Field(default_factory=list)
    """For each table of spike times, a table of unit, start and stop: when each was recorded."""
    window_ms: tuple[Milliseconds, Milliseconds] = (71, 211)
    """From its start up to, not including, its end; after stimulus onset."""
    min_trials: PositiveInt = 1
    """How many trials a unit needs of each condition."""
    equal_trials: bool = False
    """Give each unit as many trials of every condition as it has of its rarest."""
    zscore: bool = False
    """Standardise each unit across conditions."""
    label: Texts = Field(default=["condition"], min_length=1)
    """The column or raster label that names the condition. Several are joined by '_'."""
    onset_column: Text | None = None
    """The trials' column of stimulus onsets; by default `start_time` in NWB, else `onset`."""
    onsets_from: Text | None = None
    """The column of times that the onsets count from; by default `start_time`, if evident."""
    unsorted: bool = False
    """A unit's spike times may step far back, with no restart of their clock."""
    zeros: Literal["missing", "values"] = "missing"
    """What the trials are in a long stretch with no spike from any unit."""
    run_column: Text | None = None
    """The trials' column whose values are the folds of a cross-validated distance."""
    intervals: Text = "trials"
    """The NWB table of time intervals that holds the trials."""
    select_units: Selection = Field(default_factory=dict)
    """Columns, each with the values or the {min, max} of the units to keep."""
    select_trials: Selection = Field(default_factory=dict)
    """The same for trials."""
    spike_times_in: Clock | None = None
    """s, ms, us, or a sampling rate in Hz. By default s, and checked for sense."""
    onsets_in: Clock | None = None
    """The same for the trials' onsets."""
    unit_columns: Texts = Field(default_factory=list)
    """The columns of a table that together name a unit."""
    bin_ms: PositiveFloat = 1
    """The width of a raster's bins."""
    onset_ms: float | None = None
    """From a raster's start to the stimulus; by default, its `alignment_event_time`."""
    two_sets: bool = False
    """Also compare patterns across odd and even trials."""

    @property
    def kind(self) -> str:
        return next(kind for kind in KINDS if getattr(self, kind))

    @property
    def by_trial(self) -> bool:
        """Whether the distance needs single trials, and not only their means."""
        return self.distance in AROUND_ZERO or self.noise != "none"

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if sum(bool(getattr(self, kind)) for kind in KINDS) != 1:
            raise ValueError(
                "give one of `nwb`, `spike_times`, `file` (count tables) and `rasters` (a folder)."
            )
        if any(path.lower().endswith(".nwb") for path in self.file + self.spike_times):
            raise ValueError(f"NWB files go under `nwb`, in place of `{self.kind}`.")
        if self.rasters and "label" not in self.model_fields_set:
            raise ValueError("`rasters` needs `label`, the field that names the condition.")
        others = set().union(*KINDS.values()) - KINDS[self.kind]
        if unused := others & self.model_fields_set:
            raise ValueError(f"`{min(unused)}` has no effect with `{self.kind}`. Remove it.")
        tables = len(self.spike_times)
        if len(self.trials) != tables or len(self.observed) not in (0, tables):
            raise ValueError(
                "each path in `spike_times` needs one in `trials`, and one in `observed` if that "
                "is given, in the same order."
            )
        if self.zscore and self.by_trial:
            raise ValueError(
                f"`zscore` does not go with `distance: {self.distance}`, which weighs each unit "
                "by its noise. Remove it."
            )
        if self.two_sets and self.distance not in ANGULAR:
            raise ValueError("`two_sets` needs `distance: correlation` or `distance: cosine`.")
        if self.run_column and self.distance not in AROUND_ZERO:
            raise ValueError("`run_column` has no effect without `crossnobis` or `poisson_cv`.")
        if self.window_ms[1] - self.window_ms[0] < 1:
            raise ValueError("`window_ms` is [start, end] in milliseconds, at least 1 ms apart.")
        return self


class Keys(StudyKeys):
    spikes: dict[Key, Spikes] = Field(default_factory=dict)


class TrialsPage(Settings):
    trials: str
    window_ms: tuple[float, float]
