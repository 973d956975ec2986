"""The table of runs, and each run's sidecars and timing."""

import difflib
import json
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, TypedDict

import numpy as np

from rsaflow.arrays import Floats, natural_key
from rsaflow.errors import InputError, Problems, about
from rsaflow.io.brains import is_surface, read_time_axis
from rsaflow.io.files import FilePath, read_text
from rsaflow.io.paths import Member, each_hemisphere, entities, hemispheres, resolve
from rsaflow.io.tables import MISSING, read_table

ALIASES = {"session": ("ses", "sess"), "motion": ("confounds",)}
LONGEST_TR = 30.0
PLACING = ("space", "cohort", "res", "den", "hemi", "desc")
OLD_FMRIPREP = r"_bold(_space-\w+)?_preproc\.nii"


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
        for member in sorted(by_member, key=lambda member: natural_key(member.label))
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


@dataclass(frozen=True)
class Timing:
    volumes: int
    tr: float
    start: float  # when, within the first volume, its values were taken
    remark: str  # '' unless the header was overruled

    @property
    def times(self) -> Floats:
        return self.start + self.tr * np.arange(self.volumes)


def find_sidecars(bold: str) -> list[str]:
    """The JSON files that apply to a run, the most specific last.

    In a BIDS data set these are, in its folder and those above, the ones whose name has only parts
    of the run's name. This is BIDS's inheritance, which pybids takes seconds to index.
    """
    stem = re.sub(r"(?i)(\.dtseries|\.func)?\.\w+(\.gz)?$", "", hemispheres(bold)[0])
    beside = Path(f"{stem}.json")
    *parts, suffix = beside.stem.split("_")
    folders = list(beside.parents)[:4]  # func, session, subject, data set
    roots = [n for n, up in enumerate(folders) if (up / "dataset_description.json").is_file()]
    inherited = [
        folder / file.name
        for folder in (folders[: roots[0] + 1][::-1] if roots else [])
        for file in _json_files(folder.absolute(), suffix)
        if set(file.stem.split("_")[:-1]) <= set(parts)
    ]
    # Some versions of fMRIPrep give a surface's times only beside the same run's volumes.
    siblings = [
        beside.with_name(file.name)
        for file in (_json_files(beside.parent.absolute(), suffix) if is_surface(bold) else ())
        if "desc-preproc" in file.name and _unplaced(file) == _unplaced(beside)
    ]
    found = dict.fromkeys([*inherited, *siblings[:1], beside])
    return [str(file) for file in found if file.is_file()]


def _unplaced(file: Path) -> dict[str, str]:
    return {key: value for key, value in entities(file).items() if key not in PLACING}


@cache
def _json_files(folder: Path, suffix: str) -> list[Path]:
    files = (file for file in folder.glob("*.json") if file.stem.split("_")[-1] == suffix)
    return sorted(files, key=lambda file: file.name.count("_"))


def read_sidecars(paths: Sequence[FilePath]) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    for path in paths:
        text = read_text(path)
        try:
            fields |= json.loads(text)
            fields |= {k: float(fields[k]) for k in ("RepetitionTime", "StartTime") if k in fields}
        except (ValueError, TypeError) as error:
            raise InputError(
                f"{path}: this must be JSON, with times as numbers ({error})."
            ) from None
    return fields


def silent_fmriprep(bold: FilePath) -> str:
    """The version of fMRIPrep that made a run, if it is from before its sidecars had the times."""
    if re.search(OLD_FMRIPREP, Path(bold).name):
        return "before 1.2"
    folders = list(Path(bold).parents)[:4] if "desc-" in Path(bold).name or is_surface(bold) else []
    for file in filter(Path.is_file, (up / "dataset_description.json" for up in folders)):
        described = read_sidecars([file])
        makers = described.get("GeneratedBy") or [described.get("PipelineDescription")]
        for maker in (maker for maker in makers if isinstance(maker, dict)):
            numbers = tuple(map(int, re.findall(r"\d+", version := str(maker.get("Version")))[:3]))
            if str(maker.get("Name")).lower() == "fmriprep" and (0, 1) < numbers < (20, 2, 4):
                return version
        break
    return ""


def read_timing(
    path: FilePath,
    sidecars: Sequence[FilePath] = (),
    stated_tr: float | None = None,
    slice_time_reference: float | None = None,
) -> Timing:
    """What the study states wins over the sidecars, and they win over the header."""
    volumes, header_tr, offset, just_one = read_time_axis(path)
    side = read_sidecars(sidecars)
    if "VolumeTiming" in side and not stated_tr:
        raise InputError(
            f"{sidecars[-1]}: this gives `VolumeTiming`, and volumes must be evenly spaced. "
            "If they are, give the spacing as `fmri.tr_s`."
        )
    given = stated_tr or side.get("RepetitionTime")
    origin = "the study file" if stated_tr else "the sidecar" if given is not None else "the header"
    tr = header_tr if given is None else given
    advice = "Give it in seconds, as `RepetitionTime` in a JSON sidecar or as `fmri.tr_s`."
    if tr <= 0:
        raise InputError(f"{path}: {origin} does not state the repetition time. {advice}")
    if given is None and just_one:
        raise InputError(
            f"{path}: the header has a step of exactly 1, which programs write when they do not "
            f"know the repetition time. {advice}"
        )
    if not 0.01 <= tr <= LONGEST_TR:
        raise InputError(
            f"{path}: {origin} gives a repetition time of {tr:g} s. Were seconds and "
            f"milliseconds mixed up? {advice}"
        )
    if slice_time_reference is not None:
        start = slice_time_reference * tr
    elif side.get("SliceTimingCorrected") and "StartTime" not in side:
        raise InputError(
            f"{sidecars[-1]}: slice timing was corrected, but `StartTime` does not say to when. "
            "Set `fmri.slice_time_reference`: 0.5 for the middle of a volume, fMRIPrep's default."
        )
    elif not {"SliceTimingCorrected", "StartTime"} & set(side) and (old := silent_fmriprep(path)):
        raise InputError(
            f"{path}: fMRIPrep {old} corrects slice timing to the middle of a volume, and does not "
            "say whether it did. Set `fmri.slice_time_reference`: 0.5 if the raw runs have "
            "`SliceTiming` and it was not ignored, and otherwise 0."
        )
    else:
        start = side.get("StartTime", offset if 0 <= offset < tr else 0.0)
    if not 0 <= start <= tr:
        raise InputError(f"{sidecars[-1]}: `StartTime` must be in seconds, from 0 to {tr:g}.")
    agree = np.isclose(tr, header_tr, rtol=1e-4)
    remark = (
        "" if agree else f"repetition time {tr:g} s from {origin}; the header has {header_tr:g}"
    )
    return Timing(volumes, tr, start, remark)


def run_files(runs: Iterable[Run]) -> list[str]:
    files = ((run["bold"], run["events"], run["motion"], *run["sidecars"]) for run in runs)
    return each_hemisphere(file for of_run in files for file in of_run if file)
