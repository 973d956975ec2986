"""The keys of the study file that belong to no one source or analysis, and its loader."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, Self

import pydantic
from pydantic import Field, NonNegativeFloat, NonNegativeInt, model_validator

from rsaflow.errors import InputError, suggestion
from rsaflow.study.base import Distinct, Key, Section, Text, Texts
from rsaflow.study.syntax import read_yaml

Resamples = Annotated[int, Field(ge=19, le=1_000_000)]


class FigureSpec(Section):
    """An analysis derives each of its kinds of figure from this, and adds a literal `kind`."""

    # Whether its RDMs are cut to the conditions that all of them have.
    in_common: ClassVar[bool] = False
    drawn_in: ClassVar[str] = "figures"  # the module, beside its analysis
    kind: str
    rdms: Texts = Field(default_factory=list)
    note: Text | None = None
    """Added to the caption."""

    @property
    def columns(self) -> list[str]:
        """Those of the conditions table that it shows."""
        return []

    def require_levels(self, counts: Sequence[int]) -> None:
        """Refuse `columns` that have these numbers of categories, if it cannot show them."""


class PairSpec(FigureSpec):
    in_common = True
    rdms: Annotated[Texts, Field(min_length=2, max_length=2)]


class ByCategory(FigureSpec):
    """A figure that shows the tests of a column."""

    category: Text | None = None

    @property
    def columns(self) -> list[str]:
        return [self.category] if self.category else []


class Figures(Section):
    colour_by: Text | None = None
    """The category column that colours the conditions; by default, the first of `categories`."""
    triptychs: Literal["all", "group", "none"] = "all"
    """Which RDMs get a triptych: those of subjects and sessions too, or only the groups'."""
    draw: dict[Key, FigureSpec] | None = None
    """Figures by file name, in place of the default ones."""
    unavailable: dict[Key, Text] = Field(default_factory=dict)
    """Figures that cannot be drawn, each with the reason that the report gives."""


class Check(Section):
    label: Text
    """What the value is called in claims.tsv."""
    table: Text
    """The name of a table under stats/."""
    where: dict[Text, Texts] = Field(default_factory=dict)
    """Values that pick its rows. With an id column, the conditions table's columns work too."""
    column: Text | None = None
    """The value, which every picked row must pass. With none, the value is their number."""
    above: float | None = None
    below: float | None = None
    near: float | None = None
    within: NonNegativeFloat = 0
    """The tolerance of `near`."""

    @model_validator(mode="after")
    def _can_fail(self) -> Self:
        if self.above is None and self.below is None and self.near is None:
            raise ValueError("a check needs `above`, `below` or `near`.")
        if self.within and self.near is None:
            raise ValueError("`within` needs `near`.")
        return self


class Claim(Section):
    claim: Text
    published: Text
    checks: list[Check] = Field(default_factory=list)
    not_testable: Text | None = None
    """Why the data cannot test it, in place of `checks`."""
    remark: Text | None = None
    """Added to the reason for the verdict."""

    @model_validator(mode="after")
    def _checked_or_excused(self) -> Self:
        if bool(self.checks) == bool(self.not_testable):
            raise ValueError("give either `checks` or `not_testable`.")
        return self


class Inference(Section):
    permutations: Resamples = 10_000
    """Relabellings for each permutation test."""
    bootstraps: Resamples = 10_000
    """Draws for each bootstrap."""
    single_condition_permutations: Annotated[int, Field(ge=19, le=20_000)] = 1000
    """Relabellings for the family-wise tests of single conditions."""
    alpha: float = Field(default=0.05, gt=0, le=0.2)
    """Their family-wise error rate."""
    scaling: Literal["percentiles", "raw", "z", "mean"] = "percentiles"
    """The common scale on which figures compare two RDMs. The tables hold all four."""


class Study(Section):
    name: Text
    """Results go to results/<name>."""
    title: Text | None = None
    """The report's heading; by default, the name."""
    description: Text | None = None
    """A paragraph below it, with any credits for the data."""
    conditions: Text
    """A table of id, and optionally image, twin, label and category columns."""
    participants: Text | None = None
    """A table of participant_id or subject, and then any columns, for contrasts of subjects."""
    own_labels: Text | None = None
    """Labels that differ by subject: a table of subject, id and any columns, or one for each
    {subject}."""
    compare: Annotated[list[tuple[Text, Text]], Distinct] = Field(default_factory=list)
    """Pairs of RDMs to test against each other."""
    categories: Texts | None = None
    """Columns of the conditions table to test; by default, those with 2 to 10 categories."""
    labels: dict[Text, Text] = Field(default_factory=dict)
    """What figures call a source or an RDM."""
    seed: NonNegativeInt = 0
    inference: Inference = Inference()
    figures: Figures = Figures()
    claims: list[Claim] = Field(default_factory=list)
    """Published claims, each with the checks that decide it."""
    simulated: bool = False
    """Mark every figure and table as made from simulated data."""
    dataset: (
        Literal[
            "algonauts2019",
            "demo",
            "demo_brain",
            "haxby2001",
            "kriegeskorte2008",
            "spitzer2017",
            "zhang2011",
        ]
        | None
    ) = None
    """A shipped data set, whose files appear in the folder that paths call {imported}."""

    @pydantic.field_validator("name")
    @classmethod
    def _names_a_folder(cls, name: str) -> str:
        if not re.fullmatch(r"\w[\w .-]{0,99}", name):
            raise ValueError("it names a folder: use letters, digits, spaces, '.', '-' and '_'.")
        return name

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if (self.dataset or "").startswith("demo") and not self.simulated:
            raise ValueError("the demo's data is simulated, so `simulated` must be true.")
        return self


def load_study(path: Path, model: type[Study], overrides: Mapping[str, Any] | None = None) -> Study:
    """The validated study, or an error that lists what is wrong with it."""
    try:
        return model.model_validate(_merged(read_yaml(path), overrides or {}))
    except pydantic.ValidationError as error:
        raise InputError("\n".join(_problem(path, item) for item in error.errors())) from None


def _merged(data: Any, overrides: Any) -> Any:
    if not (isinstance(data, Mapping) and isinstance(overrides, Mapping)):
        return overrides
    return {**data, **{key: _merged(data.get(key), value) for key, value in overrides.items()}}


def _problem(path: Path, item: Mapping[str, Any]) -> str:
    where = ".".join(str(part) for part in item["loc"] if part != "[key]")
    if item["type"] == "missing":
        message = "this is required."
    elif item["type"] == "value_error":
        message = str(item["ctx"]["error"])
    elif item["type"] == "union_tag_invalid":
        kinds = item["ctx"]["expected_tags"].replace("'", "").split(", ")
        message = f"unknown kind '{item['ctx']['tag']}'. {suggestion(item['ctx']['tag'], kinds)}"
    elif item["type"] == "union_tag_not_found":
        message = "`kind` is required."
    elif item["type"] in ("model_type", "dict_type"):
        message = f"this must be a mapping of keys to values, not {item['input']!r}."
    else:
        message = f"{item['msg']}, not {item['input']!r}."
    return f"{path}: {where}: {message}" if where else f"{path}: {message}"
