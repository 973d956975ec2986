"""The RDMs of an atlas's parcels, from runs or betas alike."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping

import numpy as np
from tqdm import tqdm

from rsaflow.arrays import Bools, Ints
from rsaflow.errors import InputError, listing
from rsaflow.io.atlases import Parcellation, shares_outside
from rsaflow.io.parcel_names import map_names
from rsaflow.io.paths import Member, parcel_name
from rsaflow.io.results import Caution, Note, exclusion, note
from rsaflow.stacks.estimation import Measured, estimate
from rsaflow.stacks.stack import Stack
from rsaflow.study.distance import Distance
from rsaflow.study.imaging import AtlasFile
from rsaflow.workflow.runtime import Running

FEWEST_VOXELS = 2


def parcel_voxels(key: str, places: Iterable[str], atlas: Parcellation) -> dict[str, Ints]:
    """A parcel that this subject's atlas lacks has none."""
    found = {parcel_name(key, name): own for name, own in atlas.voxels.items()}
    return {place: found.get(place, np.empty(0, np.intp)) for place in places}


def note_coverage(
    job: Running, key: str, member: str, spec: AtlasFile, atlas: Parcellation, live: Bools
) -> None:
    """What of the atlas, as it lies on the data's grid, has no data or no name."""
    outside, notes, lost = shares_outside(spec, atlas.grid), list[Note](), []
    for name, voxels in atlas.voxels.items():
        kept = int(live[voxels].sum())
        share = 1 - (1 - outside.get(name, 0)) * kept / max(len(voxels), 1)
        if kept >= FEWEST_VOXELS and share >= 0.005:
            notes.append(exclusion("voxels", parcel_name(key, name), f"{share:.0%} have no data"))
            lost += [name] * (share > 0.5)
    if atlas.unnamed:
        notes.append(exclusion("labels", listing(atlas.unnamed), "they have no name"))
    if spec.map is None and (maps := map_names(spec.atlas))[1:]:
        notes.append(note("map", maps[0], f"the first of {len(maps)}; `map` chooses another"))
    job.note(notes, key, member)
    text = (
        f"Over half of the voxels of {listing(lost)} have no data, so their RDMs rest on the rest."
    )
    job.cautions += [Caution("coverage", f"{key} {member}".strip(), text)] * bool(lost)


def estimate_parcels(
    job: Running,
    key: str,
    member: Member,
    channels: Mapping[str, Ints],
    measured: Callable[[Ints], Measured],
    how: Distance,
    named: Collection[str],
) -> Iterator[Stack]:
    """A parcel that gives no RDM is listed, and its stack is empty. Some parcel must give one.

    Only those that the study has `named` one by one can be tested across halves.
    """
    reasons, errors = dict[str, str](), list[InputError]()
    for place, own in tqdm(channels.items(), "Parcels", delay=3, mininterval=2, leave=False):
        data = measured(own) if len(own) else None
        if not data or data.whole.ensembles[0].complete.sum() < FEWEST_VOXELS:
            reasons[place] = f"it is empty, with fewer than {FEWEST_VOXELS} voxels that have data"
            continue
        try:
            stack, notes = estimate(data, how, place, member, halves_tested=place in named)
        except InputError as error:
            errors.append(error)
            reasons[place] = str(error)
            continue
        if silent := np.sum(~data.whole.ensembles[0].complete):
            notes.append(exclusion("voxels", place, f"{silent} have no signal in an analysed run"))
        job.note(notes, key, member.label)
        yield stack
    if len(reasons) == len(channels):
        raise errors[0] if errors else InputError("no parcel has data. Check the atlas's space.")
    job.note((exclusion("parcel", *both) for both in reasons.items()), key, member.label)
    yield from (Stack.empty(job.conditions.ids, place, member) for place in reasons)
