"""Sources of betas, drafted from SPM's first-level folders."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from rsaflow.arrays import natural_key
from rsaflow.discover.found import Found, quoted, template_of, written
from rsaflow.errors import InputError, Problems
from rsaflow.io.paths import Member, find_members
from rsaflow.io.variables import read_variables

# A condition's first basis function. A parametric modulator's name ends in a power, such as ^1.
CONDITION = re.compile(r"Sn\((\d+)\) (.+?)(?<!\^\d)\*bf\(1\)")
TABLES = "betas"


def discover(folders: Sequence[Path]) -> Iterator[Found]:
    """A source for each set of folders that differ in subject and session."""
    sets: dict[str, dict[str, tuple[list[dict[str, str]], str]]] = {}
    refused = Problems()
    for folder in folders:
        paths = sorted(folder.rglob("SPM.mat"), key=lambda path: natural_key(str(path)))
        for path in paths:
            with refused.noted():
                if (model := _model(path))[0]:
                    sets.setdefault(_template(path, paths, folder), {})[written(path)] = model
    if not sets:
        refused.raise_any()
    for number, (template, models) in enumerate(sets.items(), start=1):
        key = f"spm{number}" if len(sets) > 1 else "spm"
        members = find_members(template) if "{" in template else [Member()]
        places = (
            f"_{name[:3]}-{{{name}}}"
            for name in ("subject", "session")
            if f"{{{name}}}" in template
        )
        table = f"{TABLES}/{key}{''.join(places)}.tsv"
        known = {
            member: models[member.fill(template)]
            for member in members
            if member.fill(template) in models
        }
        tables = {member.fill(table): rows for member, (rows, _) in known.items()}
        ids = list(dict.fromkeys(row["id"] for rows in tables.values() for row in rows))
        mask = Path(template).with_name(next(iter(known.values()))[1]).as_posix()
        lines = [
            f"{key}:",
            f"  file: {quoted(table)}",
            f"  mask: {quoted(mask)}  # all that SPM fitted; copy this source for each ROI's mask",
            "  # ignore: [button]  # regressors to leave out, here and from the conditions table",
        ]
        summary = f"SPM's betas of {len(ids)} conditions in {template} ({len(known)} folders)"
        if refused and number == len(sets):
            summary += f"; passed over {len(refused)} more, of which the first is {refused[0][:-1]}"
        yield Found("patterns", lines, ids, summary, tables)


def _template(path: Path, paths: Sequence[Path], folder: Path) -> str:
    """Where no folder is named as a subject, it is the level of names like P07 that has most."""
    if "{subject}" in (template := template_of(path, folder)):
        return template
    parts, others = (
        list(path.relative_to(folder).parts),
        [p.relative_to(folder).parts for p in paths],
    )
    names = {
        level: len({other[level] for other in others if len(other) == len(parts)})
        for level, part in enumerate(parts)
        if re.fullmatch(r"[A-Za-z]{0,4}[_-]?\d+", part)
    }
    if names:
        parts[max(names, key=names.__getitem__)] = "{subject}"
    return written(folder.joinpath(*parts))


def _model(path: Path) -> tuple[list[dict[str, str]], str]:
    """A row for each condition and run, and the mask's name. No rows, unless it is fitted."""
    file = read_variables(str(path))
    if not {"SPM.xX.name", "SPM.Vbeta.fname", "SPM.Sess.col"} <= set(file.values):
        return [], ""
    basis = str(file.values.get("SPM.xBF.name", "hrf"))
    if not basis.startswith("hrf"):
        raise InputError(
            f"{path}: its basis set is '{basis}', so no one beta is a condition's response. Fit "
            "the canonical response, or list the images that you want in a table of `id`, `run` "
            "and `file`."
        )
    rows = []
    for name, image in zip(file.texts("SPM.xX.name"), file.texts("SPM.Vbeta.fname"), strict=True):
        if found := CONDITION.fullmatch(name):
            place = written(_beside(path, image))
            place = place if Path(place).is_absolute() else os.path.relpath(place, TABLES)
            rows.append({"id": found[2].strip(), "run": found[1], "file": place})
    return rows, _beside(path, str(file.values.get("SPM.VM.fname", "mask.nii"))).name


def _beside(path: Path, stored: str) -> Path:
    """The folder may have been moved from another system, and its images compressed."""
    image = path.with_name(re.split(r"[\\/]", stored)[-1])
    compressed = image.with_name(f"{image.name}.gz")
    return compressed if compressed.exists() and not image.exists() else image
