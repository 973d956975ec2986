"""An RDM → a D-MST sweep for each depth limit → its consensus forest and category scores."""

SWEEP = f"{OUT}/work/sweep_depth/{{rdm}}/dmax-{{depth}}"
IMAGES = f"{OUT}/work/describe_images/images.npz"
DEPTHS = plan.study.clustering.depths


rule sweep_depth:
    input:
        stacks=wiring.stacks(schedule.tasks["sweep_depth"]),
        common=wiring.common,
    output:
        sweep=f"{SWEEP}_sweep.npz",
        surrogates=f"{SWEEP}_surrogates.npz",
    params:
        job=wiring.params(schedule.tasks["sweep_depth"]),
    resources:
        **wiring.resources(schedule.tasks["sweep_depth"]),
    log:
        wiring.log(schedule.tasks["sweep_depth"]),
    conda:
        ENVIRONMENT
    script:
        RUN_JOB


rule describe_images:
    input:
        prototypes=wiring.files(schedule.tasks["describe_images"]),
        common=wiring.common,
    output:
        images=IMAGES,
    params:
        job=wiring.params(schedule.tasks["describe_images"]),
    resources:
        **wiring.resources(schedule.tasks["describe_images"]),
    threads: wiring.threads(schedule.tasks["describe_images"])
    log:
        wiring.log(schedule.tasks["describe_images"]),
    conda:
        ENVIRONMENT
    script:
        RUN_JOB


rule find_clusters:
    input:
        stacks=wiring.stacks(schedule.tasks["find_clusters"]),
        sweeps=expand(f"{SWEEP}_sweep.npz", depth=DEPTHS, allow_missing=True),
        surrogates=expand(f"{SWEEP}_surrogates.npz", depth=DEPTHS, allow_missing=True),
        images=IMAGES,
        common=wiring.common,
    output:
        **wiring.tables(schedule.tasks["find_clusters"]),
    params:
        job=wiring.params(schedule.tasks["find_clusters"]),
    resources:
        **wiring.resources(schedule.tasks["find_clusters"]),
    log:
        wiring.log(schedule.tasks["find_clusters"]),
    conda:
        ENVIRONMENT
    script:
        RUN_JOB
