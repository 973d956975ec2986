"""From the steps of one class to the directives of their rule."""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from rsaflow.workflow.fingerprints import code_fingerprint, file_fingerprint, text_fingerprint
from rsaflow.workflow.resources import measure, requests
from rsaflow.workflow.runtime import Orders
from rsaflow.workflow.schedule import Schedule
from rsaflow.workflow.step import Step


def one_of(names: Iterable[str]) -> str:
    """A wildcard constraint."""
    return "|".join(map(re.escape, names)) or "(?!)"


class Wiring:
    def __init__(self, schedule: Schedule, arguments: Iterable[str] = ()) -> None:
        """`arguments` are those of the command line, which may name results as targets."""
        self.plan, paths = schedule.plan, map(os.path.normpath, arguments)
        self.named = {path for path in paths if path.startswith(self.plan.folder)}
        self.lost: dict[str, list[str]] = defaultdict(list)  # by stage: see `Jobs.beside`
        self.unwired: dict[type[Step], dict[str, Step]] = defaultdict(dict)
        for step in schedule.steps:
            self.unwired[type(step)][step.key] = step
        # Snakemake forgets the settings behind each result if its folder is deleted. This file
        # goes with it, and then comes back newer than every result.
        self.records = Path(".snakemake") / f"rsaflow-{self.plan.study.name}"
        if not self.records.exists():
            self.records.parent.mkdir(exist_ok=True)
            self.records.touch()
        # A user's conditions table is left out, so that only the columns in use count.
        self.common = [str(self.records), *[self.plan.conditions_file] * (not self.plan.conditions)]

    def jobs(self, kind: type[Step], key: str = "all", *more: Step) -> "Jobs":
        """Take for one rule the steps whose keys this pattern of wildcards gives."""
        start, wildcard, _ = key.partition("{")
        steps = self.unwired[kind]
        taken = [name for name in steps if (name.startswith(start) if wildcard else name == key)]
        return Jobs(self, kind, key, {s.key: s for s in (*map(steps.pop, taken), *more)})


class Jobs:
    """Methods of the wildcards are for Snakemake to call."""

    def __init__(self, wiring: Wiring, kind: type[Step], key: str, steps: dict[str, Step]) -> None:
        self.wiring, self.plan, self.key, self.steps = wiring, wiring.plan, key, steps
        self.tables = {table: kind.piece(self.plan.folder, key, table) for table in kind.tables}
        self.log = f"{self.plan.folder}/logs/{kind.rule()}/{key}.log"
        self.resources = {name: self._request(name) for name in ("mem_mb", "runtime")}
        self._params: dict[str, dict[str, str]] = {}

    def step(self, wildcards: Any) -> Step:
        return self.steps[self.key.format(**wildcards)]

    def files(self, wildcards: Any) -> list[str]:
        return list(dict.fromkeys(self.step(wildcards).files))

    def results(self, wildcards: Any) -> list[str]:
        return list(dict.fromkeys(self.step(wildcards).results))

    def stacks(self, wildcards: Any) -> list[str]:
        sources = (self.plan.rdms[name].source.key for name in self.step(wildcards).rdms)
        return list(map(self.plan.stack_file, dict.fromkeys(sources)))

    def threads(self, wildcards: Any) -> int:
        return self.step(wildcards).threads

    def params(self, wildcards: Any) -> dict[str, str]:
        """The job's orders, and fingerprints of what Snakemake does not watch."""
        step, plan = self.step(wildcards), self.plan
        if step.key not in self._params:
            rdms = {name: (plan.rdms[name].source.key, *plan.rdms[name][1:]) for name in step.rdms}
            where = {"folder": plan.folder, "conditions": plan.conditions_file, "rdms": rdms}
            orders = Orders.model_validate(
                {"step": step, "simulated": plan.study.simulated, **where}
            )
            self._params[step.key] = {
                "orders": orders.model_dump_json(),
                "code": code_fingerprint(type(step).__module__, *step.modules),
                "data": text_fingerprint(self._data(step)),
            }
        return self._params[step.key]

    def beside(self, stage: str, output: str, patterns: Sequence[str]) -> list[str]:
        """Those to declare of the many files that each job writes before its `output`.

        Snakemake spends time and disk on every output, and a study has files for each subject and
        ROI. So one is declared only if it is asked for by name, or has been deleted since.
        """
        named, declared = self.wiring.named, dict[str, None]()
        start, brace, rest = self.key.partition("{")
        for key in self.steps:
            filling = (brace + rest, key.removeprefix(start))
            done = Path(output.replace(*filling)).exists()
            for pattern in patterns if done or named else ():
                file = pattern.replace(*filling)
                if lost := done and not os.path.exists(file):  # noqa: PTH110 (several times faster)
                    self.wiring.lost[stage].append(file)
                if lost or file in named:
                    declared[pattern] = None
        return list(declared)

    def _request(self, name: str) -> Callable[..., int]:
        def amount(wildcards: Any, input: Any, attempt: int) -> int:
            size = measure(list(input), self.plan.conditions_file, self.plan.study)
            return requests(self.step(wildcards).needs(size), attempt)[name]

        return amount

    def _data(self, step: Step) -> Iterator[str]:
        yield from (
            file_fingerprint(file) for file in step.files if not self.plan.is_imported(file)
        )
        if conditions := self.plan.conditions:
            for column in ("id", *step.columns):
                yield from conditions.values(column)
            for name, image in conditions.images.items() if step.images else ():
                yield name + file_fingerprint(str(image))
