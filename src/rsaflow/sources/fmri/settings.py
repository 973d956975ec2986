"""The study file's keys for fMRI runs, their model and their ROIs."""

from typing import Annotated, Literal, Self

from pydantic import Field, PositiveFloat, model_validator

from rsaflow.study import base
from rsaflow.study.base import Key, Mask, MaskFile, Section, StudyKeys, Text, Texts
from rsaflow.study.distance import BoldDistance
from rsaflow.study.imaging import Anatomy, AtlasFile, AtlasKeys
from rsaflow.workflow.step import Settings

Chosen = Texts | dict[Text, Texts]
Sizes = Annotated[
    list[Annotated[int, Field(ge=2)]], base.OneOrMore, base.Distinct, Field(max_length=100)
]


class Glm(Section):
    condition_column: Text = "trial_type"
    """The column of the events files that names the condition."""
    nuisance_events: Chosen = Field(default_factory=list)
    """Events to model, run by run, but not analyse: their names, or a column and its values."""
    ignored_events: Chosen = Field(default_factory=list)
    """Events to leave to the baseline, given likewise."""
    tr_s: PositiveFloat | None = None
    """The repetition time, if the sidecars and headers are not to be believed."""
    slice_time_reference: float | None = Field(default=None, ge=0, le=1)
    """When each volume was sampled, as a share of the repetition time; by default, `StartTime`."""
    durations_in: Literal["s", "ms"] | None = None
    """The unit of the events' durations. By default s, and checked for sense."""
    onset_shift_s: float = Field(default=0, ge=-60, le=60)
    """Added to every onset."""
    response: Literal["boynton", "spm", "glover"] = "boynton"
    """The haemodynamic response."""
    drift: Literal["fourier", "cosine"] = "fourier"
    """A trend with sines and cosines of 1 to 3 cycles a run, or a high-pass set of cosines."""
    high_pass_s: float = Field(default=128, ge=10)
    """The shortest period among those cosines."""
    noise_model: Literal["ols", "ar1"] = "ols"
    """White noise, or noise with a lag-1 autocorrelation in each voxel."""
    least_squares: Literal["all", "separate"] = "all"
    """All conditions in one model; or for single trials, each against all others of its run."""
    patterns: Literal["t", "beta"] = "t"
    """What correlation distances are computed from. Other distances use betas."""
    confounds: Texts | None = None
    """Columns of the motion files to model, with * for any text; by default, the six of motion."""
    motion_format: Literal["fsl", "spm", "afni"] | None = None
    """The program that wrote bare motion files, if they are not named *.par, rp_* or *.1D."""
    max_displacement_mm: PositiveFloat | None = None
    """Leave out volumes with a higher framewise displacement."""

    @model_validator(mode="after")
    def _consistent_model(self) -> Self:
        for column, values in self.nuisance.items():
            if both := set(values) & set(self.ignored.get(column, ())):
                raise ValueError(
                    f"'{min(both)}' is in both `nuisance_events` and `ignored_events`."
                )
        if "high_pass_s" in self.model_fields_set and self.drift != "cosine":
            raise ValueError("`high_pass_s` needs `drift: cosine`.")
        return self

    @property
    def nuisance(self) -> dict[str, list[str]]:
        """By column."""
        return self._by_column(self.nuisance_events)

    @property
    def ignored(self) -> dict[str, list[str]]:
        return self._by_column(self.ignored_events)

    def _by_column(self, chosen: Chosen) -> dict[str, list[str]]:
        return chosen if isinstance(chosen, dict) else {self.condition_column: chosen}


class Roi(AtlasKeys, BoldDistance):
    mask: Mask | None = None
    """A binary mask, or a `file` with a `threshold` or `labels`; by default, everywhere."""
    sizes: Sizes = Field(default_factory=list)
    """Numbers of voxels, each giving an RDM. With none, the whole mask is used, in all runs."""
    hemisphere: Literal["both", "left", "right", "balanced"] = "both"
    """Where the voxels may lie. `balanced` takes half from each side."""
    contrast: tuple[Text, Text] | None = None
    """Choose voxels by this difference of two localizer conditions, not by responsiveness."""
    exclude: Annotated[list[Mask], base.OneOrMore] = Field(default_factory=list)
    """Other ROIs of one size, or masks, to take out of the mask first."""
    two_sets: bool = False
    """Also compare patterns across two independent halves of the runs."""

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.atlas and (self.sizes or self.contrast or self.two_sets):
            raise ValueError(
                "an `atlas` gives whole parcels, so it takes no `sizes`, `contrast` or `two_sets`. "
                "For those, give a parcel an ROI of its own: mask: {file: …, labels: [7]}."
            )
        if self.two_sets and self.distance != "correlation":
            raise ValueError("`two_sets` needs `distance: correlation`.")
        if not self.sizes and (self.contrast or self.hemisphere == "balanced"):
            raise ValueError("`contrast` and `balanced` choose voxels, so they need `sizes`.")
        if self.hemisphere == "balanced" and any(size % 2 for size in self.sizes):
            raise ValueError("a size counts both hemispheres, so with `balanced` it must be even.")
        if self.contrast and self.contrast[0] == self.contrast[1]:
            raise ValueError("`contrast` needs two different conditions.")
        return self

    @property
    def spares_runs(self) -> bool:
        """Whether a third of the runs goes to choosing its voxels."""
        return bool(self.sizes) and not self.contrast


class Fmri(Anatomy, Glm):
    runs: Text
    """A table of subject, run, bold and events, and optionally session and motion."""
    rois: dict[Key, Roi] = Field(default_factory=dict)
    localizer: Text | None = None
    """A table like `runs`, of separate localizer runs."""
    localizer_column: Text = "trial_type"
    """The column of their events files that names the condition."""
    realign: bool = False
    """Realign each session's runs first, and correct slice timing where a sidecar gives it."""
    allow_copies: bool = False
    """Take all runs as separate acquisitions, even if their noise or their names are alike."""
    midline_mm: float = 0
    """The world x coordinate between the hemispheres."""

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        for name, roi in self.rois.items():
            if roi.contrast and not self.localizer:
                raise ValueError(
                    f"ROI '{name}' has a `contrast`, which needs a `localizer` table. "
                    "Choosing voxels by a contrast of the analysed runs would be circular."
                )
        unused = {"motion_format", "slice_time_reference"} & self.model_fields_set
        if self.realign and unused:
            raise ValueError(f"`realign` decides `{min(unused)}` itself. Remove that key.")
        return self

    @property
    def localizer_model(self) -> Glm:
        """Events are set aside by the same names, or by the same values of that column."""
        column = self.localizer_column
        events = {"nuisance_events": self.nuisance, "ignored_events": self.ignored}
        aside = {
            key: {column: chosen.get(self.condition_column, []) + chosen.get(column, [])}
            for key, chosen in events.items()
        }
        return self.model_copy(update=aside | {"condition_column": column, "least_squares": "all"})


class Keys(StudyKeys):
    fmri: Fmri | None = None


class Choice(Settings):
    """How one ROI's voxels are chosen. Its masks' paths are filled in."""

    places: dict[str, int | None]  # its RDMs' names and sizes
    mask: MaskFile | None
    atlas: AtlasFile | None
    exclude: list[MaskFile]
    exclude_rois: list[str]
    hemisphere: str
    contrast: str  # the localizer's map, or ''


class QualityPage(Settings):
    session: str
    mean: str
    matrix: str
    voxels: str  # '' with no ROIs
    rois: list[tuple[str, list[str]]]  # each one's label, and the names of its RDMs
    atlases: list[int]  # which of them are atlases
