"""The study's schedule, and what every rule uses.

`wiring.jobs(Step, key)` takes for a rule the steps of that class. Their `files` are the study's
own, and their `stacks` those of the RDMs that a step names. Their `params` hold its typed settings
and fingerprints of its code and data, so that a change to any reruns it. One script runs them all.
"""

import sys
from pathlib import Path

from snakemake.persistence import PersistenceBase

from rsaflow.workflow import launch
from rsaflow.workflow.wiring import Wiring, one_of

# Snakemake ignores changed params unless it has a record of all of a job's outputs, and it has none
# of those that `Jobs.beside` declares only now. The record of any one output holds the params.
PersistenceBase.has_metadata = lambda self, job: not job.output or any(map(self.metadata, job.output))

schedule = launch.plan_study(workflow.config_settings)
plan = schedule.plan
wiring = Wiring(schedule, sys.argv)  # Snakemake tells its targets only after it has read the rules
OUT = plan.folder
ENVIRONMENT = f"{workflow.basedir}/envs/environment.yaml"
RUN_JOB = f"{workflow.basedir}/scripts/run_job.py"
