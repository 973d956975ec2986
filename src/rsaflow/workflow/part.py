"""The one interface between the workflow and each kind of source or analysis."""

import sys
from collections.abc import Iterable, Mapping, Sequence
from inspect import getfile
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from pydantic import BaseModel

from rsaflow.study.schema import FigureSpec
from rsaflow.workflow.source import Source
from rsaflow.workflow.step import Figure, Settings, Step, Table

if TYPE_CHECKING:
    from rsaflow.workflow.plan import Plan

# A class of steps, the keys of some of them, and some of their tables.
Pieces = tuple[type[Step], Sequence[str], Iterable[str]]


class Part:
    """Override what applies. Any method may raise an `InputError`, which `check` then lists."""

    # Annotate this with a model of the study file's top-level keys that the part adds.
    keys: BaseModel
    tables: ClassVar[Mapping[str, Table]] = {}  # written even if no step has a piece of them
    figure_kinds: ClassVar[Sequence[type[FigureSpec]]] = ()  # that `figures.draw` may ask for
    discover: ClassVar[str] = ""  # 'module:function', from `init`'s folders and choices to `Found`s
    example: ClassVar[str] = ""  # YAML for a drafted study with no data

    def __init__(self, plan: Plan) -> None:
        self.plan, self.study, self.keys = plan, plan.study, plan.study

    def sources(self) -> Iterable[Source]:
        return ()

    def models(self) -> Iterable[str]:
        """The RDMs that explain others, and are not themselves to be explained."""
        return ()

    def steps(self) -> Iterable[Step]:
        """One that reads only stacks and the study's files needs no rule of its own."""
        return ()

    def inputs(self) -> Mapping[str, Sequence[str]]:
        """Files that no job names (under ''), and sets of files to hash in a job of their own."""
        return {}

    def halves(self) -> Iterable[str]:
        """The families of RDMs whose halves are to be saved as tables."""
        return ()

    def problems(self) -> Iterable[str]:
        """What can be found wrong before any job runs."""
        return ()

    def remarks(self) -> Iterable[str]:
        """What `check` should say of a study that it passes."""
        return ()

    def default_figures(self) -> Iterable[tuple[str, FigureSpec]]:
        """Of its `figure_kinds`, for a study with no `figures.draw`."""
        return ()

    def figure(self, name: str, spec: Any) -> Figure:
        """One of its `figure_kinds`."""
        return self.page(
            spec.kind, spec, self.shown(name, spec), rdms=spec.rdms, columns=spec.columns
        )

    def shown(self, name: str, spec: Any) -> Iterable[Pieces]:
        """The tests that such a figure shows."""
        return ()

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

    def page(
        self,
        kind: str,
        options: BaseModel | None = None,
        shown: Iterable[Pieces] = (),
        *,
        rdms: Sequence[str] = (),
        columns: Sequence[str] = (),
        labels: Mapping[str, str] | None = None,
        files: Sequence[str] = (),
        quality: bool = False,
    ) -> Figure:
        """The figure that `kind`, in its module or else beside it, draws. It also reads `files`."""
        plan, module = self.plan, type(self).__module__
        if getattr(vars(sys.modules[module]).get(kind), "__module__", "") != module:
            module = f"{module.rpartition('.')[0]}.{getattr(options, 'drawn_in', 'figures')}"
        tables = {
            table: [step.piece(plan.folder, key, table) for key in keys]
            for step, keys, names in shown
            for table in names
        }
        return Figure(
            page=f"{module}.{kind}",
            options=options or Settings(),
            shown=tables,
            labels={**{name: plan.label(name) for name in rdms}, **(labels or {})},
            quality=quality,
            colour_by=plan.colour_by,
            seed=self.study.seed,
            **self.study.inference.model_dump(include={"alpha", "scaling"}),
            rdms=rdms,
            results=[*(file for pieces in tables.values() for file in pieces), *files],
            columns=["label", *filter(None, [plan.colour_by]), *columns],
            images=bool(rdms),
            modules=["rsaflow.workflow.drawing", module],
        )
