"""The job of one RDM's D-MST sweep at one depth limit, and that of its surrogates."""

from rsaflow.analyses.asking import question
from rsaflow.analyses.clusters.settings import Sweeping
from rsaflow.clustering.sweep import sweep, sweep_surrogates
from rsaflow.errors import about
from rsaflow.io.files import save_arrays
from rsaflow.workflow.runtime import Running


def sweep_depth(job: Running, settings: Sweeping) -> None:
    (name,), depth, seed = job.orders.rdms, settings.d_max, settings.seed
    rdm = job.stack(name).rdm()
    with about(f"clustering '{name}'"):
        save_arrays(
            job.output.sweep, vars(sweep(rdm, depth, settings.runs, settings.coarseness, seed))
        )
        twins = question(job).twin_groups(rdm.ids)
        save_arrays(
            job.output.surrogates,
            vars(sweep_surrogates(rdm, depth, twins, settings.surrogates, seed)),
        )
