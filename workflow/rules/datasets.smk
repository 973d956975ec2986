"""Shipped data sets become the files that a user would bring."""

from rsaflow.workflow.bookkeeping import ImportDataset

importing = wiring.jobs(ImportDataset)
imported = list(filter(plan.is_imported, schedule.files))

if plan.study.dataset:

    rule import_dataset:
        input:
            common=wiring.records,
        output:
            [file if Path(file).suffix else directory(file) for file in imported],
        params:
            job=importing.params,
        localrule: True
        log:
            importing.log,
        conda:
            ENVIRONMENT
        script:
            RUN_JOB
