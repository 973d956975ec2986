"""The script of every rule: it calls the job's function with its inputs and typed settings."""

from rsaflow.workflow.runtime import run

run(snakemake)
