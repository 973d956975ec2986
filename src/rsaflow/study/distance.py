"""The keys with which a source or a searchlight chooses its distance."""

from typing import Literal, Self, get_args

from pydantic import model_validator

from rsaflow.errors import InputError, suggestion
from rsaflow.study.base import Section

DistanceName = Literal[
    "correlation",
    "cosine",
    "euclidean",
    "mahalanobis",
    "crossnobis",
    "poisson_cv",
    "correlation_cv",
]
NoiseName = Literal["none", "diagonal", "shrinkage"]

ANGULAR = ("correlation", "cosine")  # of the mean patterns
CENTRING = ("correlation", "correlation_cv")
AROUND_ZERO = ("crossnobis", "poisson_cv")  # between conditions that do not differ
CROSS_VALIDATED = (*AROUND_ZERO, "correlation_cv")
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
    "correlation_cv": "1 − cross-validated r",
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


def distance_phrase(distance: str, noise: str) -> str:
    """For the methods text, after "compared by"."""
    if distance in CENTRING:
        return "1 − Pearson r" + ", from products between folds" * (distance != "correlation")
    if distance == "cosine":
        return "1 − the cosine of their angle"
    normalised = f", {_NOISE_PHRASES[noise]}" if distance in _NOISES else ""
    return f"the {DISTANCE_LABELS[distance]} per channel{normalised}"


class Distance(Section):
    distance: DistanceName = "crossnobis"
    """How two response patterns are compared. By default crossnobis, or correlation where there
    are no independent folds or `two_sets` or `zscore` is set."""
    noise: NoiseName = "diagonal"
    """The noise estimate. By default shrinkage for mahalanobis, and diagonal for crossnobis."""

    @model_validator(mode="after")
    def _defaults(self) -> Self:
        """They stay unset, so that `choices` can tell them from what the study states."""
        values, stated = vars(self), self.model_fields_set
        if "distance" not in stated and (values.get("two_sets") or values.get("zscore")):
            values["distance"] = "correlation"
        values["noise"] = noise_for(self.distance, self.noise if "noise" in stated else None)
        return self

    @property
    def choices(self) -> list[Self]:
        """The source takes the first of these that all its data can give."""
        options: list[tuple[str, str]] = [(self.distance, self.noise)]
        if "distance" not in self.model_fields_set and self.cross_validated:
            if "noise" not in self.model_fields_set:
                options.append((self.distance, "none"))
            if options[-1][1] == "none" and "run_column" not in self.model_fields_set:
                options.append(("correlation", "none"))
        return [self.model_copy(update={"distance": d, "noise": n}) for d, n in options]

    @property
    def cross_validated(self) -> bool:
        return self.distance in CROSS_VALIDATED


class BoldDistance(Distance):
    @model_validator(mode="after")
    def _not_for_counts(self) -> Self:
        if self.distance == "poisson_cv":
            raise ValueError("`poisson_cv` is for spike counts. Use `distance: crossnobis`.")
        return self
