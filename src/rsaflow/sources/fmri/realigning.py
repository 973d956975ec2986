"""The step that realigns a run. It stands alone, so that a new SimpleITK reruns no other."""

from rsaflow.sources.fmri.readers.runs import Run, read_sidecars, read_timing
from rsaflow.workflow.resources import Size
from rsaflow.workflow.runtime import Running
from rsaflow.workflow.step import Step


class RealignRun(Step):
    """One raw run, moved onto its session's first volume, and its six motion parameters."""

    raw: Run
    reference: str
    tr_s: float | None

    def run(self, job: Running) -> None:
        from rsaflow.sources.fmri.realign import realign_run  # slow to import

        bold, sidecars = self.raw["bold"], self.raw["sidecars"]
        timing = read_timing(bold, sidecars, self.tr_s)
        fields = {"StartTime": timing.start} | read_sidecars(sidecars)
        realign_run(bold, self.reference, timing.tr, fields, **job.output, description=job.mark)

    def needs(self, size: Size) -> tuple[float, float]:
        return 16 * size.run, 20 * size.series
