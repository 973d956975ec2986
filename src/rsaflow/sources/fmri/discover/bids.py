"""The runs of BIDS data sets and of their fMRIPrep derivatives."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import product
from pathlib import Path

from rsaflow.errors import InputError, listing, suggestion
from rsaflow.io.brains import is_surface
from rsaflow.io.paths import HEMI, all_there, entities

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
ROOT_PATTERNS = ("", "*/", "*/*/", "*/derivatives/*/", "*/sourcedata/*/")
# What fMRIPrep's files ended in before version 1.2, and their suffix and description since.
OLD_ENDINGS = {
    "preproc": {"suffix": "bold", "desc": "preproc"},
    "confounds": {"suffix": "timeseries", "desc": "confounds"},
    "brainmask": {"suffix": "mask", "desc": "brain"},
}
UNREAD = re.compile(
    r"^/(?!sub-)[^/]+/|/(anat|dwi|fmap|figures|log)(/|$)|/\.|\.(json|svg|html|h5|txt|csv)$"
)


@dataclass(frozen=True)
class File:
    path: Path
    entities: dict[str, str]

    @property
    def acquisition(self) -> dict[str, str]:
        return {key: self.entities[key] for key in ACQUISITION if key in self.entities}

    @property
    def recording(self) -> frozenset[tuple[str, str]]:
        """The same for every reconstruction of it."""
        return frozenset(item for item in self.acquisition.items() if item[0] != "reconstruction")

    @property
    def space(self) -> str:
        named = (key for key in ("cohort", "res", "den") if key in self.entities)
        kinds = (f"_{key}-{self.entities[key]}" for key in named)
        return self.entities.get("space", NATIVE) + "".join(kinds)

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
    # A derivative keeps its raw data in sourcedata/. Beside raw data, that holds older versions.
    kept = {root for root in roots if "sourcedata" in root.parts[-2:]}
    files = [file for root in sorted(roots - kept) for file in _files(root)]
    timed = any(file.is_a("events") for file in files)
    return files + [file for root in sorted(() if timed else kept) for file in _files(root)]


def subjects(folders: Iterable[Path]) -> set[str]:
    """Those who have a folder, whatever is in it."""
    found = (path for up in folders for depth in ROOT_PATTERNS for path in up.glob(f"{depth}sub-*"))
    return {path.name.removeprefix("sub-") for path in found if path.is_dir()}


def _files(root: Path) -> list[File]:
    from bids.layout import BIDSLayout, BIDSLayoutIndexer  # slow to import

    indexer = BIDSLayoutIndexer(validate=False, ignore=[UNREAD], index_metadata=False)
    layout = BIDSLayout(root, validate=False, config=["bids", "derivatives"], indexer=indexer)
    files = []
    for file in layout.get(extension=[".nii", ".nii.gz", ".dtseries.nii", ".func.gii", ".tsv"]):
        # fMRIPrep writes run-1 where the raw data has run-01.
        named = {k: str(int(v) if k == "run" else v) for k, v in file.get_entities().items()}
        named |= {k: v for k, v in entities(file.path).items() if k in ("cohort", "variant", "den")}
        if "_bold_" in file.filename and "variant" not in named:
            named |= OLD_ENDINGS.get(named.get("suffix", ""), {})
        path = root / Path(file.path).relative_to(layout.root)
        if is_surface(path):
            # fMRIPrep gives its surfaces no description, and once gave no suffix.
            named |= (
                {"desc": named.get("desc", "preproc"), "suffix": "bold"} if _is_run(path) else {}
            )
            path = both_hemispheres(path)
        files.append(File(path, named))
    return list({file.path: file for file in files}.values())


def _is_run(path: Path) -> bool:
    return bool(re.search(r"(_bold|_hemi-[LR])\.(func|dtseries)\.", path.name))


def both_hemispheres(path: Path) -> Path:
    """With {hemi} in its name, if the other is there too."""
    both = path.with_name(re.sub(r"(?<=hemi-)[LR](?=[_.])", HEMI, path.name))
    return both if all_there([str(both)]) else path


def bold_runs(files: Sequence[File]) -> tuple[list[File], bool]:
    """The preprocessed runs or else the raw ones, and whether they are preprocessed."""
    images = [file for file in files if file.entities.get("part", "mag") == "mag"]
    ready = [
        file for file in images if file.is_a("bold", "preproc") and "echo" not in file.entities
    ]
    return ready or [file for file in images if file.is_a("bold")], bool(ready)


def one_version(runs: Sequence[File]) -> list[File]:
    """Of an acquisition that was reconstructed in several ways, the way that most runs have."""
    if echoes := [run for run in runs if "echo" in run.entities]:
        raise InputError(f"{echoes[0].path}: combine a run's echoes first, as fMRIPrep does.")
    counts = Counter(run.entities.get("reconstruction", "") for run in runs)
    ways = sorted(counts, key=lambda way: (-counts[way], way))
    best: dict[object, str] = {}
    for way, run in product(ways, runs):
        if run.entities.get("reconstruction", "") == way:
            best.setdefault(run.recording, way)
    return [run for run in runs if run.entities.get("reconstruction", "") == best[run.recording]]


def choose(what: str, offered: Sequence[str], wanted: str | None) -> str:
    """The one wanted, or else the first."""
    if wanted is not None and wanted not in offered:
        raise InputError(f"--{what}: there is no {what} '{wanted}'. {suggestion(wanted, offered)}")
    return wanted or offered[0]


def spaces(runs: Iterable[File]) -> list[str]:
    """The best first."""
    ranks = {name: rank for rank, name in enumerate(PREFERRED_SPACES)}
    # Surfaces come after volumes, and CIFTI, which has the subcortex too, before GIFTI.
    forms = {run.space: is_surface(run.path) + (run.path.suffix == ".gii") for run in runs}
    return sorted(forms, key=lambda n: (n == NATIVE, forms[n], ranks.get(n.split("_")[0], 9), n))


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
