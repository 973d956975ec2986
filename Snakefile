"""rsaflow: from one study file to tests, figures and a report. By default, the demo."""

from snakemake.utils import min_version

from rsaflow.workflow.ledger import Ledger

min_version("9.27")


include: "workflow/rules/common.smk"
include: "workflow/rules/datasets.smk"


# A source or an analysis whose steps build on each other has their rules in its own folder.
for rule_file in [part.beside("rules.smk") for part in plan.parts]:
    if rule_file.exists():

        include: rule_file


include: "workflow/rules/sources.smk"
include: "workflow/rules/report.smk"
include: "workflow/rules/analyses.smk"

# With nothing to be done, Snakemake would not call the handlers that move outdated files.
ledger = Ledger(OUT, wiring.fingerprint) if workflow.is_main_process else None
TIDY = [f"{OUT}/work/tidy"] if ledger and ledger.outdated else []


rule tidy:
    output:
        temp(touch(f"{OUT}/work/tidy")),
    localrule: True


rule maps:
    input:
        TIDY,
        expand(rules.select_rois.output.voxels, session=list(selecting.steps)),
        expand(rules.map_session.output.mean, session=list(mapping.steps)),
        lost_masks,


rule rdms:
    input:
        TIDY,
        exported,


rule stats:
    input:
        TIDY,
        rules.write_report.input.tables,


rule triptychs:
    input:
        TIDY,
        drawn_triptychs,


rule figures:
    input:
        TIDY,
        [file for files in schedule.figure_targets().values() for file in files],
        rules.triptychs.input,


rule claims:
    input:
        TIDY,
        CLAIMS,


rule report:
    input:
        TIDY,
        rules.write_report.output,


rule all:
    default_target: True
    input:
        rules.maps.input,
        rules.rdms.input,
        rules.figures.input,
        rules.report.input,
        rules.export_rdms.output,


for target, files in schedule.figure_targets().items():

    rule:
        name:
            target
        input:
            TIDY,
            files,


onstart:
    launch.start_run(plan, ledger)


onsuccess:
    launch.end_run(plan, ledger, failed=False)


onerror:
    launch.end_run(plan, ledger, failed=True)
