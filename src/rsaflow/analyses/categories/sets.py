"""The members of the two sets of a set contrast."""

from collections.abc import Sequence

from rsaflow.errors import InputError, suggestion
from rsaflow.io.conditions import Conditions


def set_members(
    conditions: Conditions, column: str, sets: Sequence[str], ids: Sequence[str]
) -> dict[str, str]:
    """The set of each id that is in one, those of the first set first."""
    values = dict(zip(ids, conditions.values(column, ids), strict=True))
    for level in sets:
        if (count := list(values.values()).count(level)) < 2:
            hint = "" if count else suggestion(level, conditions.levels(column))
            raise InputError(
                f"{conditions.path}: '{level}' in column '{column}' has {count} conditions in "
                f"both RDMs, and a set needs 2. {hint}"
            )
    return {name: level for level in sets for name in ids if values[name] == level}
