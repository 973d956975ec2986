"""What supplied patterns and RDMs share: their keys, and a file for each member."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache, cached_property
from itertools import product
from pathlib import Path
from typing import Annotated, Any, Self

import numpy as np
from pydantic import BeforeValidator, Field, model_validator

from rsaflow.errors import InputError, Problems, refuse, suggestion
from rsaflow.io.paths import SUMMARIES, Member, empty_folders, existing_form, find_members
from rsaflow.io.results import Note, exclusion
from rsaflow.io.variables import holds_arrays
from rsaflow.stacks.sameness import Mark, alike
from rsaflow.stacks.stack import Recording, Stack
from rsaflow.study.base import FileSource, Text, Texts
from rsaflow.workflow.part import Part
from rsaflow.workflow.plan import Plan
from rsaflow.workflow.rehearsal import MOST_CONDITIONS
from rsaflow.workflow.runtime import Running
from rsaflow.workflow.source import Measure

WITH_PART = re.compile(r"(.*\.(?:xlsx|xlsm|npy|npz|mat|h5|hdf5))#([^/]+)", re.IGNORECASE)
ALONE: dict[str, Any] = {"subjects": [], "sessions": [], "same_runs_as": []}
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
    allow_copies: bool = False
    """Take subjects, sessions and repeats as separate, even if their values are the same."""

    @model_validator(mode="after")
    def _members_are_known(self) -> Self:
        path, part = split_part(self.file)
        listed = {"{subject}": self.subjects, "{session}": self.sessions}
        for name, values in listed.items():
            if name in part + self.variables and name not in path and not values:
                raise ValueError(f"with {name} not in the path itself, list the `{name[1:-1]}s`.")
        return self

    @property
    def files(self) -> list[str]:
        """Those that it names."""
        table = [self.ids] if self.ids and isinstance(self.ids, str) else []
        return [split_part(self.file)[0], *table]

    @property
    def variables(self) -> str:
        """The names within the file that it gives, which may hold placeholders too."""
        return f"{self.id_from or ''} {self.run_variable or ''}"

    @property
    def run_variable(self) -> str | None:
        """What names each row's run: '' for a usual name, and None if rows have no runs."""
        return None


class ReadFiles(Measure):
    """Reads a file for each member."""

    specs: Sequence[ReadySource]
    lacking: Sequence[Member] = ()  # who have a folder and no file

    def read(self, job: Running) -> Iterable[Stack]:
        raise NotImplementedError

    def stacks(self, job: Running) -> Iterator[Stack]:
        job.note(without_files(self.lacking), self.key)
        marks: dict[Member, Mark] = {}  # at each one's first place
        for stack in self.read(job):
            marks = dict(zip(stack.members, stack.marks, strict=True)) | marks
            yield stack
        require_distinct(self.specs, [marks[member] for member in self.members])


def without_files(members: Iterable[Member]) -> list[Note]:
    reason = "its folder has no such file"
    return [exclusion("session" if m.session else "subject", m.label, reason) for m in members]


def require_distinct(specs: Sequence[ReadySource], marks: Sequence[Mark]) -> None:
    """Of one source's members."""
    same = np.tril(alike(marks, marks), -1) & (not any(spec.allow_copies for spec in specs))
    refuse(
        np.flatnonzero(same.any(axis=1)).tolist(),
        lambda later: (
            f"{specs[later].file}: this holds the same data as {specs[same[later].argmax()].file}, "
            "and would count as another subject or session. Leave one out, as by listing the "
            "`subjects`. If they only agree, set `allow_copies: true` on this source."
        ),
    )


class Supplied[Spec: ReadySource](Part):
    @property
    def specs(self) -> Mapping[str, Spec]:
        raise NotImplementedError

    def check(self, spec: Spec, known: Sequence[str] | None, name: str) -> Stack | None:
        """Read one member's files, as far as that is quick, and give its RDM or a stand-in."""
        raise NotImplementedError

    def filled(self, spec: Spec, member: Member) -> dict[str, Any]:
        """The keys besides `file` that may hold a placeholder, with it filled in."""
        table = isinstance(spec.ids, str) and spec.ids
        paths = {"ids": member.fill(self.plan.path(table))} if table else {}
        return paths | {"id_from": spec.id_from and member.fill(spec.id_from)}

    def lacking(self, key: str) -> list[Member]:
        return lacking_members(self.plan, self.specs[key], self.specs[key].file)

    @cached_property
    def members(self) -> dict[str, dict[Member, Spec]]:
        """Each source as each of its subjects and sessions has it."""
        return {
            key: {
                member: spec.model_copy(update={"file": file, **ALONE, **self.filled(spec, member)})
                for member, file in member_files(self.plan, spec, spec.file, spec.variables).items()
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
        plan = self.plan
        for key, spec in self.specs.items():
            for other in (other for other in spec.same_runs_as if other not in plan.families):
                hint = suggestion(other, plan.families)
                yield f"{plan.file}: {key}.same_runs_as: no source is '{other}'. {hint}"
            yield from self._read(key)[0]

    def outline(self, key: str) -> list[Stack]:
        return self._read(key)[1]

    @cached_property
    def _read(self) -> Callable[[str], tuple[Problems, list[Stack]]]:
        return cache(self._read_anew)

    def _read_anew(self, key: str) -> tuple[Problems, list[Stack]]:
        """A source's problems; and its members' RDMs, if all are read and they are small."""
        plan, problems, members = self.plan, Problems(), self.members[key]
        known = plan.conditions.ids if plan.conditions else None
        stacks, marks = [], {}
        for member, spec in members.items():
            # A missing file is reported with those of all other sources.
            if all(Path(f).is_file() and not plan.is_imported(f) for f in spec.files):
                with problems.noted():
                    if stack := self.check(spec, known, f"source '{key}' {member.label}".strip()):
                        marks[member] = stack.marks[0]
                        small = len(stack.ids) <= MOST_CONDITIONS
                        stacks += [replace(stack, members=[member], halves=())] * small
        with problems.noted():
            require_distinct([members[member] for member in marks], list(marks.values()))
        return problems, stacks if len(stacks) == len(members) else []


def quick_to_read(spec: ReadySource) -> bool:
    path = split_part(spec.file)[0]
    largest = LARGEST_CHECKED_ARRAY if holds_arrays(path) else LARGEST_CHECKED_TABLE
    return Path(path).stat().st_size <= largest


def lacking_members(plan: Plan, spec: FileSource, written: str) -> list[Member]:
    template = split_part(plan.path(written))[0]
    found = "{" in template and not (spec.subjects or spec.sessions or plan.is_imported(template))
    return empty_folders(template) if found else []


def member_files(plan: Plan, spec: FileSource, written: str, more: str = "") -> dict[Member, str]:
    """The file of each subject and session that a path stands for. `more` may name them too."""
    template = plan.path(written)
    wanted = {"subject": spec.subjects, "session": spec.sessions}
    for name, values in wanted.items():
        if values and f"{{{name}}}" not in template + more:
            raise InputError(f"{plan.file}: `{name}s` needs {{{name}}} in the path {written}.")
    if all(values or f"{{{name}}}" not in template for name, values in wanted.items()):
        members = [Member(*both) for both in product(spec.subjects or [""], spec.sessions or [""])]
    else:
        members = [
            member
            for member in find_members(split_part(template)[0])
            if member.subject in (spec.subjects or [member.subject])
            and member.session in (spec.sessions or [member.session])
        ]
        versions = _versions({member.subject for member in members})
        for member in members if not spec.subjects else ():
            if member.subject.lower() in SUMMARIES or member.subject in versions:
                raise InputError(
                    f"{member.fill(template)}: this would count as a subject, though its name is "
                    "that of a summary, or of another version of a subject's file. List the real "
                    "ones under this source's `subjects`."
                )
        for name, values in wanted.items():
            if lacking := set(values) - {getattr(member, name) for member in members}:
                raise InputError(f"{template}: there is no file for {name} '{min(lacking)}'.")
    return {member: existing_form(member.fill(template)) for member in members}


def _versions(subjects: set[str]) -> set[str]:
    """01_old beside 01, and 01 beside 1."""
    stems = {s: {s.lstrip("0"), re.sub(r"[_.-].*|(?<=\d)[a-z]{3,}$", "", s)} for s in subjects}
    return {subject for subject, others in stems.items() if (others - {subject}) & subjects}
