"""Stacks → a triptych of each RDM, and the table behind it."""

from rsaflow.analyses.overview.analysis import Overview

overview = plan.part(Overview)

for source, task in overview.groups.items():

    rule:
        name:
            task.name
        input:
            stacks=wiring.stacks(task),
            common=wiring.common,
        output:
            pngs=[report(png, category="Triptychs") for png in overview.files(source.places, "png")],
            pdfs=overview.files(source.places, "pdf"),
            captions=overview.files(source.places, "txt"),
            tables=overview.files(source.places, "tsv"),
        params:
            job=wiring.params(task),
        resources:
            **wiring.resources(task),
        group:
            "figures"
        log:
            wiring.log(task),
        conda:
            ENVIRONMENT
        script:
            RUN_JOB


for source, task in overview.individuals.items():
    drawn = overview.drawn(task, "{place}")


    rule:
        name:
            task.name
        input:
            stacks=wiring.stacks(task),
            common=wiring.common,
        output:
            drawn=touch(drawn),
            triptychs=wiring.beside("triptychs", task, drawn, overview.files(overview.names(source, "{place}"), individual=True)),
        params:
            job=wiring.params(task),
        resources:
            **wiring.resources(task),
        wildcard_constraints:
            place=one_of(source.places),
        group:
            "figures"
        log:
            wiring.log(task),
        conda:
            ENVIRONMENT
        script:
            RUN_JOB
