# Copy this folder to add your site's settings, such as:
#   default-resources: {slurm_partition: short, slurm_account: lab}
executor: slurm
jobs: 100
# Each rule asks for memory and time by its input's size, and for twice as much at each retry.
retries: 2
keep-going: true
# On a shared file system, a job's output can take this many seconds to appear here.
latency-wait: 90
local-cores: 2
# The most cores for one submission. Small jobs go in groups, and take turns on those cores.
cores: 2
group-components: [rois=60, tests=30, figures=30, models=16]
# squeue can forget a finished job between two polls, so it serves only without an accounting database.
__use_yte__: true
__definitions__: [from subprocess import getstatusoutput]
slurm-status-command: ?"squeue" if getstatusoutput("sacct --noheader --starttime now")[0] else "sacct"
slurm-init-seconds-before-status-checks: 5
