"""Runs → each session's map of each model's score → the group's maps and their test."""

from rsaflow.analyses.searchlight.analysis import Searchlights

lights = plan.part(Searchlights)

# Rules for each searchlight, since the number of outputs depends on its models.
for light in plan.study.searchlights:
    scan, test = schedule.tasks[f"scan_{light}"], schedule.tasks[f"test_searchlight_{light}"]
    provenance = f"{OUT}/work/{scan.name}/{{session}}/stack.h5"


    rule:
        name:
            scan.name
        input:
            runs=wiring.files(scan),
            realigned=wiring.results(scan),
            stacks=wiring.stacks(scan),
            common=wiring.common,
        output:
            **wiring.tables(scan),
            maps=lights.maps(light, "{session}"),
            sizes=lights.fmri.map_file("{session}", f"searchlight-{light}_stat-voxels_statmap.nii.gz"),
            stack=provenance,
        params:
            job=wiring.params(scan),
        resources:
            **wiring.resources(scan),
        wildcard_constraints:
            session=one_of(scan.jobs),
        log:
            wiring.log(scan),
        conda:
            ENVIRONMENT
        script:
            RUN_JOB


    rule:
        name:
            test.name
        input:
            maps=[file for session in scan.jobs for file in lights.maps(light, session)],
            peaks=[plan.piece(scan.name, session, "peaks") for session in scan.jobs],
            provenance=expand(provenance, session=list(scan.jobs)),
            stacks=wiring.stacks(test),
            common=wiring.common,
        output:
            **wiring.tables(test),
            maps=[file for stats in lights.joint(light).values() for files in stats.values() for file in files],
        params:
            job=wiring.params(test),
        resources:
            **wiring.resources(test),
        log:
            wiring.log(test),
        conda:
            ENVIRONMENT
        script:
            RUN_JOB
