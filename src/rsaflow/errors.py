"""The error that users see, and help in wording it."""

import difflib
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager

MOST_LISTED = 10
MEMBERS = re.compile(r"\bsub-[^\W_]+(?:_ses-[^\W_]+)?")
NUMBERS = re.compile(rf"{MEMBERS.pattern}|\d+")
UNQUOTED_NUMBERS = re.compile(rf"((?<!\w)'[^']*'(?!\w))|{NUMBERS.pattern}")


class InputError(ValueError):
    """A fault in what the user supplied. The message says where it is and how to mend it."""


@contextmanager
def about(where: object) -> Iterator[None]:
    """Put the file or subject in front of errors from code that knows neither."""
    try:
        yield
    except InputError as error:
        if not where:
            raise
        raise InputError(f"{where}: {error}") from None


class Problems(list[str]):
    """Errors gathered, so that users see them all at once."""

    @contextmanager
    def noted(self) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            self.append(str(error))

    def raise_any(self, most: int = 100) -> None:
        lines = list(dict.fromkeys(line for text in self for line in text.splitlines()))
        if len(lines) > most:
            lines[most:] = [f"… and {len(lines) - most} more."]
        if lines:
            raise InputError("\n".join(lines))


def once_each(lines: Iterable[str]) -> Iterator[str]:
    """A fault that several subjects, sessions or runs have is one line, which counts the others."""
    groups: dict[str, dict[str, list[str]]] = {}
    for line in dict.fromkeys(lines):
        where, _, fault = line.partition(": ")
        where = re.sub(r", (line|row|entry) \d+$", "", where)
        kind = f"{NUMBERS.sub('#', where)}: {UNQUOTED_NUMBERS.sub(lambda m: m[1] or '#', fault)}"
        whose = " ".join(dict.fromkeys([where, *MEMBERS.findall(fault)]))
        groups.setdefault(kind, {}).setdefault(whose, []).append(line)
    for (_, first), *others in (group.items() for group in groups.values()):
        names = listing((name for name, _ in others), 3)
        yield from first[:-1]
        yield first[-1] + f" The same goes for {names}." * bool(others)


def listing(items: Iterable[object], most: int = 8) -> str:
    """The first few items, quoted."""
    texts = [f"'{item}'" for item in items]
    rest = f" and {len(texts) - most} more" if len(texts) > most else ""
    return ", ".join(texts[:most]) + rest


def suggestion(word: str, known: Iterable[str]) -> str:
    """A sentence offering the nearest known word, or else the choice."""
    by_case = {name.casefold(): name for name in known}
    nearest = difflib.get_close_matches(word.casefold(), by_case, n=1)
    if nearest:
        return f"Did you mean '{by_case[nearest[0]]}'?"
    return f"Known: {listing(by_case.values(), 16) or 'none'}."


def refuse[Fault](faults: Sequence[Fault], describe: Callable[[Fault], object]) -> None:
    """Raise an error that describes the first of the faults, if there are any."""
    if faults:
        lines = [str(describe(fault)) for fault in faults[:MOST_LISTED]]
        if len(faults) > MOST_LISTED:
            lines[-1] += f" There are {len(faults) - MOST_LISTED:,} more like this."
        raise InputError("\n".join(lines))
