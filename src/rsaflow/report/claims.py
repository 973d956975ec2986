"""Published claims, judged against the study's tables."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from rsaflow.engine.causes import explanation
from rsaflow.errors import InputError, about, suggestion
from rsaflow.io.conditions import Conditions
from rsaflow.io.results import Row, read_rows
from rsaflow.report.numbers import cell_text
from rsaflow.study.schema import Check, Claim
from rsaflow.workflow.runtime import Running
from rsaflow.workflow.step import Step

TRUTHS = {"true": "True", "false": "False"}


class JudgeClaims(Step):
    claims: list[Claim]

    def run(self, job: Running) -> None:
        tables = {Path(file).stem: read_rows(file) for file in job.input.tables}
        job.write_table(job.output.claims, [judge(c, tables, job.conditions) for c in self.claims])


def judge(claim: Claim, tables: Mapping[str, list[Row]], conditions: Conditions) -> Row:
    """Reproduced if all checks hold, partly if some do, and not reproduced if none does."""
    computed, failures, undefined = [], [], []
    for check in claim.checks:
        with about(f"claim '{claim.claim}', check '{check.label}'"):
            values = _values(check, tables[check.table], conditions)
        if isinstance(values, str):
            undefined.append(f"{check.label} could not be computed. {values}".strip())
            continue
        span = dict.fromkeys(cell_text(value) for value in (min(values), max(values)))
        computed.append(f"{check.label}: {' to '.join(span)}")
        if not all(_holds(check, value) for value in values):
            failures.append(f"{check.label} ({_criterion(check)})")
    if claim.not_testable or undefined:
        verdict, reasons = "not testable", [claim.not_testable, *undefined]
    elif failures:
        verdict = "partly" if len(failures) < len(claim.checks) else "not reproduced"
        reasons = [f"Missed: {'; '.join(failures)}."]
    else:
        held = "; ".join(f"{check.label} ({_criterion(check)})" for check in claim.checks)
        verdict, reasons = "reproduced", [f"Held: {held}."]
    return {
        "claim": claim.claim,
        "published": claim.published,
        "computed": "; ".join(computed) or None,
        "verdict": verdict,
        "reason": " ".join(filter(None, [*reasons, claim.remark])),
    }


def _values(check: Check, rows: Sequence[Row], conditions: Conditions) -> list[float] | str:
    """If the table has no number there, the reason that it gives, if any."""
    if rows and "id" in rows[0]:
        added = [name for name in check.where if name not in rows[0] and name in conditions.columns]
        rows = [
            row | {name: conditions.columns[name].get(row["id"]) for name in added} for row in rows
        ]
    picked = among = rows
    for column, wanted in check.where.items():
        present = {str(value) for value in _column(check, rows, column)}
        spelt = {
            TRUTHS.get(value, value) if present <= {"True", "False", "n/a"} else value
            for value in wanted
        }
        # A misspelt value would match nothing, and a count of 0 could pass for a result.
        for value in spelt - present - {"True", "False"}:
            raise InputError(
                f"no row has '{value}' as its '{column}'. {suggestion(value, sorted(present))}"
            )
        picked = [row for row in picked if row[column] in spelt]
        among = among if column == "significant" else [r for r in among if r[column] in spelt]
    if check.column is None:
        # A test that was withheld is neither significant nor not.
        counted = [row for row in among if row.get("withheld", "n/a") != "n/a"]
        if counted and "significant" in check.where:
            return _withheld(counted[0], "")
        return [len(picked)]
    if not picked:
        raise InputError(f"no row of {check.table}.tsv has all the values under `where`.")
    cells = _column(check, picked, check.column)
    if "n/a" in cells:
        return _withheld(picked[cells.index("n/a")], check.column)
    try:
        return [float(cell) for cell in cells]
    except ValueError:
        raise InputError(f"column '{check.column}' does not hold numbers.") from None


def _withheld(row: Row, column: str) -> str:
    """A table with several tests has a reason for each, under the same first word."""
    prefix = f"{column.partition('_')[0]}_"
    cause, cure = (row.get(prefix + name, row.get(name, "n/a")) for name in ("withheld", "cure"))
    return "" if cause == "n/a" else explanation(str(cause), str(cure))


def _column(check: Check, rows: Sequence[Row], name: str) -> list[str]:
    if not rows or name not in rows[0]:
        raise InputError(
            f"{check.table}.tsv has no column '{name}'. {suggestion(name, rows[0] if rows else [])}"
        )
    return [row[name] for row in rows]


def _holds(check: Check, value: float) -> bool:
    return (
        (check.above is None or value > check.above)
        and (check.below is None or value < check.below)
        and (check.near is None or abs(value - check.near) <= check.within + 1e-12)
    )


def _criterion(check: Check) -> str:
    limits = {"above": check.above, "below": check.below}
    parts = [f"{word} {limit:g}" for word, limit in limits.items() if limit is not None]
    if check.near is not None:
        parts.append(
            f"{check.near:g} ± {check.within:g}" if check.within else f"exactly {check.near:g}"
        )
    return " and ".join(parts)
