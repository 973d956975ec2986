"""Which columns of a table of trials name the condition and give the onset."""

import re
from collections.abc import Iterator, Sequence

from rsaflow.arrays import natural_key
from rsaflow.discover.found import quoted
from rsaflow.errors import listing
from rsaflow.io.tables import NO_LABEL, Table

FEWEST_CONDITIONS = 4
# As in stim_on and stimOn_times, but not in stimulus_position.
_ONSET = re.compile(r"onset|([_ ]|stim|(?-i:(?=[OS])))(on|start)([_ ]?times?)?$", re.IGNORECASE)
_TIME = re.compile(rf"time|offset|latency|duration|{_ONSET.pattern}", re.IGNORECASE)
_NUMBER = re.compile(rf"-?[\d.,]+(e[-+]?\d+)?|{NO_LABEL}", re.IGNORECASE)
_STIMULUS = re.compile(r"cond|stim|image|picture|object|label|orientation|frame", re.IGNORECASE)
_BOOKKEEPING = re.compile(
    r"^(id|rt|trial(_?(id|n\w*|index))?)$|run|block|repe|session|subject|animal|correct|choice"
    r"|response|reward|outcome",
    re.IGNORECASE,
)


def shared_columns(tables: Sequence[Table]) -> list[str]:
    return [name for name in tables[0].header if name and all(table.has(name) for table in tables)]


def levels(tables: Sequence[Table], column: str) -> list[str]:
    return sorted({value for table in tables for value in table.labels(column)}, key=natural_key)


def _time_columns(tables: Sequence[Table]) -> list[str]:
    named = filter(_TIME.search, shared_columns(tables))
    return [name for name in named if all(map(_NUMBER.fullmatch, levels(tables, name)))]


def label_columns(tables: Sequence[Table]) -> list[str]:
    """The columns that could name the condition, the likeliest first."""
    values = {name: levels(tables, name) for name in shared_columns(tables)}
    rows = sum(map(len, tables))

    def likelihood(name: str) -> tuple[bool, bool, bool, bool, bool, int]:
        count = len(values[name])
        words = any(value[0].isalpha() for value in values[name] if value != NO_LABEL)
        return (
            name.casefold() == "condition",
            not _BOOKKEEPING.search(name),
            count >= FEWEST_CONDITIONS,
            words or bool(_STIMULUS.search(name)),
            2 * count <= rows,
            count,
        )

    not_labels = ("id", *_time_columns(tables))
    usable = [name for name in values if len(values[name]) > 1 and name not in not_labels]
    return sorted(usable, key=likelihood, reverse=True)


def label_lines(tables: Sequence[Table]) -> tuple[list[str], list[str]]:
    """The study file's lines on the condition, and the ids."""
    if not (offered := label_columns(tables)):
        return ["# No column tells conditions apart. Add one, and name it in `label`."], []
    label, *others = offered
    ids = levels(tables, label)
    lines = [f"# The column that names the condition: {len(ids)} values."]
    if others:
        counted = (f"{quoted(name)} ({len(levels(tables, name))})" for name in others[:12])
        lines.append(f"# A guess. Others: {', '.join(counted)}.")
    lines.append(f"label: {quoted(label)}")
    if NO_LABEL in ids:
        lines.append(f"ignore: {quoted([NO_LABEL])}  # trials that have no value there")
    return lines, [name for name in ids if name != NO_LABEL]


def onset_lines(tables: Sequence[Table], default: str) -> Iterator[str]:
    times = _time_columns(tables)
    named = [name for name in times if _ONSET.search(name)]
    shown = [name for name in named if _STIMULUS.search(name) or name.casefold() == "onset"]
    onset = next(iter(shown), default)
    others = [name for name in times if name not in (onset, "stop_time")]
    hint = f" A guess. Others: {listing(others)}." if others else ""
    yield f"# The column of stimulus onsets, from which `window_ms` counts.{hint}"
    yield f"onset_column: {quoted(onset)}"
