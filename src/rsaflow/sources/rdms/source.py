"""Supplied RDMs: a stack for each source."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial

import numpy as np

from rsaflow.arrays import Floats
from rsaflow.io.paths import Member
from rsaflow.io.results import absent_conditions
from rsaflow.rdm import RDM, square
from rsaflow.sources.rdms.reading import Keys, ReadyRdm, read_rdms_over_time, read_ready_rdm
from rsaflow.sources.supplied.clocks import in_step
from rsaflow.sources.supplied.sampled import SampledSources, SamplesOverTime
from rsaflow.sources.supplied.source import (
    ReadFiles,
    quick_to_read,
)
from rsaflow.stacks.sameness import mark_of, marked
from rsaflow.stacks.stack import EVERYONE, Provenance, Stack
from rsaflow.workflow.runtime import Running
from rsaflow.workflow.source import Place, Source


def _stack_of(rdm: RDM, place: str, member: Member) -> Stack:
    some = marked(len(rdm))
    mark = mark_of(rdm.matrix[np.ix_(some, some)])
    return Stack.of(rdm, place, member, Provenance(rdm.ids, mark=mark))


class StackRdms(ReadFiles):
    specs: list[ReadyRdm]  # for each member

    def read(self, job: Running) -> Iterator[Stack]:
        for member, spec in zip(self.members, self.specs, strict=True):
            rdm = read_ready_rdm(spec, job.conditions.ids)
            job.note(absent_conditions(job.conditions.ids, rdm.ids), self.key, member.label)
            yield _stack_of(rdm, self.key, member)


class StackRdmsOverTime(SamplesOverTime):
    specs: list[ReadyRdm]

    def times(self, job: Running) -> Floats:
        return read_rdms_over_time(self.specs[0], job.conditions.ids)[0]

    def read(self, job: Running) -> Iterator[Stack]:
        read = ((spec.file, *read_rdms_over_time(spec, job.conditions.ids)) for spec in self.specs)
        contents = in_step((file, times, (times, ids, pairs)) for file, times, ids, pairs in read)
        for member, (times_ms, ids, pairs) in zip(self.members, contents, strict=True):
            job.note(absent_conditions(job.conditions.ids, ids), self.source, member.label)
            means = np.array(
                [pairs[some].mean(axis=0) for some in self.timing.sampled(times_ms).samples]
            )
            whole = RDM(square(np.nan_to_num(pairs).mean(axis=0)), ids)
            known = np.broadcast_to(_stack_of(whole, "", member).provenance, (1, len(means)))
            yield Stack(ids, [member], self.places, means[None], known, axis="time")


class RdmSources(SampledSources[ReadyRdm]):
    keys: Keys
    example = "rdms:\n  judged: {file: judgements.tsv}        # a labelled square"

    @property
    def specs(self) -> Mapping[str, ReadyRdm]:
        return self.keys.rdms

    def sources(self) -> Iterator[Source]:
        for key, members in self.members.items():
            files = [file for spec in members.values() for file in spec.files]
            step = StackRdms(specs=[*members.values()], files=files, lacking=self.lacking(key))
            shares, outline = partial(self.same_runs, key), partial(self.outline, key)
            places = {key: Place(key, key)}
            timed = self.timed(key, StackRdmsOverTime) if self.specs[key].is_timed else None
            yield Source(
                key, places, [step], list(members), shares=shares, outline=outline, timed=timed
            )

    def times(self, spec: ReadyRdm) -> Floats | None:
        return read_rdms_over_time(spec, None)[0] if spec.is_timed and quick_to_read(spec) else None

    def check(self, spec: ReadyRdm, known: Sequence[str] | None, name: str) -> Stack | None:
        if not quick_to_read(spec):
            return None
        return _stack_of(read_ready_rdm(spec, known), "", EVERYONE)
