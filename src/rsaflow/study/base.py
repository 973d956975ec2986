"""What all parts of the study file have in common."""

from typing import Annotated, Any

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    StringConstraints,
    model_validator,
)

from rsaflow.errors import suggestion


class Section(BaseModel):
    """A mapping whose keys must all be known."""

    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        allow_inf_nan=False,
        coerce_numbers_to_str=True,
        use_attribute_docstrings=True,
    )

    @model_validator(mode="before")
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


Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
Key = Annotated[Text, StringConstraints(max_length=60), AfterValidator(_safe_in_file_names)]
Distinct = AfterValidator(_distinct)
OneOrMore = BeforeValidator(lambda value: [value] if isinstance(value, str | int) else value)
Texts = Annotated[list[Text], OneOrMore, Distinct]
Milliseconds = Annotated[float, Field(ge=-600_000, le=600_000)]


class StudyKeys(BaseModel):
    """The top-level keys that a source or an analysis adds to the study file."""

    model_config = ConfigDict(use_attribute_docstrings=True, defer_build=True)
