"""A study file and its tables, drafted in the working folder from the data found."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from pkgutil import resolve_name

from rsaflow.arrays import codes
from rsaflow.discover.found import Choices, Found, quoted, written
from rsaflow.discover.images import condition_rows, find_images, image_ids
from rsaflow.errors import InputError, listing
from rsaflow.io.conditions import read_conditions
from rsaflow.io.files import write_text
from rsaflow.io.results import write_table
from rsaflow.workflow.plan import graded
from rsaflow.workflow.schema import source_parts

STUDY, CONDITIONS = "study.yaml", "conditions.tsv"
MOST_IMAGES_MODELLED, MOST_MODELS = 1000, 6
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
        columns = [c for c in conditions.category_columns if not graded(conditions.levels(c))]
    else:
        images = find_images(folders)
        ids = list(dict.fromkeys(name for source in found for name in source.ids))
        named = {name: file for source in found for name, file in source.stimuli.items()}
        tables[CONDITIONS] = rows = condition_rows(ids or image_ids(images), images, named)
        columns = _add_categories(rows, found)
        count, pictured = len(rows), sum(bool(row.get("image")) for row in rows)
        said += [f"Found an image for {pictured} of the {count} conditions."] * bool(images)
    _require_absent(list(tables))
    for name, rows in tables.items():
        write_table(name, rows, ["id"] if name == CONDITIONS else [])
    lines = _study_lines(found, existing or CONDITIONS, count, pictured, schema)
    write_text(STUDY, "\n".join([*lines, *_time_courses(found, columns)]))
    return [*(said or ["Found no data."]), f"Wrote {', '.join([STUDY, *tables])}."]


def _add_categories(rows: list[dict[str, str]], found: Sequence[Found]) -> list[str]:
    """In place. Of columns that sort the conditions alike, the first is enough."""
    sortings: dict[tuple[int, ...], str] = {}
    for name, values in (both for source in found for both in source.categories.items()):
        cells = [values.get(row["id"], "") for row in rows]
        if sortings.setdefault(tuple(codes(cells).tolist()), name) == name:
            for row, cell in zip(rows, cells, strict=True):
                row[name] = cell
    return [name for name in sortings.values() if not graded([*{row[name] for row in rows}])]


def _time_courses(found: Sequence[Found], columns: Sequence[str]) -> Iterator[str]:
    keys, off = [source.timed for source in found if source.timed], "" if columns else "# "
    if keys:
        yield "# Models are columns of the conditions table, or RDMs."
        yield f"{off}time_courses:"
        models = quoted([*columns[:MOST_MODELS]] or ["category"])
        yield from (f"{off}  {key}: {{source: {key}, models: {models}}}" for key in keys)
        yield ""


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
