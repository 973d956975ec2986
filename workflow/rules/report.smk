"""Tables and figures → verdicts on the claims → one page."""

rule hash_inputs:
    input:
        files=wiring.files(schedule.hash_inputs),
        common=wiring.common,
    output:
        **wiring.tables(schedule.hash_inputs),
    params:
        job=wiring.params(schedule.hash_inputs),
    resources:
        **wiring.resources(schedule.hash_inputs),
    log:
        wiring.log(schedule.hash_inputs),
    conda:
        ENVIRONMENT
    script:
        RUN_JOB


rule judge_claims:
    input:
        tables=wiring.results(schedule.judge_claims),
        common=wiring.common,
    output:
        claims=report(f"{OUT}/claims.tsv", category="Claims"),
    params:
        job=wiring.params(schedule.judge_claims),
    localrule: True
    log:
        wiring.log(schedule.judge_claims),
    conda:
        ENVIRONMENT
    script:
        RUN_JOB


rule write_report:
    input:
        figures=wiring.results(schedule.write_report),
        tables=[schedule.table_file(name) for name in schedule.pieces],
        claims=schedule.claim_files,
        common=wiring.common,
    output:
        report=f"{OUT}/report.html",
    params:
        job=wiring.params(schedule.write_report),
    resources:
        **wiring.resources(schedule.write_report),
    log:
        wiring.log(schedule.write_report),
    conda:
        ENVIRONMENT
    script:
        RUN_JOB
