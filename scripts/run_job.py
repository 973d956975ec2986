"""The script of every rule: it runs the job's step with the rule's inputs and outputs."""

from rsaflow.workflow.runtime import run

run(snakemake)
