"""The study file's keys for MEG and EEG."""

import glob
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import ConfigDict, Field, model_validator

from rsaflow.sources.supplied.source import ReadySource, split_part
from rsaflow.study.base import Distinct, Key, StudyKeys, Text, Texts
from rsaflow.study.distance import BoldDistance
from rsaflow.study.timing import Clocked

Axis = Literal["trials", "channels", "times"]
FOR_ARRAYS = ("ids", "id_from", "axes", "times", "times_in", "start_ms", "rate_hz")


class Meeg(Clocked, ReadySource, BoldDistance):
    model_config = ConfigDict(serialize_by_alias=True)

    file: Text = Field(alias="epochs")
    """MNE's .fif, EEGLAB's .set, FieldTrip's .mat, or an array of trials, channels and times. The
    path may hold {subject} and {session}, and end in #variable."""
    label: Texts = Field(default_factory=list)
    """The column of the metadata that names the condition; by default, the events' names. Several
    are joined by '_'."""
    run_from: Text | None = None
    """The column or variable whose values are the folds; by default, trials are dealt out."""
    channel_types: Texts = Field(default_factory=list)
    """Those to use, such as eeg, mag and grad; by default, all that record the brain."""
    bad_channels: Texts = Field(default_factory=list)
    """Names to leave out, besides those that the file marks."""
    axes: Annotated[list[Axis], Distinct, Field(min_length=3)] | None = None
    """For an array: the order of trials, channels and times, if its shape leaves any doubt."""

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.distance == "crossnobis" and "noise" not in self.model_fields_set:
            vars(self)["noise"] = "shrinkage"
        stated = [key for key in FOR_ARRAYS if getattr(self, key) not in (None, "")]
        if stated and self.needs_mne:
            raise ValueError(f"`{stated[0]}` is for arrays, and these epochs describe themselves.")
        return self

    @property
    def needs_mne(self) -> bool:
        return self.file.lower().endswith((".fif", ".fif.gz", ".set"))

    @property
    def files(self) -> list[str]:
        return [*super().files, *continuations(split_part(self.file)[0])]

    @property
    def run_variable(self) -> str:
        return self.run_from or ""


def continuations(path: str) -> list[str]:
    """EEGLAB keeps the values in a second file, and MNE splits its files at 2 GB."""
    file = Path(path)
    if file.suffix.lower() == ".set":
        return [str(file.with_suffix(".fdt"))] * file.with_suffix(".fdt").is_file()
    stem = glob.escape(file.stem)
    pattern = stem.replace("split-01", "split-*") if "split-01" in stem else f"{stem}-[0-9]*"
    found = file.parent.glob(f"{pattern}.fif") if file.suffix == ".fif" else ()
    return sorted(str(other) for other in found if other.name != file.name)


class Keys(StudyKeys):
    meeg: dict[Key, Meeg] = Field(default_factory=dict)
    """Epochs of MEG or EEG, which are preprocessed already."""
