"""Fingerprints of code and inputs, for the changes that Snakemake does not see."""

import hashlib
import re
from collections.abc import Iterable
from functools import cache
from importlib import metadata
from pathlib import Path

from rsaflow.workflow.location import PACKAGE

IMPORT = re.compile(r"^ *(?:from ([\w.]+) import (\([^)]*\)|.*)|import ([\w.]+))", re.MULTILINE)
LIBRARIES = {name: name for name in ("matplotlib", "nibabel", "numba", "numpy", "scipy", "seaborn")}
LIBRARIES |= {name: name for name in ("pandas", "h5py", "openpyxl", "pynwb", "pymatreader")}
LIBRARIES |= {"PIL": "pillow", "skimage": "scikit-image", "sklearn": "scikit-learn"}
LARGEST_HASHED = 4_000_000  # bytes


@cache
def code_fingerprint(*modules: str) -> str:
    """A hash of modules, of the library code that they reach, and of its libraries' versions."""
    pending = [file for module in modules for file in _module_files(module)]
    reached: set[Path] = set()
    parts: set[str] = set()
    while pending:
        if (file := pending.pop()) not in reached:
            reached.add(file)
            its_parts, imported = _scan(file)
            parts |= its_parts
            pending += imported
    return text_fingerprint(sorted(parts))


@cache
def file_fingerprint(path: str) -> str:
    """Changes when a file is replaced, even by an older one, which Snakemake would overlook."""
    status = Path(path).stat()
    if status.st_size > LARGEST_HASHED:
        return f"{status.st_size} {status.st_mtime_ns}"
    return hashlib.sha256(Path(path).read_bytes()).hexdigest()


def text_fingerprint(texts: Iterable[str]) -> str:
    return hashlib.sha256("\0".join(texts).encode()).hexdigest()[:16]


@cache
def _scan(file: Path) -> tuple[set[str], list[Path]]:
    source = file.read_text(encoding="utf-8")
    # Templates and tables that a module keeps beside it are part of it.
    beside = [p for p in file.parent.glob("*.*") if p.suffix != ".py" and f'"{p.name}"' in source]
    parts = {text_fingerprint([source, *(p.read_text(encoding="utf-8") for p in sorted(beside))])}
    imported = []
    for origin, names, plain in IMPORT.findall(source):
        module = origin or plain
        if (top := module.split(".")[0]) in LIBRARIES:
            parts.add(_version(LIBRARIES[top]))
        for name in (module, *(f"{module}.{name}" for name in re.findall(r"\w+", names))):
            imported += _module_files(name)
    return parts, imported


@cache
def _version(library: str) -> str:
    return f"{library} {metadata.version(library)}"


@cache
def _module_files(module: str) -> list[Path]:
    """The files of the package that importing this name runs."""
    top, *parts = module.split(".")
    if top != "rsaflow":
        return []
    folders = [PACKAGE.joinpath(*parts[:depth]) for depth in range(len(parts) + 1)]
    files = [folder / "__init__.py" for folder in folders] + [folders[-1].with_suffix(".py")]
    return [file for file in files if file.is_file()]
