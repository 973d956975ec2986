"""MEG and EEG: for each source, a stack of one window and one for each time course."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial

from rsaflow.arrays import Floats
from rsaflow.errors import Problems, about
from rsaflow.io.paths import Member
from rsaflow.sources.meeg.epochs import require_mne
from rsaflow.sources.meeg.measuring import MeasureEpochs, MeasureSamples
from rsaflow.sources.meeg.settings import Keys, Meeg
from rsaflow.sources.meeg.trials import Trials, chosen_channels, open_recording
from rsaflow.sources.supplied.sampled import SampledSources
from rsaflow.sources.supplied.source import quick_to_read, split_part
from rsaflow.stacks.stack import Recording, Stack
from rsaflow.workflow.rehearsal import MOST_CONDITIONS
from rsaflow.workflow.source import Place, Source


class MeegSources(SampledSources[Meeg]):
    keys: Keys
    discover = "rsaflow.sources.meeg.discover:discover"
    example = 'meeg:\n  eeg: {epochs: "sub-{subject}-epo.fif"}'

    @property
    def specs(self) -> Mapping[str, Meeg]:
        return self.keys.meeg

    def sources(self) -> Iterator[Source]:
        for key, members in self.members.items():
            files = [file for spec in members.values() for file in spec.files]
            step = MeasureEpochs(specs=[*members.values()], files=files, lacking=self.lacking(key))
            yield Source(
                key,
                {key: Place(key, key)},
                [step],
                list(members),
                shares=partial(self._shares, key),
                has_halves=True,
                timed=self.timed(key, MeasureSamples, has_halves=True),
                outline=partial(self.outline, key),
            )

    def halves(self) -> Iterable[str]:
        return self.specs

    def problems(self) -> Iterator[str]:
        found = Problems()
        for key in (key for key, spec in self.specs.items() if spec.needs_mne):
            with found.noted(), about(f"{self.plan.file}: meeg.{key}"):
                require_mne()
        yield from found or super().problems()

    def check(self, spec: Meeg, known: Sequence[str] | None, name: str) -> Stack | None:
        if not _is_quick(spec):
            return None
        trials = Trials.of(recording := open_recording(spec), spec, known)
        chosen_channels(recording, spec)
        with about(spec.file):
            spec.window(recording.times_ms)
            (trials := trials.under(last := spec.choices[-1])).require_noise(last)
        return Stack.standing_in(trials.ids[: MOST_CONDITIONS + 1], name)

    def times(self, spec: Meeg) -> Floats | None:
        return open_recording(spec).times_ms if _is_quick(spec) else None

    def _shares(self, key: str, member: Member) -> list[Recording]:
        """Two windows, or two sets of channels, of one file share their noise."""
        file = split_part(self.members[key][member].file)[0]
        return [*self.same_runs(key, member), self.plan.recording(file)]


def _is_quick(spec: Meeg) -> bool:
    """Of MNE's own files, only the header is read."""
    return ".fif" in spec.file.lower()[-7:] or quick_to_read(spec)
