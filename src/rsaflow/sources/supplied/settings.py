"""The keys that supplied patterns and supplied RDMs share."""

import re
from typing import Annotated, Self

from pydantic import BeforeValidator, Field, model_validator

from rsaflow.study.base import FileSource, Text, Texts

WITH_PART = re.compile(r"(.*\.(?:xlsx|xlsm|npy|npz|mat|h5|hdf5))#([^/]+)", re.IGNORECASE)


def split_part(written: str) -> tuple[str, str]:
    """The path and the part of `book.xlsx#Sheet1`. In other paths, # is an ordinary character."""
    found = WITH_PART.fullmatch(written)
    return (found[1], found[2]) if found else (written, "")


def _texts_or_path(value: object) -> object:
    """Checked here, since a union would report its failure once for each alternative."""
    if isinstance(value, list) and all(isinstance(item, str | int) for item in value):
        return [str(item).strip() for item in value]
    if isinstance(value, str):
        return value.strip()
    raise ValueError("this must be a list of ids, or the path of a table that has an `id` column.")


class ReadySource(FileSource):
    file: Text
    """The path may hold {subject} and {session}, and end in #sheet, #variable or #field=value."""
    ids: Annotated[list[str] | str, BeforeValidator(_texts_or_path)] = ""
    """For unlabelled data: the id of each row or volume, as a list or as a table's path."""
    id_from: Text | None = None
    """The column, variable or descriptor that holds the ids, if its name is not a usual one."""
    same_runs_as: Texts = Field(default_factory=list)
    """Sources estimated from the same fMRI runs. Correlations with them get no p value."""

    @model_validator(mode="after")
    def _members_are_known(self) -> Self:
        path, part = split_part(self.file)
        listed = {"{subject}": self.subjects, "{session}": self.sessions}
        unlisted = [name for name, values in listed.items() if name in path + part and not values]
        if part and unlisted and "{" in part:
            raise ValueError(f"with a placeholder after #, list the `{unlisted[0][1:-1]}s`.")
        return self

    @property
    def files(self) -> list[str]:
        """Those that it names."""
        return [
            split_part(self.file)[0],
            *([self.ids] if self.ids and isinstance(self.ids, str) else []),
        ]

    @property
    def run_variable(self) -> str | None:
        """What names each row's run: '' for a usual name, and None if rows have no runs."""
        return None
