"""The study's `searchlights`: each session's maps, and their means and test over subjects."""

import re
from collections.abc import Iterator, Mapping
from functools import cached_property
from itertools import product
from pathlib import Path
from typing import Any

from rsaflow.analyses.searchlight.mapping import (
    JoinMaps,
    Keys,
    Panel,
    ScanSession,
    Searchlight,
    SearchlightPage,
)
from rsaflow.analyses.searchlight.spheres import sphere_steps
from rsaflow.analyses.testing import on
from rsaflow.errors import InputError, Problems, about
from rsaflow.io.masks import read_mask
from rsaflow.io.nifti import read_grid
from rsaflow.io.paths import Member
from rsaflow.sources.fmri.checks import fold_problems
from rsaflow.sources.fmri.source import FmriSource
from rsaflow.workflow.part import Part
from rsaflow.workflow.step import Figure, Step

GROUP = "group"
GROUP_STATS = ("score", "t", "p", "pfwe")
MOST_SHOWN = 12  # maps in one figure


class Searchlights(Part):
    keys: Keys

    @cached_property
    def fmri(self) -> FmriSource:
        return self.plan.part(FmriSource)

    @cached_property
    def specs(self) -> dict[str, Searchlight]:
        """Each with the distance that it gets."""
        return {k: self.fmri.with_distance(s, ["all"]) for k, s in self.keys.searchlights.items()}

    def maps(self, name: str, member: str, stat: str = "score") -> list[str]:
        """One for each model."""
        models = map(_in_file_names, self.specs[name].models)
        ends = (f"searchlight-{name}_model-{model}_stat-{stat}_statmap.nii.gz" for model in models)
        return [self.fmri.map_file(member, end) for end in ends]

    def joint(self, name: str) -> dict[str, dict[str, list[str]]]:
        """The maps of subjects that have sessions, and of the group."""
        sessions = self.fmri.sessions if self.specs[name].group else {}
        subjects = dict.fromkeys(Member(member.subject) for member in sessions)
        joint = {
            s.label: {"score": self.maps(name, s.label)} for s in subjects if s not in sessions
        }
        if len(subjects) > 1:
            joint[GROUP] = {stat: self.maps(name, GROUP, stat) for stat in GROUP_STATS}
        return joint

    def steps(self) -> Iterator[Step]:
        for name, spec in self.specs.items():
            tested = on(self.plan, name, self.plan.predictions(spec, f"searchlights.{name}"))
            read = {"rdms": tested["rdms"], "columns": tested["columns"]}
            for member in self.fmri.sessions:
                mask = spec.mask and self.fmri.mask(spec.mask, member)
                fields = self.fmri.on_runs(member, (), *([mask.file] if mask else []))
                fields |= {"key": f"{name}/{member.label}", **read}
                yield ScanSession(**fields, name=name, spec=spec, mask=mask)
            yield JoinMaps(**tested, spec=spec, joint=self.joint(name))

    def problems(self) -> list[str]:
        problems = Problems()
        for name in self.specs:
            with problems.noted(), about(f"{self.plan.file}: searchlights.{name}"):
                self._check(name)
        if not problems and any(spec.cross_validated for spec in self.specs.values()):
            problems += fold_problems(self.fmri, "searchlight")
        return problems

    def figures(self) -> Mapping[str, Figure]:
        return {f"searchlight_{name}": self._figure(name) for name in self.specs}

    def facts(self) -> Mapping[str, Any]:
        return self.fmri.facts()

    def _figure(self, name: str) -> Figure:
        spec, joint = self.specs[name], self.joint(name)
        owners = (Member(m.subject) if spec.group else m for m in self.fmri.sessions)
        members = [GROUP] if GROUP in joint else dict.fromkeys(owner.label for owner in owners)
        panels = [
            Panel(
                member=member,
                model=model,
                score=self.maps(name, member)[at],
                pfwe=joint[GROUP]["pfwe"][at] if member == GROUP else "",
            )
            for member, (at, model) in product(members, enumerate(spec.models))
        ]
        page = SearchlightPage(
            spec=spec, panels=panels[:MOST_SHOWN], left_out=len(panels[MOST_SHOWN:])
        )
        files = [file for panel in page.panels for file in (panel.score, panel.pfwe) if file]
        shown = [(JoinMaps, [name], JoinMaps.tables)]
        labels = self.plan.predictions(spec, f"searchlights.{name}")
        return self.page("searchlight", page, shown, labels=labels, files=files)

    def _check(self, name: str) -> None:
        spec, sessions = self.specs[name], self.fmri.raw_sessions
        if not sessions:
            raise InputError("a searchlight needs fMRI runs. Add `fmri`.")
        seen: dict[str, str] = {}
        for model in spec.models:
            if (other := seen.setdefault(_in_file_names(model).casefold(), model)) != model:
                raise InputError(f"'{other}' and '{model}' would share a file. Rename one.")
        first_runs = {member.label: runs[0]["bold"] for member, runs in sessions.items()}
        grids = {
            label: read_grid(file) for label, file in first_runs.items() if Path(file).is_file()
        }
        masks = {m.label: self.fmri.mask(spec.mask, m) for m in sessions if spec.mask}
        first, found = next(iter(grids), ""), Problems()
        for label in (label for label in grids if spec.mask and Path(masks[label].file).is_file()):
            with found.noted():
                read_mask(grid=grids[label], **masks[label].model_dump())
        found.raise_any()
        for label, grid in grids.items():
            with about(label):
                sphere_steps(grid, spec.radius_mm)
            if spec.group and not grid.matches(grids[first]):
                raise InputError(
                    f"the runs of {first} and {label} are on different grids, so their maps cannot "
                    "be averaged or tested together. Give runs in one template space, or set "
                    "`group: false` to get each session's maps alone."
                )


def _in_file_names(model: str) -> str:
    """A column's name may be any text."""
    return re.sub(r"[^\w.-]", "-", model)[:80]
