"""The study file's `model_comparisons`."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from rsaflow.study.base import Key, StudyKeys, Text, Texts
from rsaflow.study.comparators import Generalisation, Scoring


class ModelComparison(Scoring):
    rdm: Text
    """The RDM to explain. A group's stands for those of its subjects."""
    models: Texts = Field(default_factory=list, max_length=100)
    """Names of RDMs, or columns of the conditions table."""
    weighted: dict[Text, Annotated[Texts, Field(min_length=2, max_length=100)]] = Field(
        default_factory=dict, max_length=20
    )
    """Further models, each a cross-validated non-negative sum of those listed."""
    generalise: Generalisation | None = None
    """What the tests generalise to; by default both, or conditions if there is one subject."""
    correction: Literal["fwe", "fdr"] = "fwe"
    """Control the family-wise error rate (Holm) or the false discovery rate."""
    bootstraps: int = Field(default=2000, ge=100, le=20_000)
    """Draws of the conditions."""

    @property
    def scored(self) -> list[str]:
        """The RDMs and columns that are scored, alone or in a sum."""
        parts = (name for summed in self.weighted.values() for name in summed)
        return list(dict.fromkeys([*self.models, *parts]))

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if not self.scored:
            raise ValueError("there is no model. Add `models` or `weighted`.")
        if both := set(self.weighted) & {*self.scored, *self.given}:
            raise ValueError(f"the weighted model '{min(both)}' needs a name of its own.")
        if self.rdm in (*self.scored, *self.given):
            raise ValueError(f"'{self.rdm}' is the RDM to explain, and cannot explain itself.")
        return self


class Keys(StudyKeys):
    model_comparisons: dict[Key, ModelComparison] = Field(default_factory=dict)
    """Group inference on which models explain an RDM, with its noise ceiling."""
