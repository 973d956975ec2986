"""For each atlas that a model comparison names: its scores as maps, and as a short table."""

from collections.abc import Iterator, Mapping
from functools import cached_property

from rsaflow.analyses.model_comparison.analysis import ModelComparisons
from rsaflow.analyses.model_comparison.comparing import CompareModels
from rsaflow.analyses.parcels.mapping import READ, STATS, MapParcels, Painted, ParcelPage
from rsaflow.io.brains import ending, is_surface
from rsaflow.io.paths import file_safe
from rsaflow.sources.fmri.source import FmriSource
from rsaflow.sources.imaging import Imaging
from rsaflow.sources.patterns.source import PatternSources
from rsaflow.study.imaging import Anatomy
from rsaflow.workflow.part import Part
from rsaflow.workflow.step import Figure


class Parcels(Part):
    @cached_property
    def _sources(self) -> dict[str, Imaging]:
        """By the keys of their atlases."""
        sources = (
            self.plan.part(FmriSource).imaging,
            *self.plan.part(PatternSources).imaging.values(),
        )
        return {key: imaging for imaging in sources for key in imaging.atlases}

    @cached_property
    def _mapped(self) -> list[tuple[CompareModels, MapParcels]]:
        comparisons = self.plan.part(ModelComparisons).steps()
        named = (
            (step, key) for step in comparisons for key in step.spec.rdm if key in self._sources
        )
        return [(step, self._step(step, key)) for step, key in named]

    def steps(self) -> list[MapParcels]:
        return [step for _, step in self._mapped]

    def remarks(self) -> Iterator[str]:
        compared = {step.family for step in self.steps()}
        for key, imaging in self._sources.items():
            if key not in compared:
                yield f"to map models' scores over '{key}', name it as a model comparison's `rdm`."
            elif not self._drawable(imaging):
                yield f"the maps of '{key}' are saved but not drawn, for want of a `mesh`."

    def figures(self) -> Mapping[str, Figure]:
        figures = {}
        for comparison, step in self._mapped:
            if self._drawable(imaging := self._sources[step.family]):
                name = f"parcels_{step.comparison}_{step.family}"
                figures[name] = self._figure(comparison, step, imaging)
        return figures

    def _drawable(self, imaging: Imaging) -> bool:
        member, image = next(iter(imaging.images.items()))
        return not is_surface(image) or imaging.anatomy[member] != Anatomy()

    def _step(self, comparison: CompareModels, family: str) -> MapParcels:
        spec, plan, imaging = comparison.spec, self.plan, self._sources[family]
        member, atlas = next(iter(imaging.atlases[family].items()))
        image, models, maps = imaging.images[member], [*spec.models, *spec.own, *spec.weighted], []
        start = f"{plan.folder}/maps/group_comparison-{comparison.key}_atlas-{family}"
        safe = [file_safe(model).casefold() for model in models]
        for contrast in (None, *(key for key, stated in spec.contrasts.items() if not stated.rdms)):
            for at, model in enumerate(models):
                name = file_safe(model) + f"-{at + 1}" * (safe.count(safe[at]) > 1)
                stem = f"{start}{f'_contrast-{contrast}' * bool(contrast)}_model-{name}"
                files = {stat: f"{stem}_stat-{stat}_statmap{ending(image)}" for stat in STATS}
                maps.append(Painted(model=model, contrast=contrast, files=files))
        places = plan.families[family].places
        return MapParcels(
            key=f"{comparison.key}/{family}",
            comparison=comparison.key,
            family=family,
            titles={name: plan.label(name) for name in places if places[name].family == family},
            atlas=atlas,
            image=image,
            maps=maps,
            files=[*atlas.files, image],
            results=[CompareModels.piece(plan.folder, comparison.key, table) for table in READ],
        )

    def _figure(self, comparison: CompareModels, step: MapParcels, imaging: Imaging) -> Figure:
        spec, member = comparison.spec, next(iter(imaging.images))
        most = imaging.most_drawn
        page = ParcelPage(
            maps=list(step.maps[:most]),
            left_out=len(step.maps[most:]),
            backdrop=imaging.backdrop(member),
            whose=member.label * (len(set(imaging.atlases[step.family].values())) > 1),
            spec=spec,
        )
        labels = self.plan.part(ModelComparisons).labels(comparison)
        files = [*(one.files["score"] for one in page.maps), *page.backdrop.drawn_files]
        shown = [(MapParcels, [step.key], MapParcels.tables)]
        return self.page("parcel_maps", page, shown, labels=labels, files=files)
