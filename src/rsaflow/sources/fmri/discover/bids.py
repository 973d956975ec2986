"""The runs of BIDS data sets and of their fMRIPrep derivatives."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from rsaflow.errors import InputError, listing, suggestion

# What tells one acquisition from another; a derivative adds its space and description.
ACQUISITION = (
    "subject",
    "session",
    "task",
    "acquisition",
    "ceagent",
    "reconstruction",
    "direction",
    "run",
)
NATIVE = "native"
# Runs in the anatomical space are aligned to each other and resampled least.
PREFERRED_SPACES = ("T1w", "anat", "MNI152NLin2009cAsym")
ROOT_PATTERNS = ("", "*/", "*/*/", "*/derivatives/*/")
UNREAD = re.compile(
    r"^/(?!sub-)[^/]+/|/(anat|dwi|fmap|figures|log)(/|$)|/\.|\.(gii|json|svg|html|h5|txt|csv)$"
)


@dataclass(frozen=True)
class File:
    path: Path
    entities: dict[str, str]

    @property
    def acquisition(self) -> dict[str, str]:
        return {key: self.entities[key] for key in ACQUISITION if key in self.entities}

    @property
    def space(self) -> str:
        resolution = f"_res-{self.entities['res']}" if "res" in self.entities else ""
        return self.entities.get("space", NATIVE) + resolution

    def is_a(self, suffix: str, desc: str | None = None) -> bool:
        return (self.entities.get("suffix"), self.entities.get("desc")) == (suffix, desc)


def index(folders: Iterable[Path]) -> list[File]:
    """The functional images and tables of every data set in or a little below the folders."""
    roots = {
        subject.parent
        for folder in folders
        for pattern in ROOT_PATTERNS
        for subject in folder.glob(f"{pattern}sub-*")
        if any(subject.glob("func")) or any(subject.glob("ses-*/func"))
    }
    return [
        file for root in sorted(roots) if "sourcedata" not in root.name for file in _files(root)
    ]


def _files(root: Path) -> list[File]:
    from bids.layout import BIDSLayout, BIDSLayoutIndexer  # slow to import

    indexer = BIDSLayoutIndexer(validate=False, ignore=[UNREAD], index_metadata=False)
    layout = BIDSLayout(root, validate=False, config=["bids", "derivatives"], indexer=indexer)
    return [
        File(
            root / Path(file.path).relative_to(layout.root),
            # fMRIPrep writes run-1 where the raw data has run-01.
            {k: str(int(v) if k == "run" else v) for k, v in file.get_entities().items()},
        )
        for file in layout.get(extension=[".nii", ".nii.gz", ".tsv"])
    ]


def bold_runs(files: Sequence[File]) -> tuple[list[File], bool]:
    """The preprocessed runs or else the raw ones, and whether they are preprocessed."""
    images = [file for file in files if file.entities.get("part", "mag") == "mag"]
    ready = [
        file for file in images if file.is_a("bold", "preproc") and "echo" not in file.entities
    ]
    raw = [file for file in images if file.is_a("bold")]
    if not ready and (echoes := [file for file in raw if "echo" in file.entities]):
        raise InputError(f"{echoes[0].path}: combine a run's echoes first, as fMRIPrep does.")
    return ready or raw, bool(ready)


def choose(what: str, offered: Sequence[str], wanted: str | None) -> str:
    """The one wanted, or else the first."""
    if wanted is not None and wanted not in offered:
        raise InputError(f"--{what}: there is no {what} '{wanted}'. {suggestion(wanted, offered)}")
    return wanted or offered[0]


def spaces(runs: Iterable[File]) -> list[str]:
    """The best first."""
    ranks = {name: rank for rank, name in enumerate(PREFERRED_SPACES)}
    names = sorted({run.space for run in runs})
    return sorted(names, key=lambda name: (name == NATIVE, ranks.get(name.split("_")[0], 9)))


def is_localizer(task: str) -> bool:
    return re.search("locali[sz]|loc$|^loc", task, re.IGNORECASE) is not None


def tasks(runs: Iterable[File], files: Sequence[File]) -> list[str]:
    """Those with events first and localizers last; else that with the most runs first."""
    counts = Counter(run.entities.get("task", "") for run in runs)
    timed = {file.entities.get("task") for file in files if file.is_a("events")}
    return sorted(
        counts, key=lambda task: (task not in timed, is_localizer(task), -counts[task], task)
    )


def companion(run: File, files: Iterable[File]) -> File | None:
    """Of files of one kind, the most specific that applies to the run."""
    entities = run.acquisition.items()
    fitting = [file for file in files if file.acquisition.items() <= entities]
    return max(fitting, key=lambda file: len(file.acquisition), default=None)


def run_names(runs: Sequence[File]) -> list[str]:
    """Each run's number, with whatever else tells a session's runs apart."""
    varying = [key for key in ACQUISITION[3:-1] if len({r.entities.get(key) for r in runs}) > 1]
    names = [
        "-".join([run.entities.get("run", "1"), *filter(None, map(run.entities.get, varying))])
        for run in runs
    ]
    keys = [
        (r.entities["subject"], r.entities.get("session"), n)
        for r, n in zip(runs, names, strict=True)
    ]
    if twice := [run.path for run, key in zip(runs, keys, strict=True) if keys.count(key) > 1]:
        raise InputError(
            f"{listing(twice, 2)} are the same run. Name the folder of one data set, and that of "
            "its events if they are elsewhere."
        )
    return names
