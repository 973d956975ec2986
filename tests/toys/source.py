"""A whole source: each subject throws four runs of patterns that rise with the condition."""

import numpy as np

from rsaflow.distances import Observations
from rsaflow.io.paths import Member
from rsaflow.stacks.estimation import Measured, estimate
from rsaflow.study.base import Section, StudyKeys
from rsaflow.study.distance import Distance
from rsaflow.workflow.part import Part
from rsaflow.workflow.source import Measure, Place, Source


class Throws(Section):
    subjects: int


class Keys(StudyKeys):
    dice: Throws | None = None


class ThrowDice(Measure):
    def stacks(self, job):
        ids = job.conditions.ids
        signal = np.arange(len(ids))[:, None] * np.linspace(-1, 1, 30)
        for member in self.members:
            rolls = np.random.default_rng(int(member.subject)).normal(size=(4, len(ids), 30))
            runs = np.repeat(range(4), len(ids)).tolist()
            data = Observations((rolls + signal).reshape(-1, 30), ids, ids * 4, runs)
            how = Distance(distance="euclidean")
            yield estimate(Measured.of_repeats(data), how, "dice", member)[0]


class Dice(Part):
    keys: Keys

    def sources(self):
        if self.keys.dice:
            members = [Member(str(number)) for number in range(self.keys.dice.subjects)]
            places = {"dice": Place("dice", "Thrown dice")}
            yield Source("dice", places, [ThrowDice()], members, has_halves=True)

    def methods(self):
        return "{% if study.dice %}{{ study.dice.subjects }} subjects threw dice.{% endif %}"
