"""The step that gives a session's RDMs, from one reading of its runs."""

from collections.abc import Iterator, Mapping
from functools import cache
from typing import ClassVar

import numpy as np

from rsaflow.arrays import Bools, Ints
from rsaflow.errors import about
from rsaflow.io.results import absent_conditions, exclusion, mostly_lost
from rsaflow.sources.fmri import rois
from rsaflow.sources.fmri.glm import BLOCK_VOXELS
from rsaflow.sources.fmri.mapping import OnRuns
from rsaflow.sources.fmri.observing import Observer, fold_notes
from rsaflow.sources.fmri.session import Session
from rsaflow.sources.parcels import estimate_parcels
from rsaflow.stacks.estimation import Measured, estimate
from rsaflow.stacks.stack import Stack
from rsaflow.study.distance import Distance
from rsaflow.workflow.resources import Size
from rsaflow.workflow.runtime import Running
from rsaflow.workflow.source import Measure
from rsaflow.workflow.step import CAUTIONS, NOTES, Settings


class Alike(Settings):
    """ROIs with the same runs and distance, which share their fits."""

    how: Distance
    spares_runs: bool
    places: dict[str, list[str]]  # of each ROI

    def mask(self, size: int, voxels: Mapping[str, Ints]) -> Bools:
        """Maps are fitted in whole blocks, which round exactly as the saved maps do."""
        numbers = np.concatenate([voxels[name] for names in self.places.values() for name in names])
        step = BLOCK_VOXELS if self.how.distance == "correlation" else 1
        return np.isin(np.arange(size) // step, numbers // step)


class MeasureSession(Measure, OnRuns):
    tables: ClassVar = NOTES | CAUTIONS
    groups: list[Alike]
    two_sets: list[str]  # the ROIs that have them
    atlases: list[str]  # and those that are
    named: list[str]  # the parcels that the study names one by one

    def stacks(self, job: Running) -> Iterator[Stack]:
        with about(self.member.label):
            session, voxels = self.session(job), rois.read_voxels(job.input.voxels)
        masks = [group.mask(session.grid.size, voxels) for group in self.groups]
        used = np.logical_or.reduce(masks)
        once = len(self.groups) == 1 and self.groups[0].how.cross_validated
        held = session.at(used, keep=not once)
        for group, mask in zip(self.groups, masks, strict=True):
            position = np.cumsum(mask) - 1
            channels = {name: position[numbers] for name, numbers in voxels.items()}
            yield from self._alike(job, held.at(mask[used]), group, channels)

    def needs(self, size: Size) -> tuple[float, float]:
        megabytes, seconds = OnRuns.needs(self, size)
        seconds = 3 * seconds + len(self.places) * 3 * size.pairs
        return megabytes + 8 * size.series + 100 * size.pairs, seconds

    def _alike(
        self, job: Running, session: Session, group: Alike, channels: Mapping[str, Ints]
    ) -> Iterator[Stack]:
        whole, *halves = map(session.part, rois.run_parts(group.spares_runs))
        observer = Observer(whole, group.how, self.member)
        fitted = cache(lambda number: observer.of((*halves, whole)[number]))
        lost = cache(lambda: fold_notes(whole) if group.how.cross_validated else [])
        halved = all(half.runs for half in halves)

        def measured(own: Ints) -> Measured:
            return Measured(fitted(-1)(own), lambda k: (fitted(k)(own) for _ in range(halved)))

        for key, places in group.places.items():
            with about(f"ROI '{key}' of {self.member.label}"):
                if group.spares_runs:
                    rois.require_analysed(session.part("selection").ids, whole.ids)
                job.note(absent_conditions(job.conditions.ids, whole.ids), key, self.member.label)
                if key in self.atlases:
                    parcels = {place: channels[place] for place in places}
                    yield from estimate_parcels(
                        job, key, self.member, parcels, measured, group.how, self.named
                    )
                for place in places if key not in self.atlases else ():
                    yield self._region(job, key, place, measured(channels[place]), group.how)
                job.note(lost(), key, self.member.label)

    def _region(self, job: Running, key: str, place: str, data: Measured, how: Distance) -> Stack:
        stack, notes = estimate(data, how, place, self.member, key in self.two_sets)
        if (silent := np.isnan(data.whole.ensembles[0].patterns).any(axis=0)).any():
            reason = f"{silent.sum()} have no signal in an analysed run"
            notes.insert(0, exclusion("voxels", place, reason))
            job.cautions += mostly_lost(self.member.name(place), silent.mean(), "ROI's voxels")
        job.note(notes, key, self.member.label)
        return stack
