"""The study's `model_comparisons`: models against each subject, under the noise ceiling."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property

from rsaflow.analyses.model_comparison.comparing import CONTRAST_TABLES, TABLES, CompareModels
from rsaflow.analyses.model_comparison.settings import ContrastPage, Keys, ModelComparison
from rsaflow.analyses.sides import Sides, sides_of
from rsaflow.analyses.subjects import members_of, on_subjects, require_everyone, subjects_of
from rsaflow.errors import InputError, Problems, about, listing, suggestion
from rsaflow.io.participants import label_files
from rsaflow.io.paths import Member
from rsaflow.study.comparators import Generalisation
from rsaflow.workflow.part import Part
from rsaflow.workflow.step import Figure


class ModelComparisons(Part):
    keys: Keys

    def steps(self) -> Sequence[CompareModels]:
        return self._steps

    def inputs(self) -> Mapping[str, Sequence[str]]:
        written, labels = self.study.participants, self.study.own_labels
        files = list(label_files(self.plan.path(labels)).values()) if labels else []
        return {"": [self.plan.path(written), *files] if written else files}

    def problems(self) -> Sequence[str]:
        """Both tables are read, even if no analysis uses them yet."""
        _ = self.plan.participants, self.plan.own_labels
        return ()

    def remarks(self) -> Iterator[str]:
        for sides in (sides for step in self._steps for sides in step.contrasts):
            for reason in dict.fromkeys(sides.left_out.values()):
                who = listing(name for name, why in sides.left_out.items() if why == reason)
                yield f"the contrast '{sides.contrast}' leaves out {who}, with {reason}."

    def labels(self, step: CompareModels) -> dict[str, str]:
        """Of its models and RDMs."""
        spec, label = step.spec, self.plan.label
        labels = self.plan.predictions(spec, f"model_comparisons.{step.key}")
        labels |= {key: f"{label(model)} (own)" for key, model in spec.own.items()}
        labels |= {key: key for key in spec.weighted} | {r: label(r) for r in step.explained}
        atlases = {rdm: self.plan.rdms[rdm].about.family for rdm in step.parcels}
        if len(set(atlases.values())) > 1:
            labels |= {rdm: f"{label(key)}: {label(rdm)}" for rdm, key in atlases.items()}
        return labels

    def figures(self) -> Mapping[str, Figure]:
        figures = {}
        for step in self._steps:
            name, spec, labels = step.key, step.spec, self.labels(step)
            kind = "model_grid" if step.explained[1:] else "model_comparison"
            shown = [(CompareModels, [name], TABLES)]
            figures[f"model_comparison_{name}"] = self.page(kind, spec, shown, labels=labels)
            for key, contrast in spec.contrasts.items():
                options = ContrastPage(name=key, contrast=contrast)
                shown = [(CompareModels, [name], CONTRAST_TABLES)]
                page = self.page("model_contrast", options, shown, labels=labels)
                if figures.setdefault(f"model_contrast_{name}_{key}", page) is not page:
                    raise InputError(f"{self.plan.file}: rename the contrast '{key}' of '{name}'.")
        return figures

    @cached_property
    def _steps(self) -> list[CompareModels]:
        problems, steps = Problems(), []
        for name, spec in self.keys.model_comparisons.items():
            with problems.noted():
                steps.append(self._step(name, spec, f"model_comparisons.{name}"))
        problems.raise_any()
        return steps

    def _step(self, name: str, spec: ModelComparison, where: str) -> CompareModels:
        plan, problems, contrasts = self.plan, Problems(), list[Sides]()
        members, models = members_of(plan, spec, where), plan.predictions(spec, where)
        subjects = subjects_of(member for held in members.values() for member in held)
        own_rdms = [model for model in spec.own_models if model in plan.rdms]
        own_columns = [model for model in spec.own_models if model not in plan.rdms]
        for model in spec.own_models:
            with problems.noted(), about(f"{plan.file}: {where}.own_models"):
                self._check_own(model, subjects)
        for key, contrast in spec.contrasts.items():
            participants = plan.participants if contrast.column else None
            with problems.noted(), about(f"{plan.file}: {where}.contrasts.{key}"):
                contrasts += sides_of(key, contrast, members, participants, spec.counts)
        problems.raise_any()
        columns = [*spec.pairs.between, *spec.pairs.within, *own_columns]
        fields = on_subjects(plan, name, where, members, [*models, *own_rdms], columns)
        generalise = self._generalise(spec, members, where)
        return CompareModels(**fields, spec=spec, generalise=generalise, contrasts=contrasts)

    def _generalise(
        self, spec: ModelComparison, members: Mapping[str, Sequence[Member]], where: str
    ) -> Generalisation:
        alone = [rdm for rdm, held in members.items() if len(subjects_of(held)) == 1]
        generalise = spec.generalise or ("conditions" if len(alone) == len(members) else "both")
        if alone and generalise != "conditions":
            raise InputError(
                f"{self.plan.file}: {where}: '{alone[0]}' is one subject or one pooled recording, "
                "which cannot show how subjects vary; sessions are not subjects. Set `generalise: "
                "conditions`, or name the group RDM of a source with several subjects."
            )
        return generalise

    def _check_own(self, model: str, subjects: Sequence[Member]) -> None:
        plan, columns = self.plan, self.plan.own_labels.columns
        if model in plan.rdms and model in columns:
            raise InputError(f"'{model}' is both an RDM and a column of `own_labels`. Rename one.")
        if model in plan.rdms and plan.rdms[model].members[0].subject:
            require_everyone(subjects, plan.rdms[model].members, f"'{model}'", "Add their files")
        elif model in plan.rdms or model in plan.columns:
            raise InputError(f"'{model}' is the same for all subjects. Move it to `models`.")
        elif model not in columns:
            hint = suggestion(model, [*plan.groups, *columns])
            raise InputError(f"there is no RDM or column of `own_labels` '{model}'. {hint}")
        elif flat := [
            who.label
            for who, labels in columns[model].items()
            if who in subjects and not 1 < len(set(labels.values())) < len(labels)
        ]:
            raise InputError(
                f"'{model}' predicts the same for every pair of {listing(flat)}, who have one "
                "label only, or none twice. List such subjects under `leave_out`."
            )
