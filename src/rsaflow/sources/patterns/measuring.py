"""The job that gives the RDM of each subject's or session's supplied patterns."""

from rsaflow.errors import about
from rsaflow.io.paths import Member
from rsaflow.sources.patterns.observing import observations_of, pattern_notes, stack_of
from rsaflow.sources.patterns.reading import read_patterns
from rsaflow.sources.patterns.settings import Patterns, Reading
from rsaflow.stacks.stack import Stack
from rsaflow.workflow.exports import save_stack
from rsaflow.workflow.runtime import Running


def measure_patterns(job: Running, settings: Reading) -> None:
    order, key = job.conditions.ids, settings.source

    def measure(member: Member, spec: Patterns) -> Stack:
        with about(f"source '{key}' {member.label}".strip()):
            rows = read_patterns(spec, order)
            with about(spec.file):
                data = observations_of(rows, order)
                stack, on_halves = stack_of(data, spec, key, member)
        job.note([*pattern_notes(rows, data, order), *on_halves], key, member.label)
        return stack

    save_stack(job, (measure(Member(*who), spec) for *who, spec in settings.members))
