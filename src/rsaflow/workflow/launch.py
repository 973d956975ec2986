"""The start and the end of a run."""

import fcntl
import os
import sys
import time
from pathlib import Path
from typing import Any, NoReturn

from rsaflow.errors import InputError
from rsaflow.io.files import write_text
from rsaflow.io.results import read_rows
from rsaflow.workflow.checks import checked_schedule
from rsaflow.workflow.location import SHIPPED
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
    except InputError as error:
        _stop(str(error))


def lock_results(plan: Plan) -> None:
    """Keep a second run out of the results. Unlike Snakemake's lock, this ends with the process."""
    folder = Path(plan.folder)
    folder.mkdir(parents=True, exist_ok=True)
    try:
        fcntl.lockf(
            os.open(folder / ".lock", os.O_RDWR | os.O_CREAT), fcntl.LOCK_EX | fcntl.LOCK_NB
        )
    except (BlockingIOError, PermissionError):
        _stop(f"another run is writing to {folder}. Wait for it to end, or stop it.")
    for leftover in folder.rglob(".*.partial"):
        leftover.unlink()


def mark_simulated(plan: Plan) -> None:
    """RDM files have no room for a mark, so one stands beside them."""
    mark = Path(plan.folder, "rdms", "SIMULATED.txt")
    if plan.study.simulated:
        write_text(mark, "Every RDM in this folder comes from simulated data.\n")
    else:
        mark.unlink(missing_ok=True)


def point_to_results(plan: Plan) -> None:
    report = Path(plan.folder, "report.html")
    fresh = report.exists() and report.stat().st_mtime >= STARTED
    cautions = Path(plan.folder, "stats", "cautions.tsv")
    for row in read_rows(cautions) if fresh and cautions.exists() else ():
        print(f"Caution, {row['about']}: {row['caution']}", file=sys.stderr)
    print(f"The report is {report}" if fresh else f"The results are in {plan.folder}")


def repeat_errors(plan: Plan) -> None:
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
