"""Pieces of tables → tables and figures → verdicts on the claims → one page."""

from rsaflow.report.claims import JudgeClaims
from rsaflow.report.page import WriteReport
from rsaflow.workflow.bookkeeping import GatherTable, HashInputs
from rsaflow.workflow.step import Figure

hashing = wiring.jobs(HashInputs, "{group}")
gathering = wiring.jobs(GatherTable, "{table}")
drawing = wiring.jobs(Figure, "{figure}")
judging = wiring.jobs(JudgeClaims, "all", JudgeClaims(claims=plan.study.claims, files=[plan.conditions_file]))
reporting = wiring.jobs(WriteReport, "all", page := WriteReport.of(schedule))
CLAIMS = [f"{OUT}/claims.tsv"] if plan.study.claims else []


rule hash_inputs:
    input:
        files=hashing.files,
        common=wiring.common,
    output:
        **hashing.tables,
    params:
        job=hashing.params,
    resources:
        **hashing.resources,
    log:
        hashing.log,
    conda:
        ENVIRONMENT
    script:
        RUN_JOB


rule gather_table:
    input:
        pieces=lambda wildcards: schedule.tables[wildcards.table][1],
        common=wiring.common,
    output:
        table=report(f"{OUT}/stats/{{table}}.tsv", category="Tables", labels={"table": "{table}"}),
    params:
        job=gathering.params,
    localrule: True
    wildcard_constraints:
        table=one_of(schedule.tables),
    log:
        gathering.log,
    conda:
        ENVIRONMENT
    script:
        RUN_JOB


rule draw_figure:
    input:
        stacks=drawing.stacks,
        shown=drawing.results,
        common=wiring.common,
    output:
        png=report(f"{OUT}/figures/{{figure}}.png", category="Figures", labels={"figure": "{figure}"}),
        pdf=f"{OUT}/figures/{{figure}}.pdf",
        caption=f"{OUT}/figures/{{figure}}.txt",
        table=f"{OUT}/stats/figure_{{figure}}.tsv",
    params:
        job=drawing.params,
    resources:
        **drawing.resources_in_group,
    wildcard_constraints:
        figure=one_of(schedule.figures),
    group:
        "figures"
    log:
        drawing.log,
    conda:
        ENVIRONMENT
    script:
        RUN_JOB


rule judge_claims:
    input:
        tables=sorted({schedule.table_file(check.table) for claim in plan.study.claims for check in claim.checks}),
        conditions=judging.files,
        common=wiring.common,
    output:
        claims=report(f"{OUT}/claims.tsv", category="Claims"),
    params:
        job=judging.params,
    localrule: True
    log:
        judging.log,
    conda:
        ENVIRONMENT
    script:
        RUN_JOB


rule write_report:
    input:
        figures=[f"{OUT}/figures/{name}.{end}" for names in page.pictures.values() for name in names for end in ("png", "txt")],
        tables=[schedule.table_file(name) for name in schedule.tables],
        claims=CLAIMS,
        common=wiring.common,
    output:
        report=f"{OUT}/report.html",
    params:
        job=reporting.params,
    resources:
        **reporting.resources,
    log:
        reporting.log,
    conda:
        ENVIRONMENT
    script:
        RUN_JOB
