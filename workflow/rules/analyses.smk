"""Stacks → each job's piece of its analysis's tables, for every step that has no rule of its own."""

for kind in [kind for kind, steps in wiring.unwired.items() if steps]:
    testing = wiring.jobs(kind, "{piece}")


    rule:
        name:
            kind.rule()
        input:
            stacks=testing.stacks,
            files=testing.files,
            common=wiring.common,
        output:
            **testing.tables,
        params:
            job=testing.params,
        resources:
            **testing.resources_in_group,
        group:
            "tests"
        log:
            testing.log,
        conda:
            ENVIRONMENT
        script:
            RUN_JOB
