"""The `rsaflow` command."""

import argparse
import os
import sys
from collections.abc import Sequence
from importlib import metadata
from itertools import pairwise
from pathlib import Path

from rsaflow.errors import InputError, suggestion
from rsaflow.io.files import require_writable
from rsaflow.study.syntax import read_yaml
from rsaflow.workflow.location import ROOT, SHIPPED


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(
        prog="rsaflow", description="Representational similarity analysis from one study file."
    )
    parser.add_argument("--version", action="version", version=metadata.version("rsaflow"))
    commands = parser.add_subparsers(required=True, dest="command")
    run = commands.add_parser("run", help="run a study; results go to results/<name>")
    run.add_argument("study", help=f"a study file, or one of: {', '.join(SHIPPED)}")
    run.add_argument("options", nargs=argparse.REMAINDER, help="Snakemake's targets and options")
    check = commands.add_parser("check", help="list every problem in a study's inputs")
    check.add_argument("study", help="a study file")
    init = commands.add_parser("init", help="write a study file here, from the data found")
    init.add_argument("folders", nargs="*", type=Path, help="where to look; by default, here")
    init.add_argument("--task", help="the BIDS task; by default, that with the most runs")
    init.add_argument(
        "--space", help="fMRIPrep's output space, such as fsLR; by default, T1w if it is there"
    )
    init.add_argument("--condition-column", help="the events' column that names the condition")
    parsed = parser.parse_args(arguments)
    try:
        if parsed.command == "init":
            _init(parsed)
        elif parsed.command == "check":
            _check(_study_file(parsed.study))
        else:
            _run(_study_file(parsed.study), parsed.options)
    except (InputError, OSError) as error:
        sys.exit(f"Error: {error}")


def _study_file(study: str) -> Path:
    if Path(study).is_file():
        return Path(study).absolute()
    if study in SHIPPED:
        return SHIPPED[study]
    known = [*SHIPPED, *map(str, Path(study).parent.glob("*.y*ml"))]
    raise InputError(
        f"{study}: there is no such study file or shipped study. {suggestion(study, known)}"
    )


# Each command imports what it alone needs, so that `run` starts quickly.
def _init(parsed: argparse.Namespace) -> None:
    from rsaflow.discover.found import Choices
    from rsaflow.workflow.draft import STUDY, write_draft

    choices = Choices(parsed.task, parsed.space, parsed.condition_column)
    schema = ROOT / "workflow" / "schemas" / "study.schema.json"
    print(*write_draft(parsed.folders or [Path()], choices, schema), sep="\n")
    print(f"Read and edit them, then: rsaflow run {STUDY}")


def _check(study: Path) -> None:
    from rsaflow.workflow.checks import check_plan
    from rsaflow.workflow.plan import load_plan

    plan = load_plan(study)
    check_plan(plan)
    for remark in dict.fromkeys(remark for part in plan.parts for remark in part.remarks()):
        print(f"Note: {remark}")
    later = " Its shipped data is read when it runs." if plan.study.dataset else ""
    print(f"{plan.file}: no problem found.{later}")


def _run(study: Path, options: list[str]) -> None:
    read_yaml(study)  # says where a syntax error is, which Snakemake does not
    require_writable(Path(".snakemake").absolute())
    # A later --cores wins; one from a profile would not, so a profile gets none.
    cores = [] if any(option.startswith("--profile") for option in options) else ["--cores", "all"]
    command = [sys.executable, "-m", "snakemake", "--configfile", str(study), *cores]
    # Progress alone, unless the point is to see what would run and why.
    if not {"-n", "--dry-run", "--dryrun", "--verbose"} & set(options):
        command += ["--quiet", "rules", "host"]
    command += ["--workflow-profile", str(ROOT / "profiles" / "default")]
    options = [_shipped_profile(*both) for both in pairwise(["", *options])]
    _keep_caches_writable()
    os.execv(sys.executable, [*command, "--snakefile", str(ROOT / "Snakefile"), *options])


def _shipped_profile(before: str, option: str) -> str:
    """`--profile slurm` means the one that comes with rsaflow."""
    if "--profile=slurm" in (option, f"{before}={option}"):
        return option.removesuffix("slurm") + str(ROOT / "profiles" / "slurm")
    return option


def _keep_caches_writable() -> None:
    """With a read-only home folder, Snakemake, numba and matplotlib cache beside the results."""
    try:
        require_writable(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    except InputError:
        local = Path(".snakemake", "cache").absolute()
        os.environ |= {"XDG_CACHE_HOME": str(local), "MPLCONFIGDIR": str(local / "matplotlib")}
