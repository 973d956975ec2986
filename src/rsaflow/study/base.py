"""What all parts of the study file have in common."""

from typing import Annotated, Any, Self

import pydantic
from pydantic import AfterValidator, BaseModel, BeforeValidator, Field

from rsaflow.errors import suggestion


class Section(BaseModel):
    """A mapping whose keys must all be known."""

    model_config = pydantic.ConfigDict(
        extra="forbid",
        frozen=True,
        allow_inf_nan=False,
        coerce_numbers_to_str=True,
        use_attribute_docstrings=True,
    )

    @pydantic.model_validator(mode="before")
    @classmethod
    def _known_keys(cls, data: Any) -> Any:
        known = [field.alias or name for name, field in cls.model_fields.items()]
        unknown = [key for key in data if key not in known] if isinstance(data, dict) else []
        if unknown:
            raise ValueError(
                " ".join(f"unknown key '{key}'. {suggestion(str(key), known)}" for key in unknown)
            )
        return data


def _safe_in_file_names(name: str) -> str:
    if not name[0].isalnum() or not all(letter.isalnum() or letter in "_-." for letter in name):
        raise ValueError(
            f"'{name}' becomes part of file names, so it must start with a letter or digit and "
            "hold only those, '_', '-' and '.'. Use `labels` for the name shown in figures."
        )
    return name


def _distinct(items: list[Any]) -> list[Any]:
    if repeated := [item for index, item in enumerate(items) if item in items[:index]]:
        raise ValueError(f"{repeated[0]} is listed twice.")
    return items


Text = Annotated[str, pydantic.StringConstraints(strip_whitespace=True, min_length=1)]
Key = Annotated[
    Text, pydantic.StringConstraints(max_length=60), AfterValidator(_safe_in_file_names)
]
Distinct = AfterValidator(_distinct)
OneOrMore = BeforeValidator(lambda value: [value] if isinstance(value, str | int) else value)
Texts = Annotated[list[Text], OneOrMore, Distinct]
Milliseconds = Annotated[float, Field(ge=-600_000, le=600_000)]


class StudyKeys(BaseModel):
    """The top-level keys that a source or an analysis adds to the study file."""

    model_config = pydantic.ConfigDict(use_attribute_docstrings=True, defer_build=True)


class FileSource(Section):
    subjects: Texts = Field(default_factory=list)
    """The values of {subject} in the path; by default, those that have a file."""
    sessions: Texts = Field(default_factory=list)
    """The values of {session}, for every subject."""
    ignore: Texts = Field(default_factory=list)
    """Conditions in the files that are not to be analysed."""


class MaskFile(Section):
    file: Text
    """A NIfTI image. The path may hold {subject} and {session}."""
    threshold: float | None = None
    """For a probabilistic mask: the lowest value that counts as inside."""
    labels: Annotated[list[int], OneOrMore, Distinct] = Field(default_factory=list)
    """For an atlas: the values that count as inside."""
    same_space: bool = False
    """It is in the data's space, whatever the files' names and transform codes say."""

    def __hash__(self) -> int:
        return hash((self.file, self.threshold, self.same_space, *self.labels))

    def at(self, file: str) -> Self:
        """The same rule for a path that is resolved and filled in."""
        return self.model_copy(update={"file": file})

    @pydantic.model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.threshold is not None and self.labels:
            raise ValueError("give `threshold` or `labels`, not both.")
        return self


def _path_alone(value: object) -> object:
    return {"file": value} if isinstance(value, str) else value


# A binary mask needs only its path.
Mask = Annotated[MaskFile, BeforeValidator(_path_alone, json_schema_input_type=MaskFile | str)]
