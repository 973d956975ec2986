"""Stacks → a triptych of each RDM, and the table behind it."""

from rsaflow.analyses.overview.analysis import DrawTriptychs, triptych_files

drawn_triptychs = []

for source in plan.sources.values():
    if (drawing := wiring.jobs(DrawTriptychs, source.key)).steps:
        files = [triptych_files(OUT, place, individual=False) for place in source.places]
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
                **drawing.resources,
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
        files = [triptych_files(OUT, level.name("{place}"), individual=True) for level in source.levels[:-1]]
        drawn_triptychs += expand(done, place=list(source.places))


        rule:
            name:
                f"draw_subjects_{source.key}"
            input:
                stacks=drawing.stacks,
                common=wiring.common,
            output:
                done=touch(done),
                triptychs=drawing.beside("triptychs", done, [file for kinds in files for file in kinds.values()]),
            params:
                job=drawing.params,
            resources:
                **drawing.resources,
            wildcard_constraints:
                place=one_of(source.places),
            group:
                "figures"
            log:
                drawing.log,
            conda:
                ENVIRONMENT
            script:
                RUN_JOB
