"""One file of epochs as its reader finds it, before any value is read."""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field

from rsaflow.arrays import Array, Floats, Ints
from rsaflow.errors import InputError, suggestion

BRAIN_TYPES = ("mag", "grad", "eeg", "csd", "seeg", "ecog", "dbs")
# Converters often give these the type of their neighbours.
NOT_BRAIN = re.compile(
    r"(?i)[\W_]*([hvlr]?eog|e[ck]g|emg|exg|status|sti\b|sti\d|trig|resp|gsr|misc"
    r"|uppt|uadc|udio|sclk|hlc\d)"  # CTF's
)


@dataclass(frozen=True)
class Recording:
    file: str
    times_ms: Floats
    channels: Sequence[str]
    types: Sequence[str]  # of each channel; '' if the file does not say
    bad: Collection[str]
    events: Sequence[str]  # of each trial; '' for none
    # (trials, channels, times), for some trials and channels by their numbers
    read: Callable[[Ints, Ints], Array]
    columns: Mapping[str, Sequence[str]] = field(default_factory=dict)  # the metadata
    runs: Sequence[str] | None = None
    onsets: Array | None = None  # of the trials on any clock, if they are known to be real
    on_disk: bool = False  # so that each reading has a cost of its own

    def column(self, name: str) -> Sequence[str]:
        matches = [own for own in self.columns if own.casefold() == name.casefold()]
        if name not in self.columns and len(matches) != 1:
            hint = suggestion(name, self.columns)
            raise InputError(f"{self.file}: its metadata has no column '{name}'. {hint}")
        return self.columns[name if name in self.columns else matches[0]]
