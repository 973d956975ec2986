"""From the steps of one class to the directives of their rule."""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tqdm import tqdm

from rsaflow.workflow.fingerprints import code_fingerprint, file_fingerprint, text_fingerprint
from rsaflow.workflow.ledger import FAILED, Entry
from rsaflow.workflow.resources import measure, requests
from rsaflow.workflow.runtime import Orders
from rsaflow.workflow.schedule import Schedule
from rsaflow.workflow.step import Step

RESOURCES = ("mem_mb", "runtime")


def one_of(names: Iterable[str]) -> str:
    """A wildcard constraint."""
    return "|".join(escaped) if (escaped := list(map(re.escape, names))) else "(?!)"


class Wiring:
    def __init__(self, schedule: Schedule) -> None:
        self.plan = schedule.plan
        files = [file for file in schedule.files if not self.plan.is_imported(file)]
        for file in tqdm(list(filter(os.path.isfile, files)), "Checksums", unit="file", delay=3):
            file_fingerprint(file)
        self.unwired: dict[type[Step], dict[str, Step]] = defaultdict(dict)
        for step in schedule.steps:
            self.unwired[type(step)][step.key] = step
        self._steps = {step.job: step for step in schedule.steps}
        self._on_demand: set[str] = set()  # rules
        self._params: dict[str, dict[str, str]] = {}
        # Snakemake forgets the settings behind each result if its folder is deleted. This file
        # goes with it, and then comes back newer than every result.
        self.records = Path(".snakemake") / f"rsaflow-{self.plan.study.name}"
        if not self.records.exists():
            self.records.parent.mkdir(exist_ok=True)
            self.records.touch()
        # A user's conditions table is left out, so that only the columns in use count.
        self.common = [str(self.records), *[self.plan.conditions_file] * (not self.plan.conditions)]

    def jobs(self, kind: type[Step], key: str = "all", *more: Step) -> Jobs:
        """Take for one rule the steps whose keys this pattern of wildcards gives."""
        start, wildcard, _ = key.partition("{")
        steps = self.unwired[kind]
        self._steps |= {step.job: step for step in more}
        taken = [name for name in steps if (name.startswith(start) if wildcard else name == key)]
        return Jobs(self, kind, key, {s.key: s for s in (*map(steps.pop, taken), *more)})

    def on_demand(self, kind: type[Step], key: str, build: Callable[..., Step]) -> Jobs:
        """For a rule that makes one of the many files that jobs write without declaring them.

        Snakemake spends time and disk on every output, and a study has files for each subject and
        ROI. `build` makes the step from the wildcards, if its file is asked for or was deleted.
        """
        self._on_demand.add(kind.rule())
        return Jobs(self, kind, key, {}, build)

    def params(self, step: Step) -> dict[str, str]:
        """The job's orders, and fingerprints of what Snakemake does not watch."""
        plan = self.plan
        if step.job not in self._params:
            rdms = {name: (plan.rdms[name].source.key, *plan.rdms[name][1:]) for name in step.rdms}
            where = {"folder": plan.folder, "conditions": plan.conditions_file, "rdms": rdms}
            orders = Orders.model_validate(
                {"step": step, "simulated": plan.study.simulated, **where}
            )
            self._params[step.job] = {
                "orders": orders.model_dump_json(),
                "code": code_fingerprint(type(step).__module__, *step.modules),
                "data": text_fingerprint(self._data(step)),
            }
        return self._params[step.job]

    def fingerprint(self, entry: Entry) -> str | None:
        """What a job's entry in the ledger would hold if it ran now; None if it never would."""
        if step := self._steps.get(entry.job):
            return text_fingerprint(self.params(step).values())
        # A file that was asked for by name is as current as the stack that it was taken from.
        asked = entry.job.partition("/")[0] in self._on_demand and entry.fingerprint != FAILED
        return entry.fingerprint if asked else None

    def _data(self, step: Step) -> Iterator[str]:
        yield from (
            file_fingerprint(file) for file in step.files if not self.plan.is_imported(file)
        )
        if conditions := self.plan.conditions:
            for column in ("id", *step.columns):
                yield from conditions.values(column)
            for name, image in conditions.images.items() if step.images else ():
                yield name + file_fingerprint(str(image))

    def rdm_names(self) -> str:
        """A wildcard constraint that stays short however many RDMs there are."""
        return "|".join(
            f"(?:{one_of(source.places)})(?:{one_of(level.name('') for level in source.levels)})"
            for source in self.plan.sources.values()
        )


def deleted(declared: str, files: Iterable[str]) -> list[str]:
    """Those that are gone of the files that a job wrote before its `declared` output."""
    exists = os.path.exists  # several times faster than a Path's
    return [file for file in files if not exists(file)] if exists(declared) else []


@dataclass
class Jobs:
    """Methods of the wildcards are for Snakemake to call."""

    wiring: Wiring
    kind: type[Step]
    key: str
    steps: dict[str, Step]
    build: Callable[..., Step] | None = None

    def __post_init__(self) -> None:
        self.plan, kind, key = self.wiring.plan, self.kind, self.key
        self.tables = {table: kind.piece(self.plan.folder, key, table) for table in kind.tables}
        self.log = f"{self.plan.folder}/logs/{kind.rule()}/{key}.log"
        self.resources = {name: self._request(name, 1) for name in RESOURCES}
        self.resources_in_group = {name: self._request(name, len(self.steps)) for name in RESOURCES}

    def step(self, wildcards: Any) -> Step:
        key = self.key.format(**wildcards)
        return self.build(key=key, **wildcards) if self.build else self.steps[key]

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
        return self.wiring.params(self.step(wildcards))

    def _request(self, name: str, together: int) -> Callable[..., int]:
        def amount(wildcards: Any, input: Any, attempt: int) -> int:
            inference = self.plan.study.inference
            resamples = max(inference.permutations, inference.bootstraps)
            size = measure(list(input), self.plan.conditions_file, resamples)
            return requests(self.step(wildcards).needs(size), attempt, together)[name]

        return amount
