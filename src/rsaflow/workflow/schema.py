"""The whole study file: the common keys, and those of every registered source and analysis."""

import json
import operator
from functools import cache, reduce
from pkgutil import resolve_name
from typing import Annotated, Any

from pydantic import BaseModel, Field, create_model, model_validator

from rsaflow.registry import ANALYSES, SOURCES
from rsaflow.study.base import Key
from rsaflow.study.schema import Figures, Study
from rsaflow.workflow.part import Part

MODULES = [name.partition(":")[0] for name in (*SOURCES, *ANALYSES)]


def source_parts() -> list[type[Part]]:
    return list(map(resolve_name, SOURCES))


def all_parts() -> list[type[Part]]:
    return [*source_parts(), *map(resolve_name, ANALYSES)]


@cache
def study_model() -> type[Study]:
    kinds = reduce(operator.or_, (kind for part in all_parts() for kind in part.figure_kinds))
    spec: Any = Annotated[kinds, Field(discriminator="kind")]
    draw: Any = (
        dict[Key, spec] | None,
        Field(None, description=Figures.model_fields["draw"].description),
    )
    figures = create_model("Figures", __base__=Figures, draw=draw)
    fields: dict[str, Any] = {
        name: (field.annotation, field)
        for part in all_parts()
        for name, field in _keys(part).model_fields.items()
    }
    sources = [name for part in source_parts() for name in list(_keys(part).model_fields)[:1]]

    def has_a_source(study: Study) -> Study:
        if not any(getattr(study, name) for name in sources):
            raise ValueError(f"there is no source. Add one of `{'`, `'.join(sources)}`.")
        return study

    checks: Any = {"has_a_source": model_validator(mode="after")(has_a_source)}
    return create_model(
        "Study", __base__=Study, __validators__=checks, figures=(figures, figures()), **fields
    )


def json_schema() -> str:
    """For editors."""
    return json.dumps(study_model().model_json_schema(), indent=1, ensure_ascii=False)


def _keys(part: type[Part]) -> type[BaseModel]:
    return part.__annotations__.get("keys") or create_model("NoKeys")


if __name__ == "__main__":
    print(json_schema())
