"""A study, resolved: its sessions, its files, and the name of every RDM."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from pathlib import Path
from typing import Any

from rsaflow.errors import InputError, about, suggestion
from rsaflow.io.conditions import Conditions, read_conditions
from rsaflow.io.paths import SUMMARIES, Member, find_members, resolve
from rsaflow.models.catalogue import MODELS
from rsaflow.models.probe import shows_figures
from rsaflow.sources.fmri.readers.runs import Run, read_runs, realigned_run
from rsaflow.sources.fmri.rois import HALVES
from rsaflow.sources.fmri.settings import Roi
from rsaflow.sources.patterns.settings import Patterns
from rsaflow.sources.spikes.settings import Spikes
from rsaflow.sources.supplied.settings import ReadySource
from rsaflow.study.figures import Figure
from rsaflow.study.file_source import FileSource
from rsaflow.study.load import load_study
from rsaflow.study.schema import Images, Study
from rsaflow.workflow.figure_list import default_figures

# The folders of RDMs: from all the data, from each half of the runs, and across the halves.
WHOLE, TWO_SETS = "rdms", "rdms/two_sets"
MODELS_KEY = "image_models"
HALF_FOLDERS = tuple(f"rdms/{half}" for half in HALVES)


@dataclass(frozen=True)
class Source:
    key: str
    spec: Roi | Spikes | ReadySource | Images
    variants: tuple[str, ...]  # the names of its group RDMs: one, or one for each ROI size or model
    members: tuple[Member, ...]  # the sessions or subjects that give an RDM of their own

    @cached_property
    def means(self) -> dict[Member, list[list[Member]]]:
        """For each subject and for the group, the members to average, subject by subject."""
        subjects: dict[Member, list[Member]] = {}
        for member in self.members:
            subjects.setdefault(Member(member.subject), []).append(member)
        means = {subject: [own] for subject, own in subjects.items()}
        means[Member()] = list(subjects.values())
        return {member: parts for member, parts in means.items() if member not in self.members}

    @property
    def two_sets(self) -> bool:
        return isinstance(self.spec, Roi | Spikes | Patterns) and self.spec.two_sets


@dataclass(frozen=True)
class NamedRdm:
    source: Source
    variant: str
    member: Member

    @property
    def data(self) -> set[Member]:
        """The members whose data it rests on."""
        parts = self.source.means.get(self.member, [[self.member]])
        return {member for own in parts for member in own}


class Plan:
    def __init__(self, study: Study, file: Path) -> None:
        self.study, self.file = study, file
        self.folder = f"results/{study.name}"
        self.imported = f"{self.folder}/inputs"
        self.conditions_file = self.path(study.conditions)
        self.realigned = f"{self.folder}/realigned"
        self.raw_sessions = self._runs(study.fmri.runs if study.fmri else None)
        self.raw_localizers = self._runs(study.fmri.localizer if study.fmri else None)
        self.sessions = {m: self._fitted(m, "main", own) for m, own in self.raw_sessions.items()}
        self.by_label = {member.label: member for member in self.sessions}
        self.rois = study.fmri.rois if study.fmri else {}
        self.sources: dict[str, Source] = {}
        self.rdms: dict[str, NamedRdm] = {}
        self._name_rdms()

    def path(self, written: str) -> str:
        with about(self.file):
            return resolve(written, self.file, self.imported)

    def is_imported(self, path: str) -> bool:
        """Whether a rule makes this input, so that it may not exist yet."""
        return self.study.dataset is not None and path.startswith(f"{self.imported}/")

    def is_made(self, path: str) -> bool:
        return self.is_imported(path) or path.startswith(f"{self.realigned}/")

    @cached_property
    def conditions(self) -> Conditions | None:
        """The conditions table, unless a rule makes it."""
        made = self.is_imported(self.conditions_file)
        return None if made else read_conditions(self.conditions_file)

    @cached_property
    def categories(self) -> list[str]:
        if self.study.categories is not None:
            return self.study.categories
        return self.conditions.category_columns if self.conditions else []

    @property
    def columns(self) -> list[str]:
        """Those of the conditions table that are known before any job runs."""
        return list(self.conditions.columns) if self.conditions else self.categories

    @property
    def colour_by(self) -> str:
        return self.study.figures.colour_by or next(iter(self.categories), "")

    @cached_property
    def models(self) -> list[str]:
        """`all` leaves out the models that need a figure, if the first images show none."""
        if self.study.models == "all":
            images = self.conditions.images if self.conditions else {}
            split = shows_figures(images, self.study.images.background)
            return [name for name, model in MODELS.items() if split or not model.needs_figure]
        for name in self.study.models:
            if name not in MODELS:
                raise InputError(
                    f"{self.file}: models: there is no model '{name}'. {suggestion(name, MODELS)}"
                )
        return self.study.models

    @property
    def tested_models(self) -> list[str]:
        return list(dict.fromkeys([*self.models, *self.study.model_tests.also]))

    @property
    def groups(self) -> list[str]:
        """The group RDMs that are not models."""
        names = (name for source in self.sources.values() for name in source.variants)
        return [name for name in names if name not in self.tested_models]

    @property
    def explained(self) -> list[str]:
        """The RDMs against which the models are tested."""
        against = self.study.model_tests.against
        return [] if not self.tested_models else self.groups if against is None else against

    @cached_property
    def figures(self) -> dict[str, Figure]:
        if self.study.figures.draw is not None:
            return self.study.figures.draw
        two_sets = [name for name in self.groups if self.rdms[name].source.two_sets]
        groups = self.groups or self.tested_models
        return default_figures(
            groups,
            two_sets,
            self.explained,
            self.study.clustering.rdms,
            self.study.compare,
            self.categories,
            self.conditions,
        )

    @cached_property
    def pairs(self) -> dict[str, tuple[str, str]]:
        """The pairs to test: those under `compare`, and those whose tests a figure shows."""
        shown = [
            (spec.rdms[0], spec.rdms[1])
            for spec in self.figures.values()
            if spec.kind in ("scatter", "single_conditions")
        ]
        return {f"{a}_vs_{b}": (a, b) for a, b in (*self.study.compare, *shown)}

    def rdm(self, name: str, where: str) -> NamedRdm:
        if name not in self.rdms:
            hint = suggestion(
                name,
                (key for key, own in self.rdms.items() if not own.member.label or "_sub-" in name),
            )
            raise InputError(f"{self.file}: {where}: there is no RDM '{name}'. {hint}")
        return self.rdms[name]

    def rdm_file(self, name: str, folder: str = WHOLE) -> str:
        return f"{self.folder}/{folder}/{name}.tsv"

    def label(self, name: str) -> str:
        """What figures call an RDM."""
        rdm, labels = self.rdms[name], self.study.labels
        if name in labels:
            return labels[name]
        if name in self.models:
            return MODELS[name].title
        size = rdm.variant.removeprefix(rdm.source.key).removeprefix("_size-")
        group = labels.get(rdm.source.key, rdm.source.key) + (size and f", {int(size):,} voxels")
        parts = [
            labels.get(rdm.variant, group),
            rdm.member.subject and f"subject {rdm.member.subject.removeprefix('sub-')}",
            rdm.member.session and f"session {rdm.member.session.removeprefix('ses-')}",
        ]
        return ", ".join(filter(None, parts))

    def member_files(self, spec: FileSource, written: str) -> dict[Member, str]:
        """The file of each subject and session that a source's path stands for."""
        template = self.path(written)
        wanted = {"subject": spec.subjects, "session": spec.sessions}
        for name, values in wanted.items():
            if values and f"{{{name}}}" not in template:
                raise InputError(f"{self.file}: `{name}s` needs {{{name}}} in the path {written}.")
        if all(values or f"{{{name}}}" not in template for name, values in wanted.items()):
            members = [
                Member(*both) for both in product(spec.subjects or [""], spec.sessions or [""])
            ]
        else:
            members = [
                member
                for member in find_members(template)
                if member.subject in (spec.subjects or [member.subject])
                and member.session in (spec.sessions or [member.session])
            ]
            for member in members if not spec.subjects else ():
                if member.subject.lower() in SUMMARIES:
                    raise InputError(
                        f"{member.fill(template)}: this would count as a subject. List the real "
                        "ones under this source's `subjects`."
                    )
            for name, values in wanted.items():
                if lacking := set(values) - {getattr(member, name) for member in members}:
                    raise InputError(f"{template}: there is no file for {name} '{min(lacking)}'.")
        return {member: member.fill(template) for member in members}

    def localizer(self, session: Member, raw: bool = False) -> tuple[Member, list[Run]]:
        """A session's own localizer runs, or else all of its subject's."""
        owner, runs = session, self.raw_localizers.get(session)
        if not runs:
            owner = Member(session.subject)
            tables = self.raw_localizers.items()
            runs = [run for member, own in tables if Member(member.subject) == owner for run in own]
        if not runs:
            raise InputError(f"{self.file}: the localizer table has no run of {owner.label}.")
        if self.study.fmri and self.study.fmri.realign and not raw:
            return session, self._fitted(session, "localizer", runs)
        return owner, runs

    def realigned_stem(self, session: str, task: str, number: object) -> str:
        return f"{self.realigned}/{session}_task-{task}_run-{number}"

    def _fitted(self, session: Member, task: str, runs: list[Run]) -> list[Run]:
        """The runs as they are fitted: realigned to the session's first, if the study says so."""
        if not (self.study.fmri and self.study.fmri.realign):
            return runs
        return [
            realigned_run(run, self.realigned_stem(session.label, task, number))
            for number, run in enumerate(runs, start=1)
        ]

    def _runs(self, table: str | None) -> dict[Member, list[Run]]:
        return read_runs(self.path(table), self.imported) if table else {}

    def _list_sources(self) -> Iterator[Source]:
        for key, roi in self.rois.items():
            sizes = tuple(f"{key}_size-{size}" for size in roi.sizes)
            yield Source(key, roi, sizes or (key,), tuple(self.sessions))
        for key, spikes in self.study.spikes.items():
            yield Source(key, spikes, (key,), (Member(),))
        ready: Iterable[tuple[str, ReadySource]] = (
            *self.study.patterns.items(),
            *self.study.rdms.items(),
        )
        for key, spec in ready:
            yield Source(key, spec, (key,), tuple(self.member_files(spec, spec.file)))
        if self.models:
            yield Source(MODELS_KEY, self.study.images, tuple(self.models), (Member(),))

    def _name_rdms(self) -> None:
        owners: dict[str, Source] = {}  # in one letter case, as on macOS and Windows disks
        for source in self._list_sources():
            levels = product(source.variants, (*source.means, *source.members))
            rdms = {member.name(name): NamedRdm(source, name, member) for name, member in levels}
            for name in (source.key, *rdms):
                if owners.setdefault(name.casefold(), source) is not source:
                    raise InputError(
                        f"{self.file}: two sources would be named '{name}'. Rename one."
                    )
            self.sources[source.key] = source
            self.rdms |= rdms


def load_plan(file: Path, overrides: Mapping[str, Any] | None = None) -> Plan:
    shown = file.relative_to(Path.cwd()) if file.is_relative_to(Path.cwd()) else file
    return Plan(load_study(shown, overrides), shown)
