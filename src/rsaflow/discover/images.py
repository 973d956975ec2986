"""The conditions' images, among the files of a folder."""

from collections.abc import Mapping, Sequence
from pathlib import Path, PurePosixPath

from rsaflow.discover.found import candidates, written
from rsaflow.io.files import IMAGE_SUFFIXES
from rsaflow.io.paths import shared_names


def find_images(folders: Sequence[Path]) -> list[Path]:
    images = (path for folder in folders for path in candidates(folder, *IMAGE_SUFFIXES))
    return list({written(path): path for path in images}.values())


def image_ids(images: Sequence[Path]) -> list[str]:
    """For a study of images alone: their names, or their paths where names repeat."""
    stems = [path.stem for path in images]
    names = shared_names(map(written, images)).values()
    return stems if len(set(stems)) == len(stems) else [name.removeprefix("…/") for name in names]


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
