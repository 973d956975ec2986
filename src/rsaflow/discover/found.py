"""One source that a folder offers, and the files among which to look."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from rsaflow.arrays import natural_key

# These hold results, code or imaging data, which have their own way in.
PASSED_OVER = {"results", "derivatives", "sourcedata", "code", "func", "anat", "fmap", "dwi"}
DEEPEST = 4
PLACEHOLDERS = {
    r"(?<![a-z])(sub-|subject[-_]?(?=\d)|subj?_?(?=\d))[a-z0-9]+": r"\1{subject}",
    r"(?<![a-z])(ses-|session[-_]?(?=\d))[a-z0-9]+": r"\1{session}",
}


@dataclass(frozen=True)
class Choices:
    """The options of `init`."""

    task: str | None = None
    space: str | None = None
    condition_column: str | None = None


@dataclass(frozen=True)
class Found:
    section: str  # the study file's top-level key
    lines: list[str]  # YAML below that key, with comments, not indented for it
    ids: list[str]  # its conditions
    summary: str  # what was found, in a line
    tables: Mapping[str, list[dict[str, str]]] = field(default_factory=dict)  # to write, by name
    stimuli: Mapping[str, str] = field(default_factory=dict)  # id → its image's name, if known
    categories: Mapping[str, Mapping[str, str]] = field(default_factory=dict)  # column → id → value
    timed: str = ""  # its key, if a time course is what it is for


def quoted(value: object) -> str:
    """Text or a list of texts as YAML, which JSON is."""
    return json.dumps(value, ensure_ascii=False)


def written(path: Path) -> str:
    """A path as the study file holds it: that file goes in the working folder."""
    full = path.absolute()
    return (full.relative_to(Path.cwd()) if full.is_relative_to(Path.cwd()) else full).as_posix()


def template_of(path: Path, folder: Path) -> str:
    """The same with placeholders, where it names a subject or a session below the folder."""
    inner = path.relative_to(folder).as_posix()
    for pattern, placeholder in PLACEHOLDERS.items():
        inner = re.sub(pattern, placeholder, inner, flags=re.IGNORECASE)
    return written(folder / inner)


def candidates(folder: Path, *suffixes: str) -> list[Path]:
    """The files with these endings, in any letter case, in and a little below the folder."""
    files, level = [], [folder]
    for _ in range(DEEPEST):
        entries = [path for parent in level for path in parent.glob("[!.]*")]
        files += [path for path in entries if path.name.lower().endswith(suffixes)]
        level = [path for path in entries if path.name not in PASSED_OVER and path.is_dir()]
    return sorted(filter(Path.is_file, files), key=lambda path: natural_key(str(path)))
