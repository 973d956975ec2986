"""Labelled RDMs and patterns, among the files of a folder."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from rsaflow.discover.found import Choices, Found, candidates, quoted, template_of
from rsaflow.errors import InputError
from rsaflow.io.tables import read_table
from rsaflow.io.variables import holds_arrays
from rsaflow.sources.patterns import spm
from rsaflow.sources.patterns.reading import read_patterns
from rsaflow.sources.patterns.settings import Patterns
from rsaflow.sources.rdms.reading import (
    ReadyRdm,
    completed,
    holds_similarities,
    is_symmetric,
    read_matrix,
)

SUFFIXES = (".tsv", ".csv", ".xlsx", ".npz", ".mat", ".h5", ".hdf5")
LARGEST_BYTES = 50_000_000
FEWEST_CONDITIONS = FEWEST_CHANNELS = 3
# Such tables have ids and numbers too.
DESCRIPTIONS = re.compile(r"conditions|stimuli|participants|trials|events", re.IGNORECASE)


@dataclass(frozen=True)
class Content:
    section: str
    ids: list[str]
    settings: tuple[str, ...] = ()


def discover(folders: Sequence[Path], _: Choices) -> list[Found]:
    """A source for each file, or for each set of files that differ in subject and session."""
    sets: dict[tuple[str, str], list[Content]] = {}
    for folder, path in ((f, path) for f in folders for path in candidates(f, *SUFFIXES)):
        if content := _content(path):
            sets.setdefault((content.section, template_of(path, folder)), []).append(content)
    sources = list(spm.discover(folders))
    keys = {source.lines[0].removesuffix(":") for source in sources}
    for (section, template), contents in sets.items():
        key = next(key for key in _keys(template, section) if key.casefold() not in keys)
        keys.add(key.casefold())
        ids = list(dict.fromkeys(name for content in contents for name in content.ids))
        settings = dict.fromkeys(line for content in contents for line in content.settings)
        lines = [f"{quoted(key)}:", f"  file: {quoted(template)}"]
        lines += [f"  {line}" for line in settings]
        kind = "RDMs" if section == "rdms" else "patterns"
        files = f" ({len(contents)} files)" if len(contents) > 1 else ""
        summary = f"{kind} of {len(ids)} conditions in {template}{files}"
        sources.append(Found(section, lines, ids, summary))
    return sources


def _content(path: Path) -> Content | None:
    if path.stat().st_size > LARGEST_BYTES or re.search(r"[{}]|/SPM\.mat$", f"/{path}"):
        return None
    with suppress(InputError):
        matrix, ids = read_matrix(ReadyRdm(file=str(path)), None)
        matrix = completed(matrix)
        if np.isnan(matrix).all():
            return None
        settings = ["similarities: true  # its diagonal is high"] * holds_similarities(matrix)
        if not is_symmetric(matrix):
            settings.append("# asymmetric: true  # its triangles differ; this would average them")
        return Content("rdms", ids, tuple(settings)) if len(ids) >= FEWEST_CONDITIONS else None
    for axis in () if DESCRIPTIONS.search(path.name) else (None, "columns"):
        with suppress(InputError):
            # A doubtful column or a copy is for `check` to name, and no reason to pass it over.
            header = [] if holds_arrays(str(path)) else read_table(path, ["id"]).header
            keep = [name for name in dict.fromkeys(header) if name]
            spec = Patterns(
                file=str(path), conditions_in=axis, keep_columns=keep, allow_copies=True
            )
            rows = read_patterns(spec)
            ids, channels = list(dict.fromkeys(rows.conditions)), rows.values.shape[1]
            # Only the user knows which axis of a square holds the conditions.
            doubtful = axis is not None and channels == len(rows.values)
            if len(ids) >= FEWEST_CONDITIONS and channels >= FEWEST_CHANNELS:
                settings = [f"conditions_in: {axis}"] if axis else []
                if doubtful:
                    settings = [
                        "# conditions_in: rows  # or columns: the array is square, so choose"
                    ]
                return Content("patterns", ids, tuple(settings))
    return None


def _keys(template: str, section: str) -> Iterator[str]:
    """Names for the source, from its file's."""
    stem = re.sub(r"[a-zA-Z]*[-_]?\{\w+\}", "", Path(template).stem)
    key = re.sub(r"[^\w-]+", "_", stem).strip("_-")[:50] or section
    yield key
    yield from (f"{key}_{number}" for number in range(2, 10**6))
