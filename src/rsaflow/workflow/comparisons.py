"""The jobs that test RDMs."""

from functools import cache
from typing import Any

from rsaflow.io.paths import identity
from rsaflow.sources.fmri.settings import Roi
from rsaflow.sources.patterns.settings import Patterns
from rsaflow.sources.spikes.settings import Spikes
from rsaflow.sources.supplied.settings import ReadySource
from rsaflow.study.figures import ByCategory, SetContrast
from rsaflow.workflow import fmri, ready, spikes
from rsaflow.workflow.job import Job
from rsaflow.workflow.plan import HALF_FOLDERS, MODELS_KEY, WHOLE, Plan


def work_table(plan: Plan, table: str, piece: str) -> str:
    """Where one job leaves its rows of a table."""
    return f"{plan.folder}/work/{table}/{piece}.tsv"


def independence(plan: Plan, a: str, b: str) -> str:
    """How two RDMs can be related without their shared noise passing for a relation."""
    first, second = plan.rdms[a], plan.rdms[b]
    shared = first.data & second.data
    if shared and isinstance(first.source.spec, Roi) and isinstance(second.source.spec, Roi):
        purpose = f"comparing '{a}' with '{b}', which come from the same runs,"
        for rdm in (first, second):
            sessions = sorted(rdm.data, key=lambda member: member.order)
            fmri.require_halves(plan, rdm.source.key, sessions, purpose)
        return "disjoint halves"
    if first.source is second.source:
        return "shared data" if shared and first.source.key != MODELS_KEY else "independent"
    declared = _origins(plan, first.source.key) & _origins(plan, second.source.key)
    subjects = [{m.label.split("_ses-")[0] for m in rdm.data} for rdm in (first, second)]
    apart = all(map(all, subjects)) and not subjects[0] & subjects[1]
    return "shared data" if declared and not apart else "independent"


@cache
def _origins(plan: Plan, key: str) -> set[object]:
    """What a source's noise comes from: the runs of other sources, and files of recordings."""
    spec = plan.sources[key].spec
    keys = {key, *(spec.same_runs_as if isinstance(spec, ReadySource) else ())}
    files = []
    if isinstance(spec, Spikes):
        files = spikes.study_files(plan, key)
    elif isinstance(spec, Patterns) and spec.mask:
        files = ready.image_files(plan, key)
    return {*keys, *(plan.rois if keys & set(plan.rois) else ()), *map(identity, files)}


def _pair_settings(plan: Plan, a: str, b: str) -> tuple[dict[str, Any], list[str]]:
    """What `load_pair` needs, and the files that it reads."""
    basis = independence(plan, a, b)
    folders = ["rdms", *(HALF_FOLDERS if basis == "disjoint halves" else ())]
    files = [plan.rdm_file(name, folder) for folder in folders for name in (a, b)]
    imprints, trials = [], []
    rois = [plan.rois.get(plan.rdms[name].source.key) for name in (a, b)]
    # Cross-validation takes the design's imprint out.
    if all(roi and not roi.cross_validated for roi in rois):
        for name, folder in zip((a, b), folders[1:] or folders * 2, strict=True):
            key, sessions = (
                plan.rdms[name].source.key,
                sorted(m.label for m in plan.rdms[name].data),
            )
            (part,) = fmri.parts(plan, key, folder)
            imprints.append(
                [fmri.imprint(plan, own, part, plan.rois[key].squared) for own in sessions]
            )
            trials.append([fmri.trials(plan, own, part) for own in sessions])
    settings = {"names": [a, b], "basis": basis, "files": files, "imprints": imprints}
    return settings | {"trials": trials}, files + [f for own in imprints + trials for f in own]


def _count_tables(plan: Plan, key: str) -> list[str]:
    """Where a source's trial counts are, if unequal ones would shape its RDMs."""
    spec = plan.sources[key].spec
    if isinstance(spec, Spikes):
        return [] if spec.equal_trials else [spikes.outputs(plan, key)["spike_conditions"]]
    if isinstance(spec, Patterns) and not spec.cross_validated:
        return [f"{plan.folder}/work/rdms/notes/{key}.tsv"]
    if isinstance(spec, Roi) and not spec.cross_validated:
        return [fmri.trials(plan, own, *fmri.parts(plan, key, WHOLE)) for own in plan.by_label]
    return []


def _resampling(plan: Plan) -> dict[str, int]:
    return plan.study.inference.model_dump(include={"permutations", "bootstraps"}) | {
        "seed": plan.study.seed
    }


def compare_rdms(plan: Plan, pair: str) -> Job:
    both, files = _pair_settings(plan, *plan.pairs[pair])
    settings = {"pair": both, "categories": plan.categories, "resampling": _resampling(plan)}
    counts = [_count_tables(plan, plan.rdms[name].source.key) for name in plan.pairs[pair]]
    files += [file for own in counts for file in own]
    return Job(settings | {"counts": counts}, files, columns=["twin", *plan.categories])


def test_single_conditions(plan: Plan, pair: str) -> Job:
    both, files = _pair_settings(plan, *plan.pairs[pair])
    inference = plan.study.inference
    settings = {"permutations": inference.single_condition_permutations, "alpha": inference.alpha}
    return Job({"pair": both, "seed": plan.study.seed, **settings}, files)


def test_set_contrast(plan: Plan, figure: str) -> Job:
    spec = plan.figures[figure]
    assert isinstance(spec, SetContrast)
    both, files = _pair_settings(plan, *spec.rdms)
    settings = {
        "pair": both,
        "category": spec.category,
        "sets": spec.sets,
        "resampling": _resampling(plan),
    }
    return Job(settings, files, columns=["twin", spec.category])


def test_models(plan: Plan, brain: str) -> Job:
    rdms = {name: plan.rdm_file(name) for name in (brain, *plan.tested_models)}
    settings = {
        "rdms": rdms,
        "categories": plan.categories,
        "scaling": plan.study.inference.scaling,
    }
    return Job(
        settings | {"resampling": _resampling(plan)},
        list(rdms.values()),
        columns=["twin", *plan.categories],
    )


def test_categories(plan: Plan, source: str) -> Job:
    """A source's group RDMs are tested, and any other that a figure or comparison names."""
    named = [
        name for spec in plan.figures.values() if isinstance(spec, ByCategory) for name in spec.rdms
    ]
    named += [name for pair in plan.pairs.values() for name in pair]
    own = [name for name in named if plan.rdms[name].source.key == source]
    rdms = {name: plan.rdm_file(name) for name in (*plan.sources[source].variants, *own)}
    settings = {"rdms": rdms, "categories": plan.categories, "resampling": _resampling(plan)}
    counts = _count_tables(plan, source)
    files = [*rdms.values(), *counts]
    return Job(settings | {"counts": counts}, files, columns=["twin", *plan.categories])
