"""Paths in a study: relative to the file that holds them, and with placeholders."""

import glob
import os
import re
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from rsaflow.arrays import natural_key
from rsaflow.errors import InputError

IMPORTED, HEMI = "{imported}", "{hemi}"
HEMISPHERES = (("L", "R"), ("lh", "rh"), ("left", "right"))  # of BIDS, FreeSurfer and nilearn
LABEL = r"[\w.-]+"
HOLDS_A_SESSION = re.compile(r"[_.-](ses|sess|session|run)([-_]?\d|-)", re.IGNORECASE)
SUMMARIES = {"all", "average", "avg", "group", "mean"}


@dataclass(frozen=True)
class Member:
    """A subject, or one of a subject's sessions. With neither, the only data of a source."""

    subject: str = field(default="", compare=False)
    session: str = field(default="", compare=False)
    label: str = field(default="", repr=False)  # as in BIDS file names: sub-01_ses-2

    def __post_init__(self) -> None:
        for value in (self.subject, self.session):
            if value and not re.fullmatch(LABEL, value):
                raise InputError(
                    f"'{value}' becomes part of file names, so a subject or session may hold "
                    "only letters, digits, '.', '-' and '_'."
                )
        if HOLDS_A_SESSION.search(self.subject):
            raise InputError(
                f"subject '{self.subject}' seems to name a session or run, which must not count as "
                "a subject. Put {session} in the path, or give the runs table a `session` column."
            )
        parts = (("sub-", self.subject), ("ses-", self.session))
        label = "_".join(prefix + value.removeprefix(prefix) for prefix, value in parts if value)
        object.__setattr__(self, "label", label)

    @property
    def path(self) -> tuple[str, ...]:
        """The subject and the session, without their prefixes, as far as there are any."""
        both = self.subject.removeprefix("sub-"), self.session.removeprefix("ses-")
        return both[: 2 if self.session else bool(self.subject)]

    def holds(self, other: Member) -> bool:
        """Whether `other` is this member, or one of its subjects or sessions."""
        return other.path[: len(self.path)] == self.path

    def name(self, rdm: str) -> str:
        """The name of this member's share of an RDM."""
        return f"{rdm}_{self.label}" if self.label else rdm

    def fill(self, template: str) -> str:
        for placeholder, value in (("{subject}", self.subject), ("{session}", self.session)):
            if placeholder in template and not value:
                raise InputError(f"{template}: there is no {placeholder[1:-1]} to fill in.")
            template = template.replace(placeholder, value)
        return template


def levels(members: Iterable[Member]) -> list[Member]:
    """The members and their means: each subject after its sessions, and the group last."""
    subjects: dict[Member, list[Member]] = {}
    for member in members:
        subjects.setdefault(Member(member.subject), []).append(member)
    listed = (level for subject, sessions in subjects.items() for level in (*sessions, subject))
    return list(dict.fromkeys([*listed, Member()]))


def resolve(path: str, beside: str | Path, imported: str) -> str:
    """Where `path`, written in the file `beside`, is: from the working folder if it can be."""
    if path.startswith(IMPORTED):
        return imported + path.removeprefix(IMPORTED)
    # Path.expanduser would fail on a name that only starts with ~.
    joined = Path(beside).parent / os.path.expanduser(path)  # noqa: PTH111
    full = joined.absolute()
    if ".." in full.parts:
        full = Path(os.path.realpath(full.parent)) / full.name
    moves_along = not joined.is_absolute() or full.is_relative_to(Path.cwd())
    located = os.path.relpath(full) if moves_along else str(full)
    if re.search(r"[{}]", re.sub(r"\{(subject|session)\}", "", located).replace(HEMI, "")):
        raise InputError(
            f"{located}: braces in a path may hold only {{subject}} or {{session}}, and for "
            "surfaces {hemi}."
        )
    return located


def hemispheres(path: str | Path) -> list[str]:
    """The left and the right file that a path with {hemi} stands for; or just the path."""
    if HEMI not in (path := str(path)):
        return [path]
    spellings = [[path.replace(HEMI, side) for side in sides] for sides in HEMISPHERES]
    return next((both for both in spellings if any(map(_matching, both))), spellings[0])


def whole_or_split(path: str) -> list[str]:
    """MNE names only the large files of a group as split. Each of both forms of such a path."""
    if not (found := re.fullmatch(r"(.*?)(?:_split-01)?(_epo\.fif)", path)):
        return [path]
    return list(dict.fromkeys([path, found[1] + found[2], f"{found[1]}_split-01{found[2]}"]))


def existing_form(path: str) -> str:
    return next((form for form in whole_or_split(path) if Path(form).is_file()), path)


def _matching(template: str) -> list[str]:
    return glob.glob(re.sub(r"\{(subject|session)\}", "*", glob.escape(template)))  # noqa: PTH207


def each_hemisphere(paths: Iterable[str]) -> list[str]:
    return [file for path in paths for file in hemispheres(path)]


def all_there(paths: Iterable[str]) -> bool:
    return all(Path(file).is_file() for file in each_hemisphere(paths))


def shared_names(paths: Iterable[str], folder: str = ".") -> dict[str, str]:
    """What results call these files: from the study's folder, or else by as little as will do."""
    names = {path: os.path.relpath(path, folder) for path in paths}
    outside = {path: Path(name).parts for path, name in names.items() if name.startswith("../")}
    depth = 0
    while outside:
        depth += 1
        ends = Counter(parts[-depth:] for parts in set(outside.values()))
        for path in [path for path, parts in outside.items() if ends[parts[-depth:]] == 1]:
            names[path] = "/".join(["…", *outside.pop(path)[-depth:]])
    return names


def entities(file: str | Path) -> dict[str, str]:
    """The parts of a BIDS-like file name, such as sub-01 and space-T1w."""
    return dict(re.findall(r"(?:^|_)([a-z]+)-([A-Za-z0-9]+)", Path(file).name))


def identity(file: str) -> object:
    """The same for a file and for links to it."""
    first = Path(hemispheres(file)[0])
    status = first.stat() if first.exists() else None
    return (status.st_dev, status.st_ino) if status and status.st_ino else file


def find_members(template: str) -> list[Member]:
    """The subjects and sessions for which a file matches the template."""
    members: dict[Member, None] = {}
    # Who has just one hemisphere is found too, and then told.
    for file in (form for side in hemispheres(template) for form in whole_or_split(side)):
        pattern = re.escape(file)
        for name in ("subject", "session"):
            placeholder = re.escape(f"{{{name}}}")
            pattern = pattern.replace(placeholder, f"(?P<{name}>[^/]+?)", 1)
            pattern = pattern.replace(placeholder, f"(?P={name})")
        matches = (re.fullmatch(pattern, path) for path in _matching(file))
        members |= {Member(**match.groupdict()): None for match in matches if match}
    if not members:
        raise InputError(f"{template}: no file matches. Paths start from the study file's folder.")
    return sorted(members, key=lambda member: natural_key(member.label))


def empty_folders(template: str) -> list[Member]:
    """The subjects and sessions that have a folder on the template's path, but no file."""
    found, parts, empty = set(find_members(template)), template.split("/"), list[Member]()
    for depth in (depth for depth, part in enumerate(parts[:-1], 1) if "{" in part):
        with suppress(InputError):
            empty += (
                member
                for member in find_members("/".join(parts[:depth]) + "/")
                # A bare {subject} matches every folder.
                if (not parts[depth - 1].startswith("{") or re.search(r"\d", member.label))
                and not any(
                    member.holds(other) or other.holds(member) for other in {*found, *empty}
                )
            )
    return empty


def file_safe(text: str) -> str:
    """A name that may be any text, as it goes into file names."""
    return re.sub(r"[^\w.-]", "-", text)[:80]


def parcel_name(key: str, parcel: str) -> str:
    return f"{key}_parcel-{parcel}"
