"""The `fmri` section and the runs table, from BIDS folders."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import product
from pathlib import Path

from rsaflow.arrays import natural_key
from rsaflow.discover.found import Choices, Found, candidates, quoted, written
from rsaflow.errors import InputError, listing
from rsaflow.io.brains import is_surface, read_grid
from rsaflow.io.masks import other_space, read_mask
from rsaflow.io.meshes import read_meshes
from rsaflow.io.paths import Member, all_there, entities
from rsaflow.io.surfaces import Surface
from rsaflow.sources.fmri.discover import bids
from rsaflow.sources.fmri.discover.bids import File
from rsaflow.sources.fmri.discover.roles import Roles, event_roles
from rsaflow.sources.fmri.readers.runs import find_sidecars, read_sidecars, silent_fmriprep
from rsaflow.sources.fmri.rois import split_runs
from rsaflow.study.imaging import FSAVERAGE5

Rows = list[dict[str, str]]
MOST_ROIS, MOST_TRIED = 12, 200
OPTIONS = """\
# response: spm               # boynton (default), spm or glover
# drift: cosine               # fourier (default) or cosine
# noise_model: ar1            # ols (default) or ar1
# max_displacement_mm: 0.9    # leave out volumes that moved more"""


def discover(folders: Sequence[Path], choices: Choices) -> list[Found]:
    files = bids.index(folders)
    runs, preprocessed = bids.bold_runs(files)
    if not runs:
        return []
    tasks = bids.tasks(runs, files)
    masks = _mask_files(folders)

    def in_space(name: str, space: str) -> list[File]:
        chosen = (r for r in runs if (r.entities.get("task", ""), r.space) == (name, space))
        return bids.one_version(sorted(chosen, key=lambda run: natural_key(run.path.name)))

    def spaces_of(name: str) -> list[str]:
        """Those that the lab's masks are in come first."""
        offered = bids.spaces(run for run in runs if run.entities.get("task", "") == name)
        return sorted(offered, key=lambda space: -_placed(masks, in_space(name, space)[0]))

    def has_conditions(name: str) -> bool:
        with suppress(InputError):
            rows = _rows(in_space(name, spaces_of(name)[0]), files, preprocessed)
            return (
                len(event_roles([row["events"] for row in rows], choices.condition_column).ids) > 2
            )
        return False

    usual = choices.task or next(filter(has_conditions, tasks), tasks[0])
    task = bids.choose("task", tasks, usual)
    space = bids.choose("space", spaces := spaces_of(task), _space_named(choices.space, spaces))
    of_task = partial(in_space, space=space)
    rows = _rows(of_task(task), files, preprocessed)
    roles = event_roles([row["events"] for row in rows], choices.condition_column)
    if len(roles.ids) < 2:
        raise InputError(
            f"task '{task}' has {len(roles.ids)} condition in column '{roles.column}', and an RDM "
            "needs several. Choose another --task or --condition-column."
        )
    tables = {"runs.tsv": rows}
    lines = [
        *_others("task", task, tasks),
        *_others("space", space, spaces if preprocessed else []),
        "runs: runs.tsv",
    ]
    for name in (name for name in tasks if name != task and bids.is_localizer(name)):
        with suppress(InputError):  # one without events is of no use
            if "localizer.tsv" not in tables and of_task(name):
                tables["localizer.tsv"] = _rows(of_task(name), files, preprocessed)
                lines.append("# localizer: localizer.tsv    # for an ROI's `contrast: [a, b]`")
    if not preprocessed:
        lines.append("realign: true                 # remove if these runs are realigned already")
    lines += [*_timing_lines(of_task(task)[0], files), *_event_lines(roles), *OPTIONS.splitlines()]
    if "motion" in rows[0]:
        lines.append('# confounds: ["trans_?", "rot_?", csf]    # default: the six of motion')
    if is_surface(of_task(task)[0].path):
        lines += _mesh_lines(folders, of_task(task))
    lines += _roi_lines(masks, files, of_task(task), rows, roles)
    summary = _summary(of_task(task), files, bids.subjects(folders), roles)
    return [Found("fmri", lines, roles.ids, summary, tables, roles.stimuli)]


def _summary(runs: Sequence[File], files: Sequence[File], everyone: set[str], roles: Roles) -> str:
    task, space = runs[0].entities.get("task", ""), runs[0].space
    preprocessed, subjects = runs[0].is_a("bold", "preproc"), {r.entities["subject"] for r in runs}
    recorded = [
        file
        for file in files
        if file.entities.get("suffix") == "bold" and file.entities.get("task", "") == task
    ]
    used, kept = {run.recording for run in runs}, [run.acquisition for run in runs]
    lost = {f.recording: f.path.name for f in recorded if f.recording not in used}
    others = (f for f in recorded if f.recording in used and f.acquisition not in kept)
    left_out = {
        "Left out, for want of output in that space": lost.values(),
        "Left out, as another reconstruction of a run": {file.path.name for file in others},
        "Subjects with a folder but no such run": everyone - subjects,
    }
    sentences = [
        f"{len(runs)} {'preprocessed' if preprocessed else 'raw'} runs of task '{task}'"
        f"{f' in space {space}' * preprocessed} from {len(subjects)} "
        f"subject{'s' * (len(subjects) > 1)}, with {len(roles.ids)} conditions in column "
        f"'{roles.column}'",
        *(f"{why}: {listing(sorted(names))}" for why, names in left_out.items() if names),
    ]
    if preprocessed and space == bids.NATIVE:
        sentences.append("fMRIPrep does not align runs to each other in that space: prefer T1w")
    return ". ".join(sentences)


def _space_named(wanted: str | None, spaces: Sequence[str]) -> str | None:
    """A template's name alone stands for its first cohort and resolution."""
    fuller = (space for space in spaces if wanted not in spaces and space.split("_")[0] == wanted)
    return next(fuller, wanted)


def _timing_lines(run: File, files: Sequence[File]) -> Iterator[str]:
    if version := silent_fmriprep(run.path):
        yield f"# fMRIPrep {version} corrects slice timing where it can, and does not say so."
        if raw := bids.companion(run, (file for file in files if file.is_a("bold"))):
            timed = "SliceTiming" in read_sidecars(find_sidecars(str(raw.path)))
            yield f"slice_time_reference: {0.5 if timed else 0}     # 0 with --ignore slicetiming"
        else:
            yield "# slice_time_reference: 0.5   # needed: 0.5 if it did, and otherwise 0"


def _others(what: str, chosen: str, offered: Sequence[str]) -> list[str]:
    others = [name for name in offered if name != chosen]
    return [
        f"# The {what} is {quoted(chosen)}. `rsaflow init --{what}` offers {quoted(others)}."
    ] * bool(others)


def _rows(runs: Sequence[File], files: Sequence[File], preprocessed: bool) -> Rows:
    events = [file for file in files if file.is_a("events")]
    confounds = [
        f for f in files if any(f.is_a(s, "confounds") for s in ("timeseries", "regressors"))
    ]
    rows = []
    for run, name in zip(runs, bids.run_names(runs), strict=True):
        timing, motion = bids.companion(run, events), bids.companion(run, confounds)
        if not timing:
            raise InputError(
                f"{run.path}: found no events.tsv for this run. They are in the raw BIDS data set: "
                "name its folder too, as in `rsaflow init RAW FMRIPREP`, or choose another --task."
            )
        row = {"subject": run.entities["subject"], "session": run.entities.get("session", "")}
        row |= {"run": name, "bold": written(run.path), "events": written(timing.path)}
        rows.append(row | {"motion": written(motion.path) if motion and preprocessed else ""})
    return [{key: row[key] for key in row if any(other[key] for other in rows)} for row in rows]


def _event_lines(roles: Roles) -> Iterator[str]:
    yield from _others("condition-column", roles.column, roles.other_columns)
    yield f"condition_column: {quoted(roles.column)}"
    for key, chosen, meaning in (
        ("nuisance_events", roles.nuisance, "modelled, but not analysed"),
        ("ignored_events", roles.ignored, "left to the baseline"),
    ):
        value = quoted(chosen.get(roles.column, []) if set(chosen) <= {roles.column} else chosen)
        yield f"{f'{key}: {value}':28}  # {meaning}"


def _mesh_lines(folders: Sequence[Path], runs: Sequence[File]) -> Iterator[str]:
    """fMRIPrep saves each subject's midthickness, in their own space and in fsLR."""
    space, subjects = runs[0].entities.get("space"), [Member(r.entities["subject"]) for r in runs]
    if space == FSAVERAGE5:
        yield f"mesh: {FSAVERAGE5}"
        return
    pattern = f"sub-{subjects[0].subject}/**/anat/*hemi-L*_midthickness.surf.gii"
    for up, depth in product(folders, bids.ROOT_PATTERNS):
        for path in sorted(up.glob(depth + pattern)):
            mesh = _template(bids.both_hemispheres(path), subjects)
            with suppress(InputError):
                grid = read_grid(runs[0].path)
                if mesh and isinstance(grid, Surface) and read_meshes(subjects[0].fill(mesh), grid):
                    yield f"mesh: {quoted(mesh)}"
                    return
    yield '# mesh: "midthickness.{hemi}.surf.gii"    # needed for searchlights and brain figures'


def _roi_lines(
    found: Sequence[Path], files: Sequence[File], runs: Sequence[File], rows: Rows, roles: Roles
) -> Iterator[str]:
    members = [Member(row["subject"], row.get("session", "")) for row in rows]
    sessions = (
        split_runs([ids for ids, who in zip(roles.by_run, members, strict=True) if who == member])
        for member in set(members)
    )
    repeated = all(set().union(*s["selection"]) <= set().union(*s["analysed"]) for s in sessions)
    yield "rois:"
    yield "  # `sizes` takes that many of the most responsive voxels; without it, the whole mask."
    if not repeated:
        yield "  # Some conditions are in too few runs to spare any for choosing voxels."
    masks = _own_masks([path for path in found if _fits(path, runs[0])], members)
    if not masks:
        brains = (f for f in files if f.is_a("mask", "brain") and f.space == runs[0].space)
        brain = bids.companion(runs[0], brains)
        masks = {"brain": _template(brain.path, members) if brain else ""}
    for name, mask in masks.items():
        keys = [f"mask: {quoted(mask)}"] * bool(mask) + ["sizes: [100]"] * repeated
        yield f"  {quoted(name)}: {{{', '.join(keys)}}}"
    atlases = (f for f in files if f.is_a("dseg", "aparcaseg") and f.space == runs[0].space)
    if (atlas := bids.companion(runs[0], atlases)) and (mask := _template(atlas.path, members)):
        yield f"  # fusiform: {{mask: {{file: {quoted(mask)}, labels: [1007, 2007]}}}}"
        yield f"  # cortex: {{atlas: {quoted(mask)}, names: FreeSurferColorLUT.txt}}"
    elif is_surface(runs[0].path):
        yield '  # cortex: {atlas: "atlas.{hemi}.label.gii"}    # or a .dlabel.nii or .annot file'
    else:
        yield "  # cortex: {atlas: atlas.nii.gz, names: atlas.tsv}"
        yield "  # IT: {mask: {file: atlas.nii.gz, labels: [7, 8]}, sizes: [100, 316]}"


def _mask_files(folders: Sequence[Path]) -> list[Path]:
    """Images that a lab has called masks or ROIs."""
    return [
        bids.both_hemispheres(path)
        for folder in folders
        for up in (folder, folder / "derivatives", *folder.glob("*/derivatives"))
        for path in candidates(up, ".nii", ".nii.gz", ".gii")
        if re.search("mask|roi", str(path.relative_to(folder)), re.IGNORECASE)
    ]


def _fits(mask: Path, run: File) -> bool:
    try:
        if is_surface(mask) or is_surface(run.path):
            return is_surface(mask) == is_surface(run.path) and _lies_on(mask, run)
        return not other_space(read_grid(mask), read_grid(run.path))
    except InputError:  # `check` says what is wrong with it
        named = entities(mask)
        return named.get("space", named.get("tpl")) in (None, run.entities.get("space"))


def _lies_on(mask: Path, run: File) -> bool:
    with suppress(InputError):
        return bool(read_mask(mask, read_grid(run.path)).any())
    return False


def _placed(masks: Sequence[Path], run: File) -> int:
    return sum(_fits(mask, run) for mask in masks[:MOST_TRIED])


def _own_masks(paths: Sequence[Path], members: Sequence[Member]) -> dict[str, str]:
    """Those that every subject has, by name."""
    masks = {}
    for path in paths:
        stem = re.sub(
            r"(sub|ses|space|tpl|res|den)-[^_]+|hemi-\{hemi\}|(\.(dscalar|func|shape|label))?\.[ng]ii(\.gz)?$",
            "",
            path.name,
        )
        words = re.findall("[A-Za-z0-9]+", stem)
        name = "_".join(w for w in words if w.lower() not in ("mask", "roi", "desc", "label"))
        if template := _template(path, members):
            masks[name[:60] or "roi"] = template
    return dict(list(masks.items())[:MOST_ROIS])


def _template(path: Path, members: Sequence[Member]) -> str:
    """The path with its subject and session as placeholders; '' if a member lacks that file."""
    template = re.sub("sub-[A-Za-z0-9]+", "sub-{subject}", written(path))
    if members[0].session:
        template = re.sub("ses-[A-Za-z0-9]+", "ses-{session}", template)
    return template if all_there(member.fill(template) for member in members) else ""
