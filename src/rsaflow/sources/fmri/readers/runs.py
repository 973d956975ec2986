"""The runs table."""

import difflib

from typing_extensions import TypedDict  # pydantic takes no other before Python 3.12

from rsaflow.arrays import natural_key
from rsaflow.errors import InputError, Problems, about
from rsaflow.io.files import FilePath
from rsaflow.io.paths import Member, resolve
from rsaflow.io.tables import MISSING, read_table
from rsaflow.sources.fmri.readers.sidecars import find_sidecars

ALIASES = {"session": ("ses", "sess"), "motion": ("confounds",)}


class Run(TypedDict):
    run: str
    bold: str
    events: str
    motion: str  # '' if there is none
    sidecars: list[str]


def read_runs(path: FilePath, imported: str = "") -> dict[Member, list[Run]]:
    """Each session's runs, in the natural order of their `run` values."""
    required = ["subject", "run", "bold", "events"]
    table = read_table(path, required)
    unread = {name.lower() for name in table.header} - {*required, "session", "motion"}
    sessions, motions = table.optional_text("session"), table.optional_text("motion")
    sessions = ["" if session.lower() in MISSING else session for session in sessions]
    for column, values in (("session", sessions), ("motion", motions)):
        if any(values) and not all(values):
            raise table.error(
                values.index(""), f"'{column}' is empty. Give it for all runs or none."
            )
        # A misspelt optional column would silently merge sessions or leave motion unmodelled.
        near = difflib.get_close_matches(column, unread, 1, 0.75) or [
            name for name in unread if name in ALIASES[column]
        ]
        if near and not table.has(column):
            raise InputError(f"{path}: column '{near[0]}' is not read. Did you mean '{column}'?")
    by_member: dict[Member, dict[str, Run]] = {}
    problems = Problems()
    columns = [table.text(name) for name in required]
    for row, (subject, run, bold, events) in enumerate(zip(*columns, strict=True)):
        with problems.noted(), about(f"{path}, line {table.lines[row]}"):
            member = Member(subject, sessions[row])
            runs = by_member.setdefault(member, {})
            if run in runs:
                raise InputError(f"{member.label} has run '{run}' twice. Number its runs apart.")
            bold, events, motion = (
                file and resolve(file, path, imported) for file in (bold, events, motions[row])
            )
            sidecars = find_sidecars(bold)
            runs[run] = Run(run=run, bold=bold, events=events, motion=motion, sidecars=sidecars)
    problems.raise_any()
    return {
        member: [by_member[member][run] for run in sorted(by_member[member], key=natural_key)]
        for member in sorted(by_member, key=lambda member: member.order)
    }


def realigned_files(stem: str) -> dict[str, str]:
    return {
        "image_file": f"{stem}_desc-preproc_bold.nii.gz",
        "motion_file": f"{stem}_desc-confounds_timeseries.tsv",
        "sidecar_file": f"{stem}_desc-preproc_bold.json",
    }


def realigned_run(run: Run, stem: str) -> Run:
    """The run with the files that realigning it makes."""
    bold, motion, sidecar = realigned_files(stem).values()
    return run | {"bold": bold, "motion": motion, "sidecars": [sidecar]}
