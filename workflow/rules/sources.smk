"""A source's files → its stack of RDMs → the tables under rdms/, and the files for rsatoolbox."""

from rsaflow.workflow.bookkeeping import ExportRdms
from rsaflow.workflow.source import ExportHalves, JoinStack

halves_wanted, exported_halves = {name for part in plan.parts for name in part.halves()}, []

for source in plan.sources.values():
    stack, labels = plan.stack_file(source.key), [level.label for level in source.levels]
    if source.split == "members":
        key, tables = f"{source.key}/{{session}}", source.exports(OUT, ["{session}"])
    elif source.split == "places":
        key, tables = f"{source.key}/{{place}}", [f"{OUT}/rdms/{{place}}.tsv"]
    else:
        key, tables = source.key, source.exports(OUT, labels)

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
                rdms=measuring.beside("rdms", plan.stack_file(key), tables),
            params:
                job=measuring.params,
            resources:
                **measuring.resources,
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
                common=wiring.common,
            output:
                stack=stack,
                means=joining.beside("rdms", stack, source.exports(OUT, [mean.label for mean in source.means])),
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


    if (halving := wiring.jobs(ExportHalves, f"{source.key}/{{place}}")).steps:
        done = f"{OUT}/work/export_halves/{source.key}/{{place}}.done"
        exported_halves += expand(done, place=[name for name, place in source.places.items() if place.family in halves_wanted])
        tables = [f"{OUT}/rdms/half{half}/{level.name('{place}')}.tsv" for half in (1, 2) for level in source.levels]


        rule:
            name:
                f"export_halves_{source.key}"
            input:
                stacks=[stack],
                common=wiring.common,
            output:
                done=touch(done),
                rdms=halving.beside("rdms", done, tables),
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
