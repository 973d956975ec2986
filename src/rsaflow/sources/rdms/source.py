"""Supplied RDMs: a stack for each source."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial

from rsaflow.sources.rdms.reading import read_ready_rdm
from rsaflow.sources.rdms.settings import Keys, Reading, ReadyRdm
from rsaflow.sources.supplied.source import Supplied, quick_to_read
from rsaflow.workflow.work import Job, Place, Source


class RdmSources(Supplied[ReadyRdm]):
    keys: Keys
    example = "rdms:\n  judged: {file: judgements.tsv}        # a labelled square"

    @property
    def specs(self) -> Mapping[str, ReadyRdm]:
        return self.keys.rdms

    def sources(self) -> Iterator[Source]:
        for key, members in self.members.items():
            settings = Reading(source=key, members=self.listed(key))
            files = [file for spec in members.values() for file in spec.files]
            job = Job("rsaflow.sources.rdms.measuring:stack_rdms", settings, files)
            shares = partial(self.same_runs, key)
            yield Source(key, {key: Place(key, key)}, {key: job}, list(members), shares=shares)

    def check(self, spec: ReadyRdm, known: Sequence[str] | None, name: str) -> None:
        if quick_to_read(spec):
            read_ready_rdm(spec, known)
