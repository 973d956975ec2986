"""The study's `searchlights`: each session's maps, and their means and tests over subjects."""

from collections.abc import Iterator, Mapping
from functools import cached_property
from itertools import product
from typing import Any

from rsaflow.analyses.searchlight.joining import JoinMaps
from rsaflow.analyses.searchlight.layout import Layout
from rsaflow.analyses.searchlight.sessions import ScanBetas, ScanRuns, ScanSession
from rsaflow.analyses.searchlight.settings import (
    GROUP,
    Keys,
    MapFiles,
    Searchlight,
    SearchlightPage,
)
from rsaflow.analyses.shuffled import MOST_THREADS, Mapped
from rsaflow.analyses.testing import on
from rsaflow.errors import InputError, Problems, about, listing, suggestion
from rsaflow.io.atlases import read_atlas
from rsaflow.io.brains import described, ending, is_surface
from rsaflow.io.masks import read_mask
from rsaflow.io.paths import Member
from rsaflow.sources.fmri.checks import fold_problems
from rsaflow.sources.fmri.source import FmriSource
from rsaflow.sources.imaging import Imaging, at_hand
from rsaflow.sources.patterns.betas import beta_labels, require_size
from rsaflow.sources.patterns.source import PatternSources
from rsaflow.study.imaging import AtlasFile
from rsaflow.workflow.part import Part
from rsaflow.workflow.plan import Plan
from rsaflow.workflow.step import Figure, Step

RUNS = "fmri"


class Searchlights(Part):
    keys: Keys

    @cached_property
    def lights(self) -> list[Light]:
        problems, lights = Problems(), []
        for name, spec in self.keys.searchlights.items():
            self.plan.predictions(spec, f"searchlights.{name}")
            with problems.noted(), about(f"{self.plan.file}: searchlights.{name}"):
                lights.append(Light(self.plan, name, spec))
        problems.raise_any()
        return lights

    def steps(self) -> Iterator[Step]:
        for light in self.lights:
            yield from (*light.scans, light.joining)

    def problems(self) -> list[str]:
        problems = Problems()
        for light in self.lights:
            with problems.noted(), about(f"{self.plan.file}: searchlights.{light.name}"):
                light.check()
        crossed = any(light.source == RUNS and light.spec.cross_validated for light in self.lights)
        if crossed and not problems:
            problems += fold_problems(self.plan.part(FmriSource), "searchlight")
        return problems

    def figures(self) -> Mapping[str, Figure]:
        figures = {}
        for light in self.lights:
            models = light.joining.models_maps
            figures[f"searchlight_{light.name}"] = self._figure(light, models)
            if contrasts := light.spec.maps[len(models) :]:
                figures[f"contrasts_searchlight_{light.name}"] = self._figure(light, contrasts)
        return figures

    def facts(self) -> Mapping[str, Any]:
        return {
            light.name: {
                "runs": light.source == RUNS,
                "surface": is_surface(light.saved.ending),
                "tested": light.joining.is_tested,
                "averaged": bool(light.joining.averaged),
            }
            for light in self.lights
        }

    def _figure(self, light: Light, maps: list[Mapped]) -> Figure:
        spec, owners = light.spec, dict[str, Member]()
        for member in light.members:
            own = Member(member.subject) if spec.group else member
            owners.setdefault(GROUP if light.joining.is_tested else own.label, member)
        panels = [
            (label, one, light.imaging.backdrop(member))
            for (label, member), one in product(owners.items(), maps)
        ]
        most = light.imaging.most_drawn
        page = SearchlightPage(
            spec=spec, files=light.saved, panels=panels[:most], left_out=len(panels[most:])
        )
        files = [light.saved.of(label, one) for label, one, _ in page.panels]
        files += (file for _, _, backdrop in page.panels for file in backdrop.drawn_files)
        shown = [(JoinMaps, [light.name], ["searchlights"])]
        labels = self.plan.predictions(spec, f"searchlights.{light.name}")
        return self.page("searchlight", page, shown, labels=labels, files=files)


class Light:
    """One searchlight, with its source resolved."""

    def __init__(self, plan: Plan, name: str, spec: Searchlight) -> None:
        self.plan, self.name = plan, name
        self._fmri, self._patterns = plan.part(FmriSource), plan.part(PatternSources)
        offered = self._patterns.imaging | ({RUNS: self._fmri.imaging} if self._fmri.like else {})
        self.source = _chosen(spec.source, offered)
        self.imaging = offered[self.source]
        self.members = spec.counted(self.source, list(self.imaging.images))
        if self.source == RUNS:
            self.spec = self._fmri.with_distance(spec, ["all"])
        else:
            self.spec = self._patterns.with_distance(self.source, spec)
        end = ending(self.imaging.images[self.members[0]])
        self.saved = MapFiles(folder=plan.folder, name=name, ending=end)
        self._tested = on(plan, name, [*spec.models, *spec.given])
        self.scans = list(map(self._scan, self.members))
        self.joining = self._joining()

    def no_copies(self, session: str = "") -> list[str]:
        """The files that stand once a session's runs, or all runs, are known to be no copies."""
        if self.source != RUNS:
            return []
        return self._fmri.samples(session) if session else self._fmri.distinct_sessions()

    def check(self) -> None:
        grids, spec, found = self.imaging.grids(self.plan), self.spec, Problems()
        scans = [scan for scan in self.scans if scan.member in grids]
        for scan in (s for s in scans if s.mask and at_hand(self.plan, [s.mask.file])):
            with found.noted():
                inside = read_mask(grid=grids[scan.member], **dict(scan.mask or {}))
                if isinstance(scan, ScanBetas) and at_hand(self.plan, scan.files):
                    require_size(scan.betas.file, len(beta_labels(scan.betas, None).ids), inside)
        found.raise_any()
        meshes = [scan.mesh for scan in scans]
        if not scans or not at_hand(self.plan, self._mesh_files):
            return
        first = grids[scans[0].member]
        Layout.read(first, meshes[:1]).require_radius(spec.radius_mm)
        for scan in scans:
            if spec.group and not (grid := grids[scan.member]).matches(first):
                raise InputError(
                    f"the images of {scans[0].member.label} and {scan.member.label} are on "
                    f"different grids ({described(first)}; {described(grid)}), so their maps "
                    "cannot be averaged or tested together. Give data in one template space, or "
                    "set `group: false` to get each session's maps alone."
                )
        if spec.group:
            Layout.read(first, meshes)
        for scan in scans[1:] if not spec.group else ():
            with about(scan.member.label):
                Layout.read(grids[scan.member], [scan.mesh]).require_radius(spec.radius_mm)
        if (atlas := self.joining.atlas) and spec.group and at_hand(self.plan, atlas.files):
            read_atlas(atlas, first)

    @property
    def _mesh_files(self) -> list[str]:
        return [file for member in self.members for file in self.imaging.anatomy[member].mesh_files]

    def _scan(self, member: Member) -> ScanSession:
        spec, anatomy = self.spec, self.imaging.anatomy[member]
        mask = spec.mask and spec.mask.at(member.fill(self.plan.path(spec.mask.file)))
        more = [*([mask.file] if mask else []), *anatomy.mesh_files]
        fields = {"rdms": self._tested["rdms"], "columns": self._tested["columns"]}
        fields |= {"key": f"{self.name}/{member.label or 'all'}", "member": member, "mask": mask}
        fields |= {"spec": spec.scan, "saved": self.saved, "mesh": anatomy.mesh}
        fields["image"] = self.imaging.images[member]
        if self.source == RUNS:
            return ScanRuns(**self._fmri.on_runs(member, (), *more) | fields)
        betas = self._patterns.members[self.source][member]
        fields["mask"] = mask or betas.mask
        return ScanBetas(
            **fields,
            betas=betas,
            recordings=self.plan.sources[self.source].recordings(member),
            files=[*self._patterns.files_of(self.source, member), *more],
        )

    def _joining(self) -> JoinMaps:
        spec, atlas = self.spec, self._atlas()
        betas = self._patterns.members[self.source] if self.source != RUNS else {}
        return JoinMaps(
            **self._tested,
            spec=spec,
            saved=self.saved,
            members=self.members,
            examples={member.label: self.imaging.images[member] for member in self.members},
            meshes=[scan.mesh for scan in self.scans],
            atlas=atlas,
            contrasts=list(spec.contrasted(self.plan, self.source, self.members)),
            betas=[betas[member] for member in self.members if betas],
            files=[*self._mesh_files, *(atlas.files if atlas else ())],
            threads=MOST_THREADS,
        )

    def _atlas(self) -> AtlasFile | None:
        """The one that it names; or else the first of its source's that all subjects share."""
        atlases = {key: set(files.values()) for key, files in self.imaging.atlases.items()}
        shared = {key: files.pop() for key, files in atlases.items() if len(files) == 1}
        if self.spec.atlas in atlases and (self.spec.names or self.spec.map):
            raise InputError(f"'{self.spec.atlas}' has its own `names` and `map`. Remove these.")
        if (named := self.spec.atlas) is None or named in shared:
            return shared.get(named or next(iter(shared), ""))
        if named in atlases or "{subject}" in named or "{session}" in named:
            raise InputError("the `atlas` that names the group's clusters must be one for all.")
        return self.spec.atlas_file(self.plan.path)


def _chosen(named: str | None, offered: Mapping[str, Imaging]) -> str:
    if not offered:
        raise InputError(
            "a searchlight needs fMRI runs or betas. Add `fmri`, or images as `patterns`; "
            "GLMsingle's need a `reference`, with a `mask` or a `mesh`."
        )
    if named and named not in offered:
        raise InputError(f"source: '{named}' is no source of images. {suggestion(named, offered)}")
    if not named and RUNS not in offered and len(offered) > 1:
        raise InputError(f"say which `source` it scans: {listing(offered)}.")
    return named or (RUNS if RUNS in offered else next(iter(offered)))
