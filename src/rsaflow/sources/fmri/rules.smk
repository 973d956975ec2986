"""Runs → the maps that choose voxels → ROIs → each session's piece of the stack."""

from rsaflow.sources.fmri.readers.runs import realigned_files
from rsaflow.sources.fmri.rois import KEY, mask_file
from rsaflow.sources.fmri.source import FmriSource

fmri, tasks = plan.part(FmriSource), schedule.tasks
SESSION = r"sub-[\w.-]+"
RESPONSIVENESS = fmri.map_file("{session}", "desc-selection_stat-t_statmap.nii.gz")
VOXELS = fmri.voxels_file("{session}")
STAT = "effect" if fmri.spec.patterns == "beta" else "t"


rule realign_run:
    input:
        run=wiring.files(tasks["realign_run"]),
        common=wiring.common,
    output:
        **realigned_files(fmri.realigned_stem("{run}")),
    params:
        job=wiring.params(tasks["realign_run"]),
    resources:
        **wiring.resources(tasks["realign_run"]),
    log:
        wiring.log(tasks["realign_run"]),
    conda:
        ENVIRONMENT
    script:
        RUN_JOB


rule map_responsiveness:
    input:
        runs=wiring.files(tasks["map_responsiveness"]),
        realigned=wiring.results(tasks["map_responsiveness"]),
        common=wiring.common,
    output:
        map=RESPONSIVENESS,
        conditions=fmri.map_file("{session}", "desc-selection_conditions.tsv"),
    params:
        job=wiring.params(tasks["map_responsiveness"]),
    resources:
        **wiring.resources(tasks["map_responsiveness"]),
    wildcard_constraints:
        session=SESSION,
    log:
        wiring.log(tasks["map_responsiveness"]),
    conda:
        ENVIRONMENT
    script:
        RUN_JOB


rule fit_localizer:
    input:
        runs=wiring.files(tasks["fit_localizer"]),
        realigned=wiring.results(tasks["fit_localizer"]),
        common=wiring.common,
    output:
        **wiring.tables(tasks["fit_localizer"]),
        maps=fmri.contrast_maps("{session}"),
    params:
        job=wiring.params(tasks["fit_localizer"]),
    resources:
        **wiring.resources(tasks["fit_localizer"]),
    wildcard_constraints:
        session=SESSION,
    log:
        wiring.log(tasks["fit_localizer"]),
    conda:
        ENVIRONMENT
    script:
        RUN_JOB


rule select_rois:
    input:
        responsiveness=RESPONSIVENESS,
        contrasts=wiring.results(tasks["select_rois"]),
        masks=wiring.files(tasks["select_rois"]),
        common=wiring.common,
    output:
        voxels=VOXELS,
        masks=wiring.beside("maps", tasks["select_rois"], VOXELS, [mask_file(OUT, "{session}", name) for names in fmri.places.values() for name in names]),
    params:
        job=wiring.params(tasks["select_rois"]),
    resources:
        **wiring.resources(tasks["select_rois"]),
    wildcard_constraints:
        session=SESSION,
    group:
        "rois"
    log:
        wiring.log(tasks["select_rois"]),
    conda:
        ENVIRONMENT
    script:
        RUN_JOB


if rois := schedule.stackings.get(KEY):

    rule measure_session:
        input:
            voxels=VOXELS,
            runs=wiring.files(rois.measure),
            realigned=wiring.results(rois.measure),
            common=wiring.common,
        output:
            **wiring.tables(rois.measure),
            stack=rois.piece,
            rdms=wiring.beside("rdms", rois.measure, rois.piece, rois.measured_tables),
        params:
            job=wiring.params(rois.measure),
        resources:
            **wiring.resources(rois.measure),
        wildcard_constraints:
            session=SESSION,
        log:
            wiring.log(rois.measure),
        conda:
            ENVIRONMENT
        script:
            RUN_JOB


rule map_session:
    input:
        runs=wiring.files(tasks["map_session"]),
        realigned=wiring.results(tasks["map_session"]),
        common=wiring.common,
    output:
        **wiring.tables(tasks["map_session"]),
        maps=[fmri.map_file("{session}", f"desc-{part}_stat-{STAT}_statmap.nii.gz") for part in fmri.parts],
        conditions=[fmri.map_file("{session}", f"desc-{part}_conditions.tsv") for part in fmri.parts],
        imprints=[fmri.map_file("{session}", f"desc-{part}_imprint.tsv") for part in fmri.parts],
        squared_imprints=[fmri.map_file("{session}", f"desc-{part}_squaredimprint.tsv") for part in fmri.parts],
        mean=fmri.map_file("{session}", "desc-mean_bold.nii.gz"),
        matrix=fmri.map_file("{session}", "desc-firstrun_design.tsv"),
    params:
        job=wiring.params(tasks["map_session"]),
    resources:
        **wiring.resources(tasks["map_session"]),
    wildcard_constraints:
        session=SESSION,
    log:
        wiring.log(tasks["map_session"]),
    conda:
        ENVIRONMENT
    script:
        RUN_JOB
