"""The jobs that measure a source's stack, join its pieces and save its RDMs in other forms."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from rsaflow.io.paths import Member
from rsaflow.workflow.plan import Plan
from rsaflow.workflow.resources import reading
from rsaflow.workflow.settings import Piece, Toolbox, ToolboxFile, export_files
from rsaflow.workflow.work import NOTES, Job, Source, Task

STEPS = "rsaflow.workflow.exports"


class Stacking:
    """Of one source."""

    def __init__(self, plan: Plan, source: Source) -> None:
        self.plan, self.source, self.stack = plan, source, plan.stack_file(source.key)
        self.means = [level for level in source.levels if level not in set(source.members)]
        jobs = {key: replace(job, piece=self._piece(key)) for key, job in source.jobs.items()}
        key = {"": source.key, "members": "{session}", "places": "{place}"}[source.split]
        self.measure = Task(
            measure_task(source.key), jobs, (*NOTES, *source.tables), source.needs, key
        )
        self.piece = self.stack.removesuffix(".h5") + f"/{key}.h5" if source.split else self.stack
        whole = piece_of(source, source.members, list(source.places), self.means)
        join = Job(f"{STEPS}:join_stack", piece=whole)
        self.join = Task(f"join_{source.key}", {source.key: join}, (), reading, source.key)
        halves = {place: Job(f"{STEPS}:export_halves", rdms=[place]) for place in source.places}
        self.halves = Task(f"export_halves_{source.key}", halves, (), reading, "{place}")
        self.halves_done = f"{plan.folder}/work/{self.halves.name}/{{place}}.done"

    @property
    def pieces(self) -> list[str]:
        return [self.piece.replace(self.measure.key, key) for key in self.source.jobs]

    @property
    def measured_tables(self) -> list[str]:
        source = self.source
        if source.split == "members":
            return [
                file
                for place in source.places
                for file in self._tables(f"{place}_{{session}}", place)
            ]
        if source.split == "places":
            return [export_files(self.plan.folder, m.name("{place}"))[0] for m in source.members]
        return self._tables_of(source.levels)

    @property
    def joined_tables(self) -> list[str]:
        return self._tables_of(self.means)

    @property
    def half_tables(self) -> list[str]:
        names = (level.name("{place}") for level in self.source.levels)
        return [f"{self.plan.folder}/rdms/half{k}/{name}.tsv" for name in names for k in (1, 2)]

    def _tables_of(self, levels: Sequence[Member]) -> list[str]:
        places = self.source.places
        return [f for place in places for m in levels for f in self._tables(m.name(place), place)]

    def _tables(self, name: str, place: str) -> list[str]:
        return export_files(self.plan.folder, name)[: 1 + self.source.places[place].two_sets]

    def _piece(self, key: str) -> Piece:
        source, members, places = self.source, self.source.members, list(self.source.places)
        if source.split == "members":
            members = [member for member in members if member.label == key]
        places = [key] if source.split == "places" else places
        return piece_of(source, members, places, members if source.split else source.levels)


def measure_task(source: str) -> str:
    return f"measure_{source}"


def piece_of(
    source: Source, members: Sequence[Member], places: list[str], exported: Sequence[Member] = ()
) -> Piece:
    return Piece(
        members=[(member.subject, member.session) for member in members],
        places=places,
        recordings=[source.recordings(member) for member in members],
        exported=[(level.subject, level.session) for level in exported],
    )


def toolbox_files(plan: Plan) -> Iterator[str]:
    return (f"{plan.folder}/rsatoolbox/{family}.hdf5" for family in plan.families)


def toolbox_task(plan: Plan) -> Task:
    files: dict[str, ToolboxFile] = {}
    for source in plan.sources.values():
        for name, place in source.places.items():
            empty = ToolboxFile(source=place.family, measure=place.distance, rdms=[])
            files.setdefault(place.family, empty).rdms.append(name)
    settings = Toolbox(study=plan.study.name, files=[*files.values()], categories=plan.categories)
    rdms = [name for file in files.values() for name in file.rdms]
    job = Job(f"{STEPS}:export_for_rsatoolbox", settings, rdms=rdms, columns=plan.categories)
    return Task("export_for_rsatoolbox", {"all": job}, (), reading, "all")
