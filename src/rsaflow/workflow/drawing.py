"""Saving the table behind a figure, and then drawing that table."""

import gc
from collections.abc import Mapping
from dataclasses import dataclass, replace
from importlib import import_module
from typing import Any

from rsaflow.engine.causes import explanation
from rsaflow.errors import about
from rsaflow.io.conditions import Conditions
from rsaflow.io.results import Row, read_frame, read_rows
from rsaflow.rdm import RDM, in_common
from rsaflow.stacks.stack import Stack
from rsaflow.viz.page import Material
from rsaflow.viz.stimuli import Stimuli
from rsaflow.viz.wording import distances_sentence
from rsaflow.workflow.runtime import Running
from rsaflow.workflow.step import Figure

OVER_SUBJECTS = "Where there are 5 subjects or more, p is at least that of a t test over them."


@dataclass(frozen=True)
class Request[Options = Any]:
    """What a figure's `<kind>_table` makes its table from."""

    stacks: Mapping[str, Stack]
    rdms: Mapping[str, RDM]
    conditions: Conditions
    options: Options
    results: Mapping[str, list[Row]]  # the tests that the figure shows, by table
    seed: int

    @property
    def ids(self) -> tuple[str, ...]:
        return next(iter(self.rdms.values())).ids

    def test_rows(self) -> list[Row]:
        """The tests' rows for these RDMs and this category; `part` names the table."""
        wanted = (getattr(self.options, "category", None), "n/a")
        order: dict[object, int] = {name: number for number, name in enumerate(self.rdms)}
        return [
            {"part": table, **row}
            for table, rows in self.results.items()
            for row in sorted(rows, key=lambda row: order.get(row.get("rdm"), 0))
            if row.get("category", "n/a") in wanted
            and (not self.rdms or "rdm" not in row or row["rdm"] in self.rdms)
        ]


def draw_figure(job: Running, figure: Figure) -> None:
    gc.disable()  # it would spend a fifth of the job on searching the libraries' objects
    module, _, kind = figure.page.rpartition(".")
    figures, options, output = import_module(module), figure.options, job.output
    with about(f"figure '{figure.key}'"):
        stacks = {name: job.stack(name) for name in figure.rdms}
        means = [stack.rdm() for stack in stacks.values()]
        means = in_common(*means) if getattr(options, "in_common", False) else means
        rdms = dict(zip(stacks, means, strict=True))
        results = {
            table: [row for file in files for row in read_rows(file)]
            for table, files in figure.shown.items()
        }
        request = Request(stacks, rdms, job.conditions, options, results, figure.seed)
        job.write_table(output.table, getattr(figures, f"{kind}_table", Request.test_rows)(request))
        table, stimuli = read_frame(output.table), Stimuli(job.conditions, figure.colour_by)
        shown = table, rdms, figure.labels, stimuli, job.orders.simulated
        material = Material(*shown, options, figure.alpha, figure.scaling)
        drawing = getattr(figures, kind)(material)
    reasons = [
        explanation(*both)
        for name in table.filter(regex="withheld$")
        for both in table[[name, name.replace("withheld", "cure")]].dropna().to_numpy()
    ]
    distances = distances_sentence({figure.labels[name]: stacks[name].distance for name in stacks})
    subjects = OVER_SUBJECTS * bool(table.filter(like="p_subjects").notna().to_numpy().any())
    sentences = dict.fromkeys(filter(None, [drawing.caption, distances, subjects, *reasons]))
    drawing = replace(drawing, caption=" ".join(sentences))
    drawing.save(output.png, output.pdf, output.caption, getattr(options, "note", None))
