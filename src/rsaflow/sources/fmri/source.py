"""fMRI runs and their ROIs: one stack, measured session by session."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from rsaflow.errors import InputError, suggestion
from rsaflow.io.brains import is_surface
from rsaflow.io.files import BRAIN_SUFFIXES
from rsaflow.io.paths import Member, each_hemisphere
from rsaflow.sources.fmri import mapping
from rsaflow.sources.fmri.copies import CompareSessions, SampleRuns, compared_file, samples_file
from rsaflow.sources.fmri.folds import Folds
from rsaflow.sources.fmri.measuring import Alike, MeasureSession
from rsaflow.sources.fmri.readers.runs import Run, read_runs, realigned_run, run_files
from rsaflow.sources.fmri.realigning import RealignRun
from rsaflow.sources.fmri.rois import KEY, map_file, run_parts, split_runs
from rsaflow.sources.fmri.selecting import SelectRois
from rsaflow.sources.fmri.session import Session
from rsaflow.sources.fmri.settings import Choice, Fmri, Keys, QualityPage, Roi
from rsaflow.sources.imaging import Imaging, named_in_study, parcel_places
from rsaflow.stacks.stack import Stack
from rsaflow.study.base import MaskFile
from rsaflow.study.distance import Distance
from rsaflow.workflow.part import Part
from rsaflow.workflow.source import Place, Source
from rsaflow.workflow.step import Figure, Step

Sessions = dict[Member, list[Run]]


class FmriSource(Part):
    keys: Keys
    discover = "rsaflow.sources.fmri.discover.draft:discover"
    example = """fmri:
  runs: runs.tsv              # subject, run, bold, events; optionally session and motion
  rois:
    IT: {mask: "masks/sub-{subject}_IT.nii.gz", sizes: [100, 316]}"""

    @cached_property
    def spec(self) -> Fmri:
        return self.keys.fmri or Fmri(runs="none")

    @cached_property
    def raw_sessions(self) -> Sessions:
        return self._read(self.spec.runs if self.keys.fmri else "")

    @cached_property
    def raw_localizers(self) -> Sessions:
        return self._read(self.spec.localizer)

    @cached_property
    def sessions(self) -> Sessions:
        return {m: self._fitted(m, "main", runs) for m, runs in self.raw_sessions.items()}

    @cached_property
    def places(self) -> dict[str, dict[str, int | None]]:
        """For each ROI, the names and sizes of its RDMs."""
        return {
            key: {f"{key}_size-{size}": size for size in roi.sizes}
            or dict.fromkeys(self.parcels.get(key, [key]))
            for key, roi in self.spec.rois.items()
        }

    @cached_property
    def imaging(self) -> Imaging:
        located = {member: partial(self.located, member) for member in self.raw_sessions}
        atlases = {
            key: {m: found for m, locate in located.items() if (found := roi.atlas_file(locate))}
            for key, roi in self.spec.rois.items()
            if roi.atlas
        }
        images = {member: runs[0]["bold"] for member, runs in self.raw_sessions.items()}
        means = {member: self.map_file(member.label, mapping.MEAN) for member in images}
        return Imaging(
            images, {m: self.spec.anatomy(f) for m, f in located.items()}, atlases, means
        )

    @cached_property
    def parcels(self) -> dict[str, dict[str, Place]]:
        atlases = self.imaging.atlases.items()
        return {key: parcel_places(self.plan, key, files.values()) for key, files in atlases}

    @cached_property
    def like(self) -> str:
        """A run, in whose form all maps are written."""
        return next((runs[0]["bold"] for runs in self.raw_sessions.values()), "")

    @cached_property
    def rois(self) -> dict[str, Roi]:
        """Each with its distance. One that is compared across halves needs folds in both."""
        owners = {name: key for key, names in self.places.items() for name in names}
        pairs = (
            [owners.get(name.partition("_sub-")[0]) for name in pair] for pair in self.study.compare
        )
        halved = {key for pair in pairs if all(pair) for key in pair}
        return {
            key: self.with_distance(roi, run_parts(roi.spares_runs)[: 3 if key in halved else 1])
            for key, roi in self.spec.rois.items()
        }

    def with_distance[D: Distance](self, spec: D, parts: Sequence[str]) -> D:
        """Its first choice if these sets of runs have folds in every session, or else its last."""
        first, *fallbacks = spec.choices
        if not fallbacks or all(part in self._folds for part in parts):
            return first
        return fallbacks[-1]

    def loaded(self, member: Member) -> Session | None:
        """The raw runs' session, unless a file is yet to be imported."""
        from rsaflow.sources.fmri.checks import checked_session  # which imports this module

        if member not in self._loaded and (conditions := self.plan.conditions):
            runs = self.raw_sessions[member]
            self._loaded[member] = checked_session(self, runs, conditions.ids, self.spec, runs[0])
        return self._loaded.get(member)

    @cached_property
    def _loaded(self) -> dict[Member, Session | None]:
        return {}

    @cached_property
    def _folds(self) -> Folds:
        model = self.spec.model_dump_json(exclude={"rois"})
        memo = Path(".snakemake") / f"rsaflow-folds-{self.study.name}"
        ids = self.plan.conditions.ids if self.plan.conditions else []
        return Folds(self.raw_sessions, self.loaded, [model, *ids], memo)

    @cached_property
    def contrasts(self) -> dict[str, tuple[str, str]]:
        return {key: roi.contrast for key, roi in self.spec.rois.items() if roi.contrast}

    @cached_property
    def parts(self) -> list[str]:
        """The sets of runs whose maps are saved: halves too, where a correlation uses them."""
        compared, parts = {name for part in self.plan.parts for name in part.halves()}, set[str]()
        for key, roi in self.rois.items():
            fewest = min(map(len, self.sessions.values()), default=0) - roi.spares_runs
            halved = roi.distance == "correlation" and (roi.two_sets or key in compared)
            parts.update(run_parts(roi.spares_runs)[: 3 if halved and fewest > 1 else 1])
        return sorted(parts, reverse=True)

    def localizer(self, session: Member, raw: bool = False) -> tuple[Member, list[Run]]:
        """A session's own localizer runs, or else all of its subject's."""
        owner, runs = session, self.raw_localizers.get(session)
        if not runs:
            owner = Member(session.subject)
            runs = [
                run for m, held in self.raw_localizers.items() if owner.holds(m) for run in held
            ]
        if not runs:
            raise InputError(f"{self.plan.file}: the localizer table has no run of {owner.label}.")
        if self.spec.realign and not raw:
            return session, self._fitted(session, "localizer", runs)
        return owner, runs

    def realigned_stem(self, key: str) -> str:
        return f"{self.plan.folder}/realigned/{key}"

    def map_file(self, session: str, what: str) -> str:
        return map_file(self.plan.folder, session, what, self.like)

    def map_files(self, session: str, *whats: str) -> list[str]:
        return each_hemisphere(self.map_file(session, what) for what in whats)

    def voxels_file(self, session: str) -> str:
        return f"{self.plan.folder}/work/select_rois/{session}.npz"

    def samples(self, session: str) -> list[str]:
        """The file that stands once a session's runs are known to be no copies of each other."""
        return [] if self.spec.allow_copies else [samples_file(self.plan.folder, session)]

    def distinct_sessions(self) -> list[str]:
        """Likewise for all sessions' runs."""
        wanted = len(self.sessions) > 1 and not self.spec.allow_copies
        return [compared_file(self.plan.folder)] * wanted

    def mask(self, mask: MaskFile, member: Member) -> MaskFile:
        return mask.at(self.located(member, mask.file))

    def located(self, member: Member, written: str) -> str:
        return member.fill(self.plan.path(written))

    def on_runs(self, member: Member, runs: Sequence[Run] = (), *masks: str) -> dict[str, Any]:
        """The fields of a step that fits these runs, by default all of the session's."""
        files = run_files(runs := runs or self.sessions[member])
        made = [file for file in files if file.startswith(self.realigned_stem(""))]
        given = [file for file in (*files, *masks) if file not in made]
        fields = {"key": member.label, "member": member, "runs": runs, "model": self.spec}
        return fields | {"files": given, "results": made}

    def sources(self) -> Iterator[Source]:
        places, groups = {}, dict[object, Alike]()
        for key, roi in self.rois.items():
            for name, size in self.places[key].items():
                title = self.study.labels.get(key, key) + (f", {size:,} voxels" if size else "")
                places[name] = (
                    self.parcels[key][name] if roi.atlas else Place(key, title, roi.two_sets)
                )
            how = Distance(distance=roi.distance, noise=roi.noise)
            group = Alike(how=how, spares_runs=roi.spares_runs, places={})
            groups.setdefault((how, roi.spares_runs), group).places[key] = list(self.places[key])
        two_sets = [key for key, roi in self.spec.rois.items() if roi.two_sets]
        fields: dict[str, Any] = {"groups": [*groups.values()], "two_sets": two_sets}
        parcels = (name for names in self.parcels.values() for name in names)
        fields |= {"atlases": list(self.parcels), "named": named_in_study(self.plan, parcels)}
        more: dict[str, Any] = {"checks": self.distinct_sessions(), "outline": self._outline}
        if places:
            steps = [MeasureSession(**self.on_runs(member), **fields) for member in self.sessions]
            yield Source(
                KEY, places, steps, list(self.sessions), "members", has_halves=True, **more
            )

    def steps(self) -> Iterator[Step]:
        yield from (*self._realignments(), *self._samplings())
        localizers = dict(map(self.localizer, self.sessions if self.contrasts else ()))
        for owner, runs in localizers.items():
            fields = self.on_runs(owner, runs)
            fields["model"] = self.spec.localizer_model
            yield mapping.FitLocalizer(**fields, contrasts=self.contrasts)
        for member, runs in self.sessions.items():
            yield mapping.MapSession(**self.on_runs(member), parts=self.parts)
            if self.spec.rois:
                selection = split_runs(runs)["selection"]
                yield mapping.MapResponsiveness(**self.on_runs(member, selection))
                yield self.selections[member]

    @cached_property
    def selections(self) -> dict[Member, SelectRois]:
        excluded = {key: self._excluded_rois([key]) for key in self.spec.rois}
        steps = {}
        for member in self.sessions:
            owner = self.localizer(member)[0].label if self.contrasts else ""
            contrasts = {k: self.map_file(owner, mapping.contrast_map(k)) for k in self.contrasts}
            atlases = {key: files[member] for key, files in self.imaging.atlases.items()}
            choices = {
                key: Choice(
                    places=self.places[key],
                    mask=roi.mask and self.mask(roi.mask, member),
                    exclude=[self.mask(m, member) for m in roi.exclude if m.file not in excluded],
                    exclude_rois=excluded[key],
                    hemisphere=roi.hemisphere,
                    contrast=contrasts.get(key, ""),
                    atlas=atlases.get(key),
                )
                for key, roi in self.spec.rois.items()
            }
            masks = (mask for roi in choices.values() for mask in (roi.mask, *roi.exclude))
            labelled = (file for atlas in atlases.values() for file in atlas.files)
            steps[member] = SelectRois(
                key=member.label,
                choices=choices,
                first_run=(first := self.raw_sessions[member][0]["bold"]),
                responsiveness=self.map_file(member.label, mapping.RESPONSIVENESS),
                midline_mm=self.spec.midline_mm,
                files=[first, *(mask.file for mask in masks if mask), *labelled],
                results=list(contrasts.values()),
            )
        return steps

    def inputs(self) -> Mapping[str, Sequence[str]]:
        """Sessions are hashed apart, so that a new subject does not reread the others."""
        tables = filter(None, (self.spec.runs if self.keys.fmri else "", self.spec.localizer))
        localizers = run_files(run for runs in self.raw_localizers.values() for run in runs)
        by_session = {member.label: run_files(runs) for member, runs in self.raw_sessions.items()}
        drawn = each_hemisphere(f for own in self.imaging.anatomy.values() for f in own.drawn_files)
        return {"": [*map(self.plan.path, tables), *localizers, *drawn], **by_session}

    def problems(self) -> Iterable[str]:
        from rsaflow.sources.fmri.checks import problems  # which imports this module

        return problems(self) if self.keys.fmri else ()

    def figures(self) -> Mapping[str, Figure]:
        return {f"quality_{member.label}": self._quality(member.label) for member in self.sessions}

    def facts(self) -> Mapping[str, Any]:
        return {
            "subjects": len({member.subject for member in self.sessions}),
            "runs": [len(runs) for runs in self.sessions.values()],
            "surface": is_surface(self.like),
            "parcels": {key: len(places) for key, places in self.parcels.items()},
            "cosines": any("comp" in name.lower() for name in self.spec.confounds or ()),
            "motion": any(run["motion"] for runs in self.sessions.values() for run in runs),
        }

    def _read(self, table: str | None) -> Sessions:
        return read_runs(self.plan.path(table), self.plan.imported) if table else {}

    def _fitted(self, session: Member, task: str, runs: list[Run]) -> list[Run]:
        """The runs as they are fitted: realigned to the session's first, if the study says so."""
        stems = (self.realigned_stem(key) for key in _run_keys(session, task, runs))
        return list(map(realigned_run, runs, stems, strict=True)) if self.spec.realign else runs

    def _outline(self) -> list[Stack]:
        """A subject who has the same conditions as two others adds nothing."""
        subjects: dict[str, dict[Member, tuple[str, ...]]] = {}
        for member in self.sessions:
            if not (session := self.loaded(member)):
                return []
            subjects.setdefault(member.subject, {})[member] = tuple(session.ids)
        stacks, seen = list[Stack](), Counter[object]()
        for sessions in subjects.values():
            seen[kind := frozenset(sessions.values())] += 1
            if seen[kind] <= 2:
                stacks += (Stack.standing_in(ids, KEY, member) for member, ids in sessions.items())
        return stacks

    def _samplings(self) -> Iterator[Step]:
        for member, runs in self.sessions.items():
            localizer = self.localizer(member)[1] if self.contrasts else []
            fields = self.on_runs(member, [*runs, *localizer])
            fields["runs"] = runs
            yield SampleRuns(
                **fields, localizer=localizer, localizer_model=self.spec.localizer_model
            )
        yield CompareSessions()

    def _realignments(self) -> Iterator[Step]:
        for member, main in self.raw_sessions.items() if self.spec.realign else ():
            onto: dict[str, Any] = {"reference": main[0]["bold"], "tr_s": self.spec.tr_s}
            localizer = self.localizer(member, raw=True)[1] if self.contrasts else []
            for task, runs in (("main", main), ("localizer", localizer)):
                for key, run in zip(_run_keys(member, task, runs), runs, strict=True):
                    files = [run["bold"], *run["sidecars"], main[0]["bold"]]
                    yield RealignRun(key=key, raw=run, files=files, **onto)

    def _quality(self, session: str) -> Figure:
        labels, drawn = self.study.labels, {} if is_surface(self.like) else self.places
        options = QualityPage(
            session=session,
            mean=self.map_file(session, mapping.MEAN),
            matrix=f"{self.plan.folder}/maps/{session}_desc-firstrun_design.tsv",
            voxels=self.voxels_file(session) if drawn else "",
            rois=[(labels.get(key, key), list(names)) for key, names in drawn.items()],
            atlases=[at for at, key in enumerate(drawn) if key in self.parcels],
        )
        files = list(filter(None, [options.mean, options.matrix, options.voxels]))
        shown = [(mapping.MapSession, [session], mapping.QUALITY_TABLES)]
        return self.page("session_quality", options, shown, files=files, quality=True)

    def _excluded_rois(self, chain: list[str]) -> list[str]:
        """The ROIs that the last of the chain excludes, which must not lead back into the chain."""
        where, rois = f"{self.plan.file}: fmri.rois.{chain[-1]}.exclude", self.spec.rois
        written = [mask.file for mask in rois[chain[-1]].exclude]
        names = [name for name in written if not name.lower().endswith(BRAIN_SUFFIXES)]
        for name in names:
            if name not in rois:
                hint = suggestion(name, rois)
                raise InputError(f"{where}: '{name}' is neither an ROI nor an image. {hint}")
            if name in chain:
                raise InputError(f"{where}: '{name}' would have to be chosen before itself.")
            if len(rois[name].sizes) > 1:
                raise InputError(
                    f"{where}: '{name}' has several sizes. Exclude an ROI that has one."
                )
            self._excluded_rois([*chain, name])
        return names


def _run_keys(session: Member, task: str, runs: Sequence[Run]) -> list[str]:
    return [f"{session.label}_task-{task}_run-{number + 1}" for number in range(len(runs))]
