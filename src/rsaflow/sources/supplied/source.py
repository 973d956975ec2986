"""Sources with a file for each subject or session, which one job reads in turn."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, Generic, TypeVar

from rsaflow.errors import Problems, suggestion
from rsaflow.io.paths import Member
from rsaflow.io.variables import holds_arrays
from rsaflow.sources.members import LARGEST_CHECKED_ARRAY, LARGEST_CHECKED_TABLE, member_files
from rsaflow.sources.supplied.settings import ReadySource, split_part
from rsaflow.stacks.stack import Recording
from rsaflow.workflow.part import Part

ALONE: dict[str, Any] = {"subjects": [], "sessions": [], "same_runs_as": []}
Spec = TypeVar("Spec", bound=ReadySource)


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
            for other in (
                name for name in self.specs[key].same_runs_as if name not in plan.families
            ):
                hint = suggestion(other, plan.families)
                yield f"{plan.file}: {key}.same_runs_as: no source is '{other}'. {hint}"
            for member, spec in members.items():
                # A missing file is reported with those of all other sources.
                if all(Path(f).is_file() and not plan.is_imported(f) for f in spec.files):
                    with problems.noted():
                        self.check(spec, known, f"source '{key}' {member.label}".strip())
        yield from (line for error in problems for line in error.splitlines())


def quick_to_read(spec: ReadySource) -> bool:
    path = split_part(spec.file)[0]
    largest = LARGEST_CHECKED_ARRAY if holds_arrays(path) else LARGEST_CHECKED_TABLE
    return Path(path).stat().st_size <= largest
