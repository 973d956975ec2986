"""The jobs that every study has: importing a data set, hashing inputs and gathering tables."""

import hashlib
import os
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path

from rsaflow.io.results import Row, read_rows
from rsaflow.workflow.runtime import Running
from rsaflow.workflow.settings import Dataset, Gathering, Hashing


def import_dataset(_: Running, settings: Dataset) -> None:
    """Simulate or download a shipped data set, as the files that a user would bring."""
    import_module(settings.module).write_inputs(Path(settings.folder))


def gather_table(job: Running, settings: Gathering) -> None:
    rows = (row for file in job.input.get("pieces", ()) for row in read_rows(file))
    job.write_table(job.output.table, rows, settings.columns)


def hash_inputs(job: Running, settings: Hashing) -> None:
    images = job.conditions.images.values() if settings.images else ()
    named = [*map(Path, job.input.files), *images]
    files = (f for path in named for f in (sorted(path.glob("[!.]*")) if path.is_dir() else [path]))

    def rows() -> Iterator[Row]:
        for file in dict.fromkeys(files):
            # From the study's folder, so that a shared report gives away no more of the disk.
            imported = file.is_relative_to(settings.imported)
            start = settings.imported if imported else Path(settings.study).parent
            with file.open("rb") as stream:
                digest = hashlib.file_digest(stream, "sha256").hexdigest()
            size = file.stat().st_size
            yield {"file": os.path.relpath(file, start), "bytes": size, "sha256": digest}

    job.write_rows("inputs", rows())
