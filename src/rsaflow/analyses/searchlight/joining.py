"""The step from each session's searchlight maps to each subject's and the group's."""

from collections.abc import Iterator, Mapping, Sequence
from typing import ClassVar

import numpy as np

from rsaflow.analyses.searchlight.scanning import peak_row
from rsaflow.analyses.searchlight.settings import Searchlight
from rsaflow.analyses.testing import Testing
from rsaflow.arrays import Bools, Floats
from rsaflow.engine.evaluation import Findings, evaluate
from rsaflow.errors import about
from rsaflow.io.nifti import Grid, read_grid, read_maps, require_same_grid, write_image
from rsaflow.io.results import Row, read_rows
from rsaflow.stacks.stack import Stack, read_stack
from rsaflow.workflow.runtime import Running
from rsaflow.workflow.step import Table


class JoinMaps(Testing):
    tables: ClassVar = {
        "searchlights": Table(
            "Searchlights: the peak of each map", ["searchlight", "member", "model"]
        )
    }
    spec: Searchlight
    joint: dict[str, dict[str, list[str]]]  # subject or group → statistic → a file for each model

    def run(self, job: Running) -> None:
        spec, reference = self.spec, job.input.maps[0]
        grid, rows = (
            read_grid(reference),
            [row for file in job.input.peaks for row in read_rows(file)],
        )
        stack = Stack.of_members(list(map(read_stack, job.input.provenance)))
        files = np.reshape(job.input.maps, (len(stack.members), -1))
        designs = stack.by_subject(
            np.reshape([float(row["design_score"]) for row in rows], files.shape)
        )

        def save(
            member: str,
            stats: Mapping[str, Floats],
            peaks: Sequence[Mapping[str, object]],
            design: Floats,
        ) -> list[Row]:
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
                mean = _mean(
                    files[[subject.holds(member) for member in stack.members]].tolist(), reference
                )
                if not scores:  # the group has no voxel that the first subject lacks
                    voxels = np.logical_or.reduce(np.isfinite(mean))
                scores.append(mean[:, voxels])
                if subject.label in self.joint:
                    rows += save(
                        subject.label, {"score": mean}, [peak_row(m, grid) for m in mean], design
                    )
            rows = [row | {"inference": "descriptive: a map of one subject"} for row in rows]
            if len(scores) > 1:
                asked = self.question(
                    job, spec, over="signs", correction="maximum", family=["models", "places"]
                )
                findings = evaluate(stack, self.models(job, spec.models), asked, np.array(scores))
                stats = _on_grid(findings, voxels)
                peaks = [
                    {"subjects": len(scores), **row}
                    for row in _group_rows(findings, stats, grid, asked.alpha)
                ]
                rows = save("group", stats, peaks, designs.mean(axis=0)) + rows
        context = {
            "searchlight": self.key,
            **spec.model_dump(include={"distance", "noise", "comparator", "radius_mm"}),
        }
        job.write_rows("searchlights", ({"withheld": None} | row | context for row in rows))


def _mean(sessions: Sequence[Sequence[str]], reference: str) -> Floats:
    """(models, voxels): the mean over sessions, NaN where any of them has no score."""
    for files in sessions:
        require_same_grid(files[0], reference)
    total = sum(np.vstack([read_maps(file) for file in files]) for files in sessions)
    return np.asarray(total) / len(sessions)


def _on_grid(findings: Findings, voxels: Bools) -> dict[str, Floats]:
    """(models, voxels) for each statistic."""
    maps = np.full((4, len(findings), len(voxels)), np.nan)
    for at, found in enumerate(findings.values()):
        maps[:, at, voxels] = found.score, found.more["t"], found.p, found.p_corrected
    return dict(zip(("score", "t", "p", "pfwe"), maps, strict=True))


def _group_rows(
    findings: Findings, stats: Mapping[str, Floats], grid: Grid, alpha: float
) -> Iterator[Row]:
    """A tested map's peak is its highest t, which has its lowest p."""
    for found, score, t, pfwe in zip(
        findings.values(), stats["score"], stats["t"], stats["pfwe"], strict=True
    ):
        if cause := found.verdicts[0].withheld:
            yield {
                **peak_row(score, grid),
                "inference": f"descriptive: {cause.reason}",
                "withheld": cause,
            }
        else:
            peak, significant = peak_row(score, grid, t), int((pfwe <= alpha).sum())
            test = {"t": np.nanmax(t), "p_fwe": np.nanmin(pfwe), "significant_voxels": significant}
            yield {**peak, **test, "flips": found.resamples, "inference": "generalises to subjects"}
