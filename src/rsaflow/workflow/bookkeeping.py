"""The steps that every study has: importing, hashing, gathering and exporting."""

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from importlib import import_module
from pathlib import Path
from typing import ClassVar

import numpy as np

from rsaflow.arrays import Floats
from rsaflow.io.files import with_companions
from rsaflow.io.matrices import write_rsatoolbox
from rsaflow.io.paths import Member, shared_names
from rsaflow.io.results import Row, read_rows
from rsaflow.rdm import reordered, square, upper
from rsaflow.workflow.runtime import Running
from rsaflow.workflow.step import Step, Table


class ImportDataset(Step):
    """Simulate or download a shipped data set, as the files that a user would bring."""

    def run(self, job: Running) -> None:
        import_module(self.modules[0]).write_inputs(Path(job.folder, "inputs"))


class GatherTable(Step):
    header: Sequence[str]
    order: str

    def run(self, job: Running) -> None:
        rows = [row for file in job.input.get("pieces", ()) for row in read_rows(file)]
        if self.order:
            rows.sort(key=lambda row: float(row[self.order]))
        job.write_table(job.output.table, rows, self.header)


class HashInputs(Step):
    tables: ClassVar = {"inputs": Table("", ["file", "bytes", "sha256"])}
    study: str

    def run(self, job: Running) -> None:
        job.write_rows("inputs", self._rows(job))

    def _rows(self, job: Running) -> Iterator[Row]:
        named = [
            *(Path(file) for named in job.input.files for file in with_companions(named)),
            *(job.conditions.images.values() if self.images else ()),
        ]
        listed = (sorted(path.glob("[!.]*")) if path.is_dir() else [path] for path in named)
        imported = Path(job.folder, "inputs")
        files = list(dict.fromkeys(file for files in listed for file in files))
        names = shared_names(map(str, files), str(Path(self.study).parent))
        for file in files:
            made = file.is_relative_to(imported)
            with file.open("rb") as stream:
                digest = hashlib.file_digest(stream, "sha256").hexdigest()
            yield {
                "file": str(file.relative_to(imported)) if made else names[str(file)],
                "bytes": file.stat().st_size,
                "sha256": digest,
            }


class ExportRdms(Step):
    """Means are left out, since rsatoolbox would count them as further subjects."""

    study: str
    families: Mapping[str, list[str]]  # each one's RDMs

    def run(self, job: Running) -> None:
        for (family, places), file in zip(self.families.items(), job.output, strict=True):
            rdms, rows, present = list[tuple[str, Member]](), list[Floats](), set[str]()
            for place, stack in job.stacks(places, halves=False):
                rdms += ((place, member) for member in stack.members)
                rows.append(stack.pairs[:, 0])
                present.update(stack.conditions)
            ids = [name for name in job.conditions.ids if name in present]
            if len(ids) < len(stack.ids):
                rows = [upper(reordered(square(pairs), stack.ids, ids)) for pairs in rows]
            # rsatoolbox keeps the name `index` for positions.
            columns = [name for name in self.columns if name != "index"]
            write_rsatoolbox(
                file,
                np.vstack(rows),
                stack.distance,
                {"study": self.study, "source": family} | ({"data": job.mark} if job.mark else {}),
                {
                    "name": [member.name(place) for place, member in rdms],
                    "rdm": [place for place, _ in rdms],
                    "subject": [member.subject.removeprefix("sub-") for _, member in rdms],
                    "session": [member.session.removeprefix("ses-") for _, member in rdms],
                },
                {"id": ids, **{name: job.conditions.values(name, ids) for name in columns}},
            )
