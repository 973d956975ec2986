"""The job that checks a source's RDMs and stacks them."""

from collections.abc import Iterator

from rsaflow.io.notes import absent_conditions
from rsaflow.io.paths import Member
from rsaflow.sources.rdms.reading import read_ready_rdm
from rsaflow.sources.rdms.settings import Reading
from rsaflow.stacks.stack import Stack
from rsaflow.workflow.exports import save_stack
from rsaflow.workflow.runtime import Running


def stack_rdms(job: Running, settings: Reading) -> None:
    def stacks() -> Iterator[Stack]:
        for subject, session, spec in settings.members:
            member, rdm = Member(subject, session), read_ready_rdm(spec, job.conditions.ids)
            job.note(absent_conditions(job.conditions.ids, rdm.ids), settings.source, member.label)
            yield Stack.of(rdm, settings.source, member)

    save_stack(job, stacks())
