"""Stacks → a triptych of each RDM, and the table behind it."""

from rsaflow.analyses.overview.analysis import DrawTriptychs, Overview, triptych_files
from rsaflow.workflow.wiring import deleted

drawn_triptychs = []
one_triptych = wiring.on_demand(DrawTriptychs, "{rdm}", lambda key, rdm: plan.part(Overview).triptychs(key, [rdm], individual=True))


rule draw_subject:
    input:
        stacks=one_triptych.stacks,
        common=wiring.common,
    output:
        **triptych_files(OUT, "{rdm}", individual=True),
    params:
        job=one_triptych.params,
    resources:
        **one_triptych.resources,
    wildcard_constraints:
        rdm=wiring.rdm_names(),
    log:
        one_triptych.log,
    conda:
        ENVIRONMENT
    script:
        RUN_JOB


for source in plan.sources.values():
    if (drawing := wiring.jobs(DrawTriptychs, source.key)).steps:
        files = [triptych_files(OUT, place, individual=False) for place in source.regions]
        drawn_triptychs += [file for kinds in files for file in kinds.values()]


        rule:
            name:
                f"draw_groups_{source.key}"
            input:
                stacks=drawing.stacks,
                common=wiring.common,
            output:
                pngs=[report(kinds["png"], category="Triptychs") for kinds in files],
                pdfs=[kinds["pdf"] for kinds in files],
                captions=[kinds["txt"] for kinds in files],
                tables=[kinds["tsv"] for kinds in files],
            params:
                job=drawing.params,
            resources:
                **drawing.resources_in_group,
            group:
                "figures"
            log:
                drawing.log,
            conda:
                ENVIRONMENT
            script:
                RUN_JOB


    if (drawing := wiring.jobs(DrawTriptychs, f"{source.key}/{{place}}")).steps:
        done = f"{OUT}/work/draw_triptychs/{drawing.key}.done"
        for place in source.regions:
            files = (file for level in source.levels[:-1] for file in triptych_files(OUT, level.name(place), True).values())
            drawn_triptychs += [done.format(place=place), *deleted(done.format(place=place), files)]


        rule:
            name:
                f"draw_subjects_{source.key}"
            input:
                stacks=drawing.stacks,
                common=wiring.common,
            output:
                touch(done),
            params:
                job=drawing.params,
            resources:
                **drawing.resources_in_group,
            wildcard_constraints:
                place=one_of(source.regions),
            group:
                "figures"
            log:
                drawing.log,
            conda:
                ENVIRONMENT
            script:
                RUN_JOB
