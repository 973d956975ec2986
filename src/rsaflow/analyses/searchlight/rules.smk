"""Runs or betas → each session's map of each model's score → the group's maps and their tests."""

from rsaflow.analyses.searchlight.analysis import Searchlights
from rsaflow.analyses.searchlight.joining import JoinMaps
from rsaflow.io.paths import each_hemisphere

# Rules for each searchlight, since the number of outputs depends on its models.
for light in plan.part(Searchlights).lights:
    # Betas of one subject need no label.
    session = "{session}" if light.members[0].label else ""
    sessions = [member.label for member in light.members]
    scanning = wiring.jobs(type(light.scans[0]), f"{light.name}/{session or 'all'}")
    testing = wiring.jobs(JoinMaps, light.name)
    provenance = f"{OUT}/work/scan_session/{scanning.key}/stack.h5"
    scores = each_hemisphere(light.saved.of(session, one) for one in light.joining.models_maps)


    rule:
        name:
            f"scan_session_{light.name}"
        input:
            data=scanning.files,
            realigned=scanning.results,
            no_copies=light.no_copies(session),
            stacks=scanning.stacks,
            common=wiring.common,
        output:
            **scanning.tables,
            maps=scores,
            sizes=each_hemisphere([light.saved.of(session, None, "voxels")]),
            stack=provenance,
        params:
            job=scanning.params,
        resources:
            **scanning.resources,
        wildcard_constraints:
            session=one_of(sessions),
        log:
            scanning.log,
        conda:
            ENVIRONMENT
        script:
            RUN_JOB


    rule:
        name:
            f"join_maps_{light.name}"
        input:
            maps=[file.replace("{session}", label) for label in sessions for file in scores],
            peaks=[scanning.tables["peaks"].replace("{session}", label) for label in sessions],
            provenance=[provenance.replace("{session}", label) for label in sessions],
            meshes_and_atlas=testing.files,
            no_copies=light.no_copies(),
            stacks=testing.stacks,
            common=wiring.common,
        output:
            **testing.tables,
            maps=each_hemisphere(light.joining.outputs),
        params:
            job=testing.params,
        threads: testing.threads
        resources:
            **testing.resources,
        log:
            testing.log,
        conda:
            ENVIRONMENT
        script:
            RUN_JOB
