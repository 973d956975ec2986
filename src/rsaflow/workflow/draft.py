"""A study file and its tables, drafted in the working folder from the data found."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from pkgutil import resolve_name

from rsaflow.discover.found import Choices, Found, quoted, written
from rsaflow.discover.images import condition_rows, find_images, image_ids
from rsaflow.errors import InputError, listing
from rsaflow.io.conditions import read_conditions
from rsaflow.io.files import write_text
from rsaflow.io.results import write_table
from rsaflow.workflow.schema import source_parts

STUDY, CONDITIONS = "study.yaml", "conditions.tsv"
MOST_IMAGES_MODELLED = 1000
NO_DATA = "# No data was found. Fill in one of these, and list the ids in the conditions table."
COMPARE = """\
# Pairs of RDMs to test against each other. An ROI's RDMs are named <roi>_size-<voxels>.
# compare:
#   - [first, second]
"""


def write_draft(folders: Sequence[Path], choices: Choices, schema: Path) -> list[str]:
    """Write the files, never over one that is there, and say what was found."""
    _require_absent([STUDY])
    for folder in folders:
        if not folder.is_dir():
            raise InputError(f"{folder}: there is no such folder. Name those that hold your data.")
    folders = list(dict.fromkeys(folders))
    finders = (resolve_name(part.discover) for part in source_parts() if part.discover)
    found: list[Found] = [source for find in finders for source in find(folders, choices)]
    tables = {name: rows for source in found for name, rows in source.tables.items()}
    said = [f"Found {source.summary}." for source in found]
    if existing := _conditions_table(folders):
        conditions = read_conditions(existing)
        count, pictured = len(conditions.ids), len(conditions.images)
        said.append(f"Found the conditions table {existing}.")
    else:
        images = find_images(folders)
        ids = list(dict.fromkeys(name for source in found for name in source.ids))
        named = {name: file for source in found for name, file in source.stimuli.items()}
        tables[CONDITIONS] = rows = condition_rows(ids or image_ids(images), images, named)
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
    for section in dict.fromkeys(source.section for source in found):
        yield f"{section}:"
        yield from (
            f"  {line}" for source in found if source.section == section for line in source.lines
        )
        yield ""
    if not (found or pictured):
        examples = (line for part in source_parts() for line in part.example.splitlines())
        yield from (NO_DATA, *(f"# {line}" for line in examples), "")
    modelled = 2 <= pictured == count <= MOST_IMAGES_MODELLED
    yield "# Image models, which need an `image` column in the conditions table."
    yield f"{'' if modelled else '# '}models: all\n"
    yield COMPARE
