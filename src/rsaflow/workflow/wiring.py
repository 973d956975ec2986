"""From a task's description to the directives of its rule."""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from rsaflow.workflow.fingerprints import code_fingerprint, file_fingerprint, text_fingerprint
from rsaflow.workflow.plan import Plan
from rsaflow.workflow.resources import measure, requests
from rsaflow.workflow.settings import Orders, pack
from rsaflow.workflow.work import Job, Task

Inputs = Callable[[Any], list[str]]


def one_of(names: Iterable[str]) -> str:
    """A wildcard constraint."""
    return "|".join(map(re.escape, names)) or "(?!)"


class Wiring:
    def __init__(self, plan: Plan, named: Iterable[str] = ()) -> None:
        """`named` are the targets on the command line."""
        self.plan, self.named = plan, {str(Path(target)) for target in named}
        self.lost: dict[str, list[str]] = defaultdict(list)  # by stage: see `beside`
        # Snakemake forgets the settings behind each result if its folder is deleted. This file
        # goes with it, and then comes back newer than every result.
        self.records = Path(".snakemake") / f"rsaflow-{plan.study.name}"
        if not self.records.exists():
            self.records.parent.mkdir(exist_ok=True)
            self.records.touch()
        # A user's conditions table is left out, so that only the columns in use count.
        self.common = [str(self.records), *[plan.conditions_file] * (plan.conditions is None)]

    def files(self, task: Task) -> Inputs:
        return lambda wildcards: list(dict.fromkeys(_job(task, wildcards).files))

    def results(self, task: Task) -> Inputs:
        return lambda wildcards: list(dict.fromkeys(_job(task, wildcards).results))

    def stacks(self, task: Task) -> Inputs:
        def stacks(wildcards: Any) -> list[str]:
            sources = (self.plan.rdms[name].source.key for name in _job(task, wildcards).rdms)
            return list(map(self.plan.stack_file, dict.fromkeys(sources)))

        return stacks

    def tables(self, task: Task) -> dict[str, str]:
        return {table: self.plan.piece(task.name, task.key, table) for table in task.tables}

    def beside(self, stage: str, task: Task, output: str, patterns: Sequence[str]) -> list[str]:
        """Those to declare of the many files that each job writes before its `output`.

        Snakemake spends time and disk on every output, and a study has files for each subject and
        ROI. So one is declared only if it is asked for by name, or has been deleted since.
        """
        declared: dict[str, None] = {}
        for key in task.jobs:
            done = Path(output.replace(task.key, key)).exists()
            for pattern in patterns if done or self.named else ():
                file = pattern.replace(task.key, key)
                if lost := done and not os.path.exists(file):  # noqa: PTH110 (several times faster)
                    self.lost[stage].append(file)
                if lost or file in self.named:
                    declared[pattern] = None
        return list(declared)

    def params(self, task: Task) -> Callable[[Any], dict[str, str]]:
        """The job's orders, and fingerprints of what Snakemake does not watch."""

        @cache
        def of(key: str) -> dict[str, str]:
            job, plan = task.jobs[key], self.plan
            rdms = ((name, plan.rdms[name]) for name in job.rdms)
            orders = Orders(
                function=job.function,
                settings=pack(job.settings),
                folder=plan.folder,
                conditions=plan.conditions_file,
                simulated=plan.study.simulated,
                rdms={
                    name: (source.key, place, member.subject, member.session)
                    for name, (source, place, member) in rdms
                },
                piece=job.piece,
            )
            modules = (name.partition(":")[0] for name in (job.function, orders.settings[0]))
            return {
                "orders": orders.model_dump_json(),
                "code": code_fingerprint("rsaflow.workflow.runtime", *modules, *job.modules),
                "data": text_fingerprint(self._data(job)),
            }

        return lambda wildcards: of(task.key.format(**wildcards))

    def resources(self, task: Task) -> dict[str, Callable[..., int]]:
        def request(name: str) -> Callable[..., int]:
            def amount(wildcards: Any, input: Any, attempt: int) -> int:
                size = measure(list(input), self.plan.conditions_file, self.plan.study)
                return requests(task.needs, size, attempt)[name]

            return amount

        return {name: request(name) for name in ("mem_mb", "runtime")}

    def threads(self, task: Task) -> Callable[[Any], int]:
        return lambda wildcards: _job(task, wildcards).threads

    def log(self, task: Task) -> str:
        return f"{self.plan.folder}/logs/{task.name}/{task.key}.log"

    def _data(self, job: Job) -> Iterator[str]:
        yield from (file_fingerprint(file) for file in job.files if not self.plan.is_imported(file))
        if conditions := self.plan.conditions:
            for column in ("id", *job.columns):
                yield from conditions.values(column)
            for name, image in conditions.images.items() if job.images else ():
                yield name + file_fingerprint(str(image))


def _job(task: Task, wildcards: Any) -> Job:
    return task.jobs[task.key.format(**wildcards)]
