"""The one interface between the workflow and each kind of source or analysis."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from inspect import getfile
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from pydantic import BaseModel

from rsaflow.discover.found import Choices, Found
from rsaflow.study.figures import FigureSpec
from rsaflow.workflow.work import Figure, Source, Table, Task

if TYPE_CHECKING:
    from rsaflow.workflow.plan import Plan


class Part:
    """Override what applies. Any method may raise an `InputError`, which `check` then lists."""

    # Annotate this with a model of the study file's top-level keys that the part adds.
    keys: BaseModel
    tables: ClassVar[Mapping[str, Table]] = {}
    figure_kinds: ClassVar[Sequence[type[FigureSpec]]] = ()  # that `figures.draw` may ask for
    example: ClassVar[str] = ""  # YAML for a drafted study with no data

    def __init__(self, plan: "Plan") -> None:
        self.plan, self.study, self.keys = plan, plan.study, plan.study

    @classmethod
    def discover(cls, folders: Sequence[Path], choices: Choices) -> Iterable[Found]:
        """What `init` finds for it."""
        return ()

    def sources(self) -> Iterable[Source]:
        return ()

    def models(self) -> Iterable[str]:
        """The RDMs that explain others, and are not themselves to be explained."""
        return ()

    def tasks(self) -> Iterable[Task]:
        return ()

    def inputs(self) -> Mapping[str, Sequence[str]]:
        """Files that no job names (under ''), and sets of files to hash in a job of their own."""
        return {}

    def targets(self) -> Mapping[str, Sequence[str]]:
        """For a stage such as `maps` or `all`, its files that no table or figure needs."""
        return {}

    def halves(self) -> Iterable[str]:
        """The group RDMs whose halves are to be saved as tables."""
        return ()

    def problems(self) -> Iterable[str]:
        """What can be found wrong before any job runs."""
        return ()

    def default_figures(self) -> Iterable[tuple[str, FigureSpec]]:
        """Of its `figure_kinds`, for a study with no `figures.draw`."""
        return ()

    def figure(self, name: str, spec: Any) -> Figure:
        """One of its `figure_kinds`, drawn by the module of that name in its `figures`."""
        return replace(self.page(spec.kind), options=spec, rdms=spec.rdms, columns=spec.columns)

    def figures(self) -> Mapping[str, Figure]:
        """Those that it always draws."""
        return {}

    def methods(self) -> str:
        """Its sentences of the report's methods, as a Jinja template."""
        file = self.beside("methods.html")
        return file.read_text(encoding="utf-8") if file.exists() else ""

    def facts(self) -> Mapping[str, Any]:
        """Plain values for that template, beyond the study file."""
        return {}

    def beside(self, name: str) -> Path:
        return Path(getfile(type(self))).with_name(name)

    def page(self, kind: str, *arguments: Any, **keys: Any) -> Figure:
        package = type(self).__module__.rpartition(".")[0]
        return Figure(f"{package}.figures.{kind}", *arguments, **keys)
