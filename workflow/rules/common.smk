"""The study's schedule, and what every rule uses.

Every rule runs one script, which calls the function that the rule's task names. `wiring.params`
holds that function's typed settings and fingerprints of its code and data, so that a change to any
reruns it. `wiring.files` are the study's own files, and `wiring.stacks` those of the RDMs that a
job names.
"""

from pathlib import Path

from rsaflow.workflow import launch
from rsaflow.workflow.wiring import Wiring, one_of

schedule = launch.plan_study(workflow.config_settings)
plan = schedule.plan
wiring = Wiring(plan, [*workflow.dag_settings.targets, *workflow.dag_settings.forcerun] if workflow.dag_settings else [])
OUT = plan.folder
ENVIRONMENT = f"{workflow.basedir}/envs/environment.yaml"
RUN_JOB = f"{workflow.basedir}/scripts/run_job.py"
