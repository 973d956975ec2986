"""A searchlight's settings, and its steps: each session's maps, then subjects' and the group's."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import ClassVar, TypedDict

import numpy as np
from pydantic import Field, PositiveFloat

from rsaflow.analyses.searchlight.spheres import position_mm, searchlight
from rsaflow.analyses.testing import Testing
from rsaflow.arrays import Bools, Floats
from rsaflow.engine.evaluation import Findings, evaluate, scorer
from rsaflow.errors import InputError, about
from rsaflow.io.files import replacing
from rsaflow.io.masks import read_mask
from rsaflow.io.nifti import Grid, read_grid, read_maps, require_same_grid, write_image
from rsaflow.io.paths import Member
from rsaflow.io.results import Row, read_rows
from rsaflow.sources.fmri.mapping import OnRuns
from rsaflow.sources.fmri.observing import observe
from rsaflow.stacks.estimation import Measured, estimate
from rsaflow.stacks.stack import Stack
from rsaflow.stacks.storage import read_stack, write_stack
from rsaflow.study.base import Key, Mask, MaskFile, StudyKeys, Texts
from rsaflow.study.comparators import Scoring
from rsaflow.study.distance import BoldDistance
from rsaflow.workflow.resources import Size
from rsaflow.workflow.runtime import Running
from rsaflow.workflow.step import Settings, Table

SAMPLED_VOXELS = 2000
Stats = Mapping[str, Floats]  # (models, voxels) for each statistic


class Searchlight(BoldDistance, Scoring):
    models: Texts = Field(min_length=1, max_length=24)
    """Names of RDMs, or columns of the conditions table."""
    radius_mm: PositiveFloat = 8
    """A sphere holds the voxels of the mask whose centres are at most this far from its own."""
    mask: Mask | None = None
    """Where spheres may lie; by default, all voxels with signal."""
    group: bool = True
    """Average sessions and test over subjects. All runs must then be in one space, on one grid."""


class Keys(StudyKeys):
    searchlights: dict[Key, Searchlight] = Field(default_factory=dict)
    """Maps of how well models explain the RDM around each voxel."""


class Panel(Settings):
    member: str
    model: str
    score: str
    pfwe: str  # '' if there is no such map


class SearchlightPage(Settings):
    spec: Searchlight
    panels: list[Panel]
    left_out: int


class Peak(TypedDict):
    voxels: int
    mean_score: float
    peak_score: float
    x_mm: float
    y_mm: float
    z_mm: float


class ScanSession(OnRuns, Testing):
    tables: ClassVar = {"peaks": Table(gathered=False)}
    name: str
    spec: Searchlight
    mask: MaskFile | None

    def needs(self, size: Size) -> tuple[float, float]:
        return OnRuns.needs(self, size)[0] + 4 * size.series, 2 * size.maps * size.conditions

    def run(self, job: Running) -> None:
        spec, member = self.spec, self.member
        with about(f"searchlight '{self.name}' of {member.label}"):
            session = self.session(job)
            score = scorer(
                session.ids,
                self.models(job, spec.models),
                self.question(job, spec),
                Member(member.subject),
            )
            if self.mask:
                mask = read_mask(grid=session.grid, **self.mask.model_dump())
            else:  # a voxel that is constant in the first run cannot have signal in all
                mask = np.nan_to_num(np.ptp(next(session.read())[0], axis=0)) != 0
            observed = observe(session.at(mask), spec, member)
            (data,) = observed.ensembles
            maps = searchlight(
                data, mask, session.grid, spec.radius_mm, score, spec.distance, spec.noise
            )
            peaks = [peak_row(scores, session.grid) for scores in maps.scores]
            # The spheres' RDMs are too many to keep. The judge gets that of some of their voxels.
            live = np.flatnonzero(data.complete)
            sample = data.of_channels(live[:: -(-len(live) // SAMPLED_VOXELS)])
            measured = Measured(replace(observed, ensembles=[sample]), lambda _: iter(()))
            stack = replace(estimate(measured, spec, "", member)[0], halves=())
        noise = stack.described(lambda known: known.expected)[0]
        by_design = np.nan_to_num(score(noise)[0]) + 0
        context = {
            "conditions": len(session.ids),
            "median_sphere": np.median(maps.sizes[maps.sizes > 0]),
            "voxels_without_signal": int((~data.complete).sum()),
        }
        rows = (
            {"member": member.label, "model": name, **peak, "design_score": design, **context}
            for name, peak, design in zip(spec.models, peaks, by_design, strict=True)
        )
        job.write_rows("peaks", rows)
        files = [*job.output.maps, job.output.sizes]
        for file, values in zip(files, [*maps.scores, maps.sizes], strict=True):
            write_image(file, values, session.grid, job.mark)
        with replacing(job.output.stack) as file:
            write_stack(file, job.conditions.ids, [member], [""], [stack])


def peak_row(scores: Floats, grid: Grid, by: Floats | None = None) -> Peak:
    """A map's extent and mean, and the voxel that is highest in it, or in `by`."""
    if np.isnan(scores).all():
        raise InputError(
            "no voxel has a score in every session. Check that the masks overlap, that a sphere "
            "holds several voxels of its mask, and that the conditions share runs."
        )
    peak = int(np.nanargmax(scores if by is None else by))
    x, y, z = position_mm(grid, peak).tolist()
    voxels, mean = int(np.isfinite(scores).sum()), float(np.nanmean(scores))
    return Peak(voxels=voxels, mean_score=mean, peak_score=scores[peak], x_mm=x, y_mm=y, z_mm=z)


class JoinMaps(Testing):
    tables: ClassVar = {
        "searchlights": Table(
            "Searchlights: the peak of each map", ["searchlight", "member", "model"]
        )
    }
    spec: Searchlight
    joint: dict[str, dict[str, list[str]]]  # subject or group → statistic → a file for each model

    def rehearse(self, job: Running) -> None:
        with about(f"searchlight '{self.key}'"):
            models = self.models(job, self.spec.models)
            scorer(job.conditions.ids, models, self.question(job, self.spec))

    def run(self, job: Running) -> None:
        spec, reference = self.spec, job.input.maps[0]
        grid = read_grid(reference)
        rows = [row for file in job.input.peaks for row in read_rows(file)]
        stack = Stack.of_members(list(map(read_stack, job.input.provenance)))
        files = np.reshape(job.input.maps, (len(stack.members), -1))
        by_design = [float(row["design_score"]) for row in rows]
        designs = stack.by_subject(np.reshape(by_design, files.shape))

        def save(member: str, stats: Stats, peaks: Sequence[Row], design: Floats) -> list[Row]:
            """Write a subject's or the group's maps, and give their rows."""
            for stat, targets in self.joint[member].items():
                for file, values in zip(targets, stats[stat], strict=True):
                    write_image(file, values, grid, job.mark)
            listed = zip(spec.models, peaks, design, strict=True)
            return [
                {"member": member, "model": m, **peak, "design_score": d} for m, peak, d in listed
            ]

        with about(f"searchlight '{self.key}'"):
            scores: list[Floats] = []
            for subject, design in zip(stack.subjects if spec.group else (), designs, strict=False):
                sessions = [subject.holds(member) for member in stack.members]
                mean = _mean(files[sessions].tolist(), reference)
                if not scores:  # the group has no voxel that the first subject lacks
                    voxels = np.logical_or.reduce(np.isfinite(mean))
                scores.append(mean[:, voxels])
                if subject.label in self.joint:
                    peaks: list[Row] = [{**peak_row(values, grid)} for values in mean]
                    rows += save(subject.label, {"score": mean}, peaks, design)
            rows = [row | {"inference": "descriptive: a map of one subject"} for row in rows]
            if len(scores) > 1:
                asked = self.question(
                    job, spec, over="signs", correction="maximum", family=["models", "places"]
                )
                findings = evaluate(stack, self.models(job, spec.models), asked, np.array(scores))
                stats = _on_grid(findings, voxels)
                tested = _group_rows(findings, stats, grid, asked.alpha)
                peaks = [{"subjects": len(scores), **row} for row in tested]
                rows = save("group", stats, peaks, designs.mean(axis=0)) + rows
        how = spec.model_dump(include={"distance", "noise", "comparator", "radius_mm"})
        context = {"searchlight": self.key, **how}
        job.write_rows(
            "searchlights", ({"withheld": None, "cure": None} | row | context for row in rows)
        )


def _mean(sessions: Sequence[Sequence[str]], reference: str) -> Floats:
    """(models, voxels): the mean over sessions, NaN where any of them has no score."""
    for files in sessions:
        require_same_grid(files[0], reference)
    total = sum(np.vstack([read_maps(file) for file in files]) for files in sessions)
    return np.asarray(total) / len(sessions)


def _on_grid(findings: Findings, voxels: Bools) -> Stats:
    maps = np.full((4, len(findings), len(voxels)), np.nan)
    for at, found in enumerate(findings.values()):
        maps[:, at, voxels] = found.score, found.more["t"], found.p, found.p_corrected
    return dict(zip(("score", "t", "p", "pfwe"), maps, strict=True))


def _group_rows(findings: Findings, stats: Stats, grid: Grid, alpha: float) -> Iterator[Row]:
    """A tested map's peak is its highest t, which has its lowest p."""
    maps = stats["score"], stats["t"], stats["pfwe"]
    for found, score, t, pfwe in zip(findings.values(), *maps, strict=True):
        if cause := found.verdicts[0].withheld:
            inference = f"descriptive: {cause.reason}"
            yield {**peak_row(score, grid), "inference": inference, **found.verdicts[0].columns}
        else:
            peak, significant = peak_row(score, grid, t), int((pfwe <= alpha).sum())
            test = {"t": np.nanmax(t), "p_fwe": np.nanmin(pfwe), "significant_voxels": significant}
            yield {**peak, **test, "flips": found.resamples, "inference": "generalises to subjects"}
