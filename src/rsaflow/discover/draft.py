"""A study file and its tables, drafted in the working folder from the data found."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from rsaflow.discover.found import Found, quoted, written
from rsaflow.discover.stimuli import condition_rows, find_images, image_ids
from rsaflow.errors import InputError, listing
from rsaflow.io.conditions import read_conditions
from rsaflow.io.files import write_text
from rsaflow.io.results import write_table
from rsaflow.sources.fmri.discover import draft as fmri
from rsaflow.sources.spikes import discover as spikes
from rsaflow.sources.supplied import discover as ready

STUDY, CONDITIONS = "study.yaml", "conditions.tsv"
MOST_IMAGES_MODELLED = 1000
EXAMPLES = """\
# No data was found. Fill in one of these, and list the ids in the conditions table.
# fmri:
#   runs: runs.tsv              # subject, run, bold, events; optionally session and motion
#   rois:
#     IT: {mask: "masks/sub-{subject}_IT.nii.gz", sizes: [100, 316]}
# spikes:
#   monkeyIT: {file: counts.tsv}          # unit, condition, count
# patterns:
#   network: {file: activations.tsv}      # id, then a column for each channel
# rdms:
#   judged: {file: judgements.tsv}        # a labelled square
"""
COMPARE = """\
# Pairs of RDMs to test against each other. An ROI's RDMs are named <roi>_size-<voxels>.
# compare:
#   - [first, second]
"""


def write_draft(folders: Sequence[Path], choices: fmri.Choices, schema: Path) -> list[str]:
    """Write the files, never over one that is there, and say what was found."""
    _require_absent([STUDY])
    for folder in folders:
        if not folder.is_dir():
            raise InputError(f"{folder}: there is no such folder. Name those that hold your data.")
    found = fmri.discover(folders, choices)
    for folder in dict.fromkeys(folders):
        found += [*spikes.discover(folder), *ready.discover(folder)]
    tables = {name: rows for own in found for name, rows in own.tables.items()}
    said = [f"Found {own.summary}." for own in found]
    if existing := _conditions_table(folders):
        conditions = read_conditions(existing)
        count, pictured = len(conditions.ids), len(conditions.images)
        said.append(f"Found the conditions table {existing}.")
    else:
        images = find_images(folders)
        ids = list(dict.fromkeys(name for own in found for name in own.ids)) or image_ids(images)
        named = {name: file for own in found for name, file in own.stimuli.items()}
        tables[CONDITIONS] = rows = condition_rows(ids, images, named)
        count, pictured = len(rows), sum(bool(row.get("image")) for row in rows)
        said += [f"Found an image for {pictured} of the {count} conditions."] * bool(images)
    _require_absent(list(tables))
    for name, rows in tables.items():
        write_table(name, rows, ["id"] if name == CONDITIONS else [])
    lines = _study_lines(found, existing or CONDITIONS, count, pictured, schema)
    write_text(STUDY, "\n".join(lines))
    return [*(said or ["Found no data."]), f"Wrote {', '.join([STUDY, *tables])}."]


def _require_absent(names: Sequence[str]) -> None:
    if present := [name for name in names if Path(name).exists()]:
        raise InputError(
            f"{listing(present)} is here already, and is never overwritten. Move it away, or run "
            "`rsaflow init FOLDER` from an empty folder."
        )


def _conditions_table(folders: Sequence[Path]) -> str:
    paths = (f / f"conditions.{end}" for f in (Path(), *folders) for end in ("tsv", "csv", "xlsx"))
    return next((written(path) for path in paths if path.is_file()), "")


def _study_lines(
    found: Sequence[Found], conditions: str, count: int, pictured: int, schema: Path
) -> Iterator[str]:
    name = re.sub(r"[^\w.-]+", "_", Path.cwd().name).strip("._-")[:60] or "study"
    yield f"# yaml-language-server: $schema={schema.as_uri()}"
    yield "# Paths start from this file's folder. `rsaflow check study.yaml` lists any problem."
    yield f"name: {quoted(name)}"
    yield "# Add a column to this table for each set of categories that you want tested."
    yield f"conditions: {quoted(conditions)}\n"
    for section in dict.fromkeys(own.section for own in found):
        yield f"{section}:"
        yield from (f"  {line}" for own in found if own.section == section for line in own.lines)
        yield ""
    if not (found or pictured):
        yield EXAMPLES
    modelled = 2 <= pictured == count <= MOST_IMAGES_MODELLED
    yield "# Image models, which need an `image` column in the conditions table."
    yield f"{'' if modelled else '# '}models: all\n"
    yield COMPARE
