"""Runs → the maps that choose voxels → ROIs → each session's piece of the stack."""

from rsaflow.io.paths import each_hemisphere, hemispheres
from rsaflow.sources.fmri.copies import CompareSessions, SampleRuns, compared_file, samples_file
from rsaflow.sources.fmri.mapping import MEAN, RESPONSIVENESS, FitLocalizer, MapResponsiveness, MapSession, contrast_map, pattern_maps
from rsaflow.sources.fmri.measuring import MeasureSession
from rsaflow.sources.fmri.readers.runs import realigned_files
from rsaflow.sources.fmri.realigning import RealignRun
from rsaflow.sources.fmri.rois import KEY, mask_file
from rsaflow.sources.fmri.selecting import ExportMask, SelectRois
from rsaflow.sources.fmri.source import FmriSource
from rsaflow.workflow.wiring import deleted

fmri = plan.part(FmriSource)
realigning = wiring.jobs(RealignRun, "{run}")
sampling = wiring.jobs(SampleRuns, "{session}")
comparing = wiring.jobs(CompareSessions)
responding = wiring.jobs(MapResponsiveness, "{session}")
localizing = wiring.jobs(FitLocalizer, "{session}")
selecting = wiring.jobs(SelectRois, "{session}")
fitting = wiring.jobs(MeasureSession, f"{KEY}/{{session}}")
mapping = wiring.jobs(MapSession, "{session}")
one_mask = wiring.on_demand(ExportMask, "{session}/{place}", lambda **named: ExportMask(**named, like=fmri.map_file(named["session"], RESPONSIVENESS)))

SESSION = r"sub-[\w.-]+"
MAPS = f"{OUT}/maps/{{session}}"
VOXELS = fmri.voxels_file("{session}")
STACK = plan.stack_file(f"{KEY}/{{session}}")
PLACES = [name for names in fmri.places.values() for name in names]
REGIONS = [name for key, names in fmri.places.items() if key not in fmri.parcels for name in names]
lost_masks = [
    file
    for session in selecting.steps
    for file in deleted(fmri.voxels_file(session), each_hemisphere(mask_file(OUT, session, place, fmri.like) for place in REGIONS))
]


rule realign_run:
    input:
        run=realigning.files,
        common=wiring.common,
    output:
        **realigned_files(fmri.realigned_stem("{run}")),
    params:
        job=realigning.params,
    resources:
        **realigning.resources,
    log:
        realigning.log,
    conda:
        ENVIRONMENT
    script:
        RUN_JOB


rule sample_runs:
    input:
        runs=sampling.files,
        realigned=sampling.results,
        common=wiring.common,
    output:
        samples=samples_file(OUT, "{session}"),
    params:
        job=sampling.params,
    resources:
        **sampling.resources,
    wildcard_constraints:
        session=SESSION,
    log:
        sampling.log,
    conda:
        ENVIRONMENT
    script:
        RUN_JOB


rule compare_sessions:
    input:
        samples=expand(rules.sample_runs.output.samples, session=list(sampling.steps)),
        common=wiring.common,
    output:
        touch(compared_file(OUT)),
    params:
        job=comparing.params,
    resources:
        **comparing.resources,
    log:
        comparing.log,
    conda:
        ENVIRONMENT
    script:
        RUN_JOB


rule map_responsiveness:
    input:
        selection_runs=responding.files,
        realigned=responding.results,
        common=wiring.common,
    output:
        map=fmri.map_files("{session}", RESPONSIVENESS),
        conditions=f"{MAPS}_desc-selection_conditions.tsv",
    params:
        job=responding.params,
    resources:
        **responding.resources,
    wildcard_constraints:
        session=SESSION,
    log:
        responding.log,
    conda:
        ENVIRONMENT
    script:
        RUN_JOB


rule fit_localizer:
    input:
        localizer_runs=localizing.files,
        realigned=localizing.results,
        common=wiring.common,
    output:
        **localizing.tables,
        maps=fmri.map_files("{session}", *map(contrast_map, fmri.contrasts)),
    params:
        job=localizing.params,
    resources:
        **localizing.resources,
    wildcard_constraints:
        session=SESSION,
    log:
        localizing.log,
    conda:
        ENVIRONMENT
    script:
        RUN_JOB


rule select_rois:
    input:
        responsiveness=rules.map_responsiveness.output.map,
        contrasts=selecting.results,
        first_run_and_masks=selecting.files,
        common=wiring.common,
    output:
        **selecting.tables,
        voxels=VOXELS,
    params:
        job=selecting.params,
    resources:
        **selecting.resources_in_group,
    wildcard_constraints:
        session=SESSION,
    group:
        "rois"
    log:
        selecting.log,
    conda:
        ENVIRONMENT
    script:
        RUN_JOB


rule export_mask:
    input:
        voxels=VOXELS,
        grid=rules.map_responsiveness.output.map,
        common=wiring.common,
    output:
        mask=hemispheres(mask_file(OUT, "{session}", "{place}", fmri.like)),
    params:
        job=one_mask.params,
    resources:
        **one_mask.resources,
    wildcard_constraints:
        session=SESSION,
        place=one_of(PLACES),
    log:
        one_mask.log,
    conda:
        ENVIRONMENT
    script:
        RUN_JOB


rule measure_session:
    input:
        voxels=VOXELS,
        no_copies=fmri.samples("{session}"),
        runs=fitting.files,
        realigned=fitting.results,
        common=wiring.common,
    output:
        **fitting.tables,
        stack=STACK,
    params:
        job=fitting.params,
    resources:
        **fitting.resources,
    wildcard_constraints:
        session=SESSION,
    log:
        fitting.log,
    conda:
        ENVIRONMENT
    script:
        RUN_JOB


rule map_session:
    input:
        runs=mapping.files,
        realigned=mapping.results,
        common=wiring.common,
    output:
        **mapping.tables,
        maps=fmri.map_files("{session}", *(pattern_maps(part, fmri.spec) for part in fmri.parts)),
        conditions=[f"{MAPS}_desc-{part}_conditions.tsv" for part in fmri.parts],
        imprints=[f"{MAPS}_desc-{part}_imprint.tsv" for part in fmri.parts],
        squared_imprints=[f"{MAPS}_desc-{part}_squaredimprint.tsv" for part in fmri.parts],
        mean=fmri.map_files("{session}", MEAN),
        matrix=f"{MAPS}_desc-firstrun_design.tsv",
    params:
        job=mapping.params,
    resources:
        **mapping.resources,
    wildcard_constraints:
        session=SESSION,
    log:
        mapping.log,
    conda:
        ENVIRONMENT
    script:
        RUN_JOB
