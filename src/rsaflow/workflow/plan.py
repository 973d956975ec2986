"""A study, resolved: its parts, its sources, and the name of every RDM."""

import re
from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

from rsaflow.errors import InputError, about, suggestion
from rsaflow.io.conditions import Conditions, check_categories, read_conditions
from rsaflow.io.participants import OwnLabels, Participants, read_own_labels, read_participants
from rsaflow.io.paths import Member, identity, resolve
from rsaflow.stacks.stack import Recording
from rsaflow.study.comparators import Scoring
from rsaflow.study.schema import FigureSpec, Study, load_study
from rsaflow.workflow.part import Part
from rsaflow.workflow.schema import all_parts, study_model
from rsaflow.workflow.source import Place, Source


class NamedRdm(NamedTuple):
    source: Source
    place: str
    member: Member

    @property
    def about(self) -> Place:
        return self.source.places[self.place]

    @property
    def members(self) -> list[Member]:
        """Those whose data it rests on."""
        return [member for member in self.source.members if self.member.holds(member)]


class Plan:
    def __init__(self, study: Study, file: Path) -> None:
        self.study, self.file = study, file
        self.folder = f"results/{study.name}"
        self.imported = f"{self.folder}/inputs"
        self._paths: dict[str, str] = {}
        self.conditions_file = self.path(study.conditions)
        self.parts = [part(self) for part in all_parts()]
        self.sources: dict[str, Source] = {}
        self.families: dict[str, Source] = {}
        self.rdms: dict[str, NamedRdm] = {}
        self._first_names: dict[object, str] = {}
        self._name_rdms()

    def part[P: Part](self, kind: type[P]) -> P:
        return next(part for part in self.parts if isinstance(part, kind))

    def path(self, written: str) -> str:
        if written not in self._paths:  # each session asks for each ROI's mask
            with about(self.file):
                self._paths[written] = resolve(written, self.file, self.imported)
        return self._paths[written]

    def is_imported(self, path: str) -> bool:
        """Whether a rule makes this input, so that it may not exist yet."""
        return self.study.dataset is not None and path.startswith(f"{self.imported}/")

    def recording(self, file: str) -> Recording:
        """A file of recordings, under one name however it is linked."""
        return (f"file {self._first_names.setdefault(identity(file), file)}",)

    def stack_file(self, source: str) -> str:
        return f"{self.folder}/work/stacks/{source}.h5"

    @cached_property
    def conditions(self) -> Conditions | None:
        """The conditions table, unless a rule makes it."""
        made = self.is_imported(self.conditions_file)
        return None if made else read_conditions(self.conditions_file)

    @cached_property
    def participants(self) -> Participants | None:
        written = self.study.participants
        return read_participants(self.path(written)) if written else None

    @cached_property
    def own_labels(self) -> OwnLabels:
        if not self.study.own_labels:
            return OwnLabels("", {})
        known = self.conditions.ids if self.conditions else None
        return read_own_labels(self.path(self.study.own_labels), known)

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
        return list(dict.fromkeys(name for part in self.parts for name in part.models()))

    @cached_property
    def groups(self) -> list[str]:
        """The group RDMs that are neither models nor parcels."""
        names = (name for source in self.sources.values() for name in source.regions)
        return [name for name in names if name not in self.models]

    @cached_property
    def figures(self) -> Mapping[str, FigureSpec]:
        """Those that the study asks for, or else the default ones."""
        if self.study.figures.draw is not None:
            return self.study.figures.draw
        return {name: spec for part in self.parts for name, spec in part.default_figures()}

    def rdm(self, name: str, where: str) -> NamedRdm:
        if name not in self.rdms:
            known = (
                key for key, rdm in self.rdms.items() if not rdm.member.label or "_sub-" in name
            )
            hint = suggestion(name, known)
            if any(rdm.about.parcel and rdm.about.family == name for rdm in self.rdms.values()):
                hint = "That is an atlas. Name a parcel, or give it to `model_comparisons`."
            raise InputError(f"{self.file}: {where}: there is no RDM '{name}'. {hint}")
        return self.rdms[name]

    def label(self, name: str) -> str:
        """What figures call an RDM, or a column."""
        labels = self.study.labels
        if name in labels or name not in self.rdms:
            return labels.get(name, name)
        rdm = self.rdms[name]
        who = zip(("subject", "session"), rdm.member.path, strict=False)
        named = (f"{kind} {value}" for kind, value in who if value)
        return ", ".join([labels.get(rdm.place, rdm.about.title), *named])

    def predictions(self, spec: Scoring, where: str) -> dict[str, str]:
        """The labels of the models that an analysis names, each an RDM or a column."""
        for name in (names := [*spec.scored, *spec.given]):
            if name in self.rdms and name in self.columns:
                raise InputError(
                    f"{self.file}: {where}: '{name}' is both an RDM and a column. Rename one."
                )
            if name not in self.rdms:
                self._check_column(name, f"{self.file}: {where}")
        return {name: self.label(name) for name in names}

    def _check_column(self, name: str, where: str) -> None:
        if name not in self.columns:
            hint = suggestion(name, [*self.groups, *self.models, *self.columns])
            raise InputError(f"{where}: there is no RDM or column '{name}'. {hint}")
        if self.conditions:
            check_categories(self.conditions, name)
            if graded(self.conditions.levels(name)):
                raise InputError(
                    f"{where}: column '{name}' holds numbers, and as a model a column says only "
                    "'same' or 'different'. For graded distances, give an RDM under `rdms`; for "
                    "categories, name them with words or number them 1, 2, 3…"
                )

    def _name_rdms(self) -> None:
        owners: dict[str, object] = {}  # in one letter case, as on macOS and Windows disks
        for source in (source for part in self.parts for source in part.sources()):
            self.sources[source.key] = source
            for (place, described), level in product(source.places.items(), source.levels):
                self.rdms[level.name(place)] = NamedRdm(source, place, level)
                self.families[described.family] = source
                owner = source, described.family
                for name in (described.family, level.name(place)):
                    if owners.setdefault(name.casefold(), owner) != owner:
                        raise InputError(
                            f"{self.file}: two sources would be named '{name}'. Rename one."
                        )


def graded(levels: Sequence[str]) -> bool:
    """Three numbers or more, other than a plain numbering of categories."""
    if len(levels) < 3 or not all(re.fullmatch(r"-?\d+([.,]\d+)?", level) for level in levels):
        return False
    numberings = ({str(start + step) for step in range(len(levels))} for start in (0, 1))
    return set(levels) not in numberings


def load_plan(file: Path, overrides: Mapping[str, Any] | None = None) -> Plan:
    shown = file.relative_to(Path.cwd()) if file.is_relative_to(Path.cwd()) else file
    return Plan(load_study(shown, study_model(), overrides), shown)
