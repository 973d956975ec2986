"""Reading a study file."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from rsaflow.errors import InputError, suggestion
from rsaflow.study.schema import Study
from rsaflow.study.syntax import read_yaml


def load_study(path: Path, model: type[Study], overrides: Mapping[str, Any] | None = None) -> Study:
    """The validated study, or an error that lists what is wrong with it."""
    try:
        return model.model_validate(_merged(read_yaml(path), overrides or {}))
    except ValidationError as error:
        raise InputError("\n".join(_problem(path, item) for item in error.errors())) from None


def _merged(data: Any, overrides: Any) -> Any:
    if not (isinstance(data, Mapping) and isinstance(overrides, Mapping)):
        return overrides
    return {**data, **{key: _merged(data.get(key), value) for key, value in overrides.items()}}


def _problem(path: Path, item: Mapping[str, Any]) -> str:
    where = ".".join(str(part) for part in item["loc"] if part != "[key]")
    if item["type"] == "missing":
        message = "this is required."
    elif item["type"] == "value_error":
        message = str(item["ctx"]["error"])
    elif item["type"] == "union_tag_invalid":
        kinds = item["ctx"]["expected_tags"].replace("'", "").split(", ")
        message = f"unknown kind '{item['ctx']['tag']}'. {suggestion(item['ctx']['tag'], kinds)}"
    elif item["type"] == "union_tag_not_found":
        message = "`kind` is required."
    elif item["type"] in ("model_type", "dict_type"):
        message = f"this must be a mapping of keys to values, not {item['input']!r}."
    else:
        message = f"{item['msg']}, not {item['input']!r}."
    return f"{path}: {where}: {message}" if where else f"{path}: {message}"
