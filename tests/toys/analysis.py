"""A whole analysis: do distances grow with the conditions' places in their table?"""

from typing import ClassVar

import numpy as np

from rsaflow.analyses.testing import Testing, on
from rsaflow.engine.evaluation import evaluate
from rsaflow.engine.question import Model
from rsaflow.rdm import RDM
from rsaflow.study.base import StudyKeys
from rsaflow.viz.page import Box, Drawing
from rsaflow.viz.scores import plot_bars
from rsaflow.workflow.part import Part
from rsaflow.workflow.step import Table


class Keys(StudyKeys):
    ladder: str | None = None


class ClimbLadder(Testing):
    tables: ClassVar = {"ladder": Table("The ladder model")}

    def run(self, job):
        rungs = np.arange(len(job.conditions.ids))
        model = Model(RDM(abs(rungs[:, None] - rungs), job.conditions.ids))
        asked = self.question(job, over="signs")
        found = evaluate(job.stack(self.rdms[0]), {"ladder": model}, asked)["ladder"]
        job.write_rows("ladder", [{"score": found.score[0], "p": found.p[0]}])


def ladder(material):
    page = material.page(1)
    plot_bars(material.table.score, ["ladder"], ax=page.axes(Box(1, 0.2, 3, 0.5)))
    return Drawing(page, "The score, rung by rung.")


class Ladder(Part):
    keys: Keys

    def steps(self):
        if name := self.keys.ladder:
            self.plan.rdm(name, "ladder")
            yield ClimbLadder(**on(self.plan, name, [name]))

    def figures(self):
        shown = [(ClimbLadder, [self.keys.ladder], ["ladder"])]
        return {"ladder": self.page("ladder", None, shown)} if self.keys.ladder else {}

    def methods(self):
        return "{% if study.ladder %}Flipped signs tested the ladder.{% endif %}"
