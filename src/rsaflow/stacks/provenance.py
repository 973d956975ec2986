"""What is known of the measurements behind one RDM."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

from rsaflow.rdm import RDM

# A path from a whole to one of its parts, such as (source, subject, session, run), or a file alone.
Recording = tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Provenance:
    """What a source cannot tell stays empty. Mappings are by condition id."""

    conditions: Sequence[str]  # those that the RDM has
    recordings: Sequence[Recording] = ()  # where its noise comes from; a model has none
    trials: Mapping[str, float] = field(default_factory=dict)
    runs: Mapping[str, Sequence[str]] = field(default_factory=dict)
    predictor_lengths: Mapping[str, float] = field(default_factory=dict)
    cross_validated: bool = False
    pooled_units: bool = False  # its channels may each have other trials
    noise: RDM | None = None  # what white noise would give under its design


def overlap(first: Collection[Recording], second: Collection[Recording]) -> bool:
    """Whether a recording of one is a recording of the other, or a part of one."""

    def inside(parts: Collection[Recording], wholes: set[Recording]) -> bool:
        return any(part[:depth] in wholes for part in parts for depth in range(1, len(part) + 1))

    return inside(first, set(second)) or inside(second, set(first))
