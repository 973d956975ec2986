"""A contrast's sides, on the same pairs and models, and its rows."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from rsaflow.analyses.model_comparison.rows import of_contrast
from rsaflow.analyses.model_comparison.task import Task
from rsaflow.analyses.sides import Sides
from rsaflow.engine.causes import Cause
from rsaflow.engine.contrasts import Side, contrast_sides
from rsaflow.engine.judge import withhold
from rsaflow.errors import about, listing
from rsaflow.io.results import Caution, Row


def tasks_of(contrast: Sides, whole: Mapping[str, Task]) -> list[Task]:
    """Raises if a side has no scores."""
    names = set.intersection(*(set(whole[side.rdm].names) for side in contrast.sides))
    tasks = []
    for side in contrast.sides:
        # In one order, so that paired rows are one subject's.
        members = sorted(side.members, key=lambda member: member.path)
        tasks.append(whole[side.rdm].only(names).of(members))
        with about(f"contrast '{contrast.contrast}', side '{side.label}'"):
            tasks[-1].scores()
    return tasks


def contrasted(contrast: Sides, whole: Mapping[str, Task]) -> dict[str, list[Row]]:
    tasks = tasks_of(contrast, whole)
    alike = _on_the_same_pairs(tasks, contrast.kind == "paired")
    sides = [Side.of(task.data, task.models, task.asked, task.scores()) for task in alike or tasks]
    if not alike:
        verdicts = [withhold(Cause.OTHER_PAIRS, tasks[0].data)] * len(tasks[0].names)
        sides[0] = replace(sides[0], verdicts=verdicts)
    result = contrast_sides(contrast.kind, sides, contrast.covariate_of(tasks[0].data.subjects))
    stacks = [task.data for task in tasks]
    return of_contrast(contrast, tasks[0].names, stacks, sides, result, tasks[0].asked)


def _on_the_same_pairs(tasks: Sequence[Task], paired: bool) -> Sequence[Task]:
    """Those that each subject has on both sides; or else, as in counterbalanced sets, that anyone
    has. No task, if they are too few."""
    has = [~np.isnan(task.data.by_subject()[:, 0]) for task in tasks]
    anyone = np.all([side.any(axis=0) for side in has], axis=0)
    for common in (has[0] & has[1], anyone) if paired else (anyone,):
        if not any((side & ~common).any() for side in has):
            return tasks
        cut = [task.on_pairs(common) for task in tasks]
        if all(task.has_scores() for task in cut):
            return cut
    return []


def cautions(name: str, contrasts: Sequence[Row], alpha: float) -> list[Caution]:
    doubtful = dict.fromkeys(
        row["model"]
        for row in contrasts
        if row["p_corrected"] <= alpha and not row["relative_p_corrected"] <= alpha
    )
    text = (
        f"The contrast is significant for {listing(doubtful)}, but not relative to what the "
        "subjects' noise allows (`relative_p`). Unequal noise alone could give it."
    )
    return [Caution("contrast", name, text)] * bool(doubtful)
