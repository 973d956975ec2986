"""The steps that give the stacks of epochs: in one window with its halves, or over time."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from tqdm import tqdm

from rsaflow.arrays import Floats
from rsaflow.errors import about
from rsaflow.io.paths import Member
from rsaflow.io.results import absent_conditions
from rsaflow.sources.meeg.sensors import Sensors
from rsaflow.sources.meeg.settings import Meeg
from rsaflow.sources.meeg.trials import Trials, chosen_channels, open_recording
from rsaflow.sources.supplied.clocks import in_step
from rsaflow.sources.supplied.sampled import SamplesOverTime
from rsaflow.sources.supplied.source import ReadFiles
from rsaflow.stacks.estimation import by_first_choice, estimate
from rsaflow.stacks.stack import Provenance, Recording, Stack
from rsaflow.study.distance import Distance
from rsaflow.workflow.resources import Size
from rsaflow.workflow.runtime import Running

# The noise is measured in up to so many windows, and in fewer the more conditions there are.
MOST_DESCRIBED, DESCRIBED_CELLS = 10, 2**20


class OnEpochs(ReadFiles):
    specs: list[Meeg]  # for each member

    def needs(self, size: Size) -> tuple[float, float]:
        own = size.text / len(self.specs)
        return 300 + 3 * own + 250 * size.pairs, size.text / 5 + 30 * size.pairs * len(self.specs)

    def sessions(self, job: Running, source: str) -> Iterator[tuple[Member, Floats, Sensors]]:
        """Each with the times of its samples. All get the first distance that all can give."""
        ids, opened = job.conditions.ids, map(open_recording, self.specs)
        designs = [Trials.of(own, spec, ids) for own, spec in zip(opened, self.specs, strict=True)]

        def allowed(how: Meeg) -> Distance:
            for trials, spec in zip(designs, self.specs, strict=True):
                with about(spec.file):
                    trials.under(how).require_noise(how)
            return Distance(distance=how.distance, noise=how.noise)

        how = by_first_choice(self.specs[0], allowed)
        recordings = in_step((r.file, r.times_ms, r) for r in map(open_recording, self.specs))
        members = tqdm(self.members, source, unit="session", delay=3)
        for member, spec, trials in zip(members, self.specs, designs, strict=True):
            recording = next(recordings)
            channels, notes = chosen_channels(recording, spec)
            with about(spec.file):
                sensors, times_ms = (
                    Sensors.read(recording, trials, channels, how),
                    recording.times_ms,
                )
            notes += [*sensors.notes, *absent_conditions(ids, trials.ids)]
            job.note(notes, source, member.label)
            del recording
            yield member, times_ms, sensors
            del sensors  # before the next is read


class MeasureEpochs(OnEpochs):
    def read(self, job: Running) -> Iterator[Stack]:
        for member, times_ms, sensors in self.sessions(job, self.key):
            with about(f"source '{self.key}' {member.label}".strip()):
                measured = sensors.measured(self.specs[0].window(times_ms))
                stack, notes = estimate(measured, sensors.how, self.key, member)
            job.note(notes, self.key, member.label)
            del sensors, measured
            yield stack


class MeasureSamples(SamplesOverTime, OnEpochs):
    specs: list[Meeg]

    def times(self, job: Running) -> Floats:
        return open_recording(self.specs[0]).times_ms

    def read(self, job: Running) -> Iterator[Stack]:
        for member, times_ms, sensors in self.sessions(job, self.source):
            windows = self.timing.sampled(times_ms).samples
            own = self.recordings[self.members.index(member)]
            with about(f"source '{self.source}' {member.label}".strip()):
                layers = [over_windows(sensors, windows, member, own)]
                for number in (0, 1) if self.timing.generalisation else ():
                    apart = [(*recording, f"half {number + 1}") for recording in own]
                    layers.append(over_windows(sensors.half(number), windows, member, apart))
                del sensors
                for whole, *halves in zip(*layers, strict=True):
                    yield replace(whole, halves=[half.over(whole.ids) for half in halves])


def over_windows(
    sensors: Sensors, windows: Sequence[slice], member: Member, recordings: Sequence[Recording] = ()
) -> Iterator[Stack]:
    """A stack for each window, which has the measured noise of one near it."""
    ids, how = sensors.trials.ids, sensors.how
    count = min(MOST_DESCRIBED, DESCRIBED_CELLS // len(ids) ** 2 + 1, len(windows))
    described: dict[int, Provenance] = {}
    rdms = (pairs for some in sensors.rdms(windows) for pairs in some)
    for at, pairs in enumerate(tqdm(rdms, "Distances", len(windows), delay=3, mininterval=2)):
        if (stretch := at * count // len(windows)) not in described:
            middle = windows[(2 * stretch + 1) * len(windows) // (2 * count)]
            (known,) = sensors.measured(middle).whole.under(how)
            described = {stretch: replace(known, recordings=recordings)}
        yield Stack(ids, [member], [str(at)], pairs[None, None], np.array([[described[stretch]]]))
