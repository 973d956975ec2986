"""The files of a folder of rasters."""

from pathlib import Path

from rsaflow.arrays import natural_key
from rsaflow.errors import InputError
from rsaflow.io.files import FilePath


def raster_files(folder: FilePath) -> list[str]:
    files = [str(path) for path in Path(folder).glob("[!.]*.[mM][aA][tT]")]
    if not files:
        raise InputError(f"{folder}: there is no .mat file here. `rasters` names their folder.")
    return sorted(files, key=natural_key)
