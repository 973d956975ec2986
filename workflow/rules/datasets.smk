"""Shipped data sets become the files that a user would bring."""

imported = list(filter(plan.is_imported, schedule.files))

if plan.study.dataset:

    rule import_dataset:
        input:
            common=wiring.records,
        output:
            [file if Path(file).suffix else directory(file) for file in imported],
        params:
            job=wiring.params(schedule.import_dataset),
        localrule: True
        log:
            wiring.log(schedule.import_dataset),
        conda:
            ENVIRONMENT
        script:
            RUN_JOB
