"""The study's `compare`: which pairs are related, and their figures."""

from collections.abc import Iterator
from functools import cached_property

from rsaflow.analyses.relatedness.settings import PairZooms, PlainPair, Quartets, Scatter
from rsaflow.analyses.relatedness.tables import RelateRdms, TestSingleConditions
from rsaflow.analyses.testing import on
from rsaflow.study.schema import FigureSpec
from rsaflow.workflow.part import Part, Pieces
from rsaflow.workflow.step import Step

SHOWN: dict[str, type[Step]] = {"scatter": RelateRdms, "single_conditions": TestSingleConditions}


class Relatedness(Part):
    tables = RelateRdms.tables
    figure_kinds = (PlainPair, Scatter, Quartets, PairZooms)

    @cached_property
    def pairs(self) -> dict[str, list[str]]:
        """Those under `compare`, and those whose tests a figure shows."""
        shown = (spec.rdms for spec in self.plan.figures.values() if spec.kind in SHOWN)
        return {"_vs_".join(pair): list(pair) for pair in (*self.study.compare, *shown)}

    def steps(self) -> Iterator[Step]:
        for key, pair in self.pairs.items():
            yield RelateRdms(**on(self.plan, key, pair, self.plan.categories))
            yield TestSingleConditions(**on(self.plan, key, pair))

    def halves(self) -> Iterator[str]:
        return (self.plan.rdms[name].about.family for pair in self._split() for name in pair)

    def problems(self) -> Iterator[str]:
        for a, b in self.pairs.values():
            if a == b:
                yield f"{self.plan.file}: compare: '{a}' is compared with itself."
        for a, b in self._split():
            for rdm in (self.plan.rdms[a], self.plan.rdms[b]):
                assert rdm.source.require_halves
                purpose = f"comparing '{a}' with '{b}', which come from the same runs,"
                rdm.source.require_halves(rdm.about.family, rdm.members, purpose)

    def default_figures(self) -> Iterator[tuple[str, FigureSpec]]:
        """A scatter for each pair, and every other kind for the first."""
        category = next(iter(self.plan.categories), None)
        for a, b in self.study.compare:
            yield f"scatter_{a}_vs_{b}", Scatter(kind="scatter", rdms=[a, b], category=category)
        for pair in map(list, self.study.compare[:1]):
            for kind in ("arrangements", "condition_lines", "single_conditions"):
                yield kind, PlainPair.model_validate({"kind": kind, "rdms": pair})
            yield "quartets", Quartets(kind="quartets", rdms=pair)
            zooms, agreeing = {"kind": "pair_zooms", "rdms": pair}, ["similar", "dissimilar"]
            for name, keys in (
                ("pairs_differing", {"regions": ["first_higher", "second_higher"]}),
                ("pairs_agreeing", {"regions": agreeing, "overview": agreeing}),
            ):
                yield name, PairZooms.model_validate(zooms | keys)

    def shown(self, name: str, spec: FigureSpec) -> Iterator[Pieces]:
        if step := SHOWN.get(spec.kind):
            yield step, ["_vs_".join(spec.rdms)], step.tables

    def _split(self) -> Iterator[tuple[str, str]]:
        """The pairs that are related across halves. An unknown name must hide no other problem."""
        for a, b in filter(set(self.plan.rdms).issuperset, self.pairs.values()):
            first, second = (self.plan.rdms[name].source for name in (a, b))
            if first is second and first.require_halves and self.plan.share_data(a, b):
                yield a, b
