"""One source that a folder offers, the files among which to look, and the conditions' images."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from rsaflow.arrays import natural_key
from rsaflow.io.files import IMAGE_SUFFIXES

# These hold results, code or imaging data, which have their own way in.
PASSED_OVER = {"results", "derivatives", "sourcedata", "code", "func", "anat", "fmap", "dwi"}
DEEPEST = 4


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


def quoted(value: object) -> str:
    """Text or a list of texts as YAML, which JSON is."""
    return json.dumps(value, ensure_ascii=False)


def written(path: Path) -> str:
    """A path as the study file holds it: that file goes in the working folder."""
    full = path.absolute()
    return (full.relative_to(Path.cwd()) if full.is_relative_to(Path.cwd()) else full).as_posix()


def candidates(folder: Path, *suffixes: str) -> list[Path]:
    """The files with these endings, in any letter case, in and a little below the folder."""
    files, level = [], [folder]
    for _ in range(DEEPEST):
        entries = [path for parent in level for path in parent.glob("[!.]*")]
        files += [path for path in entries if path.name.lower().endswith(suffixes)]
        level = [path for path in entries if path.name not in PASSED_OVER and path.is_dir()]
    return sorted(filter(Path.is_file, files), key=lambda path: natural_key(str(path)))


def find_images(folders: Sequence[Path]) -> list[Path]:
    images = (path for folder in folders for path in candidates(folder, *IMAGE_SUFFIXES))
    return list({written(path): path for path in images}.values())


def image_ids(images: Sequence[Path]) -> list[str]:
    """For a study of images alone: their names, or their paths where names repeat."""
    stems = [path.stem for path in images]
    return stems if len(set(stems)) == len(stems) else [written(path) for path in images]


def condition_rows(
    ids: Sequence[str], images: Sequence[Path], named: Mapping[str, str]
) -> list[dict[str, str]]:
    """An image belongs to an id if it is the only one whose path ends in that id or named file."""
    endings: dict[str, list[Path]] = {}
    for path in images:
        for parts in (Path(written(path)).parts, Path(written(path)).with_suffix("").parts):
            for start in range(len(parts)):
                endings.setdefault(str(PurePosixPath(*parts[start:])), []).append(path)
    matches = {name: endings.get(named.get(name, name), []) for name in ids}
    image_of = {name: paths[0] for name, paths in matches.items() if len(paths) == 1}
    if not image_of:
        return [{"id": name} for name in ids]
    cells = {name: written(path) for name, path in image_of.items()}
    rows = [{"id": name, "image": cells.get(name, "")} for name in ids]
    if all(Path(name).suffix.lower() in IMAGE_SUFFIXES for name in ids):
        rows = [row | {"label": Path(row["id"]).stem} for row in rows]
    # Stimuli sorted into folders are sorted into categories.
    if 1 < len({path.parent for path in image_of.values()}) < len(image_of):
        for row in rows:
            row["folder"] = image_of[row["id"]].parent.name if row["id"] in image_of else ""
    return rows
