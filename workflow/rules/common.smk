"""The study's schedule, and what every rule uses.

`wiring.jobs(Step, key)` takes for a rule the steps of that class. Their `files` are the study's
own, and their `stacks` those of the RDMs that a step names. Their `params` hold its typed settings
and fingerprints of its code and data, so that a change to any reruns it. One script runs them all.
"""

from pathlib import Path

from rsaflow.workflow import launch
from rsaflow.workflow.wiring import Wiring, one_of

launch.name_python_plainly()
schedule = launch.plan_study(workflow.config_settings)
plan = schedule.plan
wiring = Wiring(schedule)
OUT = plan.folder
ENVIRONMENT = f"{workflow.basedir}/envs/environment.yaml"
RUN_JOB = f"{workflow.basedir}/scripts/run_job.py"
