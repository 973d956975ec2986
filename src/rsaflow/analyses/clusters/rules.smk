"""An RDM → a D-MST sweep for each depth limit → its consensus forest and category scores."""

from rsaflow.analyses.clusters.analysis import DescribeImages, FindClusters, SweepDepth

sweeping = wiring.jobs(SweepDepth, "{rdm}/dmax-{depth}")
describing = wiring.jobs(DescribeImages)
finding = wiring.jobs(FindClusters, "{rdm}")
DEPTHS = plan.study.clustering.depths


rule sweep_depth:
    input:
        stacks=sweeping.stacks,
        common=wiring.common,
    output:
        sweep=f"{OUT}/work/sweep_depth/{sweeping.key}_sweep.npz",
    params:
        job=sweeping.params,
    resources:
        **sweeping.resources,
    log:
        sweeping.log,
    conda:
        ENVIRONMENT
    script:
        RUN_JOB


rule describe_images:
    input:
        prototypes=describing.files,
        common=wiring.common,
    output:
        images=f"{OUT}/work/describe_images/images.npz",
    params:
        job=describing.params,
    resources:
        **describing.resources,
    threads: describing.threads
    log:
        describing.log,
    conda:
        ENVIRONMENT
    script:
        RUN_JOB


rule find_clusters:
    input:
        stacks=finding.stacks,
        sweeps=expand(rules.sweep_depth.output.sweep, depth=DEPTHS, allow_missing=True),
        images=rules.describe_images.output.images,
        common=wiring.common,
    output:
        **finding.tables,
    params:
        job=finding.params,
    resources:
        **finding.resources,
    log:
        finding.log,
    conda:
        ENVIRONMENT
    script:
        RUN_JOB
