"""The ways to score a model against an RDM, and the keys that choose one."""

# ruff: noqa: RUF001

from typing import Literal, Self, get_args

from pydantic import Field, model_validator

from rsaflow.study.base import Section, Texts

Ranked = Literal["spearman", "tau_a", "rho_a"]
Comparator = Literal["pearson", Ranked, "cosine", "whitened_cosine", "whitened_pearson", "partial"]
Generalisation = Literal["subjects", "conditions", "both"]

COMPARATOR_LABELS: dict[Comparator, str] = {
    "pearson": "Pearson r",
    "spearman": "Spearman ρ",
    "tau_a": "Kendall τa",
    "rho_a": "Spearman ρa",
    "cosine": "cosine similarity",
    "whitened_cosine": "whitened cosine similarity",
    "whitened_pearson": "whitened Pearson r",
    "partial": "partial r",
}

# These score above 0 for any model if the distances are positive, so 0 is not their chance level.
UNCENTRED: tuple[Comparator, ...] = ("cosine", "whitened_cosine")
RANKED: tuple[Comparator, ...] = get_args(Ranked)
UNWHITENED: dict[Comparator, Comparator] = {
    "whitened_cosine": "cosine",
    "whitened_pearson": "pearson",
}
WHITENED = tuple(UNWHITENED)
# For each that noise does not lower by a plain factor, the nearest that it does.
LINEAR: dict[str, Comparator] = dict.fromkeys([*RANKED, "cosine"], "pearson")
LINEAR["whitened_cosine"] = "whitened_pearson"


class Scoring(Section):
    models: Texts = Field(default_factory=list)
    """Names of RDMs, or columns of the conditions table."""
    comparator: Comparator = "pearson"
    """How a model is scored against an RDM."""
    given: Texts = Field(default_factory=list)
    """The RDMs or columns that the comparator `partial` removes from both sides."""
    keep_twin_pairs: bool = False
    """Score the pairs inside twin groups too."""

    @property
    def scored(self) -> list[str]:
        return self.models

    @model_validator(mode="after")
    def _given_apart(self) -> Self:
        if (self.comparator == "partial") != bool(self.given):
            raise ValueError("`comparator: partial` and `given` go together. Set both or neither.")
        if both := set(self.given) & set(self.scored):
            raise ValueError(f"'{min(both)}' is in both `models` and `given`. Keep it in one.")
        return self
