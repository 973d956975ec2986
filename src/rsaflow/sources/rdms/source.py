"""Supplied RDMs: a stack for each source."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial

from rsaflow.io.notes import absent_conditions
from rsaflow.sources.rdms.reading import Keys, ReadyRdm, read_ready_rdm
from rsaflow.sources.supplied.source import Supplied, quick_to_read
from rsaflow.stacks.stack import Stack
from rsaflow.workflow.runtime import Running
from rsaflow.workflow.source import Measure, Place, Source


class StackRdms(Measure):
    specs: list[ReadyRdm]  # for each member

    def stacks(self, job: Running) -> Iterator[Stack]:
        for member, spec in zip(self.members, self.specs, strict=True):
            rdm = read_ready_rdm(spec, job.conditions.ids)
            job.note(absent_conditions(job.conditions.ids, rdm.ids), self.key, member.label)
            yield Stack.of(rdm, self.key, member)


class RdmSources(Supplied[ReadyRdm]):
    keys: Keys
    example = "rdms:\n  judged: {file: judgements.tsv}        # a labelled square"

    @property
    def specs(self) -> Mapping[str, ReadyRdm]:
        return self.keys.rdms

    def sources(self) -> Iterator[Source]:
        for key, members in self.members.items():
            files = [file for spec in members.values() for file in spec.files]
            step = StackRdms(specs=[*members.values()], files=files)
            shares = partial(self.same_runs, key)
            yield Source(key, {key: Place(key, key)}, [step], list(members), shares=shares)

    def check(self, spec: ReadyRdm, known: Sequence[str] | None, name: str) -> None:
        if quick_to_read(spec):
            read_ready_rdm(spec, known)
