"""The study file's keys for comparing models."""

from typing import Annotated, ClassVar, Self

from pydantic import Field, model_validator

from rsaflow.analyses.sides import Contrast
from rsaflow.analyses.subjects import OverSubjects
from rsaflow.study.base import Key, Section, StudyKeys, Text, Texts
from rsaflow.study.comparators import Generalisation, Scoring
from rsaflow.workflow.step import Settings


class Pairs(Section):
    between: Texts = Field(default_factory=list)
    """Columns in which a pair's two conditions must differ."""
    within: Texts = Field(default_factory=list)
    """Columns in which they must agree."""
    same_run: bool = False
    """Count pairs of single trials from one run too."""

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if both := set(self.between) & set(self.within):
            raise ValueError(f"'{min(both)}' is in both `between` and `within`. Keep it in one.")
        return self


class ModelComparison(Scoring, OverSubjects):
    models: Texts = Field(default_factory=list, max_length=100)
    """Names of RDMs, or columns of the conditions table."""
    own_models: Texts = Field(default_factory=list, max_length=100)
    """Sources with an RDM for each subject, or columns of `own_labels`; in tables, <name>_own."""
    weighted: dict[Text, Annotated[Texts, Field(min_length=2, max_length=100)]] = Field(
        default_factory=dict, max_length=20
    )
    """Further models, each a cross-validated non-negative sum of those listed."""
    pairs: Pairs = Pairs()
    """Which pairs count."""
    contrasts: dict[Key, Contrast] = Field(default_factory=dict)
    """Each model's scores, compared between RDMs, sessions or groups, or with a covariate."""
    generalise: Generalisation | None = None
    """What the tests generalise to; by default both, or conditions if there is one subject."""
    bootstraps: int = Field(default=2000, ge=100, le=20_000)
    """Draws of the conditions."""

    @property
    def scored(self) -> list[str]:
        """The RDMs and columns that are scored for all subjects alike, alone or in a sum."""
        parts = (name for summed in self.weighted.values() for name in summed)
        return list(dict.fromkeys([*self.models, *parts]))

    @property
    def own(self) -> dict[str, str]:
        """`own_models`, by what the tables call them."""
        return {f"{name}_own": name for name in self.own_models}

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if not self.scored and not self.own:
            raise ValueError("there is no model. Add `models`, `own_models` or `weighted`.")
        if both := set(self.weighted) & {*self.scored, *self.given, *self.own}:
            raise ValueError(f"the weighted model '{min(both)}' needs a name of its own.")
        if both := set(self.own) & set(self.scored):
            raise ValueError(
                f"'{min(both)}' is what the tables call one of `own_models`. Rename it."
            )
        if both := set(self.rdm) & {*self.scored, *self.given, *self.own_models}:
            raise ValueError(f"'{min(both)}' is the RDM to explain, and cannot explain itself.")
        return self


class Keys(StudyKeys):
    model_comparisons: dict[Key, ModelComparison] = Field(default_factory=dict)
    """Group inference on which models explain RDMs, with their noise ceilings and contrasts."""


class ContrastPage(Settings):
    drawn_in: ClassVar[str] = "contrast_figures"
    name: str
    contrast: Contrast
