"""What supplied patterns and RDMs share: their keys, and a file for each member."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from itertools import product
from pathlib import Path
from typing import Annotated, Any, Generic, Self, TypeVar

from pydantic import BeforeValidator, Field, model_validator

from rsaflow.errors import InputError, Problems, suggestion
from rsaflow.io.paths import SUMMARIES, Member, find_members
from rsaflow.io.variables import holds_arrays
from rsaflow.stacks.stack import Recording
from rsaflow.study.base import FileSource, Text, Texts
from rsaflow.workflow.part import Part
from rsaflow.workflow.plan import Plan

WITH_PART = re.compile(r"(.*\.(?:xlsx|xlsm|npy|npz|mat|h5|hdf5))#([^/]+)", re.IGNORECASE)
ALONE: dict[str, Any] = {"subjects": [], "sessions": [], "same_runs_as": []}
Spec = TypeVar("Spec", bound="ReadySource")
# Larger files take over a second to read, and are checked by their job.
LARGEST_CHECKED_TABLE, LARGEST_CHECKED_ARRAY = 20_000_000, 200_000_000  # bytes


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
        table = [self.ids] if self.ids and isinstance(self.ids, str) else []
        return [split_part(self.file)[0], *table]

    @property
    def run_variable(self) -> str | None:
        """What names each row's run: '' for a usual name, and None if rows have no runs."""
        return None


class Supplied(Part, Generic[Spec]):
    @property
    def specs(self) -> Mapping[str, Spec]:
        raise NotImplementedError

    def check(self, spec: Spec, known: Sequence[str] | None, name: str) -> None:
        """Read one member's files, as far as that is quick."""
        raise NotImplementedError

    def filled(self, spec: Spec, member: Member) -> dict[str, Any]:
        """The keys besides `file` that hold a path, with it filled in."""
        table = isinstance(spec.ids, str) and spec.ids
        return {"ids": member.fill(self.plan.path(table))} if table else {}

    @cached_property
    def members(self) -> dict[str, dict[Member, Spec]]:
        """Each source as each of its subjects and sessions has it."""
        return {
            key: {
                member: spec.model_copy(update={"file": file, **ALONE, **self.filled(spec, member)})
                for member, file in member_files(self.plan, spec, spec.file).items()
            }
            for key, spec in self.specs.items()
        }

    def same_runs(self, key: str, member: Member) -> list[Recording]:
        """Of the other source's same session if it has that, and else of the whole subject."""
        others = filter(None, map(self.plan.families.get, self.specs[key].same_runs_as))
        return [
            (other.key, *(member if member in other.members else Member(member.subject)).path)
            for other in others
        ]

    def problems(self) -> Iterator[str]:
        plan, problems = self.plan, Problems()
        known = plan.conditions.ids if plan.conditions else None
        for key, members in self.members.items():
            for other in self.specs[key].same_runs_as:
                if other not in plan.families:
                    hint = suggestion(other, plan.families)
                    yield f"{plan.file}: {key}.same_runs_as: no source is '{other}'. {hint}"
            for member, spec in members.items():
                # A missing file is reported with those of all other sources.
                if all(Path(f).is_file() and not plan.is_imported(f) for f in spec.files):
                    with problems.noted():
                        self.check(spec, known, f"source '{key}' {member.label}".strip())
        yield from problems


def quick_to_read(spec: ReadySource) -> bool:
    path = split_part(spec.file)[0]
    largest = LARGEST_CHECKED_ARRAY if holds_arrays(path) else LARGEST_CHECKED_TABLE
    return Path(path).stat().st_size <= largest


def member_files(plan: Plan, spec: FileSource, written: str) -> dict[Member, str]:
    """The file of each subject and session that a source's path stands for."""
    template = plan.path(written)
    wanted = {"subject": spec.subjects, "session": spec.sessions}
    for name, values in wanted.items():
        if values and f"{{{name}}}" not in template:
            raise InputError(f"{plan.file}: `{name}s` needs {{{name}}} in the path {written}.")
    if all(values or f"{{{name}}}" not in template for name, values in wanted.items()):
        members = [Member(*both) for both in product(spec.subjects or [""], spec.sessions or [""])]
    else:
        members = [
            member
            for member in find_members(template)
            if member.subject in (spec.subjects or [member.subject])
            and member.session in (spec.sessions or [member.session])
        ]
        for member in members if not spec.subjects else ():
            if member.subject.lower() in SUMMARIES:
                raise InputError(
                    f"{member.fill(template)}: this would count as a subject. List the real "
                    "ones under this source's `subjects`."
                )
        for name, values in wanted.items():
            if lacking := set(values) - {getattr(member, name) for member in members}:
                raise InputError(f"{template}: there is no file for {name} '{min(lacking)}'.")
    return {member: member.fill(template) for member in members}
