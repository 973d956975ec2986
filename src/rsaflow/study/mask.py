"""A mask, as the study file names it."""

from typing import Annotated, Self

from pydantic import BeforeValidator, Field, model_validator

from rsaflow.study.base import Distinct, OneOrMore, Section, Text


class MaskFile(Section):
    file: Text
    """A NIfTI image. The path may hold {subject} and {session}."""
    threshold: float | None = None
    """For a probabilistic mask: the lowest value that counts as inside."""
    labels: Annotated[list[int], OneOrMore, Distinct] = Field(default_factory=list)
    """For an atlas: the values that count as inside."""

    def __hash__(self) -> int:
        return hash((self.file, self.threshold, *self.labels))

    def at(self, file: str) -> Self:
        """The same rule for a path that is resolved and filled in."""
        return self.model_copy(update={"file": file})

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.threshold is not None and self.labels:
            raise ValueError("give `threshold` or `labels`, not both.")
        return self


def _path_alone(value: object) -> object:
    return {"file": value} if isinstance(value, str) else value


# A binary mask needs only its path.
Mask = Annotated[MaskFile, BeforeValidator(_path_alone, json_schema_input_type=MaskFile | str)]
