"""The part of the study file that says how fMRI runs are modelled."""

from typing import Literal, Self

from pydantic import Field, PositiveFloat, model_validator

from rsaflow.study.base import Section, Text, Texts

Chosen = Texts | dict[Text, Texts]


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
    patterns: Literal["t", "beta"] = "t"
    """What correlation distances are computed from. Other distances use betas."""
    confounds: Texts | None = None
    """Columns of the motion files to model, with * for any text; by default, the six of motion."""
    motion_format: Literal["fsl", "spm"] | None = None
    """The order of bare motion files that are named neither *.par nor rp_*."""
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
