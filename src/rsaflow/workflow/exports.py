"""Stacks, saved as the tables under rdms/ and as files for rsatoolbox."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from rsaflow.io.export import write_rsatoolbox
from rsaflow.io.files import replacing
from rsaflow.io.matrices import write_square
from rsaflow.io.paths import Member, levels
from rsaflow.rdm import reordered, square
from rsaflow.stacks.stack import Axis, Stack
from rsaflow.stacks.storage import read_places, write_stack
from rsaflow.workflow.runtime import Running
from rsaflow.workflow.settings import Settings, Toolbox, export_files


def save_stack(job: Running, parts: Iterable[Stack], axis: Axis = "place") -> None:
    """Write a job's share of its source's stack, from parts of any size, and then its tables."""
    piece = job.orders.piece
    assert piece
    members = [Member(*member) for member in piece.members]
    recordings = dict(zip(members, piece.recordings, strict=True))

    def recorded(part: Stack) -> Stack:
        """A source names its recordings itself only if it knows them better than the plan."""
        provenance = part.provenance.copy()
        for row, member in enumerate(part.members):
            filled = {
                known: known if known.recordings else replace(known, recordings=recordings[member])
                for known in set(provenance[row])
            }
            provenance[row] = [filled[known] for known in provenance[row]]
        return replace(part, provenance=provenance, halves=list(map(recorded, part.halves)))

    # The stack is the job's output, so it must be the last file to appear.
    with replacing(job.output.stack) as file:
        write_stack(file, job.conditions.ids, members, piece.places, map(recorded, parts), axis)
        for stack in read_places(file) if piece.exported else ():
            _export(stack, [Member(*level) for level in piece.exported], job.orders.folder)


def join_stack(job: Running, _: Settings) -> None:
    save_stack(job, (part for file in job.input.pieces for part in read_places(file)))


def export_halves(job: Running, _: Settings) -> None:
    (place,) = job.orders.rdms
    stack = job.stack(place)
    for level in levels(stack.members):
        share = stack.select(level)
        for number, half in enumerate(share.halves, start=1):
            matrix = reordered(square(half.mean()[0]), stack.ids, share.conditions)
            file = f"{job.orders.folder}/rdms/half{number}/{level.name(place)}.tsv"
            write_square(file, matrix, share.conditions)


def export_for_rsatoolbox(job: Running, settings: Toolbox) -> None:
    """Means are left out, since rsatoolbox would count them as further subjects."""
    for file, target in zip(settings.files, job.output, strict=True):
        stacks = [job.stack(name) for name in file.rdms]
        present = {name for stack in stacks for name in stack.conditions}
        ids = [name for name in job.conditions.ids if name in present]
        rdms = [(place, member) for place in file.rdms for member in stacks[0].members]
        about = {"study": settings.study, "source": file.source}
        # rsatoolbox keeps the name `index` for positions.
        columns = [name for name in settings.categories if name != "index"]
        write_rsatoolbox(
            target,
            np.vstack([stack.over(ids).pairs[:, 0] for stack in stacks]),
            file.measure,
            about | ({"data": job.mark} if job.mark else {}),
            {
                "name": [member.name(place) for place, member in rdms],
                "rdm": [place for place, _ in rdms],
                "subject": [member.subject.removeprefix("sub-") for _, member in rdms],
                "session": [member.session.removeprefix("ses-") for _, member in rdms],
            },
            {"id": ids, **{name: job.conditions.values(name, ids) for name in columns}},
        )


def _export(stack: Stack, exported: Sequence[Member], folder: str) -> None:
    (place,) = stack.places
    for level in exported:
        share, (whole, across) = stack.select(level), export_files(folder, level.name(place))
        rdm = share.rdm()
        write_square(whole, rdm.matrix, rdm.ids)
        if share.two_sets:
            write_square(across, *share.two_sets_matrix())
