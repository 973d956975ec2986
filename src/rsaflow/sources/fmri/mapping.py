"""The steps that fit every voxel: the maps of a session."""

from collections.abc import Sequence
from typing import ClassVar

from rsaflow.arrays import Array
from rsaflow.distances.observations import white_noise_rdm
from rsaflow.errors import about
from rsaflow.io.brains import write_maps
from rsaflow.io.matrices import write_square
from rsaflow.io.paths import Member
from rsaflow.io.results import write_cells
from rsaflow.sources.fmri import quality
from rsaflow.sources.fmri.quality import trial_rows, volume_rows
from rsaflow.sources.fmri.readers.runs import Run
from rsaflow.sources.fmri.rois import map_file
from rsaflow.sources.fmri.session import Session, load_session
from rsaflow.sources.fmri.settings import Glm
from rsaflow.workflow.resources import Size
from rsaflow.workflow.runtime import Running
from rsaflow.workflow.step import CAUTIONS, NOTES, Step, Table

QUALITY_TABLES = {
    "runs": Table("Each run's timing and head motion"),
    "design": Table("Each condition's analysed trials, and the collinearity of its predictor"),
    "onset_shifts": Table(columns=["member"]),
    "motion": Table(columns=["member"]),
}
RESPONSIVENESS, MEAN = "desc-selection_stat-t_statmap", "desc-mean_bold"


def contrast_map(roi: str) -> str:
    return f"contrast-{roi}_stat-t_statmap"


def pattern_maps(part: str, model: Glm) -> str:
    return f"desc-{part}_stat-{'effect' if model.patterns == 'beta' else 't'}_statmap"


class OnRuns(Step):
    """A step that fits some of a session's runs."""

    member: Member
    runs: Sequence[Run]
    model: Glm

    def session(self, job: Running) -> Session:
        return load_session(self.runs, job.conditions.ids, self.model)

    def save(
        self, job: Running, session: Session, what: str, values: Array, names: Sequence[str] = ()
    ) -> None:
        """One of its rule's maps."""
        file = map_file(job.folder, self.key, what, self.runs[0]["bold"])
        write_maps(file, values, session.grid, job.mark, names)

    def needs(self, size: Size) -> tuple[float, float]:
        return 12 * (size.run + size.maps), size.series * (0.1 + size.conditions / 5e3)


class MapResponsiveness(OnRuns):
    """The t map of the mean response in the selection runs."""

    def run(self, job: Running) -> None:
        with about(self.key):
            session = self.session(job)
            (scores,) = session.fit().t_maps(session.mean_of(session.ids)[None])
        self.save(job, session, RESPONSIVENESS, scores)
        job.write_table(job.output.conditions, trial_rows(session, self.key, "selection"))


class FitLocalizer(OnRuns):
    """For each ROI that has a contrast, the t map of one localizer condition minus another."""

    tables = NOTES
    contrasts: dict[str, tuple[str, str]]

    def run(self, job: Running) -> None:
        with about(f"localizer of {self.key}"):
            session = load_session(self.runs, None, self.model)
            fit = session.fit()
            for roi, (a, b) in self.contrasts.items():
                weights = session.mean_of([a]) - session.mean_of([b])
                self.save(job, session, contrast_map(roi), fit.t_maps(weights[None])[0])
                job.note(session.notes, roi, self.key)


class MapSession(OnRuns):
    """Each condition's map from each set of runs, and the session's quality control."""

    tables: ClassVar = {
        **QUALITY_TABLES,
        "trials": Table("Trials of each condition in the selection runs and the analysed runs"),
        **CAUTIONS,
        **NOTES,
    }
    parts: list[str]  # keys of `split_runs`

    def run(self, job: Running) -> None:
        label, output = self.key, job.output
        with about(label):
            session = self.session(job)
            parts = {name: session.part(name) for name in self.parts}
            trials = trial_rows(session.part("selection"), label, "selection") if parts else []
            for at, (name, part) in enumerate(parts.items()):
                self.save(job, session, pattern_maps(name, self.model), part.patterns(), part.ids)
                for files, squared in ((output.imprints, False), (output.squared_imprints, True)):
                    imprint = white_noise_rdm(part.model.covariance, squared)
                    write_square(files[at], imprint, part.ids)
                job.write_table(output.conditions[at], rows := trial_rows(part, label, name))
                trials += rows if name in ("analysed", "all") else []
            analysed = parts.get("analysed", session)
            mean, shifts = quality.scan_runs(session)
            checked = list(quality.run_rows(session)), list(quality.design_rows(analysed)), shifts
        self.save(job, session, MEAN, mean)
        write_cells(output.matrix, quality.first_design(analysed))
        for table, rows in zip(QUALITY_TABLES, (*checked, list(volume_rows(session))), strict=True):
            job.write_rows(table, ({"member": label, **row} for row in rows))
        job.write_rows("trials", trials)
        job.cautions += quality.cautions(label, *checked)
        job.note(session.notes, "fmri", label)
