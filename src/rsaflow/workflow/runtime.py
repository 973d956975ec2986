"""The frame around every job: its inputs, its log, its errors and its tables."""

import gc
import re
import sys
import threading
import traceback
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

from tqdm import tqdm

from rsaflow.errors import InputError
from rsaflow.io.conditions import Conditions, read_conditions
from rsaflow.io.files import written
from rsaflow.io.paths import Member, shared_names
from rsaflow.io.results import Caution, Note, write_table
from rsaflow.stacks.stack import Stack
from rsaflow.stacks.storage import read_stack
from rsaflow.workflow import ledger
from rsaflow.workflow.fingerprints import text_fingerprint
from rsaflow.workflow.step import NOTE_COLUMNS, AnySettings, Settings

FAILED = "Error: "
SIMULATED = "simulated"
# tqdm's own lock starts a helper process, which complains when Snakemake exits on an error.
tqdm.set_lock(threading.RLock())


class EmptyParcel(InputError):
    pass


class Orders(Settings):
    """All that the one script needs to run a job."""

    step: AnySettings
    folder: str
    conditions: str
    simulated: bool
    rdms: dict[str, tuple[str, str, Member]]  # each one's source, place and member


class Running:
    """A job as its step sees it. `input` and `output` are those that its rule names."""

    def __init__(self, snakemake: Any) -> None:
        self.input, self.output = snakemake.input, snakemake.output
        self.threads: int = snakemake.threads
        self.orders = Orders.model_validate_json(snakemake.params.job["orders"])
        self.folder, self.mark = self.orders.folder, SIMULATED if self.orders.simulated else ""
        self.notes: list[tuple[str, str, Note]] = []
        self.cautions: list[Caution] = []

    @cached_property
    def conditions(self) -> Conditions:
        return read_conditions(self.orders.conditions)

    def stack(self, name: str, halves: bool = True) -> Stack:
        """The sessions or subjects behind one of the job's RDMs."""
        source, place, member = self.orders.rdms[name]
        file = next(file for file in self.input.stacks if Path(file).stem == source)
        if not (stack := read_stack(file, place, member, halves).measured()).members:
            raise EmptyParcel(f"'{name}' has no data: `exclusions.tsv` says why. Name another RDM.")
        return stack

    def stacks(self, names: Iterable[str], halves: bool = True) -> Iterator[tuple[str, Stack]]:
        """Those that have any data, one at a time."""
        for name in names:
            with suppress(EmptyParcel):
                yield name, self.stack(name, halves)

    def note(self, notes: Iterable[Note], source: str, member: str = "") -> None:
        """Keep what the job left out or decided, for its log and the tables of notes."""
        self.notes += [(source, member, note) for note in notes]

    def write_rows(self, table: str, rows: Iterable[Mapping[str, Any]]) -> None:
        """The job's piece of a table."""
        self.write_table(self.output[table], rows)

    def write_table(
        self, path: str, rows: Iterable[Mapping[str, Any]], columns: Sequence[str] = ()
    ) -> None:
        marked = [{key: row[key] for key in row if key != "data"} for row in rows]
        header = list(dict.fromkeys([*columns, *(key for row in marked for key in row)]))
        if self.mark:
            marked, header = [row | {"data": self.mark} for row in marked], [*header, "data"]
        write_table(path, marked, header)


def run(snakemake: Any) -> None:
    """Run a job's step; a fault in the inputs ends it with a message and no traceback."""
    gc.disable()  # it would search the libraries' objects many times while they are imported
    job, log = Running(snakemake), Path(snakemake.log[0])
    gc.freeze()
    gc.enable()
    step, fingerprint = job.orders.step, ledger.FAILED
    log.write_text("")
    try:
        step.run(job)
        _write_notes(job, log)
        fingerprint = text_fingerprint(snakemake.params.job.values())
    except (InputError, OSError) as error:
        print(f"{FAILED}{error}", file=sys.stderr)
        log.write_text(f"{FAILED}{error}\n", "utf-8")
        sys.exit(1)
    except Exception:
        log.write_text(traceback.format_exc(), "utf-8")
        raise
    finally:
        files = [*written, *job.output, log]
        with suppress(InputError, OSError):  # a full disk has been reported already
            ledger.record(job.folder, step.job, fingerprint, job.input, files)
    gc.freeze()  # spares the exit that search too


def _write_notes(job: Running, log: Path) -> None:
    outside = {p: name for p, name in shared_names(job.orders.step.files).items() if "…" in name}
    paths = re.compile("|".join(map(re.escape, sorted(outside, key=len)[::-1])) or "(?!)")

    def shown(text: str) -> str:
        return paths.sub(lambda found: outside[found[0]], text)

    cells = {
        (source, member or "n/a", note["kind"], shown(note["id"]), shown(note["note"])): (
            note["excluded"]
        )
        for source, member, note in job.notes
    }
    if "cautions" in job.orders.step.tables:
        job.write_rows("cautions", map(Caution._asdict, job.cautions))
    for table in job.orders.step.tables:
        if table in ("notes", "window_notes", "exclusions"):
            kept = filter(cells.get, cells) if table == "exclusions" else cells
            job.write_rows(table, (dict(zip(NOTE_COLUMNS, row, strict=True)) for row in kept))
    log.write_text("".join(" ".join(row) + "\n" for row in cells), "utf-8")
