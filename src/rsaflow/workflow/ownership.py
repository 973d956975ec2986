"""Which study file a results folder belongs to."""

import os
from contextlib import suppress
from pathlib import Path

from rsaflow.errors import InputError
from rsaflow.io.files import read_text, write_text
from rsaflow.io.results import read_rows
from rsaflow.study.syntax import read_yaml
from rsaflow.workflow.ledger import LEDGER
from rsaflow.workflow.location import SHIPPED
from rsaflow.workflow.plan import Plan


def require_own_folder(plan: Plan) -> None:
    """A study file that was moved, renamed or given another `name` has left its folder free."""
    owner, name = _owner(plan), None
    with suppress(InputError):
        name = read_yaml(owner).get("name")
    if name == plan.study.name and not owner.samefile(plan.file):
        raise InputError(
            f"{plan.file}: {plan.folder} holds the results of {owner}, which has the same `name`. "
            "Give this study another, or move that folder away."
        )


def claim_folder(plan: Plan) -> None:
    shipped = [name for name, file in SHIPPED.items() if file.samefile(plan.file)]
    write_text(_deed(plan), shipped[0] if shipped else os.path.relpath(plan.file))


def _deed(plan: Plan) -> Path:
    return Path(plan.folder, LEDGER, "study.txt")


def _owner(plan: Plan) -> Path:
    with suppress(InputError):
        return SHIPPED.get(owner := read_text(_deed(plan)), Path(owner))
    with suppress(InputError, LookupError):  # format 1 names it first among its inputs
        return plan.file.with_name(read_rows(f"{plan.folder}/stats/inputs.tsv")[0]["file"])
    return plan.file
