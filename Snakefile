"""rsaflow: from one study file to tests, figures and a report. By default, the demo."""

from snakemake.utils import min_version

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


rule maps:
    input:
        expand(rules.select_rois.output.voxels, session=list(selecting.steps)),
        expand(rules.map_session.output.mean, session=list(mapping.steps)),
        lost_masks,


rule rdms:
    input:
        exported,


rule stats:
    input:
        rules.write_report.input.tables,


rule triptychs:
    input:
        drawn_triptychs,


rule figures:
    input:
        [file for files in schedule.figure_targets().values() for file in files],
        rules.triptychs.input,


rule claims:
    input:
        CLAIMS,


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
        rules.export_rdms.output,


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
