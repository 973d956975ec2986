"""rsaflow: from one study file to tests, figures and a report. By default, the demo."""

from snakemake.utils import min_version

min_version("9.27")


include: "workflow/rules/common.smk"
include: "workflow/rules/datasets.smk"
include: "workflow/rules/sources.smk"
include: "workflow/rules/analyses.smk"
include: "workflow/rules/report.smk"


# A source or analysis with more steps than one has their rules in its own folder.
for rule_file in [part.beside("rules.smk") for part in plan.parts]:
    if rule_file.exists():

        include: rule_file


rule maps:
    input:
        schedule.targets("maps"),
        wiring.lost["maps"],


rule rdms:
    input:
        [source.stack for source in schedule.stackings.values()],
        schedule.halves,
        wiring.lost["rdms"],


rule stats:
    input:
        [schedule.table_file(name) for name in schedule.pieces],


rule triptychs:
    input:
        schedule.targets("triptychs"),
        wiring.lost["triptychs"],


rule figures:
    input:
        [file for files in schedule.figure_targets().values() for file in files],
        rules.triptychs.input,


rule claims:
    input:
        schedule.claim_files,


rule report:
    input:
        rules.write_report.output,


rule all:
    default_target: True
    input:
        rules.maps.input,
        rules.rdms.input,
        rules.figures.input,
        rules.report.input,
        rules.export_for_rsatoolbox.output,
        schedule.targets("all"),


for target, files in schedule.figure_targets().items():

    rule:
        name:
            target
        input:
            files,


onstart:
    launch.lock_results(plan)
    launch.mark_simulated(plan)


onsuccess:
    launch.point_to_results(plan)


onerror:
    launch.repeat_errors(plan)
