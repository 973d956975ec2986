"""A step is one job: its typed settings, what it reads, and its work."""

import re
from collections.abc import Mapping, Sequence
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, NamedTuple

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, PlainSerializer

from rsaflow.errors import about
from rsaflow.io.paths import each_hemisphere
from rsaflow.io.results import Caution
from rsaflow.rdm import shared_ids
from rsaflow.study.schema import FigureSpec
from rsaflow.workflow import resources

if TYPE_CHECKING:
    from rsaflow.workflow.runtime import Running


class Settings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)


def _pack(settings: BaseModel) -> list[Any]:
    kind, values = type(settings), settings.model_dump(mode="json", exclude_unset=True)
    return [f"{kind.__module__}:{kind.__qualname__}", values]


def _unpack(value: Any) -> Any:
    return resolve_name(value[0]).model_validate(value[1]) if isinstance(value, list) else value


# Settings of any class, which travel as JSON: Snakemake ignores changes to an object.
AnySettings = Annotated[Any, PlainSerializer(_pack), BeforeValidator(_unpack)]
Files = Annotated[Sequence[str], AfterValidator(each_hemisphere)]


class Table(NamedTuple):
    about: str = ""  # its heading in the report; '' keeps it out
    columns: Sequence[str] = ()  # which lead, and are there even with no rows
    gathered: bool = True  # under stats/; otherwise its pieces are only for a figure
    order: str = ""  # a column of numbers to sort it by
    most_shown: int = 300  # rows in the report


NOTE_COLUMNS = ("source", "member", "kind", "id", "note")
CAUTIONS = {"cautions": Table(columns=Caution._fields)}
NOTES = {
    "exclusions": Table("What was left out, and why", NOTE_COLUMNS),
    "notes": Table("All notes on the inputs", NOTE_COLUMNS),
}


class Step(Settings):
    """It reruns when a field changes, so a subclass adds what it uses and no more."""

    tables: ClassVar[Mapping[str, Table]] = {}  # of which each job writes a piece
    key: str = "all"  # among the steps of its class
    files: Files = ()  # the study's own files that it reads
    rdms: Sequence[str] = ()  # the RDMs whose stacks it reads
    results: Files = ()  # other jobs' files, where its rule cannot list them itself
    columns: Sequence[str] = ()  # those of the conditions table that matter, besides `id`
    images: bool = False
    modules: Sequence[str] = ()  # code that it imports by name
    threads: int = 1

    def run(self, job: Running) -> None:
        raise NotImplementedError

    def rehearse(self, job: Running) -> None:
        """Quickly raise what `run` would. This job has stacks and conditions, and no files."""

    def needs(self, size: resources.Size) -> tuple[float, float]:
        """Megabytes and seconds, above the least."""
        megabytes = 25 * min(size.text, 150) + 300 * size.pairs + 12 * size.run
        return megabytes, size.text + size.series / 10

    @property
    def job(self) -> str:
        return f"{self.rule()}/{self.key}"

    @classmethod
    def rule(cls) -> str:
        return re.sub(r"(?<!^)(?=[A-Z])", "_", cls.__name__).lower()

    @classmethod
    def piece(cls, folder: str, key: str, table: str) -> str:
        """Where one job leaves its rows of a table."""
        return f"{folder}/work/{cls.rule()}/{key}/{table}.tsv"


class Figure(Step):
    """The job that saves the table behind a figure, and then draws that table."""

    page: str  # '<folder>.figures.<kind>'
    options: AnySettings = Settings()
    shown: Mapping[str, Sequence[str]] = {}  # the pieces of each table that it shows
    labels: Mapping[str, str] = {}
    quality: bool = False  # it belongs under quality control
    colour_by: str = ""
    seed: int = 0
    alpha: float = 0.05
    scaling: str = "percentiles"

    def run(self, job: Running) -> None:
        self.rehearse(job)
        resolve_name("rsaflow.workflow.drawing:draw_figure")(job, self)  # matplotlib is slow

    def rehearse(self, job: Running) -> None:
        if isinstance(spec := self.options, FigureSpec):
            with about(f"figure '{self.key}'"):
                spec.require_levels([len(job.conditions.levels(name)) for name in spec.columns])
            with about(" against ".join(f"'{name}'" for name in self.rdms)):
                if spec.in_common:
                    shared_ids(*(job.stack(name).conditions for name in self.rdms))

    def needs(self, size: resources.Size) -> tuple[float, float]:
        return resources.drawing(size)
