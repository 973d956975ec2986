"""Which columns of a table of patterns are channels, and which only keep the books."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np

from rsaflow.errors import InputError, listing
from rsaflow.io.tables import Table

MEMBER_NAMES = ("subject", "subjects", "subj", "sub", "participant", "session")
_NUMBERED = "(_?(id|idx|index|n|no|nr|num|number|code|type|name))?"
MEMBER = re.compile(f"({'|'.join(MEMBER_NAMES)}){_NUMBERED}")
BOOKKEEPING = re.compile(
    r"(runs?|folds?|blocks?|chunks?|repeats?|rep|repetition|sessions|trials?|epoch|event|row|item"
    rf"|stim|stimulus|image|labels?|category|class|cond|condition|target|group){_NUMBERED}"
    r"|id|index|level_\d|unnamed_\d+|_\d+|order|volume|tr|scan|date|age|sex"
    r"|(\w+_)?(rt|time|timestamp|onset|offset|duration|latency|iti|isi|soa)(_?(s|ms|sec))?"
    r"|(reaction|response)time|(is_)?correct|acc|accuracy|resp|response|choice|key|button|rating"
)
ROW_NUMBERS = re.compile(r"x(_\d)?")  # what R calls the unnamed column that it wrote itself
NUMBERED_SHARE, FEWEST_NUMBERED = 0.8, 8


def channel_columns(
    table: Table, labels: Sequence[str], keep: Sequence[str], drop: Sequence[str]
) -> list[int]:
    """All but the `labels` and those to `drop`. One that seems no channel must be in `keep`."""
    used = {table.position(name) for name in (*labels, *filter(table.has, drop))}
    kept = {table.position(name) for name in filter(table.has, keep)}
    channels = [index for index in range(len(table.header)) if index not in used]
    names = {at: re.sub(r"\W+", "_", table.header[at].casefold()) for at in channels}
    if "" in names.values():
        raise InputError(
            f"{table.path}: column {table.header.index('') + 1} has no name. "
            "Name it if it is a channel; remove it if it numbers the rows."
        )
    for at in (at for at in channels if at not in kept and MEMBER.fullmatch(names[at])):
        raise InputError(
            f"{table.path}: column '{table.header[at]}' is not a channel. Save a file for each "
            "subject or session, and put {subject} or {session} in this source's `file`."
        )
    odd = _unlike_the_rest(names)
    doubtful = [
        table.header[at]
        for at, name in names.items()
        if at not in kept
        and (at in odd or BOOKKEEPING.fullmatch(name) or _numbers_rows(table, at, name))
    ]
    if doubtful:
        raise InputError(
            f"{table.path}: column {listing(doubtful)} would be read as a channel. List it in this "
            "source's `drop_columns`, or in `keep_columns` if it is one. If it holds the runs, "
            "name it in `run_from`."
        )
    return channels


def _numbers_rows(table: Table, column: int, name: str) -> bool:
    if not ROW_NUMBERS.fullmatch(name):
        return False
    cells = table.optional_text(table.header[column])
    whole = len(cells) > 3 and all(map(str.isdecimal, cells))
    return whole and bool((np.diff(list(map(int, cells))) > 0).all())


def _unlike_the_rest(names: dict[int, str]) -> set[int]:
    """Beside v1, v2, v3…, the columns that have no number."""
    numbered = {at for at, name in names.items() if re.search(r"\d", name)}
    stems = Counter(re.sub(r"\d+", "", names[at]) for at in numbered)
    series = sum(count for count in stems.values() if count >= FEWEST_NUMBERED)
    # The electrodes of a large cap are numbered, but for those of the midline.
    lone = {at for at in set(names) - numbered if not re.fullmatch(r"[a-z]{1,3}z", names[at])}
    return lone if series >= NUMBERED_SHARE * len(names) else set()
