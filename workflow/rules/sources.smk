"""A source's files → its stack of RDMs → the tables under rdms/."""

from rsaflow.workflow.stacking import toolbox_files, toolbox_task


for source in [stacking for stacking in schedule.stackings.values() if not stacking.source.has_rule]:

    rule:
        name:
            source.measure.name
        input:
            files=wiring.files(source.measure),
            common=wiring.common,
        output:
            **wiring.tables(source.measure),
            **source.source.outputs,
            stack=source.piece,
            rdms=wiring.beside("rdms", source.measure, source.piece, source.measured_tables),
        params:
            job=wiring.params(source.measure),
        resources:
            **wiring.resources(source.measure),
        wildcard_constraints:
            place=one_of(source.source.places),
        threads: wiring.threads(source.measure)
        group:
            "models" if source.source.split else None
        log:
            wiring.log(source.measure),
        conda:
            ENVIRONMENT
        script:
            RUN_JOB


# A source that is measured in pieces, by session or by model.
for source in [stacking for stacking in schedule.stackings.values() if stacking.source.split]:

    rule:
        name:
            source.join.name
        input:
            pieces=source.pieces,
            common=wiring.common,
        output:
            stack=source.stack,
            means=wiring.beside("rdms", source.join, source.stack, source.joined_tables),
        params:
            job=wiring.params(source.join),
        resources:
            **wiring.resources(source.join),
        log:
            wiring.log(source.join),
        conda:
            ENVIRONMENT
        script:
            RUN_JOB


for source in [stacking for stacking in schedule.stackings.values() if stacking.source.has_halves]:

    rule:
        name:
            source.halves.name
        input:
            stacks=[source.stack],
            common=wiring.common,
        output:
            done=touch(source.halves_done),
            rdms=wiring.beside("rdms", source.halves, source.halves_done, source.half_tables),
        params:
            job=wiring.params(source.halves),
        resources:
            **wiring.resources(source.halves),
        wildcard_constraints:
            place=one_of(source.source.places),
        log:
            wiring.log(source.halves),
        conda:
            ENVIRONMENT
        script:
            RUN_JOB


toolbox = toolbox_task(plan)


rule export_for_rsatoolbox:
    input:
        stacks=[source.stack for source in schedule.stackings.values()],
        common=wiring.common,
    output:
        list(toolbox_files(plan)),
    params:
        job=wiring.params(toolbox),
    resources:
        **wiring.resources(toolbox),
    log:
        wiring.log(toolbox),
    conda:
        ENVIRONMENT
    script:
        RUN_JOB
