"""How well each measured RDM repeats across halves, and how far its noise predicts it."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import ClassVar, TypedDict

import numpy as np
import scipy
from tqdm import tqdm

from rsaflow.analyses.testing import Testing, categories_of, on
from rsaflow.arrays import Floats, codes
from rsaflow.engine.causes import Cause
from rsaflow.engine.judge import uneven_trials
from rsaflow.inference.permutation import permute
from rsaflow.io.paths import Member, levels
from rsaflow.io.results import Caution
from rsaflow.rdm import square
from rsaflow.stacks.stack import Provenance, Stack
from rsaflow.workflow.part import Part
from rsaflow.workflow.runtime import Running
from rsaflow.workflow.source import Source
from rsaflow.workflow.step import CAUTIONS, Figure, Step, Table

PERMUTATIONS = 2000
LEAST_IMPRINT = 0.2
AMPLITUDE_P, LEAST_AMPLITUDE = 0.01, 0.1
OF_PARCELS = {
    "amplitude": "the mean response differs between categories, which alone can set them apart. "
    "The control is `distance: correlation_cv`.",
    "reliability": "the two halves of the data do not clearly agree. See `reliability.tsv`.",
    "design": "the noise alone predicts the RDM. Tests allow for that, but maps of scores show it.",
}


class Quality(Part):
    @property
    def measured(self) -> dict[str, Source]:
        return {key: source for key, source in self.plan.sources.items() if source.has_halves}

    def steps(self) -> Iterator[Step]:
        for key, source in self.measured.items():
            families = [place.family for place in source.places.values()]
            fields = on(self.plan, key, source.places, self.plan.categories)
            del fields["inference"]  # which would rerun it for nothing
            yield AssessRdms(**fields, families=families, regions=source.regions)

    def figures(self) -> Mapping[str, Figure]:
        labels = {name: self.plan.label(name) for s in self.measured.values() for name in s.regions}
        shown = [(AssessRdms, list(self.measured), ["reliability"])]
        figure = self.page("reliability", None, shown, labels=labels, quality=True)
        return {"quality_rdms": figure} if labels else {}


class Reliability(TypedDict):
    rdm: str
    group: str
    level: str
    split_half_r: float
    split_half_p: float
    design_r: float
    design_p: float


class AssessRdms(Testing):
    tables: ClassVar = {
        "reliability": Table(
            "Split-half reliability of each RDM, and its correlation with the RDM of its noise"
        ),
        "distances": Table(
            "The distance that each RDM has", ["rdm", "source", "distance", "noise"]
        ),
        **CAUTIONS,
    }
    families: list[str]  # of each RDM
    regions: list[str]  # of a parcel, only the group's RDM is assessed

    def run(self, job: Running) -> None:
        rows: list[Reliability] = []
        uneven: dict[Member, Caution] = {}  # the ROIs of a session have the same trials
        distances, cautions = [], list[Caution]()
        families, parcels = (
            dict(zip(self.rdms, self.families, strict=True)),
            Counter[tuple[str, str]](),
        )
        for name, stack in tqdm(job.stacks(self.rdms), "Assessing", len(self.rdms), delay=3):
            how = {"distance": stack.distance, "noise": stack.provenance[0, 0].normalised}
            distances.append({"rdm": name, "source": families[name], **how})
            columns = {
                c: categories_of(job.conditions, c, stack.conditions) for c in self.categories
            }
            whom = levels(stack.members) if name in self.regions else [Member()]
            rows += (own := list(_reliabilities(stack, whom, self.seed)))
            uneven = dict(trial_cautions(stack)) | uneven
            found = [*amplitude_cautions(stack, columns), *_cautions(own)]
            if name in self.regions:
                cautions += found
            else:
                parcels.update((caution.check, families[name]) for caution in found)
        job.write_rows("reliability", rows)
        job.write_rows("distances", distances)
        job.cautions += [*uneven.values(), *sorted(cautions, key=lambda c: c.check != "amplitude")]
        for (check, atlas), count in parcels.items():
            text = f"In {count} of {self.families.count(atlas)} parcels, {OF_PARCELS[check]}"
            job.cautions.append(Caution(check, atlas, text))


def trial_cautions(stack: Stack) -> Iterator[tuple[Member, Caution]]:
    for member, (known,) in zip(stack.members, stack.provenance, strict=True):
        if uneven_trials(known):
            fewest, most = min(known.trials.values()), max(known.trials.values())
            text = (
                f"Conditions have from {fewest:.4g} to {most:.4g} trials, and those with fewer lie "
                "further from all others. Tests allow for that, or give no p. "
                + Cause.UNEQUAL_TRIALS.cure(stack)
            )
            yield member, Caution("trials", member.name(stack.places[0]), text)


def amplitude_cautions(stack: Stack, columns: Mapping[str, Mapping[str, str]]) -> Iterator[Caution]:
    """A category that only responds more weakly lies apart under most distances."""
    responses = [
        [k.responses.get(name, np.nan) for name in stack.ids] for k in stack.provenance[:, 0]
    ]
    means = dict(zip(stack.ids, stack.mean(np.array(responses)[:, None])[0], strict=True))
    findings = []
    for column, named in columns.items() if stack.distance != "correlation_cv" else ():
        labels, values = codes(named.values()), np.array([means[name] for name in named])
        if not 1 < (count := len(set(labels))) < len(labels):
            continue
        centres = np.bincount(labels, values) / np.bincount(labels)
        within = np.var(values - centres[labels]) / (len(labels) - count) + 1e-300
        p = scipy.special.fdtrc(
            count - 1, len(labels) - count, np.var(centres[labels]) / (count - 1) / within
        )
        if p < AMPLITUDE_P and np.ptp(centres) > LEAST_AMPLITUDE * np.abs(centres).max():
            levels = list(dict.fromkeys(named.values()))
            ends = (
                f"{centres[at]:.3g} for {levels[at]}" for at in (centres.argmin(), centres.argmax())
            )
            findings.append(f"'{column}' (from {' to '.join(ends)})")
    if findings:
        yield Caution(
            "amplitude",
            stack.places[0],
            f"The mean response differs between the categories of {' and '.join(findings)}. That "
            "alone can set them apart. The control is `distance: correlation_cv`.",
        )


def _expected(known: Provenance) -> Floats | None:
    return None if known.cross_validated else known.expected


def _reliabilities(stack: Stack, whom: Sequence[Member], seed: int) -> Iterator[Reliability]:
    for level in whom:
        share = stack.select(level)
        first, second = (half.pairs for half in share.halves)
        # Both halves of a mean must rest on the same people.
        split = _related(share.mean(first + 0 * second), share.mean(second + 0 * first), seed)
        design = _related(share.mean(), share.mean(share.described(_expected)), seed)
        yield Reliability(
            rdm=level.name(stack.places[0]),
            group=stack.places[0],
            level="session" if level.session else "subject" if level.subject else "group",
            split_half_r=split[0],
            split_half_p=split[1],
            design_r=design[0],
            design_p=design[1],
        )


def _related(a: Floats, b: Floats, seed: int) -> tuple[float, float]:
    kept = np.flatnonzero(square(~np.isnan(a + b)[0]).any(axis=0))
    if len(kept) < 3:
        return np.nan, np.nan
    first, second = (square(pairs[0])[np.ix_(kept, kept)] for pairs in (a, b))
    null = permute([(first[None], second)], "pearson", PERMUTATIONS, seed)
    return null.scores[0], null.p[0]


def _cautions(rows: Sequence[Reliability]) -> Iterator[Caution]:
    for row in (row for row in rows if row["level"] == "group"):
        if row["split_half_p"] > 0.05:
            yield Caution(
                "reliability",
                row["rdm"],
                f"The two halves of the data do not clearly agree on this RDM (r = "
                f"{row['split_half_r']:z.2f}, p = {row['split_half_p']:.2g}). It may be noise.",
            )
        if row["design_r"] > LEAST_IMPRINT and row["design_p"] < 0.01:
            yield Caution(
                "design",
                row["rdm"],
                f"The noise alone predicts this RDM with r = {row['design_r']:.2f}. Tests allow "
                "for that, but figures show it. A cross-validated distance is free of it.",
            )
