"""Runs → each session's map of each model's score → the group's maps and their test."""

from rsaflow.analyses.searchlight.analysis import Searchlights
from rsaflow.analyses.searchlight.mapping import JoinMaps, ScanSession

lights = plan.part(Searchlights)
SESSIONS = [member.label for member in lights.fmri.sessions]

# Rules for each searchlight, since the number of outputs depends on its models.
for name in plan.study.searchlights:
    scanning = wiring.jobs(ScanSession, f"{name}/{{session}}")
    testing = wiring.jobs(JoinMaps, name)
    provenance = f"{OUT}/work/scan_session/{scanning.key}/stack.h5"


    rule:
        name:
            f"scan_session_{name}"
        input:
            runs=scanning.files,
            realigned=scanning.results,
            no_copies=lights.fmri.samples("{session}"),
            stacks=scanning.stacks,
            common=wiring.common,
        output:
            **scanning.tables,
            maps=lights.maps(name, "{session}"),
            sizes=f"{OUT}/maps/{{session}}_searchlight-{name}_stat-voxels_statmap.nii.gz",
            stack=provenance,
        params:
            job=scanning.params,
        resources:
            **scanning.resources,
        wildcard_constraints:
            session=one_of(SESSIONS),
        log:
            scanning.log,
        conda:
            ENVIRONMENT
        script:
            RUN_JOB


    rule:
        name:
            f"join_maps_{name}"
        input:
            maps=[file for session in SESSIONS for file in lights.maps(name, session)],
            peaks=expand(scanning.tables["peaks"], session=SESSIONS),
            provenance=expand(provenance, session=SESSIONS),
            no_copies=lights.fmri.distinct_sessions(),
            stacks=testing.stacks,
            common=wiring.common,
        output:
            **testing.tables,
            maps=[file for stats in lights.joint(name).values() for files in stats.values() for file in files],
        params:
            job=testing.params,
        resources:
            **testing.resources,
        log:
            testing.log,
        conda:
            ENVIRONMENT
        script:
            RUN_JOB
