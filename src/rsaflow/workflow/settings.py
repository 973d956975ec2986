"""What a job is told, and how that travels through Snakemake's params."""

from collections.abc import Mapping, Sequence
from pkgutil import resolve_name
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict

from rsaflow.study.claims import Claim


class Settings(BaseModel):
    """A job reruns when these change, so they hold what it uses and no more."""

    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)


# A class and its values as JSON. Snakemake ignores changes to a param that is an object.
Packed = tuple[str, str]


def pack(settings: BaseModel) -> Packed:
    kind = type(settings)
    return f"{kind.__module__}:{kind.__qualname__}", settings.model_dump_json(exclude_unset=True)


def unpack(packed: Packed) -> Any:
    return resolve_name(packed[0]).model_validate_json(packed[1])


class Piece(Settings):
    """The share of a source's stack that one job makes."""

    members: list[tuple[str, str]]  # subject and session
    places: list[str]
    recordings: list[list[tuple[str, ...]]] = []  # for each member
    exported: list[tuple[str, str]] = []  # the members and means whose RDMs it saves as tables


def export_files(folder: str, name: str) -> list[str]:
    """An RDM's table, and that of its two sets."""
    return [f"{folder}/rdms/{name}.tsv", f"{folder}/rdms/two_sets/{name}.tsv"]


class Orders(Settings):
    """Everything that the one script needs to run a job."""

    function: str
    settings: Packed
    folder: str
    conditions: str
    simulated: bool
    rdms: dict[str, tuple[str, str, str, str]]  # name → source, place, subject and session
    piece: Piece | None


class Dataset(Settings):
    module: str
    folder: str


class Hashing(Settings):
    study: str
    imported: str
    images: bool


class Gathering(Settings):
    columns: Sequence[str]


class Drawing(Settings):
    name: str
    page: str
    options: Packed
    tables: Mapping[str, Sequence[str]]
    labels: dict[str, str]
    colour_by: str
    seed: int
    alpha: float
    scaling: str


class Claims(Settings):
    claims: list[Claim]


class Shown(Settings):
    title: str
    name: str
    section: Literal["figures", "triptychs", "quality"]


class Report(Settings):
    study: str  # as JSON
    figures: list[Shown]
    tables: dict[str, str]  # name → heading
    methods: list[tuple[str, dict[str, Any]]]  # each part's template and facts
    categories: list[str]
    averaged: bool


class ToolboxFile(Settings):
    source: str
    measure: str
    rdms: list[str]


class Toolbox(Settings):
    study: str
    files: list[ToolboxFile]
    categories: list[str]
