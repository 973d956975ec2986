"""The start and the end of a run."""

import fcntl
import os
import shlex
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import Any, NoReturn

from rsaflow.errors import InputError
from rsaflow.io.files import require_writable, write_text
from rsaflow.io.results import read_rows
from rsaflow.workflow.checks import checked_schedule
from rsaflow.workflow.ledger import SUPERSEDED, Ledger
from rsaflow.workflow.location import SHIPPED
from rsaflow.workflow.ownership import claim_folder
from rsaflow.workflow.plan import Plan, load_plan
from rsaflow.workflow.runtime import FAILED
from rsaflow.workflow.schedule import Schedule

STARTED = time.time()


def plan_study(config_settings: Any) -> Schedule:
    """The checked schedule of the study given with --configfile, or else of the demo."""
    try:
        # The file is read anew, because Snakemake's YAML reader turns ids into numbers.
        file, *others = [Path(path) for path in config_settings.configfiles] or [SHIPPED["demo"]]
        if others:
            raise InputError("give one study file. Override single keys with --config KEY=VALUE.")
        plan = load_plan(file, config_settings.config)
        return checked_schedule(plan)
    except (InputError, OSError) as error:
        _stop(str(error))


def start_run(plan: Plan, ledger: Ledger) -> None:
    try:
        _lock_results(plan)
        claim_folder(plan)
        ledger.open()
        _mark_simulated(plan)
    except (InputError, OSError) as error:
        _stop(str(error))


def end_run(plan: Plan, ledger: Ledger, failed: bool) -> None:
    with suppress(OSError):  # as on a full disk, which a job has reported
        if moved := ledger.close(STARTED):
            print(f"{moved:,} files are no longer current, and moved to {plan.folder}/{SUPERSEDED}")
    (_repeat_errors if failed else _point_to_results)(plan)


def name_python_plainly() -> None:
    """Snakemake puts Python's path into shell commands unquoted, so jobs find it by its name."""
    if shlex.quote(sys.executable) != sys.executable:
        python = Path(sys.executable)
        os.environ["PATH"] = os.pathsep.join([str(python.parent), *os.get_exec_path()])
        sys.executable = python.name


def _lock_results(plan: Plan) -> None:
    """Keep a second run out of the results. Unlike Snakemake's lock, this ends with the process."""
    require_writable(folder := Path(plan.folder))
    lock = os.open(folder / ".lock", os.O_RDWR | os.O_CREAT)
    try:
        fcntl.lockf(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError, PermissionError:
        _stop(f"another run is writing to {folder}. Wait for it to end, or stop it.")
    except OSError:
        print(f"Note: {folder} cannot be locked here. Start one run at a time.", file=sys.stderr)
        return
    for leftover in folder.rglob(".*.partial"):
        leftover.unlink()


def _mark_simulated(plan: Plan) -> None:
    """RDM files have no room for a mark, so one stands beside them."""
    mark = Path(plan.folder, "rdms", "SIMULATED.txt")
    if plan.study.simulated:
        write_text(mark, "Every RDM in this folder comes from simulated data.\n")
    else:
        mark.unlink(missing_ok=True)


def _point_to_results(plan: Plan) -> None:
    report = Path(plan.folder, "report.html")
    fresh = report.exists() and report.stat().st_mtime >= STARTED
    cautions = Path(plan.folder, "stats", "cautions.tsv")
    for row in read_rows(cautions) if fresh and cautions.exists() else ():
        print(f"Caution, {row['about']}: {row['caution']}", file=sys.stderr)
    print(f"The report is {report}" if fresh else f"The results are in {plan.folder}")


def _repeat_errors(plan: Plan) -> None:
    """Print the jobs' own messages last, where they are seen."""
    logs = (
        log for log in Path(plan.folder, "logs").rglob("*.log") if log.stat().st_mtime >= STARTED
    )
    texts = {log.read_text(encoding="utf-8") for log in logs}
    for text in sorted(text for text in texts if text.startswith(FAILED)):
        print(f"\n{text}", file=sys.stderr)


def _stop(message: str) -> NoReturn:
    print(f"{FAILED}{message}", file=sys.stderr, flush=True)
    # Snakemake would wrap any exception, SystemExit included, in a traceback.
    os._exit(1)
