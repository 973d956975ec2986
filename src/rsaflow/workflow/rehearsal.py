"""The analyses, tried before any job on RDMs that are quick to read or on stand-ins for them."""

from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from typing import Any

from rsaflow.errors import InputError
from rsaflow.io.conditions import Conditions
from rsaflow.io.paths import Member
from rsaflow.stacks.stack import Stack
from rsaflow.workflow.plan import Plan
from rsaflow.workflow.runtime import Running
from rsaflow.workflow.source import Source
from rsaflow.workflow.step import Step

MOST_CONDITIONS = 300


class _Unknown(Exception):
    """Only a job can tell which conditions this RDM has."""


class Rehearsal(Running):
    """A job that has no files."""

    def __init__(self, plan: Plan, conditions: Conditions) -> None:
        self.plan, self.conditions = plan, conditions
        self._joined = cache(self._join)

    def stack(self, name: str, halves: bool = True) -> Stack:
        source, place, member = self.plan.rdms[name]
        whole = self._joined(source, member)
        number = list(source.places).index(place)  # only stand-ins have several, which must differ
        pairs = whole.pairs * 997 * number % 1 if number else whole.pairs
        return Stack(whole.ids, whole.members, [place], pairs, whole.provenance)

    def write_rows(self, table: str, rows: Iterable[Mapping[str, Any]]) -> None:
        list(rows)

    def _join(self, source: Source, member: Member) -> Stack:
        held = [stack for stack in source.outline() if member.holds(stack.members[0])]
        if not held:
            raise _Unknown
        return Stack.of_members([stack.over(self.conditions.ids) for stack in held])


def rehearsed(plan: Plan, steps: Iterable[Step]) -> Iterator[str]:
    """What the steps would refuse. Those that differ only in their ROIs are tried once."""
    if not plan.conditions or len(plan.conditions.ids) > MOST_CONDITIONS:
        return
    job, tried = Rehearsal(plan, plan.conditions), set()
    for step in (step for step in steps if type(step).rehearse is not Step.rehearse):
        rdms = [(plan.rdms[name].source.key, plan.rdms[name].member) for name in step.rdms]
        kind = type(step), *rdms, step.model_dump_json(exclude={"key", "rdms"})
        if kind not in tried:
            tried.add(kind)
            try:
                step.rehearse(job)
            except _Unknown:
                continue
            except InputError as error:
                yield f"{plan.file}: {error}"
