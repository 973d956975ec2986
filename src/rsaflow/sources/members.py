"""The subjects and sessions for which a source has files."""

from itertools import product

from rsaflow.errors import InputError
from rsaflow.io.paths import SUMMARIES, Member, find_members
from rsaflow.study.base import FileSource
from rsaflow.workflow.plan import Plan

# Larger files take over a second to read, and are checked by their job.
LARGEST_CHECKED_TABLE, LARGEST_CHECKED_ARRAY = 20_000_000, 200_000_000  # bytes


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
