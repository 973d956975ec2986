"""Fingerprints of code and inputs, for the changes that Snakemake does not see."""

import hashlib
import re
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from importlib import metadata
from pathlib import Path

from isal import isal_zlib

from rsaflow.errors import InputError
from rsaflow.io.files import read_text, with_companions, write_text
from rsaflow.workflow.location import PACKAGE

IMPORT = re.compile(r"^ *(?:from ([\w.]+) import (\([^)]*\)|.*)|import ([\w.]+))", re.MULTILINE)
LIBRARIES = {name: name for name in ("matplotlib", "nibabel", "numba", "numpy", "scipy", "seaborn")}
LIBRARIES |= {name: name for name in ("pandas", "h5py", "openpyxl", "pynwb", "pymatreader")}
LIBRARIES |= {"PIL": "pillow", "skimage": "scikit-image", "sklearn": "scikit-learn"}
LIBRARIES |= {"SimpleITK": "simpleitk", "nilearn": "nilearn", "mne": "mne"}
LARGEST_REREAD, SAMPLE_BYTES = 1_000_000, 2**14
CHECKSUMS = Path(".snakemake", "rsaflow.checksums")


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
    """Of the content, since Snakemake overlooks a file that is replaced by one no newer."""
    return " ".join(map(_checksum, with_companions(path)))


@cache
def sampled_fingerprint(path: str) -> str:
    """The same for copies of a file, and quick however large it is."""
    size = Path(path).stat().st_size
    digest = hashlib.sha256(str(size).encode())
    with Path(path).open("rb") as stream:
        for start in range(0, size, max(size // 16, SAMPLE_BYTES)):
            stream.seek(start)
            digest.update(stream.read(SAMPLE_BYTES))
    return digest.hexdigest()[:32]


def _checksum(path: str) -> str:
    """A large file is read again only if its status has changed, which no copy can hide."""
    status = Path(path).stat()
    if status.st_size <= LARGEST_REREAD:
        return hashlib.sha256(Path(path).read_bytes()).hexdigest()
    memo = CHECKSUMS / text_fingerprint([path])
    stamp = f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns} {status.st_ino}\n"
    with suppress(InputError):
        if (known := read_text(memo)).startswith(stamp):
            return known.removeprefix(stamp)
    checksum = 0
    with Path(path).open("rb") as stream:
        while block := stream.read(2**22):
            checksum = isal_zlib.crc32(block, checksum)
    write_text(memo, stamp + (result := f"{status.st_size} {checksum}"))
    return result


def installed(library: str) -> str:
    """Its version, or '' for an extra that is not there."""
    with suppress(metadata.PackageNotFoundError):
        return metadata.version(library)
    return ""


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
    return f"{library} {installed(library)}"


@cache
def _module_files(module: str) -> list[Path]:
    """The files of the package that importing this name runs."""
    top, *parts = module.split(".")
    if top != "rsaflow":
        return []
    folders = [PACKAGE.joinpath(*parts[:depth]) for depth in range(len(parts) + 1)]
    files = [folder / "__init__.py" for folder in folders] + [folders[-1].with_suffix(".py")]
    return [file for file in files if file.is_file()]
