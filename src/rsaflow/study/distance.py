"""The keys with which a source or a searchlight chooses its distance."""

from typing import Any, Literal, Self, get_args

from pydantic import model_validator

from rsaflow.errors import InputError, suggestion
from rsaflow.study.base import Section

DistanceName = Literal[
    "correlation", "cosine", "euclidean", "mahalanobis", "crossnobis", "poisson_cv"
]
NoiseName = Literal["none", "diagonal", "shrinkage"]

ANGULAR = ("correlation", "cosine")  # the others are squared distances
CROSS_VALIDATED = ("crossnobis", "poisson_cv")
# The distances that take a noise estimate, and which. The first is the default.
_NOISES: dict[str, tuple[NoiseName, ...]] = {
    "mahalanobis": ("shrinkage", "diagonal"),
    "crossnobis": ("diagonal", "shrinkage", "none"),
}
DISTANCE_LABELS = {
    "correlation": "1 − r",
    "cosine": "cosine distance",
    "euclidean": "squared Euclidean distance",
    "mahalanobis": "squared Mahalanobis distance",
    "crossnobis": "crossnobis distance",
    "poisson_cv": "cross-validated Poisson distance",
}
_NOISE_PHRASES = {
    "none": "without noise normalisation",
    "diagonal": "normalised by each channel's noise variance",
    "shrinkage": "normalised by the noise covariance, shrunk towards its diagonal",
}


def noise_for(distance: DistanceName, noise: NoiseName | None) -> NoiseName:
    """The noise estimate to use: the one asked for if it is possible, or else the default."""
    if distance not in get_args(DistanceName):
        raise InputError(f"unknown distance '{distance}'. {suggestion(distance, DISTANCE_LABELS)}")
    possible = _NOISES.get(distance, ("none",))
    if noise is not None and noise not in possible:
        raise InputError(
            f"`distance: {distance}` goes with `noise: {'` or `noise: '.join(possible)}`, not "
            f"`{noise}`. Mahalanobis and crossnobis divide by the noise; Euclidean is Mahalanobis "
            "without that."
        )
    return noise or possible[0]


class Distance(Section):
    distance: DistanceName = "correlation"
    """How two response patterns are compared."""
    noise: NoiseName = "none"
    """The noise estimate. By default shrinkage for mahalanobis, and diagonal for crossnobis."""

    @model_validator(mode="before")
    @classmethod
    def _default_noise(cls, data: Any) -> Any:
        if isinstance(data, dict) and "noise" not in data:
            distance = str(data.get("distance", cls.model_fields["distance"].default))
            if distance in _NOISES:
                return {**data, "noise": _NOISES[distance][0]}
        return data

    @model_validator(mode="after")
    def _possible_noise(self) -> Self:
        noise_for(self.distance, self.noise)
        return self

    @property
    def cross_validated(self) -> bool:
        return self.distance in CROSS_VALIDATED

    @property
    def squared(self) -> bool:
        return self.distance not in ANGULAR

    @property
    def distance_phrase(self) -> str:
        """For the methods text, after "compared by"."""
        if self.distance == "correlation":
            return "1 − Pearson r"
        if self.distance == "cosine":
            return "1 − the cosine of their angle"
        noise = f", {_NOISE_PHRASES[self.noise]}" if self.distance in _NOISES else ""
        return f"the {DISTANCE_LABELS[self.distance]} per channel{noise}"


class BoldDistance(Distance):
    @model_validator(mode="after")
    def _not_for_counts(self) -> Self:
        if self.distance == "poisson_cv":
            raise ValueError("`poisson_cv` is for spike counts. Use `distance: crossnobis`.")
        return self
