"""Stacks → each job's piece of its analysis's tables → the tables under stats/ → figures."""

for task in [task for task in schedule.tasks.values() if task.key == "{piece}" and task.jobs]:

    rule:
        name:
            task.name
        input:
            stacks=wiring.stacks(task),
            files=wiring.files(task),
            common=wiring.common,
        output:
            **wiring.tables(task),
        params:
            job=wiring.params(task),
        resources:
            **wiring.resources(task),
        group:
            "tests"
        log:
            wiring.log(task),
        conda:
            ENVIRONMENT
        script:
            RUN_JOB


rule gather_table:
    input:
        pieces=lambda wildcards: schedule.pieces[wildcards.table],
        common=wiring.common,
    output:
        table=report(f"{OUT}/stats/{{table}}.tsv", category="Tables", labels={"table": "{table}"}),
    params:
        job=wiring.params(schedule.gather_table),
    localrule: True
    wildcard_constraints:
        table=one_of(schedule.pieces),
    log:
        wiring.log(schedule.gather_table),
    conda:
        ENVIRONMENT
    script:
        RUN_JOB


rule draw_figure:
    input:
        stacks=wiring.stacks(schedule.draw_figure),
        shown=wiring.results(schedule.draw_figure),
        common=wiring.common,
    output:
        png=report(f"{OUT}/figures/{{figure}}.png", category="Figures", labels={"figure": "{figure}"}),
        pdf=f"{OUT}/figures/{{figure}}.pdf",
        caption=f"{OUT}/figures/{{figure}}.txt",
        table=f"{OUT}/stats/figure_{{figure}}.tsv",
    params:
        job=wiring.params(schedule.draw_figure),
    resources:
        **wiring.resources(schedule.draw_figure),
    wildcard_constraints:
        figure=one_of(schedule.figures),
    group:
        "figures"
    log:
        wiring.log(schedule.draw_figure),
    conda:
        ENVIRONMENT
    script:
        RUN_JOB
