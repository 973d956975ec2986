"""The job that gives a session's RDMs. Its ROIs, sizes and halves share one reading of the runs."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cache

import numpy as np

from rsaflow.arrays import Bools, Ints
from rsaflow.errors import about
from rsaflow.io.notes import absent_conditions, exclusion
from rsaflow.io.paths import Member
from rsaflow.sources.fmri.folds import fold_notes
from rsaflow.sources.fmri.observing import observe
from rsaflow.sources.fmri.rois import read_voxels, require_analysed, run_parts
from rsaflow.sources.fmri.session import Session, load_session
from rsaflow.sources.fmri.settings import Estimate, Measuring
from rsaflow.stacks.estimation import Measured, Observed, estimate
from rsaflow.stacks.stack import Stack
from rsaflow.workflow.exports import save_stack
from rsaflow.workflow.runtime import Running


def measure_session(job: Running, settings: Measuring) -> None:
    member, voxels = settings.runs.member, read_voxels(job.input.voxels)
    with about(member.label):
        session = load_session(settings.runs.runs, job.conditions.ids, settings.runs.model)
    used = _mask(math.prod(session.grid.shape), voxels)
    held, position = session.at(used, keep=True), np.cumsum(used) - 1
    channels = {name: position[numbers] for name, numbers in voxels.items()}
    # ROIs with the same runs and distance are fitted together.
    alike: dict[object, dict[str, Estimate]] = {}
    for key, roi in settings.rois.items():
        alike.setdefault((roi.spares_runs, roi.how.distance, roi.how.noise), {})[key] = roi
    fitted = (_stacks(job, held, member, rois, channels, used.sum()) for rois in alike.values())
    save_stack(job, (stack for stacks in fitted for stack in stacks))


def _stacks(
    job: Running,
    session: Session,
    member: Member,
    rois: Mapping[str, Estimate],
    channels: Mapping[str, Ints],
    count: int,
) -> Iterator[Stack]:
    first = next(iter(rois.values()))
    used = _mask(count, {name: channels[name] for roi in rois.values() for name in roi.places})
    whole, *halves = map(session.at(used).part, run_parts(first.spares_runs))
    position = np.cumsum(used) - 1
    fitted = cache(lambda number: observe((*halves, whole)[number], first.how, member))
    lost = cache(lambda: fold_notes(whole) if first.how.cross_validated else [])

    def measured(place: str) -> Measured:
        def cut(observed: Observed) -> Observed:
            (data,) = observed.ensembles
            return replace(observed, ensembles=[data.of_channels(position[channels[place]])])

        split = all(half.runs for half in halves)
        return Measured(cut(fitted(-1)), lambda k: map(cut, map(fitted, [k] if split else [])))

    for key, roi in rois.items():
        with about(f"ROI '{key}' of {member.label}"):
            if roi.spares_runs:
                require_analysed(session.part("selection").ids, whole.ids)
            notes = absent_conditions(job.conditions.ids, whole.ids)
            for place in roi.places:
                data = measured(place)
                stack, on_halves = estimate(data, roi.how, place, member, roi.two_sets)
                if silent := np.isnan(data.whole.ensembles[0].patterns).any(axis=0).sum():
                    notes.append(
                        exclusion("voxels", place, f"{silent} have no signal in an analysed run")
                    )
                notes += on_halves
                yield stack
            job.note([*notes, *lost()], key, member.label)


def _mask(size: int, voxels: Mapping[str, Ints]) -> Bools:
    return np.bincount(np.concatenate(list(voxels.values())), minlength=size) > 0
