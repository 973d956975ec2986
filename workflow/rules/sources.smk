"""A source's files → its stack of RDMs → the tables under rdms/, and the files for rsatoolbox."""

from rsaflow.workflow.bookkeeping import ExportRdms
from rsaflow.workflow.source import HALVES, ExportTables, JoinStack
from rsaflow.workflow.wiring import deleted

halves_wanted, exported = {name for part in plan.parts for name in part.halves()}, []

for source in plan.sources.values():
    stack = plan.stack_file(source.key)
    key = {"members": f"{source.key}/{{session}}", "places": f"{source.key}/{{place}}", "": source.key}[source.split]
    exported += [stack, *deleted(stack, source.exports(OUT))]

    # Unless the source's own rules have taken these steps.
    if (measuring := wiring.jobs(type(source.measures[0]), key)).steps:


        rule:
            name:
                f"measure_{source.key}"
            input:
                files=measuring.files,
                common=wiring.common,
            output:
                **measuring.tables,
                **source.measures[0].outputs(OUT),
                stack=plan.stack_file(key),
            params:
                job=measuring.params,
            resources:
                **(measuring.resources_in_group if source.split == "places" else measuring.resources),
            wildcard_constraints:
                place=one_of(source.places),
            threads: measuring.threads
            group:
                "models" if source.split == "places" else None
            log:
                measuring.log,
            conda:
                ENVIRONMENT
            script:
                RUN_JOB


    if (joining := wiring.jobs(JoinStack, source.key)).steps:


        rule:
            name:
                f"join_{source.key}"
            input:
                pieces=[plan.stack_file(step.key) for step in source.steps[: len(source.measures)]],
                checks=source.checks,
                common=wiring.common,
            output:
                stack=stack,
            params:
                job=joining.params,
            resources:
                **joining.resources,
            log:
                joining.log,
            conda:
                ENVIRONMENT
            script:
                RUN_JOB


    if (halving := wiring.jobs(ExportTables, f"{source.key}/{{place}}")).steps:
        done = f"{OUT}/work/export_halves/{source.key}/{{place}}.done"
        for place in [name for name in source.regions if source.places[name].family in halves_wanted]:
            tables = (f"{OUT}/rdms/{inner}{level.name(place)}.tsv" for inner in HALVES for level in source.levels)
            exported += [done.format(place=place), *deleted(done.format(place=place), tables)]


        rule:
            name:
                f"export_halves_{source.key}"
            input:
                stacks=[stack],
                common=wiring.common,
            output:
                touch(done),
            params:
                job=halving.params,
            resources:
                **halving.resources,
            wildcard_constraints:
                place=one_of(source.places),
            log:
                halving.log,
            conda:
                ENVIRONMENT
            script:
                RUN_JOB


exporting = wiring.jobs(ExportRdms)
one_table = wiring.on_demand(ExportTables, "{inner}{rdm}", lambda key, inner, rdm: ExportTables(key=key, rdms=[rdm], inner=[inner]))


rule export_table:
    input:
        stacks=one_table.stacks,
        common=wiring.common,
    output:
        f"{OUT}/rdms/{{inner}}{{rdm}}.tsv",
    params:
        job=one_table.params,
    resources:
        **one_table.resources,
    wildcard_constraints:
        inner=one_of(["", "two_sets/", *HALVES]),
        rdm=wiring.rdm_names(),
    log:
        one_table.log,
    conda:
        ENVIRONMENT
    script:
        RUN_JOB


rule export_rdms:
    input:
        stacks=exporting.stacks,
        common=wiring.common,
    output:
        [f"{OUT}/rsatoolbox/{family}.hdf5" for family in plan.families],
    params:
        job=exporting.params,
    resources:
        **exporting.resources,
    log:
        exporting.log,
    conda:
        ENVIRONMENT
    script:
        RUN_JOB
