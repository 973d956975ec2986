"""Which runs choose the voxels, and which voxels they choose."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np

from rsaflow.arrays import Bools, Floats, Ints
from rsaflow.errors import InputError, listing
from rsaflow.io.brains import AnyGrid, ending
from rsaflow.io.files import save_arrays
from rsaflow.io.surfaces import Surface
from rsaflow.sources.fmri.settings import Choice
from rsaflow.study.base import MaskFile

KEY = "_fmri"  # of the stack and the recordings of all runs; no key of a study starts so
HALVES = ("half1", "half2")


def split_runs[T](runs: Sequence[T]) -> dict[str, list[T]]:
    """The 1st, 4th, 7th… run select voxels. The others are analysed, whole or in two halves.

    Where nothing is selected, all runs are analysed. Their halves extend those of the others, so
    that any first half and any second half have no run in common.
    """
    analysed = [run for index, run in enumerate(runs) if index % 3]
    halves = {half: analysed[index::2] for index, half in enumerate(HALVES)}
    first = [index % 3 == 1 or index % 6 == 3 for index in range(len(runs))]
    return {
        "selection": list(runs[::3]),
        "analysed": analysed,
        **halves,
        "all": list(runs),
        "allhalf1": [run for run, early in zip(runs, first, strict=True) if early],
        "allhalf2": [run for run, early in zip(runs, first, strict=True) if not early],
    }


def run_parts(selects: bool) -> tuple[str, str, str]:
    """The keys of `split_runs` that give an ROI's patterns: the whole, and each half."""
    return ("analysed", *HALVES) if selects else ("all", "allhalf1", "allhalf2")


def require_analysed(selection_ids: Sequence[str], analysed_ids: Sequence[str]) -> None:
    """A condition seen only in the selection runs would vanish from the results."""
    if lost := [name for name in selection_ids if name not in analysed_ids]:
        raise InputError(
            f"condition {listing(lost)} occurs only in the runs that select voxels (the 1st, "
            "4th, 7th…), which never give patterns. Add a run that has it, or move it from the "
            "conditions table to `nuisance_events`. For single trials, choose the voxels by a "
            "`contrast` of a `localizer`, or use the whole mask."
        )


def roi_parts(
    roi: Choice, grid: AnyGrid, free: Bools, midline_mm: float, read: Callable[[MaskFile], Bools]
) -> dict[str, Bools]:
    """Where among the free voxels an ROI's may lie."""
    allowed = free & (read(roi.mask) if roi.mask else True)
    for other in roi.exclude:
        allowed &= ~read(other)
    return hemisphere_parts(allowed, grid, roi.hemisphere, midline_mm)


def mask_file(folder: str, session: str, place: str, like: str) -> str:
    """In the form of the image `like`."""
    return f"{folder}/rois/{session}_roi-{place}_mask{ending(like)}"


def map_file(folder: str, session: str, what: str, like: str) -> str:
    return f"{folder}/maps/{session}_{what}{ending(like)}"


def save_voxels(path: str, voxels: Mapping[str, Ints]) -> None:
    sizes, joined = [len(own) for own in voxels.values()], np.concatenate([*voxels.values()])
    save_arrays(path, {"names": list(voxels), "sizes": sizes, "voxels": joined})


def read_voxels(path: str) -> dict[str, Ints]:
    """For each RDM of a session, the numbers of its voxels."""
    with np.load(path) as saved:
        voxels = np.split(saved["voxels"], np.cumsum(saved["sizes"])[:-1])
        return dict(zip(saved["names"].tolist(), voxels, strict=True))


def hemisphere_parts(
    mask: Bools, grid: AnyGrid, hemisphere: str, midline_mm: float
) -> dict[str, Bools]:
    """The parts of a mask that share an ROI's voxels equally. The midline is in neither side."""
    if hemisphere == "both":
        return {"whole": mask}
    if isinstance(grid, Surface):
        if not all(structure.name for structure in grid.structures):
            raise InputError("the runs do not say which hemisphere they are. Remove `hemisphere`.")
        signs = [own.name.endswith("Right") - own.name.endswith("Left") for own in grid.structures]
        x = np.repeat(signs, [len(own.numbers) for own in grid.structures])
    elif grid.fault or not grid.space:
        raise InputError(
            f"the runs' header {grid.fault or 'has no transform'}, so left and right are unknown. "
            "Give each hemisphere a mask of its own."
        )
    else:
        x = grid.positions(np.arange(grid.size))[:, 0] - midline_mm
    sides = {"left": mask & (x < -1e-3), "right": mask & (x > 1e-3)}
    return sides if hemisphere == "balanced" else {hemisphere: sides[hemisphere]}


def select_voxels(scores: Floats, parts: dict[str, Bools], size: int | None) -> Bools:
    """The `size` highest-scoring voxels, equally many from each part; or all. NaN never counts."""
    chosen = np.zeros(len(scores), dtype=bool)
    each = size // len(parts) if size else 2
    for name, part in parts.items():
        usable = np.flatnonzero(part & np.isfinite(scores))
        if len(usable) < each:
            raise InputError(
                f"{each} voxels are needed from the {name} mask, but it has only {len(usable)} "
                "usable ones (with signal, and not excluded). Lower the size or widen the mask."
            )
        best = np.argsort(-scores[usable], kind="stable")[: each if size else None]
        chosen[usable[best]] = True
    return chosen
